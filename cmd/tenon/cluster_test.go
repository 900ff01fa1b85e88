package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

const (
	starTables = `CREATE TABLE dim (k int PRIMARY KEY, g int); INSERT INTO dim SELECT i, i % 10 FROM generate_series(1, 20000) i;
		CREATE TABLE fact (at date, k int, v int) WITH (time_column = 'at');
		INSERT INTO fact SELECT date '2020-01-01' + i % 12, i % 20000 + 1, i % 7 FROM generate_series(1, 240000) i`
	starQuery  = "SELECT sum(g * v) FROM fact JOIN dim USING (k)"
	holdersOf  = "SELECT string_agg(DISTINCT server, ' ') FROM sys.server_segments JOIN sys.segments USING (segment_id) WHERE "
	replicasOf = "SELECT string_agg(DISTINCT num_replicas::text, ' ') FROM sys.segments WHERE "
)

// keepAsking fails the test if a query ever fails or changes its answer, until its result is called.
func keepAsking(n *testNode, sql, want string) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; !stopped.Load(); i++ {
			exchange := []string{"auto", "shuffle", "broadcast"}[i%3]
			if got, err := n.try("SET join_exchange = " + exchange + "; " + sql); err != nil || got != want {
				n.Errorf("%s, by %s: got %q, %v", sql, exchange, got, err)
				return
			}
		}
	})
	stop = func() {
		stopped.Store(true)
		running.Wait()
	}
	n.Cleanup(stop)
	return stop
}

func TestAClusterPlacesMovesAndRestores(t *testing.T) {
	etcd, store, single := clustertest.StartEtcd(t), t.TempDir(), t.TempDir()
	out, err := exec.Command("tenon", "sql", "--data", single, "--format", "csv", "-c", starTables, "-c", starQuery).Output()
	mustNotFail(t, err)
	answer, c := strings.Fields(string(out))[1], newTestCluster(t, etcd, "/first", "file://"+store, nil)
	if out, err := c.command("import", "--data", single).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	certificate, key := filepath.Join(t.TempDir(), "certificate"), filepath.Join(t.TempDir(), "key")
	mustNotFail(t, kafkatest.WriteCertificate(certificate, key))
	flags := []string{"--keep-unused", "2s", "--tls-cert", certificate, "--tls-key", key, "--tls-ca", certificate}
	broker := c.add("broker", "broker", "front", flags...)
	for _, name := range []string{"hot1", "hot2", "cold1"} {
		c.add(name, "data", name[:len(name)-1], flags...)
	}
	broker.await("SELECT count(*) || ' ' || sum(is_leader) FROM sys.servers", "4 1")
	broker.await(replicasOf+"table_name = 'fact'", "2")

	stop := keepAsking(broker, starQuery, answer)
	broker.ask("ALTER TABLE dim SET (distribution = 'broadcast')")
	broker.await(holdersOf+"table_name = 'dim'", "broker cold1 hot1 hot2")
	c.nodes["hot1"].ask("ALTER TABLE dim SET (tiers = 'hot')")
	broker.await(holdersOf+"table_name = 'dim'", "hot1 hot2")
	broker.ask(`ALTER TABLE fact SET (rules = '[{"type": "loadByInterval", "interval": "2020-01-07/2021-01-01", "tieredReplicants": {"hot": 2}},
		{"type": "loadForever", "tieredReplicants": {"cold": 1}}]')`)
	broker.await(holdersOf+"table_name = 'fact' AND partition < '2020-01-07'", "cold1")
	broker.await(holdersOf+"table_name = 'fact' AND partition >= '2020-01-07'", "hot1 hot2")
	broker.ask("ALTER TABLE dim SET (distribution = 'hash', partitions = 4, tiers = 'hot', replicas = 1)")
	broker.await(replicasOf+"table_name = 'dim'", "1")
	for _, name := range []string{"hot1", "hot2", "cold1"} {
		c.nodes[name].stop()
		c.nodes[name].start()
	}
	stop()

	// The first dim is no longer needed, and a node that starts must not need it either.
	c.eventually("unused files are removed", func() bool {
		entries, err := os.ReadDir(filepath.Join(store, "runs"))
		return err == nil && fmt.Sprint(len(entries)) == broker.ask("SELECT count(DISTINCT file) FROM sys.segments")
	})
	c.add("late", "broker", "front", flags...).want(starQuery, answer)

	backup := filepath.Join(t.TempDir(), "backup")
	broker.ask("CREATE USER ann; SELECT 1")
	broker.ask("SELECT backup('" + backup + "')")
	restored := newTestCluster(t, etcd, "/second", "file://"+t.TempDir(), nil)
	if out, err := restored.command("import", "--data", backup).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	all := restored.add("all", "broker,data,ingest", "hot")
	all.want(starQuery, answer)
	all.want("SELECT count(DISTINCT hash_partition) + (SELECT count(*) FROM pg_roles WHERE rolname = 'ann') FROM sys.segments", "5")
	reply, err := http.Post("http://"+all.http+"/druid/coordinator/v1/rules/fact", "application/json", strings.NewReader(`[{"type": "dropByInterval", "interval": "2020-01-01/2020-01-04"}]`))
	mustNotFail(t, errors.Join(err, reply.Body.Close()))
	all.ask("VACUUM")
	all.want("SELECT min(at) FROM fact", "2020-01-04")

	for want, cmd := range map[string]*exec.Cmd{
		"is not empty":               c.command("import", "--data", single),
		"is not that of the cluster": newTestCluster(t, etcd, "/third", "file://"+store, nil).command("import", "--data", single),
		"of a single node":           c.command("serve", "--data", single, "--pg", "127.0.0.1:0", "--http", ""),
		"another node is called":     c.command("serve", "--data", t.TempDir(), "--pg", "127.0.0.1:0", "--http", "", "--node", "hot1", "--lease", "2s"),
	} {
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%v: got %v, %s", cmd.Args, err, out)
		}
	}
}

// Each step is made through one broker, and at once looked at through the other.
func TestAnyBrokerServesAll(t *testing.T) {
	c := newTestCluster(t, clustertest.StartEtcd(t), "/tenon", "file://"+t.TempDir(), nil)
	kafka, err := kafkatest.StartFake()
	mustNotFail(t, err)
	defer kafka.Close()
	mustNotFail(t, kafka.CreateTopic(t.Context(), "lines", 1))
	first, second := c.add("first", "broker", "front"), c.add("second", "broker", "front")
	c.add("a", "data,ingest", "hot")
	c.add("b", "data", "hot")
	first.ask(`CREATE TABLE sale (id int PRIMARY KEY, note text) WITH (distribution = 'broadcast');
		CREATE TABLE line (sale int REFERENCES sale, n int, amount int, PRIMARY KEY (sale, n)) WITH (distribution = 'hash', distribute_by = 'sale', partitions = 4);
		INSERT INTO sale SELECT i, 'new' FROM generate_series(1, 1000) i; INSERT INTO line SELECT i / 100 + 1, i % 100, 1 FROM generate_series(0, 99999) i`)
	second.ask("CREATE MATERIALIZED VIEW total AS SELECT note, sum(amount) FROM line JOIN sale ON id = sale GROUP BY note")
	first.ask("CREATE SUBSCRIPTION s CONNECTION 'kafka://" + kafka.Address + "' PUBLICATION lines WITH (table = 'line')")
	for i := 1; i <= 6; i++ {
		first.ask(fmt.Sprintf("UPDATE sale SET note = 'paid' WHERE id = %d; DELETE FROM line WHERE sale = %[1]d AND n > 0", i))
		second.want("SELECT sum FROM total WHERE note = 'paid'", fmt.Sprint(6*i-5))
		message := fmt.Sprintf(`{"sale": %d, "n": 7, "amount": 5}`, i)
		mustNotFail(t, kafka.Client.ProduceSync(t.Context(), &kgo.Record{Topic: "lines", Value: []byte(message)}).FirstErr())
		second.want(fmt.Sprintf(`SELECT wait_for_offsets('s', '{"0": %d}')`, i), "t")
		want := fmt.Sprintf(`[{"sale":%d,"n":0,"amount":1},{"sale":%[1]d,"n":7,"amount":5}]`, i)
		if got := first.get(fmt.Sprintf("/api/sale/%d/lines", i)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		first.want("SELECT sum(amount) FROM line JOIN index.sale ON id = sale WHERE note = 'paid'", fmt.Sprint(6*i))
		second.want(fmt.Sprintf("SELECT amount FROM line JOIN sale ON id = sale LIMIT 1 OFFSET (sale, n) = (%d, 0)", i), "5")
		first, second = second, first
	}
	if _, err := first.try("TABLE index.line"); err == nil || !strings.Contains(err.Error(), "is not broadcast") {
		t.Errorf("the schema index has a hashed table: %v", err)
	}
	second.ask("ALTER SUBSCRIPTION s DISABLE")
	first.want("SELECT state FROM sys.subscriptions", "disabled")
}

func TestWritesFailClearlyWhileAServiceIsAway(t *testing.T) {
	etcd, s3 := clustertest.StartEtcd(t), clustertest.StartS3(t)
	c := newTestCluster(t, etcd, "/tenon", "s3://"+clustertest.Bucket+"/some/prefix", s3.Env())
	broker := c.add("broker", "broker", "hot")
	c.add("data", "data", "hot")
	broker.ask(starTables)
	answer := broker.ask(starQuery)
	const large = "CREATE TABLE copy AS TABLE fact"
	wantFailure := func(sql, code, cause string) {
		_, err := broker.try(sql)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != code || !strings.Contains(failure.Message, cause) {
			t.Fatalf("%s: got %v", sql, err)
		}
	}

	etcd.Kill()
	wantFailure("INSERT INTO dim VALUES (0, 0)", "08006", "etcd")
	broker.want(starQuery, answer)
	etcd.Start()
	broker.await("INSERT INTO dim VALUES (0, 0) RETURNING k", "0")

	resume := s3.Pause()
	wantFailure(large, "58030", "s3://")
	resume()
	broker.await(large+"; SELECT count(*) FROM copy", "240000")
	broker.await("SELECT count(*) FROM sys.servers", "2")
	c.nodes["data"].want("SELECT (SELECT count(*) FROM copy) + (SELECT count(*) FROM dim)", "260001")
}
