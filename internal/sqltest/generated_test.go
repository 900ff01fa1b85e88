package sqltest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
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

// TestGeneratedQueries holds every join strategy to PostgreSQL's answers, among
// writes, compactions, restarts and crashes.
// TENON_TEST_QUERIES says how many queries to run, and TENON_TEST_SEED where to start.
func TestGeneratedQueries(t *testing.T) {
	dsn := os.Getenv(oracle.Variable)
	if dsn == "" && os.Getenv("TENON_TEST_SERVICES") == "required" {
		t.Fatalf("%s is not set", oracle.Variable)
	}
	if dsn == "" {
		t.Skipf("set %s to a PostgreSQL connection string", oracle.Variable)
	}
	first, seeds := setting(t, "TENON_TEST_SEED", 1), setting(t, "TENON_TEST_QUERIES", 4000)/queriesPerSeed
	var count tally
	t.Cleanup(func() { count.judge(t) })
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			g, statements := generate.New(uint64(seed))
			p := newPair(t, dsn, 1+3*(seed/4%2), &count)
			for _, statement := range append(statements, "ANALYZE t0, t1, t2, t3, t4") {
				p.compare(statement, "auto")
			}
			p.postgresOnly("SET statement_timeout = '500ms'")
			for i := 0; i < queriesPerSeed && !t.Failed(); i++ {
				switch {
				case i < 8 || i%25 == 0:
					mustRun(t, p.session, g.Upkeep())
				case i%25 == 12:
					p.reopen(i%2 == 0)
				case i%5 == 1:
					p.compare(g.Write(), allStrategies[i/5%len(allStrategies)])
				}
				p.compareQuery(g.Query())
			}
		})
	}
}

type tally struct{ asked, answered, withRows, byIndex, tooLarge atomic.Int64 }

func (c *tally) judge(t *testing.T) {
	asked := c.asked.Load()
	t.Logf("PostgreSQL answered %d of %d queries, %d with rows; %d used a join index; %d forced builds ran out of memory",
		c.answered.Load(), asked, c.withRows.Load(), c.byIndex.Load(), c.tooLarge.Load())
	if c.answered.Load() < asked*8/10 || c.withRows.Load() < asked/4 || c.byIndex.Load() < asked/50 || c.tooLarge.Load() > 1+asked/1000 {
		t.Error("too few queries tested anything")
	}
}

// A pair is the same tables in PostgreSQL and in a data directory.
type pair struct {
	t        *testing.T
	count    *tally
	postgres *oracle.Oracle
	options  engine.Options
	dir      *vfstest.Dir
	db       *engine.Database
	session  *engine.Session
}

func newPair(t *testing.T, dsn string, threads int, count *tally) *pair {
	postgres, err := oracle.Connect(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := postgres.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	p := &pair{t: t, count: count, postgres: postgres, options: engine.Options{Threads: threads, Memory: 2 << 30}, dir: new(vfstest.Dir)}
	p.db, p.session = openDir(t, p.dir, p.options)
	return p
}

func (p *pair) reopen(clean bool) {
	if clean {
		if err := p.db.Close(); err != nil {
			p.t.Fatal(err)
		}
	}
	p.dir = p.dir.Crash(nil)
	p.db, p.session = openDir(p.t, p.dir, p.options)
}

func (p *pair) postgresOnly(sql string) {
	if _, err := p.postgres.Query(p.t.Context(), sql); err != nil {
		p.t.Fatal(err)
	}
}

func (p *pair) compareQuery(sql string) {
	p.count.asked.Add(1)
	if rows, answered := p.compare(sql, allStrategies...); answered {
		p.count.answered.Add(1)
		p.count.withRows.Add(int64(min(rows, 1)))
		if strings.Contains(strings.Join(mustRun(p.t, p.session, "SET join_strategy = index; EXPLAIN ANALYZE "+sql), ""), "stored index") {
			p.count.byIndex.Add(1)
		}
	}
}

// compare runs a script on PostgreSQL, and then under each strategy.
func (p *pair) compare(sql string, strategies ...string) (rows int, answered bool) {
	ctx, cancel := context.WithTimeout(p.t.Context(), recordTimeout)
	defer cancel()
	want, err := p.postgres.Query(ctx, sql)
	if err != nil {
		// It runs out of time on a few, and cannot plan some full joins.
		if code, _ := oracle.Code(err); code != "57014" && code != "0A000" {
			p.t.Errorf("PostgreSQL: %v\n%.2000s", err, sql)
		}
		p.postgresOnly("ROLLBACK")
		return 0, false
	}
	r := slt.Record{Kind: slt.SortedQuery, SQL: sql, Want: want}
	if r.Arrange(r.Want); strings.HasPrefix(sql, "BEGIN") {
		r.Kind = slt.StatementOK
	}
	for _, strategy := range strategies {
		mustRun(p.t, p.session, "SET join_strategy = '"+strategy+"'")
		err := Check(ctx, p.session, &r)
		// Forced to build the wrong side, a query may need any amount of memory.
		if forced := strings.HasPrefix(strategy, "build_") && len(strategies) > 1; err != nil && forced && sqlerr.From(err).Code == sqlerr.OutOfMemory {
			p.count.tooLarge.Add(1)
		} else if err != nil {
			p.t.Fatalf("%s: %.5000s\n%v", strategy, sql, err)
		}
	}
	return len(want), true
}
