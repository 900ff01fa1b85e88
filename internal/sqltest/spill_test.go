package sqltest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// Each table is about 8 MB, and half of a has one hot key.
const spillTables = `
	CREATE TABLE a AS SELECT i AS id, i * 2654435761 % 1000003 AS k, (i % 300)::int AS g, md5(i::text) AS s, CASE WHEN i % 2 = 0 THEN 7 ELSE i END AS hot
	FROM generate_series(1::bigint, 120000) i;
	CREATE TABLE b AS SELECT i AS id, i * 3 * 2654435761 % 1000003 AS k, md5((i * 2)::text) AS s, CASE WHEN i % 50000 = 0 THEN 7 WHEN i % 100 > 0 THEN i END AS hot
	FROM generate_series(1::bigint, 120000) i;
	CREATE TABLE p (id bigint PRIMARY KEY, k bigint); INSERT INTO p SELECT id, k FROM a;
	VACUUM`

var spillingQueries = []string{
	"SELECT count(*), max(a.s || b.s), sum(a.id) FROM a FULL JOIN b USING (k)",
	"SELECT count(*), max(a.s || b.s || c.s || d.s) FROM a JOIN b USING (id) JOIN a c ON c.s = b.s JOIN b d ON d.id = c.id",
	"SELECT count(*), count(a.s), count(b.s), max(a.s || b.s) FROM b FULL JOIN a ON a.hot = b.hot AND a.id % 3 <> b.id % 2",
	"SELECT count(*), count(a.s), count(b.s), max(a.s || b.s) FROM a FULL JOIN b ON a.hot = b.hot AND a.id % 3 <> b.id % 2",
	"SELECT count(*), count(nullif(s IN (SELECT CASE WHEN id <> 9 THEN s END FROM b), false)), count(s NOT IN (SELECT nullif(s, md5('2')) FROM b)) FROM a",
	"SELECT count(*) FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.hot = b.hot AND a.s > b.s)",
	"SELECT count(*), max(a.s || b.s) FROM a LEFT JOIN b ON a.k BETWEEN b.k AND b.k + 3",
	"SELECT count(*), sum(b.id), max(b.s) FROM a ASOF LEFT JOIN b ON a.k > b.k",
	"SELECT count(*), sum(a.id), max(a.s) FROM b ASOF JOIN a ON a.hot = b.hot AND b.k <= a.k",
	"SELECT count(*), max(a.s || b.s) FROM a JOIN b ON a.k = b.k OR a.s = b.s",
	"SELECT count(*), max(m), sum(n) FROM (SELECT s, max(s || 'x') m, sum(k) n FROM a GROUP BY s) x",
	"SELECT count(DISTINCT k), count(DISTINCT s), sum(DISTINCT id) FILTER (WHERE g > 5) FROM a",
	"SELECT max(md5(x)), max(md5(y)) FROM (SELECT string_agg(s, '' ORDER BY k) x, string_agg(DISTINCT left(s, 3), '') y FROM a GROUP BY g) x",
	"SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY k), mode() WITHIN GROUP (ORDER BY left(s, 3)) FROM a",
	"SELECT count(*) FROM (SELECT s FROM a EXCEPT ALL SELECT s FROM b) x",
	"SELECT id, s FROM a ORDER BY hot DESC, s",
	"SELECT id, s FROM a ORDER BY s LIMIT 70000 OFFSET 1000",
	"SELECT p.id, b.s FROM p JOIN b ON b.k = p.k ORDER BY p.id LIMIT 3000",
	"SELECT sum(r * id), sum(t) FROM (SELECT id, rank() OVER w r, sum(k) OVER (w ROWS 3 PRECEDING) t FROM a WINDOW w AS (ORDER BY s)) x",
	"SELECT sum(l), min(m) FROM (SELECT lag(id) OVER (PARTITION BY hot ORDER BY s) * id l, max(s) OVER (PARTITION BY g ORDER BY id) m FROM a) x",
	"WITH x AS MATERIALIZED (SELECT * FROM a) SELECT count(*), max(p.s || q.s) FROM x p JOIN x q ON p.id = q.id + 1",
	"WITH RECURSIVE r (id, s) AS (SELECT 1::bigint, '' UNION SELECT a.id * 2, a.s FROM r JOIN a ON a.id = r.id) SELECT count(*), max(s) FROM r",
}

var spillDir = sync.OnceValue(func() *vfstest.Dir {
	dir := new(vfstest.Dir)
	db, err := engine.Open(dir, engine.Options{})
	if err == nil {
		session := db.NewSession()
		_, err = Query(context.Background(), session, spillTables)
		session.Close()
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		panic(err)
	}
	return dir
})

// openSpilling opens the tables, and checks at the end that no file is left.
func openSpilling(t *testing.T, options engine.Options) (*engine.Database, *engine.Session) {
	options.Threads, options.TempDir = 2, t.TempDir()
	db, session := openDir(t, spillDir().Crash(nil), options)
	t.Cleanup(func() {
		if entries, err := os.ReadDir(options.TempDir); len(entries) > 0 || err != nil || db.Stats().TempBytes != 0 {
			t.Errorf("%d bytes are left, in %v (%v)", db.Stats().TempBytes, entries, err)
		}
	})
	return db, session
}

func TestASmallBudgetGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	_, roomy := openSpilling(t, engine.Options{})
	_, tight := openSpilling(t, engine.Options{Memory: 4 << 20})
	for i, sql := range spillingQueries {
		mustRun(t, tight, "SET join_strategy = "+[]string{"hash", "build_left", "build_right"}[i%3])
		if got, want := mustRun(t, tight, sql), mustRun(t, roomy, sql); !slices.Equal(got, want) {
			t.Errorf("%s\ngot %.200v\nwant %.200v", sql, got[:1], want[:1])
		}
		if plan := strings.Join(mustRun(t, tight, "EXPLAIN ANALYZE "+sql), "\n"); !strings.Contains(plan, "spilled to disk") {
			t.Errorf("%s did not spill:\n%s", sql, plan)
		}
	}
}

func TestQueriesShareOneBudget(t *testing.T) {
	t.Parallel()
	db, session := openSpilling(t, engine.Options{Memory: 16 << 20})
	var all sync.WaitGroup
	for _, i := range []int{0, 1, 2, 10, 11, 15, 18, 19} {
		sql := spillingQueries[i]
		want := mustRun(t, session, sql)
		all.Go(func() {
			own := db.NewSession()
			defer own.Close()
			for range 2 {
				if got, err := Query(t.Context(), own, sql); err != nil || !slices.Equal(got, want) {
					t.Errorf("%s: %v", sql, err)
				}
			}
		})
	}
	all.Wait()
}

func TestSpillingEndsCleanly(t *testing.T) {
	const sorting = "SELECT * FROM a ORDER BY s"
	_, session := openSpilling(t, engine.Options{Memory: 4 << 20, TempLimit: 12 << 20})
	for sql, want := range map[string]string{
		"SET temp_file_limit = '1MB'; " + sorting:                                   "temp_file_limit (1.0 MiB)",
		"SELECT * FROM a, generate_series(1, 9) ORDER BY md5(s || generate_series)": "--temp-limit (12.0 MiB)",
		"SELECT 1 / (id - 99999) FROM (SELECT id FROM a ORDER BY s OFFSET 1) x":     "division by zero",
	} {
		if _, err := Query(t.Context(), session, sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", sql, err)
		}
		mustRun(t, session, "RESET temp_file_limit")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := session.Run(ctx, sorting, &cancelOnRows{cancel: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	if got := mustRun(t, session, "SET work_mem = 2048; SHOW work_mem"); got[0] != "2MB" {
		t.Errorf("work_mem is %v", got)
	}

	nowhere := engine.New(engine.Options{TempDir: t.TempDir() + "/missing"}).NewSession()
	if _, err := Query(t.Context(), nowhere, "SET work_mem = '1B'; SELECT generate_series(1, 9) ORDER BY 1"); err == nil || sqlerr.From(err).Code != sqlerr.UndefinedFile {
		t.Errorf("with no directory: %v", err)
	}
}

func TestABuildSideThatProvesLargeIsSwapped(t *testing.T) {
	_, session := openSpilling(t, engine.Options{})
	// A series whose end is not a constant is taken to be short.
	plan := strings.Join(mustRun(t, session, `EXPLAIN ANALYZE SELECT max(b.s || n) FROM b
		JOIN (SELECT generate_series(1, length(s) * 40) n FROM a WHERE id <= 300) x ON n = b.id`), "\n")
	if !strings.Contains(plan, "build_right") || !strings.Contains(plan, "built left, 120000 rows") {
		t.Error(plan)
	}
}

// One batch of these rows is twice the budget.
func TestWideRowsSpill(t *testing.T) {
	t.Parallel()
	_, session := openSpilling(t, engine.Options{Memory: 8 << 20})
	const wide = "WITH w AS NOT MATERIALIZED (SELECT i AS id, repeat(lpad(i::text, 8, '0'), 1000) AS s FROM generate_series(1, 2000) i) "
	for sql, want := range map[string]string{
		wide + "SELECT sum(q.id) FROM w p JOIN w q USING (s)":                                                   "2001000",
		wide + "SELECT count(*) FROM (SELECT s FROM w GROUP BY s) x":                                            "2000",
		wide + "SELECT count(DISTINCT s) FROM w":                                                                "2000",
		wide + "SELECT sum(length(m)) FROM (SELECT max(s) m FROM w GROUP BY id) x":                              "16000000",
		wide + "SELECT id FROM w ORDER BY s DESC OFFSET 1999":                                                   "1",
		wide + "SELECT id FROM w ORDER BY s DESC LIMIT 1":                                                       "2000",
		wide + "SELECT count(*) FROM (SELECT id, rank() OVER (ORDER BY s) r FROM w) x WHERE r = id":             "2000",
		wide + ", m AS MATERIALIZED (SELECT * FROM w) SELECT sum(length(s)) FROM (TABLE m UNION ALL TABLE m) x": "32000000",
	} {
		if got, err := Query(t.Context(), session, sql); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, %v; want %s", sql[len(wide):], got, err, want)
		}
	}
}

func TestASortWithLittleRoomTakesSmallBatches(t *testing.T) {
	t.Parallel()
	_, session := openSpilling(t, engine.Options{Memory: 4 << 20})
	const sql = `SET work_mem = '300kB';
		SELECT i FROM generate_series(1, 6000000) i WHERE i % 60 = 0 ORDER BY lpad(i::text, 40, '0') DESC OFFSET 99999`
	if got := mustRun(t, session, sql); !slices.Equal(got, []string{"60"}) {
		t.Errorf("got %q, want 60", got)
	}
}

func TestAWideFirstRowReservesLittle(t *testing.T) {
	t.Parallel()
	_, session := openSpilling(t, engine.Options{Memory: 8 << 20})
	const sql = `SET join_strategy = build_right; SET optimizer = off;
		SELECT sum(length(w.s)) FROM (VALUES (2), (3)) v (x)
		JOIN (SELECT i, repeat('x', CASE WHEN i < 40 THEN 50000 ELSE 1 END) s FROM generate_series(1, 200000) i) w ON w.i < v.x`
	if got := mustRun(t, session, sql); !slices.Equal(got, []string{"150000"}) {
		t.Errorf("got %q, want 150000", got)
	}
}
