package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/format/postgres/pgtest"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
	"github.com/tenondb/tenon/internal/testneeds"
)

// A reader follows one page in a directory of its own, with its tables in "shop".
type reader struct {
	*testing.T
	dir, fixtures string
	env           []string
	// places are pairs of an address in the manual and that of a server of the test.
	places []string
}

func TestManualExamplesRun(t *testing.T) {
	for _, p := range manual(t) {
		blocks, code := p.blocks(), ""
		for _, b := range blocks {
			if b.language == "sql" || b.language == "sh" {
				code += b.code
			}
		}
		if code == "" {
			continue
		}
		name := strings.TrimSuffix(filepath.Base(p.path), ".md")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newReader(t, name, code)
			output := ""
			for _, b := range blocks {
				if b.language == "sql" || b.language == "sh" {
					output = r.run(b)
				} else if b.language == "text" && output != b.code {
					t.Errorf("line %d: the output is\n%s", b.line, output)
				}
			}
		})
	}
}

func newReader(t *testing.T, name, code string) *reader {
	fixtures, err := filepath.Abs("testdata/manual")
	mustNotFail(t, err)
	ports := clustertest.FreePorts(t, 2)
	pg, http := fmt.Sprint("127.0.0.1:", ports[0]), fmt.Sprint("127.0.0.1:", ports[1])
	r := &reader{T: t, dir: t.TempDir(), fixtures: fixtures, env: append(os.Environ(), "TENON_PG="+pg, "TENON_HTTP="+http)}
	r.places = []string{"127.0.0.1:8888", http, "-p 5433", fmt.Sprint("-p ", ports[0]), "file:///data/", "file://" + r.dir + "/"}
	mustNotFail(t, os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS(root+"/examples")))
	mustNotFail(t, os.Mkdir(filepath.Join(r.dir, "parts"), 0o700))
	for _, program := range []string{"curl", "psql"} {
		if _, err := exec.LookPath(program); err != nil && strings.Contains(code, program+" ") {
			testneeds.Absent(t, program)
		}
	}
	for sign, start := range map[string]func(){
		`s3://`: r.startBucket, `https://example\.com`: r.startWeb, `:9092`: r.startKafka, `host=db|postgres://`: r.startPostgres,
		`:2379`: func() { r.places = append(r.places, "http://127.0.0.1:2379", clustertest.StartEtcd(t).URL) },
	} {
		if regexp.MustCompile(sign).MatchString(code) {
			start()
		}
	}
	for _, fixture := range []string{"common", name} {
		if script, err := os.ReadFile(filepath.Join(fixtures, fixture+".sql")); err == nil {
			r.run(block{language: "sql", code: string(script)})
		}
	}
	return r
}

func (r *reader) run(b block) string {
	code := strings.NewReplacer(r.places...).Replace(b.code)
	for _, host := range regexp.MustCompile(`(?:https?|kafka|postgres)://(?:\S*@)?([\w.]+)|host=([\w.]+)`).FindAllStringSubmatch(code, -1) {
		if host[1]+host[2] != "127.0.0.1" {
			r.Fatalf("line %d: the test has no server for %s", b.line, host[0])
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tenon", "sql", "--data", "shop", "-c", code)
	if b.language == "sh" {
		cmd = exec.CommandContext(ctx, "bash", "-c", `source "$0"`+"\n"+code, filepath.Join(r.fixtures, "shell.sh"))
	}
	var complaints bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = r.dir, r.env, &complaints, 5*time.Second
	output, err := cmd.Output()
	if err != nil {
		r.Fatalf("line %d: %v\n%s\n%.2000s%s", b.line, err, code, output, &complaints)
	}
	return string(output)
}

func (r *reader) startBucket() {
	r.env = append(r.env, clustertest.StartS3(r).Env()...)
	r.places = append(r.places, "s3://", "s3://"+clustertest.Bucket+"/")
}

func (r *reader) startWeb() {
	server := httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	r.Cleanup(server.Close)
	r.places = append(r.places, "https://example.com", server.URL)
}

func (r *reader) startPostgres() {
	d := pgtest.Start(r).NewDatabase(r, "CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1); CREATE PUBLICATION dimensions FOR TABLE users")
	r.places = append(r.places, "host=db dbname=shop user=tenon", d.Connection,
		"postgres://me@127.0.0.1/scratch", fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s", pgtest.Password, d.Port, d.Name))
}

func (r *reader) startKafka() {
	broker, err := kafkatest.StartFake()
	mustNotFail(r.T, err)
	r.Cleanup(broker.Close)
	r.places = append(r.places, "127.0.0.1:9092", broker.Address)
	for _, topic := range []string{"users", "message", "sales", "clicks"} {
		mustNotFail(r.T, broker.CreateTopic(r.Context(), topic, 2))
	}
	var users []*kgo.Record
	for id := range 1000 {
		users = append(users, &kgo.Record{Topic: "users", Partition: int32(id % 2), Value: fmt.Appendf(nil, `{"id": %d}`, id)})
	}
	mustNotFail(r.T, broker.Client.ProduceSync(r.Context(), users...).FirstErr())

	sale := &descriptorpb.FileDescriptorProto{Name: new("sale.proto"), Package: new("shop"), MessageType: []*descriptorpb.DescriptorProto{{Name: new("Sale")}}}
	described, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{sale}})
	mustNotFail(r.T, err)
	mustNotFail(r.T, os.WriteFile(filepath.Join(r.dir, "sale.desc"), described, 0o600))
}
