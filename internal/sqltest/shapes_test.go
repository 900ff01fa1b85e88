package sqltest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
)

// A valueKind makes values of one type from a small number n, and has some awkward ones.
type valueKind struct {
	name, fromN string
	awkward     []string
	step        string // what may be added, if anything
}

var valueKinds = []valueKind{
	{"int", "n", []string{"-1000000", "1000000"}, "3"},
	{"bigint", "n * 1000000007", []string{"-9223372036854775808", "9223372036854775807"}, ""},
	{"date", "date '2020-01-01' + n::int", []string{"0001-01-01"}, "2"},
	{"timestamp", "timestamp '2020-01-01' + n * interval '7 hours'", []string{"1900-01-01"}, "interval '1 day'"},
	{"numeric(9,2)", "n / 4.0", []string{"-99999.99"}, "0.75"},
	{"numeric(30,2)", "n / 4.0", []string{"-5"}, "0.75"},
	{"numeric(38,0)", "n", []string{"9223372036854775807", "-1e30", "1e30"}, "2"},
	{"float8", "n / 3.0", []string{"NaN", "Infinity", "-Infinity", "-0"}, "0.5"},
	{"text", "'a long common start ' || n", []string{"", "z"}, ""},
	{"interval", "n * interval '12 hours'", []string{"1 day", "24 hours"}, ""},
}

// shapes holds tables a and b, of the columns id, k, j, x, y and z. The last three are of one kind.
type shapes struct {
	*testing.T
	*rand.Rand
	session *engine.Session
	kind    valueKind
}

func eachShape(t *testing.T, test func(s *shapes)) {
	for seed := range 2 * len(valueKinds) {
		s := &shapes{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 8)), kind: valueKinds[seed%len(valueKinds)]}
		s.session = engine.New(engine.Options{Threads: 1 + seed%3}).NewSession()
		sizes := [][2]int{{150, 200}, {2100, 40}, {30, 2100}, {90, 3}}[s.IntN(4)]
		s.fill("a", sizes[0])
		s.fill("b", sizes[1])
		test(s)
		s.session.Close()
	}
}

func (s *shapes) fill(table string, rows int) {
	spread := 2 + s.IntN(300)
	orNull := func(value int) string { return s.pick("NULL", fmt.Sprint(value), 9) }
	values := make([]string, rows)
	for i := range values {
		x := s.IntN(spread) - spread/3
		y := x + s.IntN(6) - 1 + spread*max(s.IntN(30)-28, 0)
		values[i] = fmt.Sprintf("(%d, %s, %s, %s, %s, %s)", i, orNull(s.IntN(3)), orNull(s.IntN(40)), orNull(x), orNull(y), orNull(s.IntN(spread)))
	}
	var columns []string
	for i, name := range []string{"x", "y", "z"} {
		value := fmt.Sprintf("(%s)::%s", regexp.MustCompile(`\bn\b`).ReplaceAllString(s.kind.fromN, name+"::bigint"), s.kind.name)
		for at, awkward := range s.kind.awkward {
			if s.IntN(3) > 0 {
				value = fmt.Sprintf("CASE WHEN id %% 23 = %d THEN '%s'::%s ELSE %s END", at+2*i, awkward, s.kind.name, value)
			}
		}
		columns = append(columns, value+" AS "+name)
	}
	s.rows(fmt.Sprintf("CREATE TABLE %s AS SELECT id, k::int, j::text, %s FROM (VALUES %s) v (id, k, j, x, y, z)", table, strings.Join(columns, ", "), strings.Join(values, ", ")))
}

// pick returns rare one time in odds.
func (s *shapes) pick(rare, usual string, odds int) string {
	if s.IntN(odds) == 0 {
		return rare
	}
	return usual
}

func (s *shapes) oneOf(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *shapes) rows(sql string) []string {
	s.Helper()
	lines, err := Query(s.Context(), s.session, sql)
	if err != nil {
		s.Fatalf("%s: %.300s: %v", s.kind.name, sql, err)
	}
	slices.Sort(lines)
	return lines
}

func (s *shapes) agree(strategy, sql, reference string) {
	s.Helper()
	want := s.rows("SET join_strategy = auto; SET work_mem = 0; " + reference)
	sql = fmt.Sprintf("SET join_strategy = '%s'; SET work_mem = '%s'; %s", strategy, s.pick("16kB", "0", 4), sql)
	if got := s.rows(sql); !slices.Equal(got, want) {
		s.Fatalf("%s: %s\ngot  %s\nwant %s", s.kind.name, sql, excerpt(got, 0), excerpt(want, 0))
	}
}

func (s *shapes) anyStrategy() string {
	return s.oneOf("auto", "build_left", "build_right", "symmetric", "merge")
}

func (s *shapes) keys() string {
	return s.oneOf("", "", "a.k = b.k AND ", "a.k IS NOT DISTINCT FROM b.k AND ", "a.j = b.j AND ", "a.k = b.k AND length(a.j) = length(b.j) AND ")
}

// anyJoin returns a join of some kind, with a question mark for its condition.
func (s *shapes) anyJoin() string {
	const digest = "SELECT count(*), count(a.id), sum(a.id * 7919 % 1009), sum(b.id), sum(a.id * b.id % 1013) FROM a "
	return s.oneOf(digest+"JOIN b ON ?", digest+"LEFT JOIN b ON ?", digest+"RIGHT JOIN b ON ?", digest+"FULL JOIN b ON ?",
		"SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE ?)", "SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE ?)",
		"SELECT id, EXISTS (SELECT FROM b WHERE ?) FROM a")
}

// checkJoin compares a join of any kind with the nested loop, which CASE leaves it no way round.
func (s *shapes) checkJoin(strategy, cond string) {
	s.Helper()
	query := s.anyJoin()
	s.agree(strategy, strings.Replace(query, "?", cond, 1), strings.Replace(query, "?", "CASE WHEN "+cond+" THEN true ELSE false END", 1))
}

func (s *shapes) inequality() string { return s.oneOf(" < ", " <= ", " > ", " >= ") }

func (s *shapes) rangeCondition() string {
	conds := []string{
		"a.x" + s.inequality() + "b.x",
		"a.x" + s.inequality() + "b.y AND b.z" + s.inequality() + "a.z",
		"a.x" + s.inequality() + "b.x AND a.y" + s.inequality() + "b.x",
		"a.x BETWEEN b.x AND b.y", "b.x BETWEEN a.x AND a.y", "a.x < b.y AND b.x < a.y",
		"a.x <= b.y AND b.x <= a.y AND a.z" + s.inequality() + "b.z",
	}
	if step := s.kind.step; step != "" {
		conds = append(conds, "a.x BETWEEN b.x - "+step+" AND b.x + "+step, "a.x - b.x"+s.inequality()+step, "b.x - a.x BETWEEN -"+step+" AND "+step)
		if s.kind.name != "timestamp" {
			conds = append(conds, "abs(a.x - b.y)"+s.inequality()+step)
		}
	}
	return s.oneOf(conds...)
}

func TestRangeJoinsAgreeWithTheNestedLoop(t *testing.T) {
	eachShape(t, func(s *shapes) {
		for range 16 {
			s.checkJoin(s.anyStrategy(), s.keys()+s.rangeCondition()+s.pick(" AND (a.id + b.id) % 5 = 0", "", 4))
		}
	})
}

func TestOrJoinsAgreeWithTheNestedLoop(t *testing.T) {
	eachShape(t, func(s *shapes) {
		for range 10 {
			arms := []string{"a.z = b.z"}
			for range 1 + s.IntN(3) {
				arms = append(arms, s.oneOf("a.x = b.x", "b.y = a.x AND a.k = b.k", "a.j = b.j AND a.id < b.id", "a.y IS NOT DISTINCT FROM b.y",
					"a.z IS NULL AND b.z IS NULL", "b.id = 2", "a.id IN (b.id, b.k)"))
			}
			s.Shuffle(len(arms), func(i, j int) { arms[i], arms[j] = arms[j], arms[i] })
			s.checkJoin(s.anyStrategy(), s.keys()+"("+strings.Join(arms, " OR ")+")")
		}
	})
}

func TestInOnNullableColumnsAgreesWithTheNestedLoop(t *testing.T) {
	eachShape(t, func(s *shapes) {
		for range 6 {
			columns := []string{"#.x", "#.j", "#.z", "#.k", "#.y", "#.id % 2", "#.k + 1", "#.x"}[:1+s.IntN(3)+s.IntN(2)*s.IntN(6)]
			of := func(table string) string { return strings.ReplaceAll(strings.Join(columns, ", "), "#", table) }
			where := s.keys() + s.oneOf("true", "true", "b.id % 9 = 0", "a.id % 7 < b.id % 5")
			exists := fmt.Sprintf("EXISTS (SELECT FROM b WHERE CASE WHEN %s THEN (%s) = (%s) ELSE false END IS", where, of("a"), of("b"))
			s.agree(s.anyStrategy(), fmt.Sprintf("SELECT id, (%s) NOT IN (SELECT %s FROM b WHERE %s) FROM a", of("a"), of("b"), where),
				fmt.Sprintf("SELECT id, CASE WHEN %s TRUE) THEN false WHEN %s NULL) THEN NULL ELSE true END FROM a", exists, exists))
		}
	})
}

// asOfQueries returns an ASOF join and the same in standard SQL, which need a select list before them.
func (s *shapes) asOfQueries() (asOf, lateral string) {
	op, kind := s.inequality(), s.oneOf("INNER", "LEFT")
	cond := s.keys() + "a.x" + op + "b.x" + s.oneOf("", "", "", " AND b.id % 3 > 0", " AND a.id % 3 > 0", " AND a.j <> b.j")
	direction := map[bool]string{true: "DESC"}[strings.Contains(op, ">")]
	where := s.oneOf("", "", " WHERE b.id % 2 = 0", " WHERE b.id IS NULL", " WHERE a.k = 1", " WHERE b.id IN (SELECT id * 3 FROM a WHERE id < 9)")
	// Rows that tie would make the answer uncertain.
	const right = "(SELECT DISTINCT ON (x) * FROM b ORDER BY x, id) b"
	return fmt.Sprintf("a ASOF %s JOIN %s ON %s%s", kind, right, cond, where),
		fmt.Sprintf("a %s JOIN LATERAL (SELECT * FROM %s WHERE CASE WHEN %s THEN true END ORDER BY b.x %s LIMIT 1) b ON true%s", kind, right, cond, direction, where)
}

func TestAsOfJoinsAgreeWithLateralLimitOne(t *testing.T) {
	eachShape(t, func(s *shapes) {
		for range 8 {
			asOf, lateral := s.asOfQueries()
			s.agree(s.anyStrategy(), "SELECT a.id, b.id FROM "+asOf, "SELECT a.id, b.id FROM "+lateral)
		}
	})
}

func TestSearchPlans(t *testing.T) {
	cases := []struct{ name, sql, want string }{
		{"a point in an interval", "SELECT count(*) FROM fact JOIN dim ON id BETWEEN dim.k AND dim.k + 2", `(?s)range search: \S+ >= .*, \S+ <= .*sorted, with a skyline`},
		{"an interval round a point", "SELECT count(*) FROM fact JOIN dim ON dim.k BETWEEN id AND id + 2", `1000 rows, sorted\n`},
		{"a band", "SELECT count(*) FROM fact JOIN dim ON abs(id - dim.k) < 2", `range search: \S+ <= \S+ \+2, \S+ >= \S+ -2`},
		{"a band of numerics", "SELECT count(*) FROM fact JOIN dim ON abs(id::numeric(9,2) - dim.k::numeric(9,2)) < 2", `range search: .* \+200`},
		{"a band of times", "SELECT count(*) FROM times a JOIN times b ON a.at - b.at BETWEEN '0' AND '1 second'", `range search: .* [-+]1000000`},
		{"a band with a finer limit", "SELECT count(*) FROM fact JOIN dim ON abs(id - dim.k) < 1.5", `range search: \S+ <= \S+ \+1, \S+ >= \S+ -1`},
		{"a band of floats", "SELECT count(*) FROM fact JOIN dim ON abs(id::float8 - dim.k) < 2", `range search: .* <= .*, .* >= `},
		{"a quotient", "SELECT count(*) FROM fact JOIN dim ON id / 2 BETWEEN dim.k AND dim.k + 2", `range search: .* >= .*, .* <= `},
		{"an open end", "SELECT max(id) FROM fact JOIN dim ON dim.k >= id AND (dim.k < v OR v IS NULL)", `range search: .*, COALESCE`},
		{"either order", "SELECT max(id) FROM fact JOIN dim ON dim.k BETWEEN SYMMETRIC id AND id + 2", `range search: .*least.*greatest|range search: .*greatest.*least`},
		{"greatest and least", "SELECT count(*) FROM fact JOIN dim ON greatest(id, dim.k) < least(id + 2, dim.k + 2)", `range search: COALESCE.*[^,], COALESCE`},
		{"OVERLAPS", "SELECT count(*) FROM times a JOIN times b ON (a.at, interval '1 s') OVERLAPS (b.at, interval '1 s')", `range search: .*least.*least`},
		{"long runs of a key are sorted", "SELECT count(*) FROM fact a JOIN fact b ON a.v = b.v AND a.id BETWEEN b.id AND b.id + 9", `each key sorted`},
		{"short ones are tested", "SELECT count(*) FROM fact a JOIN fact b ON a.id / 4 = b.id / 4 AND a.v < b.v", `rows, direct array\n`},
		{"a semi join builds the side that it asks", "SELECT count(*) FROM dim WHERE EXISTS (SELECT FROM fact WHERE id > dim.k)", `(?s)Join semi, build_right.*range search`},
		{"a narrow range goes before a key that multiplies", "SELECT max(a.v + b.v + c.id) FROM fact a, fact b, fact c WHERE a.id BETWEEN b.k * 900 AND b.id - 99000 AND b.k = c.k", `(?s)keys: .*range search`},
		{"an index is not probed for long runs", "SELECT count(*) FROM fact JOIN grouped g ON v = third AND g.id BETWEEN fact.id AND fact.id + 1", `each key sorted`},
		{"OR", "SELECT count(*) FROM fact a JOIN fact b ON a.id = b.id OR a.k = b.id", `(?s)a hash table for each of: .*; .*2 hash tables`},
		{"NOT IN", "SELECT count(*) FROM fact WHERE (nullif(k, 1), id) NOT IN (SELECT nullif(k, 2), nullif(id, 3) FROM fact)", `(?s)null-aware keys: .*patterns of NULLs: 3`},
		{"ASOF", "SELECT name FROM fact ASOF LEFT JOIN dim ON id > dim.k", `(?s)Join asof left.*nearest: \S+ > `},
		{"a filter on its key reaches both sides", "SELECT b.id FROM fact a ASOF JOIN fact b USING (k, id) WHERE k = 3", `(?s)filter: \S*k = 3.*filter: \S*k = 3`},
	}
	session := starSchema(t, engine.Options{Threads: 4})
	if _, err := Query(t.Context(), session, "CREATE TABLE times AS SELECT timestamp '2020-01-01' + k * interval '1 second' AS at FROM dim"); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		lines, err := Query(t.Context(), session, "EXPLAIN ANALYZE "+c.sql)
		if text := strings.Join(lines, "\n"); err != nil || !regexp.MustCompile(c.want).MatchString(text) {
			t.Errorf("%s: want %s, got %v\n%s", c.name, c.want, err, text)
		}
	}
}
