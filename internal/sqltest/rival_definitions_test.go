package sqltest

import (
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

const rivalsSchema = `CREATE TABLE p AS SELECT 1 AS x; CREATE TABLE q AS SELECT 2 AS y; CREATE VIEW v AS SELECT * FROM p, q;
	CREATE MATERIALIZED VIEW m AS SELECT x + y AS z FROM v; CREATE VIEW w AS SELECT 1; CREATE SCHEMA s; CREATE USER ann`

// Each pair of transactions overlaps, and commits in either order.
func TestRivalDefinitions(t *testing.T) {
	const conflict = ""
	swap := func(table, query string) string {
		return "CREATE TABLE " + table + "_new AS " + query + "; ALTER TABLE " + table + " RENAME TO " + table + "_old; ALTER TABLE " + table + "_new RENAME TO " + table
	}
	joined := func(name, on string) string {
		return "CREATE MATERIALIZED VIEW " + name + " AS SELECT count(*) FROM p JOIN q ON " + on
	}
	for _, c := range []struct{ one, other, query, want string }{
		{"CREATE TABLE a AS TABLE p", "CREATE TABLE b AS TABLE q", "SELECT * FROM a, b", "1 2"},
		{"CREATE TEMP TABLE a AS TABLE p; INSERT INTO p TABLE a", "CREATE TABLE b AS TABLE q", "SELECT count(*) FROM m, b", "2"},
		{swap("p", "SELECT 10 AS x"), swap("q", "SELECT 20 AS y") + "; UPDATE q_old SET y = 5", "SELECT * FROM v, m, p, q", "1 5 6 10 20"},
		{swap("p", "SELECT 10 AS x"), "DROP TABLE q CASCADE", "SELECT string_agg(table_name, ' ' ORDER BY table_name) FROM sys.tables", "p p_old w"},
		{"DROP TABLE p CASCADE", "DROP TABLE q CASCADE", "SELECT table_name FROM sys.tables", "w"},
		{"CREATE MATERIALIZED VIEW a AS SELECT sum(x) FROM p", "CREATE MATERIALIZED VIEW b AS SELECT sum(y) FROM q; INSERT INTO q VALUES (3)", "SELECT * FROM a, b", "1 5"},
		{"CREATE MATERIALIZED VIEW a AS SELECT sum(x) FROM p", "CREATE TABLE b (); INSERT INTO p VALUES (3)", "SELECT * FROM a", "4"},
		{joined("a", "x = y"), "CREATE VIEW b AS TABLE p", "SELECT * FROM a, b", "0 1"},
		{joined("a", "x = y"), joined("b", "x = y") + "; INSERT INTO q VALUES (1), (1)", "INSERT INTO p VALUES (2); SELECT * FROM a, b", "3 3"},
		{joined("a", "x = y"), "CREATE INDEX ON p (x)", conflict, ""},
		{"CREATE VIEW a AS SELECT x FROM p", "ALTER TABLE p ADD w int", conflict, ""},
		{"GRANT SELECT ON p TO ann; COMMENT ON TABLE p IS 'P'", "GRANT ALL ON q TO ann",
			"SELECT count(*), obj_description('p'::regclass) FROM information_schema.role_table_grants WHERE grantee = 'ann'", "6 P"},
		{"CREATE TABLE a ()", "CREATE VIEW a AS SELECT 1", conflict, ""},
		{"CREATE TABLE a ()", "CREATE INDEX a ON p USING bitmap (x)", conflict, ""},
		{"CREATE INDEX a ON q USING bitmap (y)", "CREATE INDEX a ON p USING bitmap (x)", conflict, ""},
		{"CREATE VIEW a AS TABLE p", "ALTER TABLE p RENAME TO r", conflict, ""},
		{"CREATE VIEW a AS TABLE v", "DROP TABLE p CASCADE", conflict, ""},
		{"CREATE MATERIALIZED VIEW a AS TABLE v", "TRUNCATE p", conflict, ""},
		{"ALTER TABLE p RENAME TO a", "ALTER TABLE p RENAME TO b", conflict, ""},
		{"ALTER TABLE p RENAME TO a", "GRANT SELECT ON p TO ann", conflict, ""},
		{"ALTER TABLE p RENAME TO a", "CREATE OR REPLACE VIEW v AS SELECT x, 7 AS y FROM p", conflict, ""},
		{"ALTER MATERIALIZED VIEW m RENAME TO a", "DROP MATERIALIZED VIEW m", conflict, ""},
		{"ALTER VIEW w RENAME TO a", "DROP VIEW w", conflict, ""},
		{"ALTER VIEW w RENAME TO a", "ALTER VIEW w RENAME TO b", conflict, ""},
		{"DROP SCHEMA s", "CREATE TABLE s.a ()", conflict, ""},
		{"DROP USER ann", "GRANT SELECT ON p TO ann", conflict, ""},
	} {
		for _, scripts := range [][2]string{{c.one, c.other}, {c.other, c.one}} {
			t.Run(scripts[0], func(t *testing.T) {
				dir := new(vfstest.Dir)
				db, late := openDir(t, dir, engine.Options{})
				mustRun(t, late, rivalsSchema+"; BEGIN; "+scripts[0])
				mustRun(t, db.NewSession(), "BEGIN; "+scripts[1]+"; COMMIT")
				_, err := Query(t.Context(), late, "COMMIT")
				if c.query == conflict {
					if err == nil || sqlerr.From(err).Code != sqlerr.SerializationFailure {
						t.Fatalf("got %v, not a conflict", err)
					}
					return
				} else if err != nil {
					t.Fatal(err)
				}
				_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
				for _, session := range []*engine.Session{late, recovered} {
					if got := strings.Join(strings.Fields(strings.Join(mustRun(t, session, c.query), " ")), " "); got != c.want {
						t.Errorf("got %q, not %q", got, c.want)
					}
				}
			})
		}
	}
}

func TestMaterializedViewsFollowRenames(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	// One that keeps history refuses whatever would build it again.
	mustRun(t, session, `CREATE TABLE t AS SELECT 1 AS x; CREATE VIEW v AS TABLE t;
		CREATE MATERIALIZED VIEW m WITH (keep_history) AS SELECT sum(x) FROM v; CREATE MATERIALIZED VIEW n AS SELECT sum(x) FROM v;
		ALTER TABLE t RENAME TO u; CREATE TABLE t AS SELECT 50 AS x; INSERT INTO u VALUES (2)`)
	if got := mustRun(t, session, "TABLE m"); got[0] != "3" {
		t.Errorf("after the rename the sum is %s", got)
	}
	if got := mustRun(t, session, "DROP MATERIALIZED VIEW m; CREATE OR REPLACE VIEW v AS TABLE t; TABLE n"); got[0] != "50" {
		t.Errorf("after the view was given the new table, the sum is %s", got)
	}
}

func TestRightsToRenameMergeAndComment(t *testing.T) {
	db, root := openDir(t, new(vfstest.Dir), engine.Options{})
	mustRun(t, root, "CREATE USER ann; CREATE SCHEMA s; GRANT ALL ON SCHEMA s TO ann; CREATE TABLE s.t AS SELECT 1 AS x; CREATE VIEW v AS TABLE s.t; CREATE TABLE closed (x int)")
	ann := db.NewSessionFor("ann")
	mustRun(t, ann, "ALTER TABLE s.t RENAME TO u") // though the view is not hers
	for _, sql := range []string{
		"TABLE v", "ALTER VIEW v RENAME TO w", "COMMENT ON VIEW v IS 'hers'",
		"MERGE INTO closed USING s.u ON true WHEN MATCHED THEN DELETE", "MERGE INTO s.u USING closed ON true WHEN MATCHED THEN DELETE",
	} {
		if _, err := Query(t.Context(), ann, sql); err == nil || sqlerr.From(err).Code != sqlerr.InsufficientPrivilege {
			t.Errorf("%s: %v", sql, err)
		}
	}
}
