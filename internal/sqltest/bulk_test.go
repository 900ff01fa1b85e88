package sqltest

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// Every four seeds have bulkQueries, of which the one with long tables has few.
const (
	bulkQueries      = 2500
	longTableQueries = 40
)

const queriesPerSetting = 4

// quickPostgres has PostgreSQL spend little on planning, and give up early.
const quickPostgres = `SET statement_timeout = '200ms'; SET join_collapse_limit = 1; SET from_collapse_limit = 1;
	SET max_parallel_workers_per_gather = 0`

// TestQueriesInBulk holds each generated query to PostgreSQL's answer under just one of the
// forced settings. TENON_TEST_QUERIES says how many to ask, and TENON_TEST_SEED where to start.
func TestQueriesInBulk(t *testing.T) {
	dsn := oracleDSN(t)
	first, seeds := setting(t, "TENON_TEST_SEED", 1), 4*max(setting(t, "TENON_TEST_QUERIES", bulkQueries)/bulkQueries, 1)
	var asked, answered, withRows atomic.Int64
	start, gcPercent := time.Now(), debug.SetGCPercent(800)
	t.Cleanup(func() {
		debug.SetGCPercent(gcPercent)
		t.Logf("seeds %d to %d: PostgreSQL answered %d of %d queries, %d with rows; %.0f a second",
			first, first+seeds-1, answered.Load(), asked.Load(), withRows.Load(), float64(asked.Load())/time.Since(start).Seconds())
		if answered.Load() < asked.Load()*8/10 || withRows.Load() < asked.Load()/8 {
			t.Error("too few queries tested anything")
		}
	})
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			queries := (bulkQueries - longTableQueries) / 3
			if seed%4 == 0 {
				queries = longTableQueries
			}
			g, p := openBulkSeed(t, dsn, seed)
			for i := 0; i < queries && !t.Failed(); i++ {
				asked.Add(1)
				if i%queriesPerSetting == 0 {
					// Each query looks over all that is cached, so the cache is filled last.
					p.settings = fmt.Sprint(forced(seed*97+i/queriesPerSetting), "; SET join_cache = ", i > queries*3/4)
					mustRun(t, p.session, p.settings)
				}
				if rows, ok := p.compareOnce(g.Query()); ok {
					answered.Add(1)
					withRows.Add(int64(min(rows, 1)))
				}
			}
		})
	}
}

func openBulkSeed(t *testing.T, dsn string, seed int) (*generate.Generator, *pair) {
	g, statements := generate.New(uint64(seed))
	postgres, err := oracle.Connect(t.Context(), dsn)
	p := newPair(t, postgres, err, nil)
	_, p.session = openDir(t, new(vfstest.Dir), optionsFor(seed))
	p.postgresOnly("SET synchronous_commit = off")
	for _, statement := range append(statements, "ANALYZE t0, t1, t2, t3, t4") {
		p.compare(statement, "auto")
	}
	for _, statement := range slices.Concat(g.Arrangements(), []string{g.Upkeep(), g.Upkeep(), g.Upkeep(), g.Upkeep()}) {
		mustRun(t, p.session, statement)
	}
	p.postgresOnly(quickPostgres)
	return g, p
}

func (p *pair) compareOnce(sql string) (rows int, answered bool) {
	want, err := p.postgres.Query(p.t.Context(), sql)
	if err != nil {
		p.excuse(err, sql)
		return 0, false
	}
	r := slt.Record{Kind: slt.SortedQuery, SQL: sql, Want: want}
	r.Arrange(r.Want)
	if err := Check(p.t.Context(), p.session, &r); err != nil {
		p.t.Errorf("%s;\n%s\n%v", p.settings, sql, err)
	}
	return len(want), true
}
