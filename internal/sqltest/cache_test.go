package sqltest

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

func expectPlan(t *testing.T, session *engine.Session, query, pattern string) {
	t.Helper()
	if text := strings.Join(mustRun(t, session, "EXPLAIN ANALYZE "+query), "\n"); !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("want %s in\n%s", pattern, text)
	}
}

const snowflake = `
	CREATE TABLE region (code text PRIMARY KEY, name text);
	CREATE TABLE shop (chain text, number int, region text REFERENCES region, PRIMARY KEY (chain, number));
	CREATE TABLE sale (chain text, number int, amount int, FOREIGN KEY (chain, number) REFERENCES shop);
	INSERT INTO region SELECT 'r' || i, 'region ' || i FROM generate_series(0, 9) i;
	INSERT INTO shop SELECT 'c' || i % 10, i, 'r' || i % 10 FROM generate_series(0, 99) i;
	INSERT INTO sale SELECT 'c' || i % 10, i % 110, 1 FROM generate_series(1, 220000) i`

const byRegion = "SELECT count(*), count(DISTINCT name) FROM sale JOIN shop USING (chain, number) JOIN region ON region = code"

func TestLinksOutliveChangesToTheDimension(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	mustRun(t, session, snowflake)
	const saleLink = "SELECT segments, slots, hits FROM sys.links WHERE table_name = 'sale'"
	expectRows(t, session, byRegion, "200000\t10")
	expectRows(t, session, saleLink, "2\t110\t0")

	// Ten of the shops that sales refer to are missing, until now.
	mustRun(t, session, "INSERT INTO shop SELECT 'c' || i % 10, i, 'r0' FROM generate_series(95, 109) i ON CONFLICT (chain, number) DO UPDATE SET region = 'r0'")
	expectRows(t, session, byRegion, "220000\t10")
	mustRun(t, session, "DELETE FROM shop WHERE number < 50; DELETE FROM region WHERE code = 'r9'; VACUUM shop")
	expectRows(t, session, byRegion, "112000\t9")
	expectRows(t, session, saleLink, "2\t110\t2")
	expectPlan(t, session, byRegion, `(?s)Join inner, link.*by their slots.*Join inner, link`)

	mustRun(t, session, "DROP TABLE sale")
	expectRows(t, session, saleLink)
}

func TestAFilterOnASnowflakeReachesTheFacts(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, snowflake)
	expectPlan(t, session, byRegion+" WHERE name = 'region 3'", `Scan sale .*actual rows=20000,`)
}

func TestASnapshotKeepsItsOwnMatches(t *testing.T) {
	db := engine.New(engine.Options{})
	old, writer := db.NewSession(), db.NewSession()
	mustRun(t, writer, snowflake)
	expectRows(t, old, "BEGIN; "+byRegion, "200000\t10")
	expectRows(t, writer, "BEGIN; DELETE FROM shop WHERE number = 0; "+byRegion, "198000\t10")
	expectRows(t, db.NewSession(), byRegion, "200000\t10")
	expectRows(t, writer, "COMMIT; "+byRegion, "198000\t10")
	expectRows(t, old, byRegion, "200000\t10")
	expectRows(t, old, "INSERT INTO shop VALUES ('c0', 100, 'r1'); "+byRegion, "202000\t10")
}

func TestBuiltTablesAreCachedWhileTheirInputLasts(t *testing.T) {
	session := starSchema(t, engine.Options{})
	const plain = "SELECT count(name) FROM fact JOIN dim USING (k)"
	const volatile = "SELECT count(*) FROM fact JOIN (SELECT k FROM dim WHERE random() < 2) d USING (k)"
	for _, step := range []struct{ before, query, want string }{
		{"", plain, "built right"}, {"", plain, "cached right"},
		{"INSERT INTO fact VALUES (0, 0, 0)", plain, "cached right"},
		{"SET join_cache = off", plain, "built right"}, {"RESET join_cache; UPDATE dim SET name = NULL WHERE k = 5", plain, "built right"},
		{"", plain + " WHERE name > 'name 5'", "built right"}, {"", plain + " WHERE name > 'name 5'", "built right"},
		{"", plain + " WHERE name > 'name 5'", "cached right"}, {"", plain + " WHERE name > 'name 6'", "built right"},
		{"", volatile, "built right"}, {"", volatile, "built right"}, {"", volatile, "built right"},
	} {
		mustRun(t, session, step.before)
		expectPlan(t, session, step.query, step.want)
	}
	expectRows(t, session, "SELECT tables, rows, hits FROM sys.cached_tables WHERE hits > 0", "public.dim\t554\t1")
}

func TestConcurrentQueriesShareOneTableAndKeepTheirOwnMarks(t *testing.T) {
	db := engine.New(engine.Options{Threads: 2})
	session := db.NewSession()
	mustRun(t, session, "CREATE TABLE d AS SELECT i AS k FROM generate_series(1, 20000) i; CREATE TABLE f AS SELECT i % 20000 + 1 AS k FROM generate_series(1, 400000) i")
	const queries = 8
	var group sync.WaitGroup
	for n := range queries {
		group.Go(func() {
			sql := fmt.Sprintf("SET join_strategy = build_right; SELECT count(*) FROM (SELECT k FROM f WHERE k + 0 > %d) f FULL JOIN d USING (k) WHERE f.k IS NULL", n)
			if got, err := Query(t.Context(), db.NewSession(), sql); err != nil || got[0] != fmt.Sprint(n) {
				t.Errorf("%s: got %v, %v", sql, got, err)
			}
		})
	}
	group.Wait()
	expectRows(t, session, "SELECT hits FROM sys.cached_tables", fmt.Sprint(queries-1))
}

func TestACancelledBuildLeavesNothingBehind(t *testing.T) {
	session := starSchema(t, engine.Options{})
	const query = "SELECT count(*) FROM fact a JOIN fact b ON a.id = b.id"
	mustRun(t, session, "SET join_strategy = build_right")
	for checks := range 30 {
		mustRun(t, session, "UPDATE fact SET v = 0 WHERE id = 0")
		if got, err := Query(&expiring{Context: t.Context(), checks: checks}, session, query); err == nil && got[0] != "100000" {
			t.Errorf("got %v", got)
		}
		expectRows(t, session, query, "100000")
	}
}

// An expiring context is cancelled once it has been checked so many times.
type expiring struct {
	context.Context
	mu     sync.Mutex
	checks int
}

func (e *expiring) Err() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.checks--; e.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestTheCacheGivesWayToQueries(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{Memory: 64 << 20, Threads: 1})
	mustRun(t, session, "SET join_strategy = build_right")
	for i := range 8 {
		mustRun(t, session, fmt.Sprintf("CREATE TABLE t%d AS SELECT i * 1000003::bigint AS k FROM generate_series(1, 130000) i", i))
		expectRows(t, session, fmt.Sprintf("SELECT count(b.k) FROM t0 a LEFT JOIN t%d b USING (k)", i), "130000")
	}
	const cached = "SELECT sum(bytes) >> 20 FROM (SELECT bytes::int FROM sys.cached_tables UNION ALL SELECT 0) t"
	expectRows(t, session, "SELECT ("+cached+") BETWEEN 20 AND 32", "t")
	before := mustRun(t, session, cached)
	expectRows(t, session, "SELECT count(*) FROM (SELECT DISTINCT i * 1000003::bigint FROM generate_series(1, 700000) i) s", "700000")
	expectRows(t, session, "SELECT ("+cached+") < "+before[0], "t")
}

func TestALongDimensionIsArrangedWhole(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, `CREATE TABLE d (k int PRIMARY KEY, same int, few text, many text, wide numeric(30));
		INSERT INTO d SELECT i, i, nullif('few ' || i % 7, 'few 0'), 'many ' || i, i * 1e20 FROM generate_series(1, 300000) i;
		CREATE TABLE f AS SELECT nullif(i * 7 % 310000, 7) AS k FROM generate_series(1, 620000) i`)
	const query = "SELECT count(d.k), sum(same), count(few), count(DISTINCT few), max(many), sum(wide) FROM f LEFT JOIN d USING (k)"
	for _, change := range []string{"", "DELETE FROM d WHERE k % 1000 = 1"} {
		want := mustRun(t, session, change+"; SET join_strategy = hash; "+query)
		expectRows(t, session, "RESET join_strategy; "+query, want...)
		expectPlan(t, session, query, "cached right, .* rows in slot order")
	}
}

func TestAnIndexIsProbedWhenATableWouldNotFit(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{Memory: 14 << 20, Threads: 1})
	mustRun(t, session, `CREATE TABLE d (k text PRIMARY KEY, v int); INSERT INTO d SELECT md5(i::text), 1 FROM generate_series(1, 200000) i;
		CREATE TABLE f AS SELECT md5((i % 200000 + 1)::text) AS k FROM generate_series(1, 400000) i`)
	expectRows(t, session, "SELECT sum(v) FROM f JOIN d USING (k)", "400000")
}
