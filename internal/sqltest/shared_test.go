package sqltest

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/store/storetest"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

var tinyRuns = engine.Options{Threads: 2, Sizes: table.Sizes{SegmentRows: 40, BufferRows: 10}}

func openShared(t *testing.T, c *storetest.Cluster, options engine.Options) (*engine.Database, *engine.Session) {
	t.Helper()
	db, err := engine.OpenShared(t.Context(), c, c, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() }) // it has nothing to write
	return db, db.NewSession()
}

func wantAnswer(t *testing.T, session *engine.Session, sql string, want ...string) {
	t.Helper()
	if got := mustRun(t, session, sql); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

// Each statement runs on any of three nodes, one of which is now and then replaced by a new
// one. They hold only the bytes that they have fetched.
func TestNodesOfAClusterAgreeWithOneDatabase(t *testing.T) {
	t.Parallel()
	for seed := range setting(t, "TENON_TEST_CLUSTER_SEEDS", 8) {
		g, statements := generate.New(uint64(seed))
		c, alone := new(storetest.Cluster), engine.New(engine.Options{Threads: 2}).NewSession()
		var dbs [3]*engine.Database
		var nodes [3]*engine.Session
		for i := range nodes {
			dbs[i], nodes[i] = openShared(t, c, tinyRuns)
		}
		leader := dbs[0].Store()
		go leader.Lead(t.Context())
		statements = append(statements, g.Arrangements()...)
		for range 15 {
			statements = append(statements, g.Transaction(generate.AllIDs), g.Upkeep(), g.Transaction(generate.AllIDs), g.Vacuum())
		}
		for i, sql := range statements {
			mustRun(t, alone, sql)
			mustRun(t, nodes[i%3], sql)
			if i%7 == 6 {
				checkpoint, err := leader.Checkpoint(leader.Current())
				if err != nil {
					t.Fatal(err)
				}
				c.Trim(checkpoint)
				dbs[2], nodes[2] = openShared(t, c, tinyRuns)
			}
			for number := 0; number < 5 && i >= len(statements)-60 && i%4 == 0; number++ {
				sql := fmt.Sprintf("SELECT count(*), md5(string_agg(t::text, ' ' ORDER BY t::text)) FROM t%d t", number)
				wantAnswer(t, nodes[(i+number)%3], sql, mustRun(t, alone, sql)...)
			}
		}
	}
}

func TestRivalNodesLoseNoWriteAndKeepViewsRight(t *testing.T) {
	t.Parallel()
	c := new(storetest.Cluster)
	db, first := openShared(t, c, tinyRuns)
	go db.Store().Lead(t.Context())
	mustRun(t, first, `CREATE TABLE p (id int PRIMARY KEY, n int); INSERT INTO p SELECT i, 0 FROM generate_series(0, 2) i;
		CREATE TABLE c (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, p int);
		CREATE MATERIALIZED VIEW v AS SELECT p.id, p.n, count(*) FROM p JOIN c ON c.p = p.id GROUP BY 1, 2`)
	var all sync.WaitGroup
	for node := range 3 {
		_, session := openShared(t, c, tinyRuns)
		mustRun(t, session, fmt.Sprint("CREATE TEMP TABLE own AS SELECT ", node, " AS node"))
		all.Go(func() {
			for i := range 60 {
				statements := []string{fmt.Sprint("UPDATE p SET n = n + 1 WHERE id = ", i%3), fmt.Sprintf("INSERT INTO c (p) VALUES (%d)", i%3)}
				if i == 30 {
					statements = append(statements, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS SELECT count(*) FROM c", node))
				}
				for _, sql := range statements {
					if _, err := Query(t.Context(), session, sql); err != nil {
						t.Errorf("%s: %v", sql, err)
					}
				}
			}
			if got, err := Query(t.Context(), session, "SELECT * FROM own"); err != nil || got[0] != fmt.Sprint(node) {
				t.Errorf("the temporary table has %v, %v", got, err)
			}
		})
	}
	all.Wait()
	wantAnswer(t, first, "SELECT count(*) FROM v WHERE n = 60 AND count = 60", "3")
	wantAnswer(t, first, "SELECT v0.count + v1.count + v2.count FROM v0, v1, v2", "540")
}

func TestANodeFetchesOnlyWhatItReads(t *testing.T) {
	c := new(storetest.Cluster)
	_, writer := openShared(t, c, engine.Options{})
	mustRun(t, writer, "CREATE TABLE t (k int PRIMARY KEY, s text); INSERT INTO t SELECT i * 7, md5(i::text) FROM generate_series(1, 100000) i")
	before := c.Fetched()
	_, reader := openShared(t, c, engine.Options{})
	mustRun(t, writer, "DELETE FROM t WHERE k = 14")
	wantAnswer(t, reader, "SELECT s = md5('1') FROM t WHERE k IN (7, 14)", "t")
	if fetched := c.Fetched() - before; fetched > 1_000_000 { // of over 4 MB
		t.Errorf("a look-up fetched %d bytes", fetched)
	}

	c.SetAway(true)
	for _, sql := range []string{"INSERT INTO t VALUES (1, '')", "CREATE TABLE u (k int)", "SELECT max(s) FROM t"} {
		if _, err := Query(t.Context(), reader, sql); err == nil || sqlerr.From(err).Code != sqlerr.ConnectionFailure {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	c.SetAway(false)
	wantAnswer(t, reader, "INSERT INTO t VALUES (1, ''); SELECT count(s) FROM t", "100000")
}

func TestADirectoryMovesIntoAClusterAndBack(t *testing.T) {
	single, session := openDir(t, new(vfstest.Dir), tinyRuns)
	mustRun(t, session, `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int); INSERT INTO t (n) SELECT generate_series(1, 100);
		DELETE FROM t WHERE n % 10 = 0; CREATE MATERIALIZED VIEW v AS SELECT count(*) AS rows, max(id) FROM t`)
	for round := 1; round <= 2; round++ {
		c := new(storetest.Cluster)
		if err := single.Store().Export(t.Context(), c, c); err != nil {
			t.Fatal(err)
		}
		if err := single.Store().Export(t.Context(), c, c); err == nil {
			t.Error("a cluster that is not empty took it")
		}
		db, node := openShared(t, c, tinyRuns)
		mustRun(t, node, fmt.Sprintf("INSERT INTO t (n) VALUES (0); DELETE FROM t WHERE n = %d; CREATE TABLE u%d AS SELECT 1", round, round))
		backup := new(vfstest.Dir)
		if err := db.Store().Backup(t.Context(), backup); err != nil {
			t.Fatal(err)
		}
		single, session = openDir(t, backup, tinyRuns)
		wantAnswer(t, session, "SELECT rows + max FROM v, u1", fmt.Sprint(190+round))
	}
}
