package server

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/testneeds"
)

func psql(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), testneeds.Program(t, "psql"), append([]string{"-X"}, args...)...)
}

func TestPsql(t *testing.T) {
	script := psql(t, "-Atq", start(t, withTLS(t, Config{Password: "secret"})).dsn+"sslmode=require password=secret")
	script.Stdin = strings.NewReader(`CREATE TABLE t (a int, b text);
COPY t FROM STDIN (FORMAT csv);
1,"x,y"
\.
\set ON_ERROR_ROLLBACK on
BEGIN;
SELECT nothing FROM t;
INSERT INTO t VALUES (2, 'z');
COMMIT;
\copy t TO STDOUT
SELECT sum(a), :SERVER_VERSION_NUM FROM t;
`)
	const want = "ERROR:  column \"nothing\" does not exist\nLINE 1: SELECT nothing FROM t;\n               ^\n1\tx,y\n2\tz\n3|180000\n"
	if got, err := script.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("%v:\n%s", err, got)
	}
}

func TestPsqlDescribes(t *testing.T) {
	s := start(t, Config{})
	run(t, s.connect(t, ""), `CREATE TABLE parts (id int PRIMARY KEY); CREATE SCHEMA shop;
		CREATE TABLE orders (part int REFERENCES parts, total numeric(6,2) NOT NULL DEFAULT 1); CREATE INDEX ON orders USING hash (part);
		CREATE INDEX ranked ON orders (total DESC) INCLUDE (part); COMMENT ON TABLE orders IS 'What was bought.';
		CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM parts;
		CREATE USER ann; CREATE ROLE staff; GRANT SELECT ON parts TO ann; GRANT ALL ON SCHEMA shop TO ann`)
	run(t, s.connect(t, "user=ann"), "CREATE TABLE shop.notes (a int)")
	for command, want := range map[string]string{
		`\dt`: "public | orders | table | tenon", `\di`: "public | orders_part_idx | index | tenon | orders", `\dn`: "shop | tenon", `\l`: "tenon | tenon | UTF8",
		`\du`: "ann | staff | Cannot login tenon | Superuser", `\dt shop.*`: "shop | notes | table | ann", `\dp parts`: "ann=r/tenon",
		`\d orders`: `total | numeric(6,2) | | not null | 1 Indexes: "orders_part_idx" hash (part) "ranked" btree (total DESC) INCLUDE (part) Foreign-key constraints: "orders_part_fkey" FOREIGN KEY (part) REFERENCES parts(id)`,
		`\dt+`:      "orders | table | tenon | permanent | columnar | 0 bytes | What was bought.", `\di+`: "ranked | index | tenon | orders | permanent | btree | 0 bytes",
		`\dm+`: "counted | materialized view | tenon | permanent | columnar |", `\l+`: "bytes | pg_default",
		`\d+ parts`: `"parts_pkey" PRIMARY KEY, btree (id) Referenced by: TABLE "orders"`,
	} {
		if got, err := psql(t, s.dsn, "-c", command).CombinedOutput(); err != nil || !strings.Contains(strings.Join(strings.Fields(string(got)), " "), want) {
			t.Errorf("%s: %v\n%s", command, err, got)
		}
	}
}

func TestPgbench(t *testing.T) {
	s := start(t, Config{})
	pgbench := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), testneeds.Program(t, "pgbench"), append(args, s.dsn)...).CombinedOutput()
		if err != nil || strings.Contains(string(out), "error:") {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	conn := s.connect(t, "")
	for _, steps := range []string{"dtGvpf", "dtgvp"} { // rows from the server, then from the client
		pgbench("-i", "-I", steps)
		wantText(t, conn, "SELECT count(*) FROM pgbench_accounts", "100000")
	}
	for _, mode := range []string{"simple", "extended", "prepared"} {
		for _, script := range []string{"select-only", "simple-update", "tpcb-like"} {
			// Under snapshot isolation, all but one of those that change a branch at once must try again.
			out := pgbench("-M", mode, "-b", script, "-c", "3", "-t", "10", "--max-tries", "10000", "--no-vacuum")
			if !strings.Contains(out, "processed: 30/30") {
				t.Errorf("%s, %s:\n%s", mode, script, out)
			}
		}
	}
	wantText(t, conn, "SELECT count(*) || ' ' || (sum(delta) - (SELECT sum(abalance) FROM pgbench_accounts)) FROM pgbench_history", "180 0")
	wantText(t, conn, "SELECT sum(tbalance) - (SELECT sum(bbalance) FROM pgbench_branches) FROM pgbench_tellers", "0")
}
