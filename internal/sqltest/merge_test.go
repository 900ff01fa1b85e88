package sqltest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
)

func TestMergeJoinsAgreeWithTheNestedLoop(t *testing.T) {
	eachShape(t, func(s *shapes) {
		for range 6 {
			s.checkJoin("merge", s.keys()+s.oneOf("a.x = b.x", "a.y IS NOT DISTINCT FROM b.x", "a.x = b.y AND a.id <> b.id"))
		}
	})
}

// fillOrdered makes a table of several runs and slices, in some order or none. If heavy, its key k has
// one value in more rows than a merge reads ahead.
func (s *shapes) fillOrdered(table string, heavy bool) {
	layout := s.oneOf(")", ", PRIMARY KEY (id))", ") WITH (sort_by = 'k, j')", ") WITH (sort_by = 'k DESC')",
		") WITH (time_column = 'at', sort_by = 'k')", "); CREATE INDEX ON "+table+" (k, j)", ") WITH (sort_by = 'j')")
	s.rows("CREATE TABLE " + table + " (id bigint, k int, j text, at timestamp" + layout)
	key := fmt.Sprintf("nullif(i * 7919 %% %d + %d, 100)", 20000+s.IntN(60000), s.IntN(3)*10)
	if heavy {
		key = fmt.Sprintf("CASE WHEN i %% 2 = 0 THEN %s ELSE %s END", s.oneOf("NULL", "25"), key)
	}
	for part, rows := range []int{40000, 9000, 50}[:1+s.IntN(3)] {
		s.rows(fmt.Sprintf("INSERT INTO %s SELECT i * 3 + %d, %s, i %% 3, timestamp '2024-01-01' + i %% 4 * interval '1 day' FROM generate_series(1, %d) g (i)", table, part, key, rows))
	}
	s.rows("DELETE FROM " + table + " WHERE id % 101 = 0")
}

func TestMergeJoinsOfOrderedTablesAgreeWithHashJoins(t *testing.T) {
	for seed := range 10 {
		s := &shapes{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 9)), session: engine.New(engine.Options{Threads: 1 + seed%3}).NewSession()}
		s.fillOrdered("a", seed%3 == 1)
		s.fillOrdered("b", seed%3 == 2)
		for range 5 {
			cond := s.oneOf("a.k = b.k", "a.k IS NOT DISTINCT FROM b.k AND a.j = b.j", "a.id = b.id", "a.k = b.k AND a.id < b.id", "a.j = b.j AND a.id = b.id")
			query := strings.Replace(s.anyJoin(), "?", cond+s.oneOf("", "", " AND b.k > 20", " AND b.k IN (25, 30, 9000)"), 1)
			s.agree("merge", query, query)
		}
		s.session.Close()
	}
}

func TestOrderedTablesLargerThanMemoryAreMerged(t *testing.T) {
	session := starSchema(t, engine.Options{Threads: 2, Memory: 64 << 20})
	lines, err := Query(t.Context(), session, `
		CREATE TABLE events WITH (sort_by = 'k') AS SELECT i / 2 AS k, i AS a, i AS b, i AS c FROM generate_series(1, 450000) g (i);
		EXPLAIN ANALYZE SELECT sum(x.a + x.b + x.c + y.a + y.b + y.c) FROM events x FULL JOIN events y USING (k)`)
	if text := strings.Join(lines, "\n"); err != nil || !regexp.MustCompile(`Join full, merge .*actual rows=899998, .*memory=\d\.\d MiB`).MatchString(text) {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestMergePlans(t *testing.T) {
	cases := []struct{ name, sql, want string }{
		{"primary keys need no sort", "SELECT count(*) FROM keyed JOIN grouped USING (id)", `(?s)Join inner, merge.*left in order already, right in order already`},
		{"other inputs are sorted", "SELECT count(*) FROM keyed FULL JOIN fact USING (id)", `(?s)Join full, merge.*left in order already, right sorted first.*Sort`},
		{"a subquery's order is followed", "SELECT count(*) FROM fact LEFT JOIN (SELECT k FROM dim ORDER BY k DESC) d USING (k)", `DESC; left sorted first, right in order already`},
		{"a limit stops it", "SELECT 1 FROM keyed JOIN grouped USING (id) LIMIT 1", `slices: 1\n`},
	}
	session := starSchema(t, engine.Options{Threads: 1})
	for _, c := range cases {
		lines, err := Query(t.Context(), session, "SET join_strategy = merge; EXPLAIN ANALYZE "+c.sql)
		if text := strings.Join(lines, "\n"); err != nil || !regexp.MustCompile(c.want).MatchString(text) {
			t.Errorf("%s: want %s, got %v\n%s", c.name, c.want, err, text)
		}
	}
}
