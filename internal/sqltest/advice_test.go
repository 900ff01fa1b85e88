package sqltest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const untidyShop = `
	CREATE TABLE parts (id int PRIMARY KEY, code text, red bool);
	INSERT INTO parts VALUES (1, 'AB', true), (2, 'cd', false), (3, '7', false), (4, 'e f', false), (5, 'idle', false);
	CREATE TABLE orders (id int PRIMARY KEY, part int, code text);
	INSERT INTO orders VALUES (1, 1, 'ab'), (2, 2, 'cd '), (3, 3, '007'), (4, 4, E'e\u00a0f'), (5, 9, 'it''s'), (6, 9, 'cd'), (7, 8, 'cd'), (8, NULL, NULL);
	CREATE TABLE prices (part int, price int, current bool);
	INSERT INTO prices VALUES (1, 10, false), (1, 11, false), (1, 12, true), (2, 20, true), (3, 30, true), (4, 40, true), (5, 50, false), (5, 51, true), (8, 0, true), (9, 0, true)`

var unescaper = strings.NewReplacer(`\\`, `\`, `\n`, "\n")

// notesOn returns the lines between a plan and its times.
func notesOn(t *testing.T, s *engine.Session, sql string) []string {
	t.Helper()
	lines := mustRun(t, s, "EXPLAIN (ANALYZE, ADVICE) "+sql)
	first := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Note: ") })
	if first < 0 {
		return nil
	}
	notes := lines[first : len(lines)-2]
	for i := range notes {
		notes[i] = strings.TrimSpace(unescaper.Replace(strings.TrimPrefix(notes[i], "Note: ")))
	}
	return notes
}

func TestAdviceOnKeys(t *testing.T) {
	const (
		orphans = "o.part has no match in p.id for 50% of its rows (4 of 8): 9, 8, NULL."
		near    = `Some values of o.code differ from those of p.code only by spaces or case or how a number is written: '007' against '7', 'ab' against 'AB', 'cd ' against 'cd', and others.`
		repeats = "The join multiplies the rows of orders as o, because p.part is not unique: 1 is in 3 rows."
	)
	s := engine.New(engine.Options{}).NewSession()
	defer s.Close()
	mustRun(t, s, untidyShop)
	for sql, want := range map[string][]string{
		"SELECT * FROM orders o JOIN parts p ON o.part = p.id":                                                     {orphans},
		"SELECT count(*) FROM parts p, orders o WHERE o.part = p.id AND p.red":                                     {orphans},
		"SELECT * FROM orders o LEFT JOIN parts p ON o.part = p.id":                                                {orphans},
		"SELECT * FROM parts p RIGHT JOIN orders o ON o.part = p.id":                                               {orphans},
		"UPDATE orders o SET code = o.code FROM parts p WHERE o.part = p.id":                                       {orphans},
		"WITH w AS MATERIALIZED (SELECT p.id AS k FROM parts p) SELECT * FROM orders o JOIN w ON part = k":         {orphans},
		"SELECT * FROM parts p LEFT JOIN orders o ON o.part = p.id":                                                {"p.id has no match in o.part for 20% of its rows (1 of 5): 5."},
		"SELECT * FROM orders o JOIN parts p ON o.part = p.id WHERE o.id <= 4":                                     nil,
		"SELECT * FROM orders o WHERE NOT EXISTS (SELECT FROM parts p WHERE o.part = p.id)":                        nil,
		"SELECT * FROM orders o WHERE code IN (SELECT code FROM parts p)":                                          {near},
		"SELECT * FROM orders o JOIN prices p USING (part) WHERE o.id < 8":                                         {repeats},
		"SELECT sum(price) FROM orders o JOIN prices p USING (part) WHERE o.id < 8":                                {repeats},
		"SELECT * FROM orders o JOIN prices p USING (part) WHERE o.id < 8 AND current":                             nil,
		"SELECT * FROM orders o JOIN prices p ON o.part = p.part AND price > o.id * 11 WHERE o.id < 8":             nil,
		"SELECT * FROM orders o JOIN (SELECT part, max(price) FROM prices GROUP BY 1) p USING (part) WHERE id < 8": nil,
		"SELECT * FROM parts JOIN prices ON id = part WHERE part < 8":                                              nil,
		"SELECT * FROM (SELECT * FROM orders WHERE id < 8 ORDER BY id DESC LIMIT 1) o JOIN prices p USING (part)": {
			"The join may multiply the rows of orders, because p.part is not unique: 1 is in 3 rows.",
		},
		"SELECT * FROM orders o JOIN prices p USING (part) WHERE o.id < 8 AND price IN (SELECT id * 12 FROM parts)": {
			"The join may multiply the rows of orders as o, because p.part is not unique: 1 is in 3 rows.",
		},
		// Only a padded row has the key 0.
		"SELECT * FROM prices JOIN (orders o LEFT JOIN parts p ON o.part = p.id) ON price = coalesce(p.id, 0) WHERE price = 0": {orphans},
		"SELECT * FROM orders o JOIN parts p ON (o.part, o.code) = (p.id, p.code) WHERE o.id IN (4, 5)": {
			`(o.part, o.code) has no match in (p.id, p.code) for 100% of its rows (2 of 2): (4, E'e\u00a0f'), (9, 'it''s').`,
			`Some values of (o.part, o.code) differ from those of (p.id, p.code) only by spaces: (4, E'e\u00a0f') against (4, 'e f').`,
		},
		"SELECT * FROM orders o JOIN prices p ON o.code = (p.part + 2)::text WHERE o.id = 3": {
			"o.code has no match in (p.part + 2)::text for 100% of its rows (1 of 1): '007'.",
			"Some values of o.code differ from those of (p.part + 2)::text only by how a number is written: '007' against '7'.",
		},
		"SELECT * FROM parts p JOIN orders o ON p.code = o.id::text WHERE p.id = 3": {
			"p.code and o.id differ by type, text against integer, so the join converts a key in each row. Give them one type.",
		},
		"SELECT * FROM orders o JOIN parts p ON o.part = p.code::int AND p.id = 3": {
			"o.part and p.code differ by type, integer against text, so the join converts a key in each row. Give them one type.",
			`o.part could not be checked against p.code::integer: invalid input syntax for type integer: "AB".`,
		},
	} {
		if got := notesOn(t, s, sql); !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", sql, got, want)
		}
	}
	const join = " SELECT * FROM orders o JOIN parts p ON o.part = p.id"
	for options, wanted := range map[string]bool{"ANALYZE": true, "(ANALYZE, ADVICE off)": false, "": false} {
		if slices.Contains(mustRun(t, s, "EXPLAIN "+options+join), "Note: "+orphans) != wanted {
			t.Errorf("EXPLAIN %s: advice is wanted: %v", options, wanted)
		}
	}
	expectCode(t, s, "EXPLAIN (ADVICE)"+join, sqlerr.InvalidParameterValue)
	expectCode(t, s, "EXPLAIN (FORMAT xml)"+join, sqlerr.FeatureNotSupported)
}

func TestAdviceShowsNoValueThatAViewHides(t *testing.T) {
	db := engine.New(engine.Options{})
	root := db.NewSession()
	mustRun(t, root, untidyShop+`; CREATE USER ann; CREATE VIEW sold AS SELECT p.code FROM orders o JOIN parts p ON o.part = p.id;
		GRANT SELECT ON sold, parts TO ann`)
	if len(notesOn(t, root, "TABLE sold")) == 0 {
		t.Error("the owner gets no advice")
	}
	if notes := notesOn(t, db.NewSessionFor("ann"), "TABLE sold"); notes != nil {
		t.Errorf("ann is told %q", notes)
	}
}

func TestAdvisedIndexesAreUsed(t *testing.T) {
	s := starSchema(t, engine.Options{})
	mustRun(t, s, `CREATE TABLE "a ""b" AS SELECT id AS "the key", v FROM fact; CREATE TABLE few AS SELECT k FROM dim WHERE k < 20;
		CREATE TABLE codes AS SELECT k::text AS k, name FROM dim; CREATE TABLE twice AS TABLE codes UNION ALL TABLE codes`)
	for _, c := range []struct{ sql, statement, strategy string }{
		{`SELECT v FROM few JOIN "a ""b" ON k = "the key"`, `CREATE INDEX ON "a ""b" USING hash ("the key");`, "index"},
		{`SELECT v FROM fact WHERE id IN (TABLE few)`, `CREATE INDEX ON fact USING hash (id);`, "index"},
		{`SELECT v, name FROM coded JOIN codes USING (k)`, `CREATE UNIQUE INDEX ON codes USING hash (k);`, "link"},
	} {
		notes := notesOn(t, s, c.sql)
		if !slices.Contains(notes, c.statement) {
			t.Errorf("%s: got %q", c.sql, notes)
			continue
		}
		after := strings.Join(mustRun(t, s, c.statement+"EXPLAIN ANALYZE "+c.sql), "\n")
		if !strings.Contains(after, "Join inner, "+c.strategy) || strings.Contains(after, "CREATE") {
			t.Errorf("after %s\n%s", c.statement, after)
		}
	}
	for _, sql := range []string{"SELECT v, name FROM coded JOIN twice USING (k)", "SELECT v, name FROM fact JOIN dim USING (k)"} {
		if notes := strings.Join(notesOn(t, s, sql), "\n"); strings.Contains(notes, "CREATE") {
			t.Errorf("%s: no index would help, but: %s", sql, notes)
		}
	}
}

func TestAdvisedStatementsRunInTheirSession(t *testing.T) {
	db := engine.New(engine.Options{})
	root := db.NewSession()
	defer root.Close()
	mustRun(t, root, `CREATE TABLE big AS SELECT n::text AS k, n FROM generate_series(1, 200000) n; CREATE TABLE few AS SELECT '1' AS k;
		CREATE SCHEMA other; CREATE TABLE other.big AS TABLE big; CREATE USER ann; GRANT SELECT ON big, few TO ann`)
	for _, c := range []struct{ setUp, table, name string }{
		{"CREATE TEMP TABLE mine AS TABLE big", "mine", "mine"},
		{"CREATE TEMP TABLE big (k text)", "public.big", "public.big"},
		{"CREATE TEMP TABLE big AS TABLE big; SET LOCAL search_path = public, pg_temp", "pg_temp.big", "pg_temp.big"},
		{"SET LOCAL search_path = other, public", "public.big", "public.big"},
		{"SET LOCAL search_path = other, public", "other.big", "big"},
	} {
		mustRun(t, root, "BEGIN; "+c.setUp)
		query, statement := "SELECT n FROM few JOIN "+c.table+" USING (k)", "CREATE INDEX ON "+c.name+" USING hash (k);"
		if notes := notesOn(t, root, query); !slices.Contains(notes, statement) {
			t.Errorf("after %s: got %q", c.setUp, notes)
		} else if after := strings.Join(mustRun(t, root, statement+"EXPLAIN "+query), "\n"); !strings.Contains(after, "Join inner, index") {
			t.Errorf("after %s; %s\n%s", c.setUp, statement, after)
		}
		mustRun(t, root, "ROLLBACK")
	}
	ann := db.NewSessionFor("ann")
	defer ann.Close()
	if notes := notesOn(t, ann, "SELECT n FROM few JOIN big USING (k)"); len(notes) != 2 || !strings.Contains(notes[0], "needs a user with ALL") {
		t.Errorf("ann is told %q", notes)
	}
}

func TestExplainAsJSON(t *testing.T) {
	type node struct {
		ID       int    `json:"Id"`
		Type     string `json:"Node Type"`
		JoinType string `json:"Join Type"`
		Strategy string
		Rows     *int64 `json:"Actual Rows"`
		Plans    []node
	}
	s := engine.New(engine.Options{}).NewSession()
	defer s.Close()
	mustRun(t, s, untidyShop+"; SET join_strategy = build_right")
	for _, analyze := range []string{"on", "off"} {
		var reports []struct {
			Plan   node
			Advice []struct {
				Node int
				Kind string
			}
		}
		text := mustRun(t, s, "EXPLAIN (FORMAT JSON, ANALYZE "+analyze+") SELECT * FROM orders o LEFT JOIN parts p ON o.part = p.id ORDER BY 1")
		if err := json.Unmarshal([]byte(unescaper.Replace(text[0])), &reports); err != nil {
			t.Fatal(err)
		}
		join, advice := reports[0].Plan, reports[0].Advice
		for join.Type != "Join" {
			join = join.Plans[0]
		}
		if join.JoinType != "left" || join.Strategy != "build_right" || len(join.Plans) != 2 || (join.Rows != nil) != (analyze == "on") {
			t.Fatalf("ANALYZE %s: %s", analyze, text)
		}
		if analyze == "on" && (*join.Rows != 8 || len(advice) != 1 || advice[0].Node != join.ID || advice[0].Kind != "unmatched") {
			t.Errorf("%s", text)
		}
	}
}
