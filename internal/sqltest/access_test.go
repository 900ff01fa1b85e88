package sqltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// expectCode runs a script, which must fail with a code or, if that is empty, succeed.
func expectCode(t *testing.T, session *engine.Session, script string, want sqlerr.Code) {
	t.Helper()
	var got sqlerr.Code
	_, err := Query(t.Context(), session, script)
	if err != nil {
		got = sqlerr.From(err).Code
	}
	if got != want {
		t.Errorf("%s: %s\nwant %q, got %v", session.User(), script, want, err)
	}
}

const denied = sqlerr.InsufficientPrivilege

func TestRights(t *testing.T) {
	dir := new(vfstest.Dir)
	_, root := openDir(t, dir, engine.Options{})
	mustRun(t, root, `CREATE USER ann PASSWORD 'x'; CREATE USER bob; CREATE SCHEMA team;
		CREATE TABLE secret (k int PRIMARY KEY); CREATE TABLE open (k int); CREATE TABLE mine (k int); CREATE TABLE lookup.names (k text, v text);
		CREATE VIEW peek AS SELECT count(*) FROM secret;
		GRANT SELECT ON open, peek TO ann; GRANT ALL ON mine TO ann; GRANT ALL ON SCHEMA team TO ann; GRANT SELECT ON SCHEMA team TO PUBLIC`)
	db, root := openDir(t, dir.Crash(nil), engine.Options{Files: allFiles})
	ann, bob := db.NewSessionFor("ann"), db.NewSessionFor("bob")
	for _, script := range []string{
		"TABLE secret", "TABLE druid.secret", "EXPLAIN TABLE secret", "COPY secret TO STDOUT", "SELECT lookup('a', 'names')",
		"SELECT * FROM open WHERE k IN (TABLE secret)", "WITH s AS (TABLE secret) SELECT 1", "INSERT INTO mine TABLE secret",
		"UPDATE mine SET k = 1 FROM secret", "CREATE TEMP VIEW v AS TABLE secret", "CREATE TABLE team.copy AS TABLE secret",
		"INSERT INTO open VALUES (1)", "UPDATE open SET k = 1", "DELETE FROM open", "TRUNCATE open", "DROP TABLE open", "VACUUM open", "VACUUM",
		"EXPLAIN ANALYZE DELETE FROM open", "ALTER TABLE open ADD c int", "CREATE INDEX ON open USING hash (k)", "ALTER TABLE open RENAME TO other",
		"CREATE OR REPLACE TABLE open AS SELECT 1", "CREATE TABLE fresh (k int)", "CREATE SCHEMA own", "DROP SCHEMA team",
		"CREATE USER eve", "DROP USER bob", "ALTER USER bob PASSWORD 'y'", "ALTER USER ann SUPERUSER", "GRANT ALL ON secret TO ann",
		"SELECT * FROM read_csv('access_test.go')", "COPY mine FROM 'access_test.go'", "COPY open TO 'never.csv'", "SELECT backup('never')",
		"ALTER TABLE mine ADD FOREIGN KEY (k) REFERENCES secret NOT ENFORCED", "CREATE TABLE team.child (k int REFERENCES secret NOT ENFORCED)",
	} {
		expectCode(t, ann, script, denied)
	}
	expectCode(t, ann, `TABLE open; TABLE peek; COPY open TO STDOUT; INSERT INTO mine TABLE open; ALTER TABLE mine ADD c int; VACUUM mine;
		CREATE TEMP TABLE scratch AS TABLE open; CREATE TABLE team.t AS TABLE open; CREATE VIEW team.v AS TABLE open; ALTER USER ann PASSWORD 'y'`, "")
	expectRows(t, ann, "SELECT current_user", "ann")

	// A view reads with its owner's rights, as they are now.
	expectCode(t, bob, "TABLE team.v; TABLE team.t", "")
	expectCode(t, bob, "DELETE FROM team.t", denied)
	expectCode(t, ann, "PREPARE p AS TABLE open; EXECUTE p; EXECUTE p; BEGIN; EXECUTE p", "")
	mustRun(t, root, "REVOKE SELECT ON open FROM ann")
	expectCode(t, ann, "EXECUTE p", denied)
	expectCode(t, bob, "TABLE team.v", denied)
	expectCode(t, root, "DROP USER ann", sqlerr.DependentObjectsStillExist)

	expectCode(t, ann, "ROLLBACK; PREPARE w AS INSERT INTO mine VALUES ($1); EXECUTE w (1); EXECUTE w (2)", "")
	expectCode(t, ann, "BEGIN; EXECUTE w (3)", "")
	mustRun(t, root, "REVOKE ALL ON mine FROM ann")
	expectCode(t, ann, "EXECUTE w (4)", denied)
	mustRun(t, root, "GRANT ALL ON mine TO ann")

	// Grants follow a rename, and do not pass to a namesake.
	mustRun(t, root, "ALTER TABLE mine RENAME TO ours; CREATE TABLE mine (k int)")
	expectCode(t, ann, "ROLLBACK; TABLE ours", "")
	expectCode(t, ann, "TABLE mine", denied)
	mustRun(t, root, "DROP TABLE ours; CREATE TABLE ours (k int); GRANT ALL ON peek TO ann; DROP USER bob")
	expectCode(t, ann, "TABLE ours", denied)
	expectCode(t, ann, "CREATE OR REPLACE VIEW peek AS SELECT 1::bigint AS count", denied)
	expectCode(t, bob, "TABLE team.t", denied)
	expectRows(t, root, "SELECT count(*) FROM sys.queries WHERE query LIKE '%PASS' || 'WORD%'", "0")
}

func TestAKeptPlanFollowsItsTables(t *testing.T) {
	session := starSchema(t, engine.Options{})
	mustRun(t, session, `CREATE TABLE s (k int); INSERT INTO s VALUES (1);
		PREPARE point (int) AS SELECT a.name, b.name FROM keyed a JOIN keyed b ON b.id = a.id + 1 WHERE a.id = $1;
		PREPARE named (int, text) AS SELECT count(*) FROM keyed WHERE id = $1 AND upper(name) || id % 2 = $2;
		PREPARE missing (int) AS SELECT $1 NOT IN (TABLE s);
		PREPARE first (int) AS SELECT count(*) FROM (TABLE dim LIMIT $1) d;
		PREPARE clock AS SELECT now()`)
	times := map[string]bool{}
	for n := range 4 {
		expectRows(t, session, fmt.Sprintf("EXECUTE point (%d)", n), fmt.Sprintf("name %d\tname %d", n, n+1))
		expectRows(t, session, fmt.Sprintf("EXECUTE missing (%d)", n+2), "t")
		expectRows(t, session, fmt.Sprintf("EXECUTE first (%d)", n), fmt.Sprint(n))
		expectRows(t, session, fmt.Sprintf("EXECUTE named (2, 'NAME %d0')", n), map[bool]string{true: "1", false: "0"}[n == 2])
		time.Sleep(time.Millisecond)
		times[mustRun(t, session, "EXECUTE clock")[0]] = true
	}
	if len(times) != 4 {
		t.Errorf("the clock gave %v", times)
	}
	expectRows(t, session, "EXECUTE point (NULL)")
	expectRows(t, session, "INSERT INTO s VALUES (NULL); EXECUTE missing (2)", "NULL")
	expectRows(t, session, "UPDATE keyed SET name = 'new' WHERE id = 8; EXECUTE point (7)", "name 7\tnew")
	expectRows(t, session, "BEGIN; TRUNCATE keyed; EXECUTE point (7)")
	expectRows(t, session, "ROLLBACK; EXECUTE point (7)", "name 7\tnew")
}

// Each statement runs prepared on one table, and with its values in the text on a twin.
func TestAKeptWriteDoesWhatAFreshOneDoes(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	writes := []string{
		"INSERT INTO # (k, s) VALUES ($1, $2) RETURNING k, s, n, d",
		"INSERT INTO # (k, s) VALUES ($1, $2), ($1 + 1, $2) ON CONFLICT DO NOTHING RETURNING k",
		"INSERT INTO # AS t (k, s) VALUES ($1, $2) ON CONFLICT (k) DO UPDATE SET s = excluded.s, d = t.d + 1 WHERE t.s <> excluded.s RETURNING d",
		"UPSERT INTO # (k, s) VALUES ($1, $2)",
		"UPDATE # SET s = $2, d = nullif(d, 8), k = k + 1 WHERE k = $1 RETURNING k",
		"UPDATE # SET d = 1 WHERE d IS NULL AND k < $1 AND s <> $2",
		"DELETE FROM # WHERE k = $1 OR s = $2 AND k > 20 RETURNING k",
		"INSERT INTO # (k, s, d) SELECT $1, $2, count(*) FROM # WHERE $1 NOT IN (SELECT d FROM #)",
	}
	for _, name := range []string{"kept", "fresh"} {
		mustRun(t, session, "CREATE TABLE "+name+" (k int PRIMARY KEY, s varchar(2), n int GENERATED ALWAYS AS IDENTITY, d int DEFAULT 7)")
	}
	for i, write := range writes {
		mustRun(t, session, fmt.Sprintf("PREPARE w%d (int, text) AS %s", i, strings.ReplaceAll(write, "#", "kept")))
	}
	outcome := func(sql string) string {
		rows, err := Query(t.Context(), session, sql)
		if slices.Sort(rows); err != nil {
			return string(sqlerr.From(err).Code)
		}
		return fmt.Sprint(rows)
	}
	r := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		i, k, s := r.IntN(len(writes)), fmt.Sprint(r.IntN(40)), fmt.Sprintf("'%d'", r.IntN(10))
		fresh := strings.NewReplacer("#", "fresh", "$1", k, "$2", s).Replace(writes[i])
		if got, want := outcome(fmt.Sprintf("EXECUTE w%d (%s, %s)", i, k, s)), outcome(fresh); got != want {
			t.Fatalf("%s\n got %s\nwant %s", fresh, got, want)
		}
		expectRows(t, session, "TABLE kept ORDER BY k", mustRun(t, session, "TABLE fresh ORDER BY k")...)
	}
	expectCode(t, session, "EXECUTE w0 (99, 'too long')", sqlerr.StringDataRightTruncation)
}

func TestAQueryIsListedAndCancelled(t *testing.T) {
	db := engine.New(engine.Options{})
	root := db.NewSession()
	mustRun(t, root, "CREATE USER ann; CREATE USER bob")
	const endless = "SELECT count(*) FROM generate_series(1, 1e15::bigint)"
	var group sync.WaitGroup
	group.Go(func() { expectCode(t, db.NewSessionFor("ann"), endless, sqlerr.QueryCanceled) })
	var ids []string
	for len(ids) == 0 {
		ids = mustRun(t, root, "SELECT id FROM sys.queries WHERE user_name = 'ann' AND state = 'running'")
	}
	bob := db.NewSessionFor("bob")
	expectRows(t, bob, "SELECT count(*) FROM sys.queries WHERE user_name <> 'bob'", "0")
	expectCode(t, bob, "SELECT cancel_query("+ids[0]+")", denied)
	expectRows(t, root, "SELECT cancel_query("+ids[0]+")", "t")
	group.Wait()
	expectRows(t, root, "SELECT state, error_code, query, cancel_query(id) FROM sys.queries WHERE id = "+ids[0], strings.Join([]string{"cancelled", "57014", endless, "f"}, "\t"))
}

// The planner cannot tell how many groups there will be, and any two are too many.
func TestQueriesThatFitOnlyAloneAllSucceed(t *testing.T) {
	db := engine.New(engine.Options{Memory: 64 << 20, Threads: 1})
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			session := db.NewSession()
			defer session.Close()
			expectCode(t, session, "SELECT count(*) FROM (SELECT DISTINCT i * 1000003 % 999999999989 FROM generate_series(1::bigint, 700000) i) s", "")
		})
	}
	group.Wait()
	if stats := db.Stats(); stats != (engine.Stats{MemoryLimit: 64 << 20}) {
		t.Errorf("left behind: %+v", stats)
	}
}
