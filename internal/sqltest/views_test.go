package sqltest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

const viewTables = `CREATE TABLE f (id int PRIMARY KEY, d int, at timestamptz, x float8, n numeric(25,2), s text, span interval, doc jsonb, tags int[]);
	CREATE TABLE d (id int PRIMARY KEY, g int, at timestamptz, s text, span interval);
	CREATE TABLE g (id int PRIMARY KEY, s text)`

// Each has keys, so that it is quick on long tables too.
var viewQueries = []string{
	"SELECT f.id, d.s ds, g.s gs FROM f, g, d WHERE f.d = d.id AND d.g = g.id",
	"SELECT d.s, f.x FROM f JOIN d ON f.d = d.id WHERE f.x > 1",
	"SELECT f.id, d.s ds, g.s gs FROM f LEFT JOIN d ON f.d = d.id LEFT JOIN g ON d.g = g.id AND g.s <> 's1'",
	"SELECT f.id, d.id did FROM f FULL JOIN d ON f.d = d.id AND f.s < d.s",
	"SELECT d.id, f.n FROM f RIGHT JOIN d ON f.d = d.id",
	"SELECT a.id, b.id other FROM f a JOIN f b ON a.d = b.id",
	"SELECT id FROM d WHERE EXISTS (SELECT FROM f WHERE f.d = d.id AND f.x > 2)",
	"SELECT id, s FROM f WHERE NOT EXISTS (SELECT FROM d WHERE f.d = d.id AND d.s > f.s)",
	"SELECT id, id IN (SELECT d FROM f) FROM d",
	"SELECT f.id, d.id did FROM f JOIN d ON f.s = d.s AND d.at BETWEEN f.at - interval '2 minutes' AND f.at + interval '1 minute'",
	"SELECT f.id, d.id did FROM f LEFT JOIN d ON d.at > f.at + interval '1 day' AND d.at <= f.at + interval '1 day 1 minute' AND f.d % 20 = d.g % 20",
	"SELECT a.id FROM f a WHERE NOT EXISTS (SELECT FROM f b WHERE b.id > a.id AND b.id - 3 < a.id AND b.s = a.s)",
	"SELECT a.id, b.id other FROM d a JOIN d b ON b.at >= a.at AND b.at < a.at + interval '90 seconds'",
	"SELECT f.id, d.id did FROM f JOIN d ON d.at - f.at BETWEEN interval '-3 minutes' AND interval '1 minute'",
	"SELECT f.id, d.id did FROM f LEFT JOIN d ON 5 > f.id - d.id AND f.id - d.id >= 2",
	"SELECT f.id, d.id did FROM f FULL JOIN d ON d.at::timestamp BETWEEN f.at - interval '2 minutes' AND f.at",
	"SELECT id FROM f WHERE NOT EXISTS (SELECT FROM d WHERE d.id * 2 BETWEEN f.d / 2 - 1 AND f.d / 2 + 1)",
	"SELECT s, x FROM f UNION ALL SELECT s, g FROM d",
	"SELECT DISTINCT s, d % 7 FROM f",
	"SELECT d.g, count(*), count(DISTINCT f.s) ds, sum(x) sx, avg(n), min(f.s), max(f.at), sum(f.span) sp FROM f JOIN d ON f.d = d.id GROUP BY 1",
	"SELECT count(*) FILTER (WHERE x > 2), min(id), max(id), min(n) mn, sum(DISTINCT d), bool_and(x > 0), max(tags) mt, count(DISTINCT doc) docs FROM f",
	"SELECT doc, tags, count(*), max(span) FROM f GROUP BY 1, 2",
	"SELECT d.id, d.s, count(f.id) FROM d LEFT JOIN f ON f.d = d.id GROUP BY d.id HAVING count(f.id) <> 1",
	"SELECT g.id, t.n FROM g JOIN (SELECT g, count(*) n FROM d GROUP BY g) t ON t.g = g.id",
	"SELECT id, (SELECT max(x) FROM f WHERE f.d = d.id) FROM d",
	"SELECT f.id, d.s FROM f JOIN d ON d.id = (f.doc->>'k')::int + f.id / 3 AND d.span = f.span",
	"SELECT f.id, tag, g.s FROM f, unnest(tags) tag LEFT JOIN g ON g.id = tag",
	"SELECT s, d % 3 AS third, count(*) FROM f GROUP BY ROLLUP (1, 2)",
	"SELECT id FROM g EXCEPT SELECT g FROM d",
	"SELECT * FROM (SELECT d.id, f.id fid, f.x, row_number() OVER (PARTITION BY d.id ORDER BY f.x DESC, f.id) n FROM f JOIN d ON f.d = d.id) t WHERE n <= 1",
	"SELECT * FROM (SELECT id, d, rank() OVER (PARTITION BY d / 4 ORDER BY s) n FROM f) t WHERE n < 3",
	"SELECT * FROM (SELECT id, d, row_number() OVER (PARTITION BY d ORDER BY id) n FROM f) t WHERE n = 2",
	"SELECT id, sum(id) OVER (PARTITION BY d, doc, x ORDER BY id), lag(s) OVER (PARTITION BY d ORDER BY id) FROM f",
	"SELECT DISTINCT ON (d, span) d, span, id, at FROM f ORDER BY d, span, at DESC, id",
	"SELECT d FROM f EXCEPT ALL SELECT id FROM d",
	"SELECT d.id, last.id fid FROM d LEFT JOIN LATERAL (SELECT id FROM f WHERE f.d = d.id ORDER BY at DESC, id LIMIT 2) last ON true",
}

func createViews(t testing.TB, session *engine.Session, queries []string) (views []liveView) {
	for i, query := range queries {
		views = append(views, liveView{fmt.Sprint("v", i), query})
		mustRun(t, session, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, query))
	}
	return views
}

// randomWrite changes up to the given number of rows, among so many of f.
func randomWrite(r *rand.Rand, rows, most int) string {
	name, size := "f", rows
	if n := r.IntN(5); n >= 3 {
		name, size = []string{"d", "g"}[n-3], rows/[]int{3, 20}[n-3]
	}
	first := r.IntN(size)
	last := min(first+r.IntN(most), size)
	if r.IntN(4) == 0 {
		return fmt.Sprintf("DELETE FROM %s WHERE id BETWEEN %d AND %d AND id %% 3 <> %d", name, first, last, r.IntN(4))
	}
	return upsert(r, name, rows, first, last)
}

func upsert(r *rand.Rand, name string, rows, first, last int) string {
	some := func(values int) string { // the same for the same statement, and NULL now and then
		return fmt.Sprintf("nullif((i::bigint * %d + %d) %% %d, 1)::int", 7919+r.IntN(50), r.IntN(1000), values)
	}
	at, text, span := "timestamptz '2024-03-09Z' + "+some(3000)+" * interval '1 minute'", "'s' || "+some(5), some(3)+" * interval '1 hour'"
	values := map[string][]string{
		"f": {"d", some(rows / 3), "at", at, "x", some(9) + " / 2.0", "n", some(50) + " * 1e20", "s", text, "span", span, "doc", "jsonb_build_object('k', " + some(4) + ")", "tags", "ARRAY[" + some(3) + ", 2]"},
		"d": {"g", some(rows / 20), "at", at, "s", text, "span", span},
		"g": {"s", text},
	}[name]
	var list, sets []string
	for i := 0; i < len(values); i += 2 {
		if list = append(list, values[i+1]); i == 0 || r.IntN(2) == 0 {
			sets = append(sets, values[i]+" = excluded."+values[i])
		}
	}
	return fmt.Sprintf("INSERT INTO %s SELECT i, %s FROM generate_series(%d, %d) i ON CONFLICT (id) DO UPDATE SET %s", name, strings.Join(list, ", "), first, last, strings.Join(sets, ", "))
}

func fillViewTables(t testing.TB, session *engine.Session, r *rand.Rand, rows int) {
	mustRun(t, session, strings.Join([]string{viewTables, upsert(r, "f", rows, 0, rows/2), upsert(r, "d", rows, rows/10, rows/3), upsert(r, "g", rows, 0, rows/30)}, ";"))
}

func TestEachKindOfViewFollowsItsTables(t *testing.T) {
	for _, size := range []struct{ rows, steps int }{{60, 60}, {6000, 8}} {
		t.Run(fmt.Sprint(size.rows), func(t *testing.T) {
			t.Parallel()
			r, dir := rand.New(rand.NewPCG(uint64(setting(t, "TENON_TEST_SEED", 1)), 0)), new(vfstest.Dir)
			options := engine.Options{Threads: 3, Sizes: table.Sizes{SegmentRows: size.rows / 2, BufferRows: 2500}}
			db, session := openDir(t, dir, options)
			fillViewTables(t, session, r, size.rows)
			mustRun(t, session, "SET timezone = 'America/New_York'") // whose clocks change on the second day
			views := createViews(t, session, viewQueries)
			for step := range size.steps {
				script := "BEGIN"
				for range 1 + r.IntN(4) {
					script += "; " + randomWrite(r, size.rows, size.rows/(1+r.IntN(20)))
				}
				if mustRun(t, session, script+"; COMMIT"); step%5 == 3 {
					dir = dir.Crash(nil)
					_ = db.Close() // its directory is no longer the one in use
					db, session = openDir(t, dir, options)
					mustRun(t, session, "SET timezone = 'America/New_York'")
				}
				for _, v := range views {
					v.expectCurrent(t, session, script)
				}
			}
		})
	}
}

// Views are made, read and checked while both sides of their joins are being written.
func TestViewsUnderConcurrentWriters(t *testing.T) {
	const rows = 600
	dir := new(vfstest.Dir)
	db, session := openDir(t, dir, engine.Options{Threads: 2, Sizes: table.Sizes{SegmentRows: 500, BufferRows: 300}})
	fillViewTables(t, session, rand.New(rand.NewPCG(1, 0)), rows)
	var writers sync.WaitGroup
	var stop atomic.Bool
	var commits atomic.Int64
	defer writers.Wait()
	defer stop.Store(true)
	for number := range 3 {
		writers.Go(func() {
			r, own := rand.New(rand.NewPCG(2, uint64(number))), db.NewSession()
			for !stop.Load() {
				if _, err := Query(t.Context(), own, randomWrite(r, rows, 10)); err != nil {
					t.Error(err)
					return
				}
				commits.Add(1)
			}
		})
	}
	views := createViews(t, session, []string{viewQueries[0], viewQueries[2], viewQueries[3], viewQueries[7], viewQueries[9], viewQueries[19]})
	for until := commits.Load() + 300; commits.Load() < until && !t.Failed(); {
		mustRun(t, session, "BEGIN")
		for _, v := range views {
			v.expectCurrent(t, session, "concurrent writes")
		}
		mustRun(t, session, "COMMIT")
	}
	stop.Store(true)
	writers.Wait()
	_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
	for _, v := range views {
		v.expectCurrent(t, recovered, "a crash")
	}
}

// The directory holds the build up at its first file, and another session writes meanwhile.
func TestCreatingAViewStopsNoWriter(t *testing.T) {
	var during atomic.Pointer[func()]
	dir := &vfstest.Dir{}
	db, session := openDir(t, &pausingDir{dir, ".run", &during}, engine.Options{})
	mustRun(t, session, `CREATE TABLE a (k int PRIMARY KEY, b int); INSERT INTO a SELECT i, i % 100 FROM generate_series(1, 20000) i;
		CREATE TABLE b (k int PRIMARY KEY, v text); INSERT INTO b SELECT i, 'v' || i FROM generate_series(1, 90) i`)
	mustRun(t, session, "VACUUM")
	during.Store(new(func() {
		for _, write := range []string{"UPDATE b SET v = 'new' WHERE k < 9", "DELETE FROM a WHERE k % 7 = 0", "INSERT INTO a SELECT -i, 95 FROM generate_series(1, 30000) i",
			"VACUUM a", "INSERT INTO b VALUES (95, 'late')", "DELETE FROM a WHERE k % 5 = 0"} {
			mustRun(t, db.NewSession(), write)
		}
	}))
	v := createViews(t, session, []string{"SELECT a.k, b.v FROM a LEFT JOIN b ON a.b = b.k"})[0]
	if during.Load() != nil {
		t.Fatal("the build wrote no file")
	}
	v.expectCurrent(t, session, "its creation")
	mustRun(t, session, "UPDATE b SET v = 'newer' WHERE k IN (1, 95)")
	_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
	v.expectCurrent(t, recovered, "a crash")
}

func TestALargeChangeToAViewTakesBoundedMemory(t *testing.T) {
	// The views' rows alone would take several times the limit.
	_, session := openDir(t, new(vfstest.Dir), engine.Options{Threads: 2, Memory: 96 << 20})
	mustRun(t, session, `CREATE TABLE f (id int PRIMARY KEY, d int); CREATE TABLE d (id int PRIMARY KEY, s text);
		INSERT INTO f SELECT i, 1 FROM generate_series(1, 1000000) i; INSERT INTO d VALUES (1, 'a')`)
	createViews(t, session, []string{
		"SELECT f.id, f.id || repeat(d.s, 150) AS s FROM f JOIN d ON f.d = d.id",
		"SELECT d.s, f.id / 5 AS fifth FROM f JOIN d ON f.d = d.id",
		"SELECT f.id / 3 AS third, max(d.s) FROM f JOIN d ON f.d = d.id GROUP BY 1",
	})
	mustRun(t, session, "UPDATE d SET s = 'b'")
	expectRows(t, session, "SELECT count(*), count(*) FILTER (WHERE s LIKE '%b') FROM v0", "1000000\t1000000")
	expectRows(t, session, "SELECT s, count(*), sum(fifth) FROM v1 GROUP BY s", "b\t1000000\t99999700000")
	expectRows(t, session, "SELECT max, count(*) FROM v2 GROUP BY 1", "b\t333334")
}

func TestRetentionLeavesViewsUnlessTheyKeepHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := new(vfstest.Dir)
		_, session := openDir(t, dir, engine.Options{Threads: 1})
		// With so few rows no worker is called on, which would wait for the stopped clock.
		mustRun(t, session, strings.Replace(tenDays, "20000", "2000", 1)+`; CREATE TABLE names (n int PRIMARY KEY, name text); INSERT INTO names VALUES (9, 'old'), (10, 'new');
			CREATE MATERIALIZED VIEW named AS SELECT e.n, name FROM e LEFT JOIN names USING (n);
			CREATE MATERIALIZED VIEW recent AS SELECT count(*), count(name) names, max(n) FROM named;
			CREATE MATERIALIZED VIEW ever WITH (keep_history) AS SELECT count(*), count(name) names FROM e LEFT JOIN names USING (n);
			CREATE MATERIALIZED VIEW ever_named WITH (keep_history) AS SELECT count(*) FROM named`)
		time.Sleep(49 * time.Hour)
		mustRun(t, session, "DELETE FROM e WHERE n = 2000; DELETE FROM names")
		_, recovered := openDir(t, dir.Crash(nil), engine.Options{Threads: 1})
		for _, s := range []*engine.Session{session, recovered} {
			expectRows(t, s, "SELECT * FROM recent, ever, ever_named", "1799\t0\t1998\t1999\t1\t1999")
		}
	})
}

// Each write, sync and rename fails in turn, and the views must match whatever is left.
func TestEveryFailureLeavesViewsCurrent(t *testing.T) {
	views := []liveView{{"v0", "SELECT a.k, b.v FROM a LEFT JOIN b ON a.b = b.k"}, {"v1", "SELECT b, min(k), count(*) FROM a GROUP BY b"}}
	steps := []string{
		"CREATE TABLE a (k int PRIMARY KEY, b int); CREATE TABLE b (k int PRIMARY KEY, v text); INSERT INTO a SELECT i, i % 3 FROM generate_series(1, 30) i",
		"BEGIN; CREATE MATERIALIZED VIEW v0 AS " + views[0].query + "; CREATE MATERIALIZED VIEW v1 AS " + views[1].query + "; COMMIT",
		"INSERT INTO b VALUES (0, 'zero'), (1, 'one')", "DELETE FROM a WHERE k < 4", "UPDATE b SET v = 'changed'",
	}
	options := engine.Options{Threads: 1, Sizes: table.Sizes{BufferRows: 8}}
	for failing, reached := 0, true; reached; failing++ {
		reached = false
		var mu sync.Mutex
		dir := &vfstest.Dir{Fail: func(step int) bool {
			mu.Lock()
			defer mu.Unlock()
			reached = reached || step == failing
			return step == failing
		}}
		db, err := engine.Open(dir, options)
		if err != nil {
			continue
		}
		for _, step := range steps {
			if _, err := Query(t.Context(), db.NewSession(), step); err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
				t.Fatalf("with step %d failing: %v", failing, err)
			}
		}
		_, recovered := openDir(t, dir.Crash(nil), options)
		for _, session := range []*engine.Session{db.NewSession(), recovered} {
			for _, v := range views[:2*len(mustRun(t, session, "SELECT 1 FROM pg_matviews LIMIT 1"))] {
				v.expectCurrent(t, session, fmt.Sprint("the failure of step ", failing))
			}
		}
		_ = db.Close() // it may fail by design
	}
}

func TestOnlyAWriterOfTablesMayPutAViewOnThem(t *testing.T) {
	db := engine.New(engine.Options{})
	mustRun(t, db.NewSession(), `CREATE TABLE t (k int); CREATE TABLE u (k int); CREATE USER ann; CREATE USER bob; CREATE SCHEMA own; GRANT ALL ON SCHEMA own TO ann;
		GRANT SELECT ON t TO ann; GRANT ALL ON u TO ann; INSERT INTO u VALUES (1)`)
	ann, bob := db.NewSessionFor("ann"), db.NewSessionFor("bob")
	mustRun(t, ann, "CREATE VIEW own.plain AS SELECT k FROM u; CREATE MATERIALIZED VIEW own.v AS SELECT 1 / k FROM own.plain")
	for session, scripts := range map[*engine.Session][]string{
		ann: {"CREATE MATERIALIZED VIEW own.w AS SELECT 1 / k FROM t", "CREATE OR REPLACE VIEW own.plain AS SELECT k FROM t"},
		bob: {"SELECT * FROM own.v", "REFRESH MATERIALIZED VIEW own.v", "DROP MATERIALIZED VIEW own.v"},
	} {
		for _, script := range scripts {
			if _, err := Query(t.Context(), session, script); err == nil || sqlerr.From(err).Code != sqlerr.InsufficientPrivilege {
				t.Errorf("%s gave %v", script, err)
			}
		}
	}
	mustRun(t, db.NewSession(), "GRANT SELECT ON own.v TO bob")
	expectRows(t, bob, "SELECT * FROM own.v", "1")
}

// A pausingDir calls a function, once it is given one, before it next opens a file with a suffix.
type pausingDir struct {
	vfs.Dir
	suffix string
	pause  *atomic.Pointer[func()]
}

func (d *pausingDir) Append(name string, size int64) (vfs.File, error) {
	if strings.HasSuffix(name, d.suffix) {
		if pause := d.pause.Swap(nil); pause != nil {
			(*pause)()
		}
	}
	return d.Dir.Append(name, size)
}

func TestAViewThatFailsKeepsOnlyItsOwnTableFromExpiring(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	for _, name := range []string{"a", "b"} {
		mustRun(t, session, fmt.Sprintf("CREATE TABLE %s (at date) WITH (time_column = 'at', retention = '1 day'); INSERT INTO %[1]s VALUES ('2000-01-01')", name))
	}
	mustRun(t, session, "CREATE MATERIALIZED VIEW v AS SELECT 100 / count(*) FROM a")
	if _, err := Query(t.Context(), session, "VACUUM"); err == nil || sqlerr.From(err).Code != sqlerr.DivisionByZero {
		t.Errorf("VACUUM gave %v", err)
	}
	expectRows(t, session, "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), * FROM v", "1\t0\t100")
}
