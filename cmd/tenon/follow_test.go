package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/format/postgres/pgtest"
)

// Each of pgbench's transactions adds one amount to three balances, and to a history that has no key.
const (
	balancesAgree = `SELECT count(DISTINCT total) = 1 FROM (SELECT sum(abalance) AS total FROM pgbench_accounts UNION ALL SELECT sum(tbalance) FROM pgbench_tellers
		UNION ALL SELECT sum(bbalance) FROM pgbench_branches UNION ALL SELECT coalesce(sum(delta), 0) FROM pgbench_history) totals`
	tellerTotals = "SELECT t.tid, t.tbalance, b.bbalance FROM pgbench_tellers t JOIN pgbench_branches b USING (bid)"
)

var pgbenchTables = []string{"pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"}

// runPgbench fills a database, and keeps pgbench running on it until stop.
func runPgbench(t *testing.T, ctx context.Context, source pgtest.Database) (stop func()) {
	if out, err := exec.CommandContext(ctx, "pgbench", "-i", "-q", "--foreign-keys", source.Connection).CombinedOutput(); err != nil {
		t.Fatalf("pgbench: %v: %s", err, out)
	}
	source.Run(t, "CREATE PUBLICATION bank FOR ALL TABLES")
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_ = exec.CommandContext(ctx, "pgbench", "-n", "-c", "3", "-T", "3600", source.Connection).Run() // it ends with its server
		}
	})
	return sync.OnceFunc(func() {
		cancel()
		running.Wait()
		for source.Run(t, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'") != "0" {
			time.Sleep(10 * time.Millisecond)
		}
	})
}

// tableDigest returns a query whose value tells a table's rows, on either side.
func tableDigest(table string) string {
	columns := map[string]string{
		"pgbench_accounts": "aid, bid, abalance", "pgbench_branches": "bid, bbalance", "pgbench_tellers": "tid, bid, tbalance", "pgbench_history": "tid, bid, aid, delta, mtime",
	}[table]
	return fmt.Sprintf("SELECT count(*) || ' ' || md5(string_agg(concat_ws(' ', %s), ',' ORDER BY %[1]s)) FROM %s", columns, table)
}

func TestKillsOfEitherSideKeepPgbenchWhole(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("TENON_TEST_KILLS"), "2"))
	mustNotFail(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Duration(4+kills)*30*time.Second)
	defer cancel()
	server := pgtest.Start(t)
	source := server.Database("postgres")
	stop := runPgbench(t, ctx, source)
	defer stop()
	s := &victim{T: t, ctx: ctx, dir: t.TempDir()}
	s.start()
	defer s.kill()

	// One more kill comes between the making of the slot and the end of the first copy, or soon after.
	creating := s.conn.Exec(ctx, "CREATE SUBSCRIPTION s CONNECTION '"+source.Connection+"' PUBLICATION bank")
	for source.Run(t, "SELECT count(confirmed_flush_lsn) FROM pg_replication_slots") == "0" {
		mustNotFail(t, ctx.Err())
	}
	mustNotFail(t, s.serve.Process.Kill())
	_ = creating.Close() // its server has gone
	s.kill()
	s.start()
	s.check("SELECT wait_for_lsn('s')")
	s.ask("CREATE MATERIALIZED VIEW totals AS " + tellerTotals)

	random, snapshots := rand.New(rand.NewPCG(1, 2)), 0
	// A kill proves something only while changes are being written.
	watch := func() {
		const read = "SELECT count(*) FROM pgbench_history"
		for moves, last := 3+random.IntN(10), s.ask(read); moves > 0; snapshots++ {
			s.check(balancesAgree, sameRows("TABLE totals", tellerTotals), "SELECT state <> 'stopped' FROM sys.subscriptions")
			if now := s.ask(read); now != last {
				moves, last = moves-1, now
			} else {
				time.Sleep(5 * time.Millisecond)
			}
		}
	}
	for range kills {
		watch()
		s.kill()
		s.start()
		watch()
		server.Kill()
		mustNotFail(t, server.Resume())
	}
	watch()
	stop()
	s.check("SELECT wait_for_lsn('s')", balancesAgree)
	for _, table := range pgbenchTables {
		if got, want := s.ask(tableDigest(table)), source.Run(t, tableDigest(table)); got != want {
			t.Errorf("%s has %s, and its source %s", table, got, want)
		}
	}
	t.Logf("%s transactions, %d snapshots checked, %d kills of each side", s.ask("SELECT count(*) FROM pgbench_history"), snapshots, kills)
	s.ask("DROP SUBSCRIPTION s")
	if left := source.Run(t, "SELECT slot_name FROM pg_replication_slots"); left != "" {
		t.Errorf("the slot %s is left", left)
	}
}

func TestAClusterFollowsPostgresThroughTheLossOfItsReader(t *testing.T) {
	source := pgtest.Start(t).Database("postgres")
	stop := runPgbench(t, t.Context(), source)
	defer stop()
	c := newTestCluster(t, clustertest.StartEtcd(t), "/tenon", "file://"+t.TempDir(), nil)
	broker := c.add("broker", "broker", "front")
	c.add("a", "data,ingest", "hot")
	c.add("b", "data,ingest", "hot")
	broker.ask("CREATE SUBSCRIPTION s CONNECTION '" + source.Connection + "' PUBLICATION bank")
	broker.want("SELECT wait_for_lsn('s')", "t")
	broker.ask("ALTER TABLE pgbench_branches SET (distribution = 'broadcast'); CREATE MATERIALIZED VIEW totals AS " + tellerTotals)
	broker.await("SELECT node IS NOT NULL FROM sys.subscriptions", "t")
	c.nodes[broker.ask("SELECT node FROM sys.subscriptions")].kill()
	source.Run(t, "ALTER TABLE pgbench_branches ADD opened int DEFAULT 1990")
	broker.await("SELECT count(*) FROM information_schema.columns WHERE column_name = 'opened'", "1")
	broker.want(balancesAgree, "t")
	stop()
	broker.want("SELECT wait_for_lsn('s')", "t")
	for _, table := range pgbenchTables {
		broker.want(tableDigest(table), source.Run(t, tableDigest(table)))
	}
	broker.want(sameRows("TABLE totals", tellerTotals), "t")
	broker.want("SELECT bbalance + opened FROM index.pgbench_branches", source.Run(t, "SELECT bbalance + 1990 FROM pgbench_branches"))
	broker.ask("DROP SUBSCRIPTION s")
	c.eventually("the slot is dropped", func() bool { return source.Run(t, "SELECT count(*) FROM pg_replication_slots") == "0" })
}
