package console_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/cluster"
	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
	"github.com/tenondb/tenon/internal/testneeds"
)

const source = "../../../console"

// inBrowser runs a script of console/test, and gives it the addresses of some servers.
func inBrowser(t *testing.T, script string, addresses func() map[string]string) {
	installed := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
	browsers := []string{cmp.Or(os.Getenv("TENON_TEST_CHROMIUM"), "chromium"), "chromium-browser", "google-chrome"}
	if _, err := os.Stat(source + "/node_modules/playwright-core"); err != nil || !installed("node") || !slices.ContainsFunc(browsers, installed) {
		testneeds.Absent(t, "Chromium, Node.js, or `npm ci` in console/")
	}
	t.Parallel()
	scripts, _ := filepath.Glob(source + "/test/*")
	for _, path := range scripts {
		_, err := os.Stat(path) // so that Go's cache of results knows of it
		must(t, err)
	}
	given, err := json.Marshal(addresses())
	must(t, err)
	node := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", filepath.Join(source, "test", script))
	node.Env = append(os.Environ(), "TENON_TEST_ADDRESSES="+string(given))
	out, err := node.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Error(err)
	}
}

func TestInABrowser(t *testing.T) {
	inBrowser(t, "single.js", func() map[string]string {
		broker, err := kafkatest.StartFake()
		must(t, err)
		t.Cleanup(broker.Close)
		must(t, broker.CreateTopic(t.Context(), "events", 1))
		for _, message := range []string{`{"id": 1}`, `<img src="http://127.0.0.1:1/" onerror=alert(1)> é`, `{"id": 2}`} {
			must(t, broker.Client.ProduceSync(t.Context(), &kgo.Record{Topic: "events", Value: []byte(message)}).FirstErr())
		}
		const users = `CREATE USER ann PASSWORD 'hers'; CREATE TABLE shown AS SELECT 1 AS a; CREATE TABLE hidden (a int); GRANT SELECT ON shown TO ann`
		return map[string]string{"empty": start(t, "", "").url, "open": start(t, "", "").url, "locked": start(t, "secret", users).url, "kafka": broker.Address}
	})
}

func TestAClusterInABrowser(t *testing.T) {
	inBrowser(t, "cluster.js", func() map[string]string {
		etcd, store := clustertest.StartEtcd(t), "file://"+t.TempDir()
		var db *engine.Database
		for i, role := range []string{"data", "data", registry.Broker} {
			node, err := cluster.Join(t.Context(), cluster.Config{
				Etcd: registry.Config{Endpoints: []string{etcd.URL}}, Store: store, Dir: t.TempDir(),
				Name: fmt.Sprint(role, i+1), Roles: []string{role}, Log: slog.New(slog.DiscardHandler),
			}, engine.Options{Memory: 1 << 30})
			must(t, err)
			t.Cleanup(node.Close)
			db = node.DB
		}
		return map[string]string{"cluster": serve(t, db, "").url}
	})
}
