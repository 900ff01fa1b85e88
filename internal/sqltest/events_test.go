package sqltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// The clock of a synctest bubble starts on 2000-01-01.
const tenDays = `CREATE TABLE e (at timestamptz, n int, PRIMARY KEY (n, at)) WITH (time_column = 'at', retention = '10 days');
	INSERT INTO e SELECT now() - i % 10 * interval '1 day', i FROM generate_series(1, 20000) i`

func TestRetentionRunsInTheBackgroundAndSparesSnapshots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := new(vfstest.Dir)
		db, session := openDir(t, dir, engine.Options{Threads: 1})
		mustRun(t, session, tenDays)
		reader, writer, loser := db.NewSession(), db.NewSession(), db.NewSession()
		mustRun(t, reader, "BEGIN; SELECT count(*) FROM e")
		mustRun(t, writer, "BEGIN; DELETE FROM e WHERE n = 10; INSERT INTO e VALUES (now(), 0)")
		mustRun(t, loser, "BEGIN; DELETE FROM e WHERE n = 9")

		time.Sleep(47 * time.Hour)
		expectRows(t, session, "SELECT count(*) FROM e", "20000")
		time.Sleep(2 * time.Hour)
		expectRows(t, session, "SELECT count(*) FROM e", "18000")
		expectRows(t, reader, "SELECT count(*) FROM e", "20000")
		expectRows(t, writer, "COMMIT; SELECT count(*), min(n) FROM e", "18000\t0")
		if _, err := Query(t.Context(), loser, "COMMIT"); err == nil || sqlerr.From(err).Code != sqlerr.SerializationFailure {
			t.Errorf("deleting an expired row gave %v", err)
		}

		// An expired row must not come back beside one that has taken its key.
		mustRun(t, session, "ALTER TABLE e RESET (retention); INSERT INTO e VALUES ('1999-12-23Z', 9)")
		_, recovered := openDir(t, dir.Crash(nil), engine.Options{Threads: 1})
		expectRows(t, recovered, "SELECT count(*) FROM e", "18001")

		mustRun(t, session, "ALTER TABLE e SET (retention = '1 hour')")
		time.Sleep(time.Hour)
		if names, _ := dir.List(); len(names) != 1 {
			t.Errorf("the files are %q", names)
		}
		expectRows(t, reader, "SELECT count(*), sum(n) FROM e", "20000\t200010000")
	})
}

func TestRetentionRunsOnOpeningAndSurvivesEveryFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		whole, options := new(vfstest.Dir), engine.Options{Threads: 1}
		db, session := openDir(t, whole, options)
		mustRun(t, session, tenDays)
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(3 * 24 * time.Hour)
		for failing, failed := 0, true; failed; failing++ {
			dir := whole.Crash(nil)
			dir.Fail = func(step int) bool { return step == failing }
			_, session := openDir(t, dir, options)
			failed = dir.Steps() > failing
			if !failed {
				expectRows(t, session, "SELECT count(*) FROM e", "16000")
			}
			// Whether or not the rows expired, a later commit must fit the journal.
			_, err := Query(t.Context(), session, "BEGIN; ALTER TABLE e RESET (retention); DELETE FROM e WHERE n < 100; COMMIT")
			if err == nil {
				_, recovered := openDir(t, dir.Crash(nil), options)
				expectRows(t, recovered, "SELECT count(*) FROM e", mustRun(t, session, "SELECT count(*) FROM e")...)
			}
		}
	})
}

func TestManyPartitionsMakeFewFiles(t *testing.T) {
	dir, options := new(vfstest.Dir), engine.Options{Sizes: table.Sizes{SegmentRows: 64, BufferRows: 32}}
	db, session := openDir(t, dir, options)
	mustRun(t, session, "CREATE TABLE e (at timestamp, n int) WITH (time_column = 'at', partition_by = 'hour')")
	for n := range 300 {
		mustRun(t, session, fmt.Sprintf("INSERT INTO e SELECT timestamp '2024-01-01' + (i * 37 + %d) %% 500 * interval '1 hour', i FROM generate_series(1, 10) i", n))
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if names, _ := dir.List(); len(names) > 10 {
		t.Errorf("the files are %q", names)
	}
	_, session = openDir(t, dir, options)
	const byPartition = "SELECT partition::timestamp, sum(rows) FROM sys.segments GROUP BY 1 ORDER BY 1"
	mustRun(t, session, "SET TimeZone = 'UTC'")
	expectRows(t, session, byPartition, mustRun(t, session, "SELECT at, count(*) FROM e GROUP BY 1 ORDER BY 1")...)
	expectRows(t, session, "VACUUM; SELECT count(*), count(DISTINCT file) FROM sys.segments", "500\t1")
}

func TestReplacingAPartitionWritesLittleToTheJournal(t *testing.T) {
	dir := &watchedDir{Dir: new(vfstest.Dir)}
	_, session := openDir(t, dir, engine.Options{})
	const rows = "SELECT date '2024-01-01' + i % 5 AS at, i * 7919 % 1000 AS n FROM generate_series(1, 100000) i"
	mustRun(t, session, "CREATE TABLE e WITH (time_column = 'at', sort_by = 'n') AS "+rows)
	dir.refuse("journal.new")
	mustRun(t, session, "BEGIN; DELETE FROM e WHERE at = '2024-01-02'; INSERT INTO e SELECT at, -1 FROM ("+rows+") r WHERE at = '2024-01-02'; COMMIT")
	if journal, _ := dir.ReadFile("journal"); len(journal) > 4096 {
		t.Errorf("the journal has %d bytes", len(journal))
	}
	_, session = openDir(t, dir.Crash(nil), engine.Options{})
	expectRows(t, session, "SELECT count(*), count(*) FILTER (WHERE n < 0) FROM e", "100000\t20000")
}

// The same writes go to a plain table, whose conditions are hidden from its scan.
func TestPartitionsAndBitmapsChangeNoAnswer(t *testing.T) {
	values := map[string]func(n int) string{
		"at": func(n int) string { return fmt.Sprintf("timestamp '2024-01-01' + interval '%d hours'", n*7) },
		"n":  func(n int) string { return fmt.Sprint(n - 5) },
		"s":  func(n int) string { return fmt.Sprintf("'%s'", strings.Repeat("é", n%4)+strings.Repeat("b", n%3)) },
		"u":  func(n int) string { return fmt.Sprintf("'%d'", n%3) },
		"f":  func(n int) string { return []string{"'NaN'", "'-0'", "0", "-1.5", "'inf'"}[n%5] + "::float8" },
		"w":  func(n int) string { return fmt.Sprintf("%d000000000000000000000.5", n-9) },
		"i":  func(n int) string { return []string{"'1 day'", "'24:00'", "'1 mon'", "'-1 sec'"}[n%4] + "::interval" },
		"a":  func(n int) string { return []string{"'{}'", "'{1,NULL}'", "'{1}'", "'{2}'"}[n%4] + "::int[]" },
	}
	const columns = "(at timestamp, n int, s text, u text, f float8, w numeric(38, 1), i interval, a int[], id int)"
	names := []string{"at", "n", "s", "u", "f", "w", "i", "a"}
	for seed, sizes := range []table.Sizes{{SegmentRows: 8, BufferRows: 4}, {SegmentRows: 100, BufferRows: 40}, {}} {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		value := func(name string) string {
			if name != "at" && r.IntN(8) == 0 {
				return "NULL"
			}
			return values[name](r.IntN(20))
		}
		condition := func() string {
			c := names[r.IntN(len(names))]
			return strings.NewReplacer("@", c, "$1", value(c), "$2", value(c)).Replace([]string{
				"@ = $1", "@ IN ($1, $2)", "@ < $1", "@ >= $1", "@ BETWEEN $1 AND $2", "@ IS NULL", "@ <> $1", "(@ = $1 OR @ IS NULL)",
				"@ NOT IN ($1, $2)", "@ IN (SELECT @ FROM plain WHERE id % 50 = 1)",
			}[r.IntN(10)])
		}
		dir, options := new(vfstest.Dir), engine.Options{Sizes: sizes}
		_, session := openDir(t, dir, options)
		mustRun(t, session, "CREATE TABLE plain "+columns+"; CREATE TABLE e "+columns+" WITH (time_column = 'at', sort_by = 'i DESC, s')")
		for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "u" }) {
			mustRun(t, session, "CREATE INDEX ON e USING bitmap ("+name+")")
		}
		for step := range 40 {
			var rows []string
			for range 1 + r.IntN(60) {
				row := make([]string, len(names))
				for i, name := range names {
					row[i] = value(name)
				}
				rows = append(rows, fmt.Sprintf("(%s, %d)", strings.Join(row, ", "), step*100+len(rows)))
			}
			for _, write := range []string{"INSERT INTO # VALUES " + strings.Join(rows, ", "), []string{
				"DELETE FROM # WHERE id % 3 = 0 AND " + condition(), "UPDATE # SET s = " + value("s") + ", at = " + value("at") + " WHERE id % 7 = 2", "VACUUM #",
			}[r.IntN(3)]} {
				mustRun(t, session, strings.ReplaceAll(write, "#", "e")+"; "+strings.ReplaceAll(write, "#", "plain"))
			}
			if step%10 == 9 {
				dir = dir.Crash(nil)
				_, session = openDir(t, dir, options)
			}
			for range 10 {
				where := condition() + []string{"", " AND " + condition()}[r.IntN(2)]
				want := mustRun(t, session, "SELECT count(*) FILTER (WHERE keep), sum(id) FILTER (WHERE keep) FROM (SELECT id, "+where+" AS keep FROM plain) p")
				expectRows(t, session, "SELECT count(*), sum(id) FROM e WHERE "+where, want...)
			}
		}
	}
}
