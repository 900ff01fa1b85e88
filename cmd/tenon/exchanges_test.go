package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
)

var allExchanges = []string{"auto", "broadcast", "shuffle", "colocated"}

// A schema is a session on a broker, whose tables end with it.
type schema struct {
	*testing.T
	conn   *pgconn.PgConn
	placed map[string]bool
	// gathers counts the queries that were seen to reach the data nodes.
	gathers int
}

func newSchema(t *testing.T, broker *testNode) *schema {
	conn, err := pgconn.Connect(t.Context(), broker.dsn())
	mustNotFail(t, err)
	s := &schema{T: t, conn: conn, placed: map[string]bool{}}
	t.Cleanup(func() {
		drops, err := s.query(`SELECT 'DROP TABLE "' || table_name || '" CASCADE;' FROM information_schema.tables WHERE table_schema = 'public' AND table_type = 'BASE TABLE'`)
		mustNotFail(t, err)
		_, err = s.query(strings.Join(drops, ""))
		if mustNotFail(t, errors.Join(err, conn.Close(context.Background()))); s.gathers == 0 {
			t.Error("no query reached a data node")
		}
	})
	return s
}

func (s *schema) query(sql string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lines, err := oracle.Query(ctx, s.conn, sql)
	if code, refused := oracle.Code(err); refused {
		return nil, sqlerr.New(sqlerr.Code(code), "%v", err)
	}
	return lines, err
}

// underEachExchange holds a query to its record.
func (s *schema) underEachExchange(r *slt.Record) {
	for _, mode := range allExchanges {
		lines, err := s.query("SET join_exchange = " + mode + "; " + r.SQL)
		if err = sqltest.Judge(r, lines, err); err != nil {
			s.Errorf("line %d, by %s: %.600s\n%v", r.Line, mode, r.SQL, err)
		}
	}
	if s.gathers == 0 {
		plan, _ := s.query("EXPLAIN ANALYZE " + r.SQL) // a record may have several statements
		s.gathers += strings.Count(strings.Join(plan, ""), "data nodes:")
	}
}

// TENON_TEST_EXCHANGE_ROUNDS says with how many placements and seeds.
func TestProcessesGiveOneNodesAnswers(t *testing.T) {
	c := newTestCluster(t, clustertest.StartEtcd(t), "/tenon", "file://"+t.TempDir(), nil)
	broker := c.add("broker", "broker", "hot")
	for _, name := range []string{"a", "b", "c"} {
		c.add(name, "data", "hot")
	}
	broker.await("SELECT count(*) FROM sys.servers", "4")
	paths, _ := filepath.Glob("../../../shared/cases/joins/*.slt")
	if len(paths) == 0 {
		t.Log("../shared/cases/joins is absent")
	}
	rounds, _ := strconv.Atoi(os.Getenv("TENON_TEST_EXCHANGE_ROUNDS"))
	for round := range max(rounds, 1) {
		for i, path := range paths {
			t.Run(fmt.Sprint(filepath.Base(path), "-", round), func(t *testing.T) { newSchema(t, broker).playCases(path, i+round) })
		}
		for seed := 101 + 2*round; seed < 103+2*round; seed++ {
			t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { newSchema(t, broker).playGenerated(seed) })
		}
	}
}

func (s *schema) playCases(path string, way int) {
	text, err := os.ReadFile(path)
	mustNotFail(s.T, err)
	records, err := slt.Parse(string(text))
	mustNotFail(s.T, err)
	for at, r := range records {
		if !r.IsQuery() {
			lines, err := s.query(r.SQL)
			mustNotFail(s.T, sqltest.Judge(&r, lines, err))
			continue
		}
		if at > 0 && !records[at-1].IsQuery() {
			mustNotFail(s.T, sqltest.Distribute(s.query, 1+way%3, s.placed)) // a small table that is spread lies on one node
		}
		s.underEachExchange(&r)
	}
}

func (s *schema) playGenerated(seed int) {
	g, statements := generate.New(uint64(seed))
	alone := engine.New(engine.Options{Threads: 1}).NewSession()
	onBoth := func(sql string) {
		_, err := sqltest.Query(s.Context(), alone, sql)
		mustNotFail(s.T, err)
		_, err = s.query(sql)
		mustNotFail(s.T, err)
	}
	for _, sql := range slices.Concat(statements, g.Arrangements()) {
		onBoth(sql)
	}
	mustNotFail(s.T, sqltest.Distribute(s.query, 1+seed%3, s.placed))
	for i := range 30 {
		if i%10 == 5 {
			onBoth(g.Transaction(generate.AllIDs))
		}
		r := slt.Record{Kind: slt.SortedQuery, Line: i, SQL: g.Query()}
		var err error
		if r.Want, err = sqltest.Query(s.Context(), alone, r.SQL); err == nil {
			r.Arrange(r.Want)
			s.underEachExchange(&r)
		}
	}
}

func TestDataNodesDropTheWorkOfALostBroker(t *testing.T) {
	c := newTestCluster(t, clustertest.StartEtcd(t), "/tenon", "file://"+t.TempDir(), nil)
	data, killed, stalled := c.add("data", "data", "hot"), c.add("killed", "broker", "hot"), c.add("stalled", "broker", "hot")
	killed.ask(starTables)
	runs := func(jobs int) func() bool {
		return func() bool { return strings.Contains(data.get("/metrics"), fmt.Sprintf("\ntenon_jobs %d\n", jobs)) }
	}
	for _, broker := range []*testNode{killed, stalled} {
		go func() {
			_, _ = broker.try("SET optimizer = off; SET join_exchange = broadcast; SELECT sum(a.k # b.k # c.k) FROM fact a, fact b, fact c")
		}() // it never ends
	}
	c.eventually("both jobs run", runs(2))
	killed.kill()
	c.eventually("the dead broker's job ends", runs(1))
	defer clustertest.Pause(t, stalled.serve.Process)()
	c.eventually("the stalled broker's job ends", runs(0))
}
