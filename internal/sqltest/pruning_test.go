package sqltest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// Around a change of offset, a bound on a cast column must lose no row.
func TestTimeBoundsHoldInEveryZone(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, `CREATE TABLE e WITH (time_column = 'at', partition_by = 'hour') AS
		SELECT at, at::date AS day FROM generate_series(timestamp '2011-12-27', '2012-01-03', '30 minutes') at;
		INSERT INTO e VALUES ('infinity', 'infinity'), ('-infinity', '-infinity')`)
	for _, zone := range []string{"UTC", "Pacific/Apia", "America/Adak"} { // Samoa had no 30 December
		mustRun(t, session, "SET TimeZone = '"+zone+"'")
		for _, left := range []string{"at <", "at >=", "at =", "day <=", "day >", "day ="} {
			for _, right := range []string{"2011-12-30 00:00Z", "2011-12-30 10:00Z", "2011-12-31 00:00", "infinity", "-infinity"} {
				where := left + " timestamptz '" + right + "'"
				expectRows(t, session, "SELECT count(*) FROM e WHERE "+where, mustRun(t, session, "SELECT count(*) FILTER (WHERE "+where+") FROM e")...)
			}
		}
	}
}

func TestScansSkipWhatTheyCan(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	// One transaction has one now(). Each of 30 days has 2 blocks.
	mustRun(t, session, `SET TimeZone = 'UTC'; BEGIN;
		CREATE TABLE e WITH (time_column = 'at', sort_by = 'kind, n') AS
			SELECT now() - i % 30 * interval '1 day' AS at, i AS n, i * 7919 % 9001 AS k, '/' || i AS url, 'kind ' || i / 61440 AS kind
			FROM generate_series(0, 122879) i;
		CREATE INDEX by_url ON e USING bitmap (url);
		CREATE INDEX by_k ON e USING bitmap (k);
		CREATE TABLE local WITH (time_column = 'at') AS SELECT at::timestamp FROM e;
		CREATE TABLE dated WITH (time_column = 'at') AS SELECT at::date FROM e;
		CREATE TABLE wanted AS SELECT at, k, url FROM e WHERE n IN (3, 4)`)
	for _, c := range []struct{ from, want string }{
		{"e", `partitions read: 30 of 30`},
		{"e WHERE at >= now() - interval '2 days'", `partitions read: 3 of 30\s+blocks skipped: 54`},
		{"e WHERE at >= current_date - 4 AND at < current_date - 2", `partitions read: 2 of 30`},
		{"local WHERE at >= now() - interval '2 days'", `partitions read: 3 of 30`},
		{"dated WHERE at >= now() - interval '2 days'", `partitions read: [34] of 30`},
		{"e JOIN wanted USING (at)", `partitions read: 2 of 30`},
		{"e WHERE url = '/77'", `(?s)Scan e .*actual rows=1,.*bitmap index: by_url\s+blocks skipped: 59`},
		{"e WHERE url IN ('/77', '/78') OR url IS NULL", `bitmap index: by_url\s+blocks skipped: 58`},
		{"e WHERE url > '/99990' AND url <= '/99992'", `bitmap index: by_url\s+blocks skipped: 58`},
		{"e WHERE k IN (5, 8000)", `bitmap index: by_k`},
		{"e WHERE k > 5", `partitions read: 30 of 30\n`},
		{"e JOIN wanted USING (url)", `(?s)Scan e [^\n]*actual rows=2,.*bitmap index: by_url`},
		{"e JOIN wanted USING (k)", `bitmap index: by_k`},
		{"e WHERE kind = 'kind 1'", `(?s)Scan e .*actual rows=61440,.*blocks skipped: 30`},
	} {
		plan := strings.Join(mustRun(t, session, "EXPLAIN (ANALYZE, ADVICE off) SELECT count(*) FROM "+c.from), "\n")
		if !regexp.MustCompile(c.want).MatchString(plan) {
			t.Errorf("%s does not match %s:\n%s", c.from, c.want, plan)
		}
	}
	expectRows(t, session, "SELECT index_name, hits FROM sys.indexes ORDER BY 1", "by_k\t2", "by_url\t4")
}

func TestABuildSideIsCutToTheKeysThatItCanMeet(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, `SET join_cache = off; SET join_strategy = build_right;
		CREATE TABLE near AS SELECT i % 3 AS a, i % 900 AS b FROM generate_series(1, 90000) i;
		CREATE TABLE far AS SELECT i % 3 AS a, nullif(i * 7 % 9000, 8999) AS b FROM generate_series(1, 9000) i`)
	const on = " far ON near.a = far.a AND near.b = far.b"
	if plan := strings.Join(mustRun(t, session, "EXPLAIN ANALYZE SELECT * FROM near LEFT JOIN"+on), "\n"); !strings.Contains(plan, "built right, 900 rows") {
		t.Error(plan)
	}
	for _, change := range []string{"SELECT 1", "INSERT INTO near VALUES (1, 2002), (0, NULL), (2, NULL)", "DELETE FROM near"} {
		mustRun(t, session, change)
		for _, from := range []string{
			"near JOIN" + on, "near LEFT JOIN" + on, "near RIGHT JOIN" + on, "near JOIN far ON near.b IS NOT DISTINCT FROM far.b",
			"near WHERE b + 0 > 5 AND b NOT IN (SELECT b FROM far WHERE b IS NULL OR b > 100)", "near WHERE NOT EXISTS (SELECT FROM far WHERE far.b = near.b AND far.a < near.a)",
		} {
			want := mustRun(t, session, "SET optimizer = off; SELECT count(*), sum(near.b) FROM "+from)
			expectRows(t, session, "SET optimizer = on; SELECT count(*), sum(near.b) FROM "+from, want...)
		}
	}
}

func TestKeysThatAreDistinctAlreadyAreNotGroupedAgain(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, `SET join_strategy = index; CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 50000);
		CREATE TABLE s AS SELECT i % 5 AS k, i % 2 AS other FROM generate_series(1, 100) i`)
	for grouping, aggregates := range map[string]int{"k": 1, "k, other": 2} {
		query := "SELECT k FROM t WHERE k IN (SELECT k FROM s GROUP BY " + grouping + " HAVING count(*) > 1) ORDER BY k"
		expectRows(t, session, query, "1", "2", "3", "4")
		if plan := strings.Join(mustRun(t, session, "EXPLAIN "+query), "\n"); strings.Count(plan, "Aggregate") != aggregates {
			t.Errorf("want %d groupings:\n%s", aggregates, plan)
		}
	}
}

func TestALinkIsPreferredToGroupingByItsKey(t *testing.T) {
	session := engine.New(engine.Options{Memory: 1 << 30}).NewSession()
	mustRun(t, session, `CREATE TABLE d (k bigint PRIMARY KEY, g int); INSERT INTO d SELECT i * 1000003, i % 2 FROM generate_series(0, 999) i;
		CREATE TABLE f AS SELECT i % 1000 * 1000003 AS k, 1 AS v FROM generate_series(1, 300000) i`)
	const query = "SELECT g, sum(v) FROM f JOIN d USING (k) GROUP BY g ORDER BY g"
	for cache, want := range map[string]string{"on": "Join inner, link", "off": "group by: f.k"} {
		expectRows(t, session, "SET join_cache = "+cache+"; "+query, "0\t150000", "1\t150000")
		if plan := strings.Join(mustRun(t, session, "EXPLAIN "+query), "\n"); !strings.Contains(plan, want) {
			t.Errorf("want %s:\n%s", want, plan)
		}
	}
}
