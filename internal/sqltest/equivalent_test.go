package sqltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// forced returns the nth of a rotation of settings, none of which may change an answer.
func forced(n int) string {
	choose := func(options ...string) string {
		option := options[n%len(options)]
		n /= len(options)
		return option
	}
	script := fmt.Sprintf("SET join_strategy = '%s'; SET optimizer = %s", choose(allStrategies...), choose("on", "always", "on"))
	script += "; SET work_mem = " + choose("0", "'1B'", "'1B'", "'2kB'", "0")
	return script + "; SET join_collapse_limit = " + choose("DEFAULT", "DEFAULT", "DEFAULT", "1")
}

// optionsFor varies threads and the sizes of segments with a generator's seed.
func optionsFor(seed int) engine.Options {
	options := engine.Options{Threads: 1 + 3*(seed/4%2), Memory: 2 << 30}
	if seed%4 != 0 { // the tables are short
		options.Sizes = table.Sizes{SegmentRows: 1 + seed%5, BufferRows: 1 + seed%7}
	} else if seed%3 == 0 {
		options.Sizes = table.Sizes{SegmentRows: 700, BufferRows: 500}
	}
	return options
}

// A twins asks one generated database questions that must have the same answer.
type twins struct {
	t        *testing.T
	session  *engine.Session
	settings string
	withRows int
}

// playTwins calls check TENON_TEST_QUERIES times, on seeds from TENON_TEST_SEED.
func playTwins(t *testing.T, check func(*generate.Generator, *twins)) {
	first, seeds := setting(t, "TENON_TEST_SEED", 1), setting(t, "TENON_TEST_QUERIES", 700)/queriesPerSeed
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			g, statements := generate.New(uint64(seed))
			_, session := openDir(t, new(vfstest.Dir), optionsFor(seed))
			for _, statement := range slices.Concat(statements, g.Arrangements(), []string{g.Upkeep(), g.Upkeep(), g.Upkeep()}) {
				mustRun(t, session, statement)
			}
			w := &twins{t: t, session: session}
			for i := range queriesPerSeed {
				w.settings = forced(seed*queriesPerSeed + i)
				check(g, w)
			}
			t.Logf("%d of %d had rows", w.withRows, queriesPerSeed)
		})
	}
}

// rows returns the rows of all the queries together, sorted.
func (w *twins) rows(settings string, queries ...string) (all []string) {
	for _, sql := range queries {
		lines, err := Query(w.t.Context(), w.session, settings+"; "+sql)
		if err != nil {
			w.t.Fatalf("%s;\n%s\n%v", settings, sql, err)
		}
		all = append(all, lines...)
	}
	(&slt.Record{Kind: slt.SortedQuery}).Arrange(all)
	return all
}

// agree holds some queries, under the forced settings, to one under others.
func (w *twins) agree(settings, reference string, queries ...string) {
	want, got := w.rows(settings, reference), w.rows(w.settings, queries...)
	if w.withRows += min(len(want), 1); !slices.Equal(want, got) {
		w.t.Fatalf("%s;\n%s\nhas %s\n%s;\n%s\nhas %s", settings, reference, excerpt(want, 0), w.settings, strings.Join(queries, ";\n"), excerpt(got, 0))
	}
}

func TestTrueFalseAndNullMakeTheWhole(t *testing.T) {
	playTwins(t, func(g *generate.Generator, w *twins) {
		whole, parts := g.Partition()
		w.agree(w.settings, whole, parts...)
	})
}

func TestOptimizerOffEqualsOn(t *testing.T) {
	playTwins(t, func(g *generate.Generator, w *twins) {
		sql := g.Query()
		w.agree(forced(0)+"; SET optimizer = off", sql, sql)
	})
}

func TestAsofEqualsLateral(t *testing.T) {
	playTwins(t, func(g *generate.Generator, w *twins) {
		asof, lateral := g.Asof()
		w.agree(forced(0), lateral, asof)
	})
}
