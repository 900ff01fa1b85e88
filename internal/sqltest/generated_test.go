package sqltest

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/testneeds"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

const queriesPerSeed = 100

func setting(t *testing.T, name string, fallback int) int {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

func oracleDSN(t *testing.T) string {
	dsn := os.Getenv(oracle.Variable)
	if dsn == "" {
		testneeds.Absent(t, oracle.Variable+", a connection string of PostgreSQL,")
	}
	return dsn
}

// TestGeneratedQueries holds every join strategy to PostgreSQL's answers, among
// writes, rival transactions, compactions, restarts and crashes, mostly on tiny segments.
// TENON_TEST_QUERIES says how many queries to run, and TENON_TEST_SEED where to start.
func TestGeneratedQueries(t *testing.T) {
	dsn := oracleDSN(t)
	first, seeds := setting(t, "TENON_TEST_SEED", 1), setting(t, "TENON_TEST_QUERIES", 4000)/queriesPerSeed
	var count tally
	t.Cleanup(func() { count.judge(t) })
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			playSeed(t, dsn, seed, &count)
		})
	}
}

func playSeed(t *testing.T, dsn string, seed int, count *tally) {
	g, statements := generate.New(uint64(seed))
	options := optionsFor(seed)
	postgres, err := oracle.Connect(t.Context(), dsn)
	main := newPair(t, postgres, err, count)
	dir := new(vfstest.Dir)
	var db *engine.Database
	db, main.session = openDir(t, dir, options)
	for _, statement := range append(statements, "ANALYZE t0, t1, t2, t3, t4") {
		main.compare(statement, "auto")
	}
	for _, statement := range g.Arrangements() {
		mustRun(t, main.session, statement)
	}
	postgres, err = postgres.Another(t.Context())
	rival := newPair(t, postgres, err, count)
	main.postgresOnly("SET statement_timeout = '500ms'")
	rival.postgresOnly("SET statement_timeout = '500ms'")

	for i := 0; i < queriesPerSeed && !t.Failed(); i++ {
		strategy, asker, share := allStrategies[(seed+i)%len(allStrategies)], main, generate.AllIDs
		if rival.inTransaction {
			asker, share = []*pair{main, rival}[i%2], generate.EvenIDs
		}
		switch step := i % 25; {
		case i < 8 || step == 0:
			mustRun(t, main.session, g.Upkeep())
		case step == 12:
			if i%2 == 0 {
				if err := db.Close(); err != nil {
					t.Fatal(err)
				}
			}
			dir = dir.Crash(nil)
			db, main.session = openDir(t, dir, options)
		case step == 15:
			rival.session = db.NewSession()
			rival.compare("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM t0 LIMIT 0", strategy)
			rival.inTransaction = true
		case step == 17 || step == 20:
			rival.compare(g.Write(generate.OddIDs), strategy)
		case step == 19:
			mustRun(t, main.session, g.Vacuum())
		case step == 23:
			rival.inTransaction = false
			rival.compare(g.End(), strategy)
		case step%5 == 1 || step == 18:
			main.compare(g.Transaction(share), strategy)
		}
		asker.compareQuery(g.Query(), forced(seed*queriesPerSeed+i))
	}
}

// ways are what EXPLAIN ANALYZE says when a join or scan really ran in a certain way, and in
// how many queries of a thousand that must happen under the given setting.
var ways = [...]struct {
	strategy, sign string
	least          int64
}{
	{"hash", "built (left|right)", 200}, {"hash", "cached (left|right)", 100}, {"index", "stored index", 20},
	{"link", `, link .*actual rows`, 20}, {"link", "by their slots", 5}, {"link", "rows in slot order", 10},
	{"hash", "bitmap index: ", 20}, {"hash", "partitions read: ", 50},
}

type tally struct {
	asked, answered, withRows, tooLarge atomic.Int64
	ran                                 [len(ways)]atomic.Int64
}

func (c *tally) judge(t *testing.T) {
	asked := c.asked.Load()
	t.Logf("PostgreSQL answered %d of %d queries, %d with rows; %d forced builds ran out of memory", c.answered.Load(), asked, c.withRows.Load(), c.tooLarge.Load())
	if c.answered.Load() < asked*8/10 || c.withRows.Load() < asked/4 || c.tooLarge.Load() > 1+asked/1000 {
		t.Error("too few queries tested anything")
	}
	for i, way := range ways {
		t.Logf("%s, %q: %d queries", way.strategy, way.sign, c.ran[i].Load())
		if c.ran[i].Load() < asked*way.least/1000 {
			t.Errorf("that is under %d in a thousand", way.least)
		}
	}
}

// A pair is a session of Tenon and one of PostgreSQL, on the same tables.
type pair struct {
	t             *testing.T
	count         *tally
	postgres      *oracle.Oracle
	session       *engine.Session
	inTransaction bool
	settings      string // that were set last, apart from the strategy
}

func newPair(t *testing.T, postgres *oracle.Oracle, err error, count *tally) *pair {
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := postgres.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return &pair{t: t, count: count, postgres: postgres}
}

func (p *pair) postgresOnly(sql string) {
	if _, err := p.postgres.Query(p.t.Context(), sql); err != nil {
		p.t.Fatal(err)
	}
}

func (p *pair) compareQuery(sql, settings string) {
	mustRun(p.t, p.session, settings)
	p.settings = settings
	p.count.asked.Add(1)
	strategies := allStrategies
	if p.inTransaction { // running out of memory would end it
		strategies = slices.DeleteFunc(slices.Clone(strategies), mayExhaustMemory)
	}
	rows, answered := p.compare(sql, strategies...)
	if !answered {
		return
	}
	p.count.answered.Add(1)
	p.count.withRows.Add(int64(min(rows, 1)))
	mustRun(p.t, p.session, forced(0))
	p.settings = forced(0)
	if notes := strings.Join(notesOn(p.t, p.session, sql), "\n"); strings.Contains(notes, "internal error") {
		p.t.Errorf("%s\n%s", sql, notes)
	}
	plans := map[string]string{}
	for i, way := range ways {
		if plans[way.strategy] == "" {
			plans[way.strategy] = strings.Join(mustRun(p.t, p.session, "SET join_strategy = "+way.strategy+"; EXPLAIN (ANALYZE, ADVICE off) "+sql), "\n")
		}
		if ran, _ := regexp.MatchString(way.sign, plans[way.strategy]); ran {
			p.count.ran[i].Add(1)
		}
	}
}

// Forced to build the wrong side, a query may need any amount of memory.
func mayExhaustMemory(strategy string) bool { return strings.HasPrefix(strategy, "build_") }

// excuse allows PostgreSQL to run out of time on a few queries, and not to plan some full joins.
func (p *pair) excuse(err error, sql string) {
	if code, _ := oracle.Code(err); code != "57014" && code != "0A000" {
		p.t.Errorf("PostgreSQL: %v\n%.2000s", err, sql)
	}
}

// compare runs a script on PostgreSQL, and then under each strategy.
func (p *pair) compare(sql string, strategies ...string) (rows int, answered bool) {
	undo := "ROLLBACK"
	if p.inTransaction {
		p.postgresOnly("SAVEPOINT before")
		undo += " TO before"
	}
	want, err := p.postgres.Query(p.t.Context(), sql)
	if err != nil {
		p.excuse(err, sql)
		p.postgresOnly(undo)
		return 0, false
	}
	r := slt.Record{Kind: slt.SortedQuery, SQL: sql, Want: want}
	if r.Arrange(r.Want); strings.HasPrefix(sql, "BEGIN") {
		r.Kind = slt.StatementOK
	}
	for _, strategy := range strategies {
		mustRun(p.t, p.session, "SET join_strategy = '"+strategy+"'")
		ctx, cancel := context.WithTimeout(p.t.Context(), recordTimeout)
		err := Check(ctx, p.session, &r)
		if cancel(); err != nil && len(strategies) > 1 && mayExhaustMemory(strategy) && sqlerr.From(err).Code == sqlerr.OutOfMemory {
			p.count.tooLarge.Add(1)
		} else if err != nil {
			p.t.Fatalf("%s; SET join_strategy = %s;\n%.5000s\n%v", p.settings, strategy, sql, err)
		}
	}
	return len(want), true
}
