package sqltest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

func openDir(t testing.TB, dir vfs.Dir, options engine.Options) (*engine.Database, *engine.Session) {
	t.Helper()
	db, err := engine.Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() }) // the tests that care close it themselves
	return db, db.NewSession()
}

func mustRun(t testing.TB, session *engine.Session, script string) []string {
	t.Helper()
	lines, err := Query(t.Context(), session, script)
	if err != nil {
		t.Fatalf("%.2000s: %v %s", script, err, sqlerr.From(err).Detail)
	}
	return lines
}

// Each step is one transaction.
var workload = []string{
	`BEGIN; CREATE TABLE a (k int PRIMARY KEY, v text); CREATE TABLE b (k int, v text);
		CREATE TABLE e (at date, n int, note text) WITH (time_column = 'at'); CREATE INDEX ON e USING bitmap (n); COMMIT`,
	"INSERT INTO a VALUES (-1, 'one'), (-2, NULL)",
	"INSERT INTO a SELECT i, 'v' || i % 50 FROM generate_series(1, 17000) i",
	"BEGIN; DELETE FROM a WHERE k % 9 = 0; INSERT INTO b SELECT k, 'text ' || k FROM a; INSERT INTO b SELECT k, v FROM a WHERE k < 9; COMMIT",
	"INSERT INTO a SELECT i, 'new' FROM generate_series(16000, 34000) i ON CONFLICT (k) DO UPDATE SET v = excluded.v",
	"VACUUM",
	"UPDATE a SET v = 'changed' WHERE k % 1000 = 1",
	"CREATE INDEX ON b USING hash (v)",
	"INSERT INTO e SELECT date '2024-01-01' + i % 3, i % 40, 'a note that compresses well ' || i FROM generate_series(1, 17000) i",
	"BEGIN; DELETE FROM e WHERE at = '2024-01-02' AND n < 9; INSERT INTO e VALUES ('2024-01-02', 7, 'again'); COMMIT",
	"DELETE FROM b WHERE k > 100",
}

const summary = `SELECT (SELECT count(*) || ' ' || sum(k * length(v)) FROM a), (SELECT count(*) || ' ' || max(v) FROM b),
	(SELECT sum(length(v)) FROM generate_series(-2, 40000, 100) i JOIN a ON k = i + 3),
	(SELECT count(*) || ' ' || max(note) FROM e WHERE n = 7)`

func summarise(t *testing.T, session *engine.Session) (string, error) {
	lines, err := Query(t.Context(), session, "SET join_strategy = index; "+summary)
	if err != nil && sqlerr.From(err).Code == sqlerr.UndefinedTable {
		return "no tables", nil
	}
	return strings.Join(lines, ""), err
}

func stateOf(t *testing.T, dir *vfstest.Dir) string {
	t.Helper()
	db, session := openDir(t, dir, engine.Options{})
	state, err := summarise(t, session)
	if _, failures := db.Verify(); err != nil || len(failures) > 0 {
		t.Fatal(err, failures)
	}
	return state
}

// rehearse returns the state before each step and after the last, and the directory.
func rehearse(t *testing.T) (states []string, dir *vfstest.Dir) {
	dir = new(vfstest.Dir)
	db, session := openDir(t, dir, engine.Options{})
	for _, step := range append([]string{"SELECT 1"}, workload...) {
		mustRun(t, session, step)
		state, err := summarise(t, session)
		if err != nil {
			t.Fatal(err)
		}
		states = append(states, state)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	return states, dir
}

// Each write, sync, rename and removal fails in turn: once, as when a full disk is
// then cleared, and for good, as when the machine is about to die.
func TestEveryFailureLeavesAWholeState(t *testing.T) {
	states, rehearsal := rehearse(t)
	for failing := range rehearsal.Steps() {
		for _, lasting := range []bool{false, true} {
			t.Run(fmt.Sprint(failing, lasting), func(t *testing.T) {
				dir := &vfstest.Dir{Fail: func(step int) bool { return step == failing || lasting && step > failing }}
				done := 0
				if db, err := engine.Open(dir, engine.Options{}); err == nil {
					done = runUntilStuck(t, db, states, lasting)
					defer func() { _ = db.Close() }() // it may fail by design
				}
				for seed := range uint64(2) {
					var r *rand.Rand
					if seed > 0 {
						r = rand.New(rand.NewPCG(uint64(failing), seed))
					}
					// A step that failed without being taken back may appear, but only whole.
					if got := stateOf(t, dir.Crash(r)); !slices.Contains(states[done:min(done+2, len(states))], got) {
						t.Fatalf("after %d steps and a crash: %q, want %q", done, got, states[done])
					}
				}
			})
		}
	}
}

func runUntilStuck(t *testing.T, db *engine.Database, states []string, lasting bool) (done int) {
	session := db.NewSession()
	for ; done < len(workload); done++ {
		_, err := Query(t.Context(), session, workload[done])
		if err == nil {
			continue
		}
		mustRun(t, session, "ROLLBACK")
		if got, readErr := summarise(t, session); sqlerr.From(err).Code != sqlerr.DiskFull || got != states[done] || readErr != nil {
			t.Fatalf("step %d failed with %v and left %q, %v", done, err, got, readErr)
		}
		if lasting {
			break
		}
		mustRun(t, session, workload[done])
	}
	return done
}

func TestDamageIsNamedAndNeverAnswers(t *testing.T) {
	states, whole := rehearse(t)
	names, _ := whole.List()
	r := rand.New(rand.NewPCG(1, 1))
	for _, name := range names {
		data, _ := whole.ReadFile(name)
		noticed := 0
		for i := range 60 {
			at := []int{r.IntN(len(data)), r.IntN(16), len(data) - 1 - r.IntN(min(len(data), 400))}[i%3]
			dir := whole.Crash(nil)
			dir.Flip(name, at)
			got := states[len(workload)]
			db, err := engine.Open(dir, engine.Options{})
			if err == nil {
				if got, err = summarise(t, db.NewSession()); err == nil {
					if _, failures := db.Verify(); len(failures) > 0 {
						noticed++
					}
				}
			}
			if err != nil && !strings.Contains(err.Error(), name) || err == nil && got != states[len(workload)] {
				t.Fatalf("byte %d of %s: got %q, %v", at, name, got, err)
			}
			if err != nil {
				noticed++
			}
		}
		if noticed < 59 { // only the padding after the checksums has none
			t.Errorf("%s: %d of 60 flips were noticed", name, noticed)
		}
	}
}

// A probe verifies only the pages that it reads, so it must know them all.
func TestAProbeReadsNoDamagedByte(t *testing.T) {
	for _, c := range []struct{ name, index, key string }{
		{"counted", "UNIQUE INDEX", "#"},
		{"direct", "UNIQUE INDEX", "-#"},
		{"ranked", "UNIQUE INDEX", "# * 9"},
		{"repeated", "INDEX", "# / 3 * 9"},
		{"unchained", "INDEX", "# / 2 * 1000000"},
		{"hashed", "UNIQUE INDEX", "'key ' || #"},
	} {
		t.Run(c.name, func(t *testing.T) {
			key := func(of string) string { return strings.ReplaceAll(c.key, "#", of) }
			whole, options := new(vfstest.Dir), engine.Options{Threads: 1, Sizes: table.Sizes{BufferRows: 10}}
			db, session := openDir(t, whole, options)
			mustRun(t, session, "CREATE TABLE t AS SELECT "+key("i")+` AS k, nullif(i * 77, 1540) AS n, 'code ' || i % 9 AS coded,
				'a note that compresses well ' || i AS note, i * 1e30::numeric(38) AS wide FROM generate_series(1, 1500) i;
				CREATE `+c.index+" ON t USING hash (k)")
			query := "SET join_strategy = index; SELECT t.* FROM (VALUES (20), (1400)) v (i) JOIN t ON k = " + key("i") + " ORDER BY note"
			want := mustRun(t, session, query)
			if err := db.Close(); err != nil {
				t.Fatal(err)
			}
			names, _ := whole.List()
			name := slices.Min(names)
			data, _ := whole.ReadFile(name)
			answered := 0
			for page := 0; page < len(data); page += 1024 {
				dir := whole.Crash(nil)
				for at := page; at < min(page+1024, len(data)); at++ {
					dir.Flip(name, at)
				}
				db, err := engine.Open(dir, options)
				var got []string
				if err == nil {
					got, err = Query(t.Context(), db.NewSession(), query)
				}
				if err == nil && slices.Equal(got, want) {
					answered++
				} else if err == nil || !strings.Contains(err.Error(), name) {
					t.Fatalf("the page at %d: got %q, %v", page, got, err)
				}
			}
			if pages := len(data) / 1024; answered < pages/3 || len(want) < 2 {
				t.Errorf("%d of %d pages were not needed for %q", answered, pages, want)
			}
		})
	}
}

func TestATableLargerThanMemoryLoadsAndGainsAnIndex(t *testing.T) {
	dir := new(vfstest.Dir)
	_, session := openDir(t, dir, engine.Options{Memory: 32 << 20, Threads: 2})
	mustRun(t, session, `CREATE TABLE t AS SELECT i, repeat('x', 50) || i AS v FROM generate_series(1, 800000) i;
		ALTER TABLE t ADD PRIMARY KEY (i), ADD COLUMN n int DEFAULT 2`)
	if _, err := Query(t.Context(), session, "INSERT INTO t SELECT 800001 + i % 700000, v FROM t"); err == nil || sqlerr.From(err).Code != sqlerr.UniqueViolation {
		t.Errorf("a key that repeats in another run gave %v", err)
	}
	_, session = openDir(t, dir.Crash(nil), engine.Options{})
	expectRows(t, session, "SELECT count(*), sum(n), max(length(v)) FROM t", "800000\t1600000\t56")
}

// These directories were made by their scripts, and must open in every later version.
func expectFormat1(t *testing.T, folder, script string, queries []string) {
	path := t.TempDir()
	if err := os.CopyFS(path, os.DirFS("testdata/format1/"+folder)); err != nil {
		t.Fatal(err)
	}
	dir, err := vfs.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	db, stored := openDir(t, dir, engine.Options{})
	load, err := os.ReadFile("testdata/format1/" + script)
	if _, failures := db.Verify(); err != nil || len(failures) > 0 {
		t.Fatal(err, failures)
	}
	fresh := engine.New(engine.Options{}).NewSession()
	mustRun(t, fresh, string(load))
	for _, query := range queries {
		if got, want := mustRun(t, stored, query), mustRun(t, fresh, query); !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("%s\ngot  %q\nwant %q", query, got, want)
		}
	}
}

func TestFormat1Opens(t *testing.T) {
	expectFormat1(t, "striped", "striped.sql", []string{
		"SELECT small, count(*), sum(n::bigint * triple) FROM striped GROUP BY 1 ORDER BY 1",
		"SELECT * FROM striped WHERE triple = 97 OR n = 140000 ORDER BY n",
	})
	expectFormat1(t, "data", "load.sql", []string{
		"SET join_strategy = index; SELECT * FROM shop.everything ORDER BY id",
		"SELECT count(*), sum(n), min(tag), count(tag) FROM events",
		"SELECT id, v.n FROM (VALUES (5), (6), (16999)) v (n) JOIN events USING (n) JOIN shop.everything ON t = tag ORDER BY 1, 2",
		"SELECT a.id, b.id FROM shop.everything a JOIN shop.everything b ON a.u = b.u AND a.f8 = b.f8 ORDER BY 1, 2",
		"INSERT INTO shop.everything (t) VALUES ('later') RETURNING *",
		"SELECT * FROM named ORDER BY 1",
		"SELECT n FROM events LIMIT 9 OFFSET (n) = (205)",
		"SELECT * FROM sys.users JOIN sys.grants ON grantee = name",
		"SELECT * FROM clicks WHERE url = '/page/1' AND n IN (4, 700) ORDER BY at",
		"SELECT count(*), max(note) FROM clicks WHERE n IS NULL AND at < '2024-02-01 00:00Z'",
		"SELECT k, ranked FROM sampled JOIN spread ON direct = k WHERE k < 1000 ORDER BY 1",
		"SELECT direct FROM (VALUES (50), (51)) v (n) JOIN spread ON ranked = n",
		"SELECT name, topic, state FROM sys.subscriptions",
		// The views' hidden tables must still mean what they did.
		"DELETE FROM spread WHERE direct = 3; INSERT INTO spread VALUES (2, 4), (6, 7); SELECT * FROM tallies ORDER BY 1",
		"SELECT * FROM near ORDER BY 1, 2",
		"DELETE FROM clicks WHERE url = '/page/1'; SELECT * FROM ever ORDER BY 1",
	})
}

// Neither waits for the other, and every run has the index once the directory is closed.
func TestAnIndexIsAddedBesideAWriter(t *testing.T) {
	dir := new(vfstest.Dir)
	db, session := openDir(t, dir, engine.Options{})
	writer := db.NewSession()
	mustRun(t, session, "CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t SELECT i, 'v' || i % 9000 FROM generate_series(1, 20000) i")
	mustRun(t, writer, "BEGIN; DELETE FROM t WHERE k = 7; INSERT INTO t SELECT -i, 'v' || i FROM generate_series(1, 20000) i")
	mustRun(t, session, "BEGIN; CREATE INDEX CONCURRENTLY ON t USING hash (k, v); SET join_strategy = index; SELECT 1 FROM t WHERE v = 'v7'; ROLLBACK")
	mustRun(t, session, "CREATE INDEX CONCURRENTLY by_v ON t USING hash (v)")
	mustRun(t, writer, "COMMIT")
	const probe, used = "SET join_strategy = index; SELECT k FROM t WHERE v = 'v7' ORDER BY k", "SELECT hits > 0 FROM sys.indexes WHERE index_name = 'by_v'"
	_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
	for _, s := range []*engine.Session{session, recovered} {
		if got := mustRun(t, s, probe); !slices.Equal(got, []string{"-7", "9007", "18007"}) {
			t.Errorf("got %q", got)
		}
		expectRows(t, s, used, "t")
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	_, reopened := openDir(t, dir.Crash(nil), engine.Options{})
	expectRows(t, reopened, "SELECT bytes > 8 * 39999 FROM sys.indexes WHERE index_name = 'by_v'", "t")
}
