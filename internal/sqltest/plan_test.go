package sqltest

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

func starSchema(t *testing.T, options engine.Options) *engine.Session {
	session := engine.New(options).NewSession()
	t.Cleanup(session.Close)
	_, err := Query(t.Context(), session, `
		CREATE TABLE fact AS SELECT i AS id, i % 1000 AS k, i % 7 AS v FROM generate_series(0, 99999) s (i);
		CREATE TABLE coded AS SELECT k::text AS k, v FROM fact;
		CREATE TABLE dim AS SELECT i AS k, i * 4294967296 AS sparse, 'name ' || i AS name FROM generate_series(0, 999) s (i);
		CREATE TABLE keyed (id int PRIMARY KEY, name text);
		INSERT INTO keyed SELECT id, 'name ' || id FROM fact;
		CREATE INDEX by_name ON keyed USING hash (name);
		CREATE TABLE grouped (id int PRIMARY KEY, rare int, third int);
		INSERT INTO grouped SELECT id, id % 5000, id % 3 FROM fact;
		CREATE INDEX by_rare ON grouped USING hash (rare); CREATE INDEX by_third ON grouped (third);
		CREATE TABLE lookup.names AS SELECT k, name AS v FROM dim`)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// The case files show that answers are right; these show how they were reached.
func TestPlans(t *testing.T) {
	cases := []struct{ name, sql, want string }{
		{"the small side is built", "SELECT v, name FROM dim JOIN fact USING (k)", `(?s)Join inner, build_right.*1000 rows, direct array`},
		{"a small left side is built", "SELECT v FROM dim LEFT JOIN fact USING (k)", `Join left, build_left`},
		{"close sizes take turns", "SELECT a.v FROM fact a JOIN fact b USING (id)", `Join inner, symmetric`},
		{"turns correct a bad estimate", "SELECT a.v FROM fact a LEFT JOIN (SELECT id FROM fact GROUP BY id HAVING sum(v) = -1 UNION ALL SELECT k FROM dim) b USING (id)", `built right, 1000 rows`},
		{"sparse keys are hashed", "SELECT name FROM fact JOIN dim ON id * 4294967296 = sparse", `hash table`},
		{"a semi join needs only a bitmap", "SELECT v FROM fact WHERE k IN (SELECT k FROM dim)", `(?s)Join semi.*bitmap`},
		{"a build side filters the scan", "SELECT v FROM fact JOIN dim USING (k) WHERE name = 'name 5'", `Scan fact .*actual rows=100,`},
		{"and does so through a grouping", "SELECT n FROM dim JOIN (SELECT id, count(*) n FROM fact GROUP BY id) g ON id = k WHERE name < 'name 10'", `Scan fact .*actual rows=2,`},
		{"blocks are skipped", "SELECT v FROM fact WHERE id < 10", `blocks skipped: 48`},
		{"columns are pruned", "SELECT sum(v) FROM (SELECT * FROM fact) f", `columns: (fact\.)?v\n`},
		{"a filter crosses an equality", "SELECT v FROM fact JOIN dim USING (k) WHERE dim.k = 3", `(?s)filter: \S*k = 3.*filter: \S*k = 3`},
		{"an outer join becomes inner", "SELECT v FROM fact LEFT JOIN dim USING (k) WHERE name > 'a'", `Join inner`},
		{"NOT IN without NULLs is an anti join", "SELECT v FROM fact WHERE id NOT IN (SELECT k FROM dim)", `Join anti`},
		{"a correlated aggregate is grouped", "SELECT (SELECT sum(v) FROM fact WHERE fact.k = dim.k) FROM dim", `(?s)Join left.*group by: \S*k`},
		{"a multiplying join is aggregated first", "SELECT sum(a.v) FROM fact a JOIN fact b USING (k)", `Join inner.*actual rows=1000,`},
		{"a few rows probe a primary key", "SELECT keyed.name FROM keyed JOIN dim ON id = k", `(?s)Join inner, index.*index: keyed_pkey`},
		{"also those of IN", "SELECT name FROM keyed WHERE id IN (SELECT k / 2 FROM dim)", `(?s)Join inner, index .*actual rows=500,.*index: keyed_pkey`},
		{"an index serves an equality", "SELECT id FROM keyed WHERE name = 'name 7'", `(?s)actual rows=1,.*index: by_name`},
		{"rather than a long walk in the wanted order", "SELECT id FROM grouped WHERE rare = 7 ORDER BY id LIMIT 1", `index: by_rare`},
		{"an ordered index whose start is fixed is walked", "SELECT id FROM grouped WHERE third = 1 ORDER BY id LIMIT 3", `by_third`},
		{"a lookup is a left join", "SELECT lookup(k::text, 'names') FROM fact", `(?s)\A[^A]*Join left`},
		{"a filter on a looked-up value filters keys", "SELECT v FROM coded WHERE lookup(k, 'names') = 'name 5'", `(?s)Join inner, link.*Scan coded .*actual rows=100,`},
		{"also when there is a default", "SELECT v FROM coded WHERE lookup(k, 'names', '?') IN ('name 5', 'x')", `Scan coded .*actual rows=100,`},
		{"a limit bounds its sort", "SELECT id FROM fact ORDER BY v LIMIT 3 OFFSET 2", `top: 5`},
		{"every node has figures", "SELECT count(*) FROM fact", `estimated rows=100000, actual rows=100000, time=[\d.]+ ms, memory=`},
	}
	session := starSchema(t, engine.Options{Threads: 4})
	for _, c := range cases {
		lines, err := Query(t.Context(), session, "EXPLAIN ANALYZE "+c.sql)
		if text := strings.Join(lines, "\n"); err != nil || !regexp.MustCompile(c.want).MatchString(text) {
			t.Errorf("%s: want %s, got %v\n%s", c.name, c.want, err, text)
		}
	}
}

func TestForcedStrategyIsNamed(t *testing.T) {
	session := starSchema(t, engine.Options{})
	for _, strategy := range []string{"build_left", "build_right", "symmetric"} {
		lines, err := Query(t.Context(), session, "SET join_strategy = '"+strategy+"'; EXPLAIN SELECT v FROM fact JOIN dim USING (k)")
		if text := strings.Join(lines, "\n"); err != nil || !strings.Contains(text, "Join inner, "+strategy) {
			t.Errorf("%s: %v\n%s", strategy, err, text)
		}
	}
}

const hugeJoin = "SELECT a.id, b.id FROM fact a JOIN fact b ON a.id * 0 = b.id * 0"

func TestOneKeyWithBillionsOfMatchesFitsInLittleMemory(t *testing.T) {
	session := starSchema(t, engine.Options{Threads: 4, Memory: 32 << 20, TempLimit: 16 << 20})
	if lines, err := Query(t.Context(), session, "SELECT count(*) FROM ("+hugeJoin+" LIMIT 100000) s"); err != nil || lines[0] != "100000" {
		t.Errorf("got %v, %v", lines, err)
	}
	if _, err := Query(t.Context(), session, hugeJoin+" ORDER BY 1"); err == nil || sqlerr.From(err).Code != sqlerr.ConfigurationLimitExceeded {
		t.Errorf("sorting it all gave %v", err)
	}
	if _, err := Query(t.Context(), session, "SELECT count(*) FROM fact a JOIN fact b USING (id)"); err != nil {
		t.Errorf("the failed query kept its memory: %v", err)
	}
}

func TestTheGapsBetweenKeysOfWideRowsTakeLittleMemory(t *testing.T) {
	session := starSchema(t, engine.Options{Threads: 1, Memory: 32 << 20})
	mustRun(t, session, `CREATE TABLE wide AS SELECT i * 1000 AS k, repeat(md5(i::text), 1000) AS s FROM generate_series(0, 8) i;
		CREATE TABLE long AS SELECT i % 9 * 1000 AS k, i FROM generate_series(1, 100000) i`)
	for _, setting := range []string{"join_strategy = build_right", "join_strategy = link"} {
		mustRun(t, session, "SET "+setting)
		if lines := mustRun(t, session, "SELECT sum(length(s) + i) FROM long JOIN wide USING (k)"); lines[0] != "8200050000" {
			t.Errorf("%s gave %v", setting, lines)
		}
	}
}

type cancelOnRows struct {
	collector
	cancel func()
}

func (c *cancelOnRows) Batch(*vector.Batch) error {
	c.cancel()
	return nil
}

func TestCancelStopsAllWorkers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := starSchema(t, engine.Options{Threads: 4}).Run(ctx, hugeJoin, &cancelOnRows{cancel: cancel})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestALinkLeavesOtherKeysOnlyOneRowToTest(t *testing.T) {
	session := starSchema(t, engine.Options{})
	mustRun(t, session, `SET join_collapse_limit = 1; CREATE TABLE owner (id int PRIMARY KEY, pet int);
		INSERT INTO owner SELECT k, k % 7 FROM dim; CREATE TABLE pet AS SELECT k, k % 50 AS owner FROM dim`)
	expectPlan(t, session, "SELECT * FROM fact JOIN (owner JOIN pet ON owner.id = pet.owner) ON fact.k = owner.id AND fact.v = pet.k", `keys: fact.k = owner.id, fact.v = pet.k`)
	expectPlan(t, session, "SELECT * FROM fact JOIN (owner JOIN keyed ON owner.pet = keyed.id) ON fact.k = owner.id AND fact.v = length(keyed.name)", `\A[^:]*Join inner, link`)
}

func TestFewKeysFarApartFilterAClusteredColumn(t *testing.T) {
	s := engine.New(engine.Options{}).NewSession()
	defer s.Close()
	mustRun(t, s, `CREATE TABLE long AS SELECT i * 4 AS k FROM generate_series(1, 2400000) i;
		CREATE TABLE few AS SELECT * FROM (VALUES (4), (5), (4800000), (9500000), (NULL)) v (k)`)
	const sql = "SELECT sum(k) FROM long JOIN few USING (k)"
	for _, optimizer := range []string{"on", "always"} {
		for _, query := range []string{sql, strings.Replace(sql, "few", "(SELECT DISTINCT k FROM few) f", 1)} {
			mustRun(t, s, "SET optimizer = "+optimizer)
			expectRows(t, s, query, "14300004")
			if plan := strings.Join(mustRun(t, s, "EXPLAIN (ANALYZE, ADVICE off) "+query), "\n"); !regexp.MustCompile(`Scan long .*actual rows=3,`).MatchString(plan) {
				t.Error(plan)
			}
		}
	}
}
