package scenario_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tenondb/tenon/internal/stream/kafkatest"
	"github.com/tenondb/tenon/internal/testneeds"
)

// The Java driver's six files come first.
var scenarios = []string{
	"A,B,1,5",
	"A,B,3,1 A,C,1,5",
	"A,B,1,2 B,A,2,1",
	"A,B,1,2 B,A,2,1 A,C,3,1 C,A,1,3",
	"A,B,1,2 A,C,1,3 B,D,1,2 B,E,1,3",
	"A,B,1,2 A,C,1,3 B,D,1,2 B,E,1,3 D,F,1,2 D,G,1,3",
	"A,A,1,2 X,A,2,3",
	`<b>'é"%s,a/b?;--,2,3 a/b?;--,x.y,1,1 x.y,x.ys,1,2 x.ys,x.y,2,1`,
}

func TestTenon(t *testing.T) {
	for _, target := range []string{"tenon", "tenon-views", "tenon-rest"} {
		for i, lines := range scenarios {
			t.Run(fmt.Sprint(target, "/", i), func(t *testing.T) {
				driveRight(t, lines, "target="+target, fmt.Sprint("zipf=", i%2), fmt.Sprint("prettyJson=", i%3 == 0), fmt.Sprint("preload=", i%4 == 3))
			})
		}
	}
}

func TestPostgres(t *testing.T) {
	dsn := os.Getenv("TENON_TEST_POSTGRES")
	if dsn == "" {
		testneeds.Absent(t, "TENON_TEST_POSTGRES")
	}
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	name := fmt.Sprint("tenon_drive_", os.Getpid())
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	must(t, err)
	t.Cleanup(func() {
		_, err := conn.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)")
		must(t, err)
		must(t, conn.Close(context.Background()))
	})
	c := conn.Config()
	target := "target=postgres:///" + name + "?" + url.Values{"host": {c.Host}, "port": {fmt.Sprint(c.Port)}, "user": {c.User}, "password": {c.Password}}.Encode()
	for _, lines := range scenarios {
		driveRight(t, lines, target, "replace=true")
	}
	driveRefused(t, `"A" already exists`, scenarios[0], target)
}

func TestNothingIsReplacedUnasked(t *testing.T) {
	for name, start := range map[string]func() (*kafkatest.Broker, error){"fake": fakeBroker, "kafka": kafkatest.Start} {
		t.Run(name, func(t *testing.T) {
			if name == "kafka" {
				kafkatest.Need(t)
			}
			b := startBroker(t, start)
			pg, _ := startTenon(t)
			kafka, target := "kafkaHost="+b.Address, "target=tenon-views://tenon:secret@"+pg
			r := driveRight(t, scenarios[0], kafka, target)
			if strings.Contains(fmt.Sprint(r), "secret") {
				t.Errorf("the report has the password: %v", r)
			}
			driveRefused(t, `topic "message" already has messages`, scenarios[0], kafka, target)
			driveRefused(t, `"A" already exists`, scenarios[0], target)
			if ends, err := b.Ends(t.Context(), "query"); ends != fmt.Sprintf(`{"0": %d}`, r.Queries) {
				t.Errorf("the query topic ends at %s after %d queries: %v", ends, r.Queries, err)
			}
			driveRight(t, scenarios[1], kafka, target, "replace=true", "randomSeed=1")

			conn, err := pgx.Connect(t.Context(), "postgres://tenon@"+pg+"/tenon")
			must(t, err)
			_, err = conn.Exec(t.Context(), `CREATE VIEW mine AS SELECT * FROM "B"`)
			must(t, err)
			must(t, conn.Close(t.Context()))
			driveRefused(t, "depend", scenarios[1], target, "replace=true")
		})
	}
}

func TestEmptyStream(t *testing.T) {
	if r, err := drive(t, scenarios[0], "messageCount=0"); err != nil || r.Messages != 0 || r.Queries != 1 || r.Wrong != 0 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestImportsNoEngine(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	must(t, err)
	for path := range strings.FieldsSeq(string(out)) {
		if strings.HasPrefix(path, "github.com/tenondb/tenon") && !strings.Contains(path, "/internal/scenario") {
			t.Errorf("the driver depends on %s", path)
		}
	}
}
