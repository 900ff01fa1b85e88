package sqltest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// A liveView is a materialized view, and a query that needs none.
type liveView struct{ name, query string }

// expectCurrent returns the view's rows.
func (v liveView) expectCurrent(t testing.TB, session *engine.Session, after string) []string {
	t.Helper()
	got, want := mustRun(t, session, "SELECT * FROM "+v.name), mustRun(t, session, v.query)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("%s has %d rows and its query %d\n%s\nafter %.1000s\n got: %.600q\nwant: %.600q", v.name, len(got), len(want), v.query, after, got[:min(len(got), 30)], want[:min(len(want), 30)])
	}
	return got
}

// TestGeneratedViews holds views to their queries, among writes, rival transactions, new
// indexes, compactions and crashes. TENON_TEST_VIEW_SEEDS says how many databases to make.
func TestGeneratedViews(t *testing.T) {
	first, seeds := setting(t, "TENON_TEST_SEED", 1), setting(t, "TENON_TEST_VIEW_SEEDS", 40)
	var checked, changed atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d checks, %d of a view that had changed", checked.Load(), changed.Load()); changed.Load() < checked.Load()/25 {
			t.Error("too few writes changed a view")
		}
	})
	for seed := first; seed < first+seeds; seed++ {
		if seed%4 == 0 { // its tables are too long for the many joins that have no key
			continue
		}
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			playViews(t, seed, &checked, &changed)
		})
	}
}

func playViews(t *testing.T, seed int, checked, changed *atomic.Int64) {
	g, statements := generate.New(uint64(seed))
	options := engine.Options{Threads: 1 + 3*(seed/4%2), Memory: 2 << 30}
	if seed%3 != 0 {
		options.Sizes = table.Sizes{SegmentRows: 3 + seed%5, BufferRows: 1 + seed%7}
	}
	dir := new(vfstest.Dir)
	db, session := openDir(t, dir, options)
	mustRun(t, session, strings.Join(append(statements, g.Arrangements()...), ";"))
	var views []liveView
	last := map[string][]string{}
	check := func(in *engine.Session, after string) {
		for _, v := range views {
			rows := v.expectCurrent(t, in, after)
			if before, known := last[v.name]; known && in == session && !slices.Equal(before, rows) {
				changed.Add(1)
			}
			if checked.Add(1); in == session {
				last[v.name] = rows
			}
		}
	}
	for step := range 30 {
		var script string
		switch {
		case step < 4 || step == 15:
			views = append(views, createView(t, g, session, len(views))...)
		case step%10 == 7:
			script = g.Upkeep()
		case step == 20:
			dir = dir.Crash(nil)
			db, session = openDir(t, dir, options)
		case step%10 == 9:
			rival, own := db.NewSession(), "BEGIN; "+g.Write(generate.OddIDs)+"; "+g.Write(generate.OddIDs)
			mustRun(t, rival, own)
			script = g.Write(generate.EvenIDs)
			mustRun(t, session, script)
			check(rival, own)
			mustRun(t, rival, "COMMIT")
			check(session, script+" and "+own)
			continue
		case step%2 == 0:
			script = "BEGIN"
			for range 6 {
				script += "; " + g.Write(generate.AllIDs)
			}
			script += "; COMMIT"
		default:
			script = g.Transaction(generate.AllIDs)
		}
		mustRun(t, session, script)
		check(session, script)
	}
}

var numbersRows = regexp.MustCompile(`LIMIT| OVER \( ORDER`)

// createView makes a view of the first query that may be one, and sometimes another on that.
func createView(t *testing.T, g *generate.Generator, session *engine.Session, number int) []liveView {
	v := liveView{name: fmt.Sprint("v", number)}
	for {
		v.query = g.Query()
		if rows := len(mustRun(t, session, v.query)); rows > 20_000 || rows == 0 && g.IntN(3) > 0 {
			continue
		}
		_, err := Query(t.Context(), session, fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS %s", v.name, v.query))
		if err == nil {
			break
		}
		if e := sqlerr.From(err); e.Code != sqlerr.FeatureNotSupported || !numbersRows.MatchString(v.query) {
			t.Fatalf("%s: %v %s", v.query, err, e.Detail)
		}
	}
	if g.IntN(3) > 0 {
		return []liveView{v}
	}
	over := []string{"SELECT x.c0, count(*), max(t0.id) FROM %s x LEFT JOIN t0 ON t0.k = x.c0 GROUP BY 1", "SELECT id FROM t1 WHERE k NOT IN (SELECT c0 FROM %s x)"}[g.IntN(2)]
	upper := liveView{name: fmt.Sprint("v", number+1), query: fmt.Sprintf(over, "("+v.query+")")}
	mustRun(t, session, fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS "+over, upper.name, v.name))
	return []liveView{v, upper}
}
