package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// linkedTables returns SQL for entity tables such as "A", and link tables such as "A_B".
func linkedTables(names ...string) (sql string) {
	for _, name := range names {
		if parent, child, isLink := strings.Cut(name, "_"); isLink {
			sql += fmt.Sprintf(`CREATE TABLE "%s" (id bigint REFERENCES "%s", "fkId" bigint REFERENCES "%s", PRIMARY KEY (id, "fkId"));`, name, parent, child)
		} else {
			sql += fmt.Sprintf(`CREATE TABLE "%s" (id bigint PRIMARY KEY, content text);`, name)
		}
	}
	return sql
}

// wantBody checks a whole reply, in which a single quote stands for a double one.
func (s site) wantBody(path, body string) {
	s.Helper()
	body = strings.ReplaceAll(body, "'", `"`)
	if status, text := s.call("GET /api/"+path, ""); status != http.StatusOK || text != body {
		s.Errorf("%s\n got %d %s\nwant %s", path, status, text, body)
	}
}

func (s site) wantRefusal(path string, status int, part string) {
	s.Helper()
	s.want("GET /api/"+path, "", status, strings.ReplaceAll(part, `"`, `\"`))
}

// allPages follows a list's Link headers, and returns its rows as one array.
func (s site) allPages(path string) (array string, pages int) {
	s.Helper()
	var all []string
	for path = "/api/" + path; path != ""; pages++ {
		reply := s.send("GET "+path, "")
		body, err := io.ReadAll(reply.Body)
		must(s, err)
		var rows []json.RawMessage
		if err := json.Unmarshal(body, &rows); err != nil || pages > 0 && len(rows) == 0 {
			s.Fatalf("%s: %d %s", path, reply.StatusCode, body)
		}
		for _, row := range rows {
			all = append(all, string(row))
		}
		path = strings.TrimSuffix(strings.TrimPrefix(reply.Header.Get("Link"), "<"), `>; rel="next"`)
	}
	return "[" + strings.Join(all, ",") + "]", pages
}

// wantPages checks that a list is the same when read a row at a time.
func (s site) wantPages(path string, rows int) {
	s.Helper()
	_, whole := s.call("GET /api/"+path, "")
	if paged, pages := s.allPages(path + "?limit=1"); paged != whole || pages != rows {
		s.Errorf("%s\n got %d pages of %s\nwant %d of %s", path, pages, paged, rows, whole)
	}
}

func startTree(t *testing.T) site {
	s := start(t, "")
	s.exec(linkedTables("A", "B", "D", "A_B", "B_D") + `
		INSERT INTO "A" VALUES (1, 'a'), (2, NULL); INSERT INTO "B" VALUES (3, 'b'), (4, ''); INSERT INTO "D" VALUES (5, 'd');
		INSERT INTO "A_B" VALUES (1, 4), (1, 3), (1, 99), (98, 3); INSERT INTO "B_D" VALUES (3, 5)`)
	return s
}

func TestRESTFollowsLinks(t *testing.T) {
	s := startTree(t)
	s.wantBody("As/", `[{'id':1,'content':'a'},{'id':2,'content':null}]`)
	s.wantBody("A/1", `{'id':1,'content':'a'}`)
	s.wantBody("A/1/Bs", `[{'id':3,'content':'b'},{'id':4,'content':''}]`)
	s.wantBody("A/2/Bs", `[]`)
	s.wantBody("A/1/B/3/D/5", `{'id':5,'content':'d'}`)
	s.wantBody("D/5/B/3/A", `[{'id':1,'content':'a'}]`)
	s.wantBody("A_B/1,3/Bs", `[{'id':3,'content':'b'}]`)
	s.wantBody("A/1?depth=9", `{'id':1,'content':'a','Bs':[{'id':3,'content':'b','Ds':[{'id':5,'content':'d'}]},{'id':4,'content':'','Ds':[]}]}`)
	s.wantBody("A/1/B/3?depth=1", `{'id':3,'content':'b','Ds':[{'id':5,'content':'d'}]}`)
	for _, broken := range []string{"A/7", "A/98/Bs", "A/98/B/3/Ds", "A/1/B/99", "A/2/B/3/Ds", "A/1/B/4/D/5", "A/2/B/3?depth=1"} {
		s.wantRefusal(broken, 404, "there is no row at /api/A/")
	}
	s.wantPages("A/1/Bs", 2)
}

func TestRESTRefusesBadRequests(t *testing.T) {
	s := startTree(t)
	s.exec(`CREATE TABLE heap (n int); CREATE VIEW v AS SELECT * FROM "A"`)
	s.wantRefusal("Zs", 404, `table "Zs" does not exist`)
	s.wantRefusal("As/1", 404, `table "As" does not exist`)
	s.wantRefusal("heaps", 404, `table "heap" has no key`)
	s.wantRefusal("v", 404, `view "v" has no key`)
	s.wantRefusal("A/1/Ds", 404, "Use one of: B, A_B.")
	for path, cause := range map[string]string{
		"A/x": `key column "id" of "A"`, "A/99999999999999999999": "out of range", "A/1,2": "bigint", "A/%FF": "22021", "A_B/1": "(id, fkId)",
		"As?after=x": "bigint", "As?after=1&after=2": "once for each", "As?limit=0": "limit must be", "As?depth=-1": "depth must be",
		"As?dept=1": `Did you mean "depth"`, "As?limit=1&limit=2": "more than once", "A/1?limit=1": "only to a list", "As?a;b": "cannot be read",
		"As?limit=100001": "max_rest_rows (100000)", "As?max_rest_rows=0": "max_rest_rows",
	} {
		s.wantRefusal(path, 400, cause)
	}
	s.want("POST /api/As", "", 405, "")
}

func TestRESTBoundsReplies(t *testing.T) {
	s := startTree(t)
	s.want("GET /api/A/1?depth=2&max_rest_rows=4", "", 200, `"d"`)
	s.wantRefusal("A/1?depth=2&max_rest_rows=3", 400, "max_rest_rows (3)")
	s.wantBody("As?max_rest_rows=1", `[{'id':1,'content':'a'}]`)
	s.exec(`INSERT INTO "D" SELECT i FROM generate_series(10, 100010) g(i); INSERT INTO "B_D" SELECT 4, i FROM generate_series(10, 100010) g(i)`)
	s.wantRefusal("A/1?depth=2", 400, "max_rest_rows (100000)")
	s.wantRefusal("A/1/Bs?depth=1", 400, "max_rest_rows (100000)")
	s.wantRefusal("A/2/B/4?depth=1", 404, "no row")
	s.wantRefusal("B/3/A/2/B/4/Ds?limit=100000&depth=1", 404, "no row")
	s.wantRefusal("D/10/B/4/A/1/Bs?depth=1", 400, "max_rest_rows (100000)")
	s.want("GET /api/A/1?depth=2&max_rest_rows=200000", "", 200, `{"id":100010,"content":null}]}]}`)

	s.exec(linkedTables("A_A") + `INSERT INTO "A_A" VALUES (1, 1)`)
	s.wantRefusal("A/1?depth=2000000000", 400, "max_tables (256)")
}

func TestRESTNamesEachForeignKey(t *testing.T) {
	s := start(t, "")
	s.exec(`CREATE TABLE port (code text PRIMARY KEY);
		CREATE TABLE flight (n int PRIMARY KEY, origin text REFERENCES port, goal text REFERENCES port);
		CREATE TABLE emp (id int PRIMARY KEY, boss int REFERENCES emp);
		CREATE TABLE part (id bigint PRIMARY KEY, code text UNIQUE);
		CREATE TABLE sale (id int PRIMARY KEY, part text REFERENCES part (code));
		CREATE TABLE line (sale int REFERENCES sale, port text REFERENCES port, weight int, PRIMARY KEY (port, sale));
		INSERT INTO port VALUES ('x'), ('y'); INSERT INTO flight VALUES (1, 'x', 'y'), (2, 'x', NULL);
		INSERT INTO emp VALUES (1, NULL), (2, 1), (3, 2);
		INSERT INTO part VALUES (1, 'p'); INSERT INTO sale VALUES (7, 'p'), (8, 'p'); INSERT INTO line VALUES (7, 'y', 30)`)
	s.wantRefusal("port/x/flights", 400, "Use one of: flight_by_origin, flight_by_goal.")
	s.wantBody("port/y/flight_by_goal", `[{'n':1,'origin':'x','goal':'y'}]`)
	s.wantBody("flight/1/goal_port/y", `{'code':'y'}`)
	s.wantRefusal("flight/1/goal_port/x", 404, "no row")
	s.wantBody("flight/2?depth=1", `{'n':2,'origin':'x','goal':null,'origin_port':{'code':'x'},'goal_port':null}`)
	s.wantBody("emp/2/emps", `[{'id':3,'boss':2}]`)
	s.wantBody("emp/2/boss_emp", `[{'id':1,'boss':null}]`)
	s.wantBody("emp/2?depth=2", `{'id':2,'boss':1,'boss_emp':{'id':1,'boss':null,'boss_emp':null},'emps':[{'id':3,'boss':2,'emps':[]}]}`)
	s.wantBody("sale/7?depth=1", `{'id':7,'part':'p','ports':[{'code':'y'}],'lines':[{'sale':7,'port':'y','weight':30}],'part_part':{'id':1,'code':'p'}}`)
	s.wantPages("part/1/sales", 2)
	s.wantPages("port/x/flight_by_origin", 2)
	s.exec(`CREATE INDEX ON flight (origin DESC, goal); CREATE INDEX ON line (sale); INSERT INTO line VALUES (7, 'x', 1)`)
	s.wantPages("port/x/flight_by_origin", 2)
	s.wantPages("sale/7/ports", 2)
	s.wantPages("sale/7/lines", 2)
	s.wantPages("port/y/sale_back_via_line", 1)
}

func TestRESTTakesOddNamesAndKeys(t *testing.T) {
	s := start(t, "")
	s.exec(`CREATE TABLE "a/b ""c"" 5%" ("k""; --" text PRIMARY KEY);
		CREATE SCHEMA shop;
		CREATE TABLE shop.pair (k text REFERENCES public."a/b ""c"" 5%", n int, PRIMARY KEY (k, n DESC));
		INSERT INTO "a/b ""c"" 5%" VALUES (''), (','), ('..'), ('a/b'), ('x,y'), ('é +&%?#'''), ('/');
		INSERT INTO shop.pair VALUES ('x,y', 1), ('x,y', 2), ('', 3), ('..', 1), ('..', 2), ('/', 1), ('/', 2);
		CREATE TABLE item (id int PRIMARY KEY); CREATE TABLE items (id int UNIQUE);
		INSERT INTO item VALUES (1); INSERT INTO items VALUES (2), (NULL), (3)`)
	const odd = "a%2Fb%20%22c%22%205%25"
	for key, value := range map[string]string{",": "", "%2C": ",", "%2E%2E": "..", "a%2Fb": "a/b", "x,y": "x,y", "x%2Cy": "x,y", "%2F": "/", "%2F/": "/"} {
		s.wantBody(odd+"/"+key, `{'k\'; --':'`+value+`'}`)
	}
	s.wantRefusal(odd+"/'%20OR%20true--", 404, "no row")
	s.wantBody(odd+"/x,y/shop.pairs", `[{'k':'x,y','n':2},{'k':'x,y','n':1}]`)
	s.wantBody("shop.pair/x%2Cy,1", `{'k':'x,y','n':1}`)
	s.wantBody("shop.pair/,3?depth=1", `{'k':'','n':3,'a/b \'c\' 5%':{'k\'; --':''}}`)
	s.wantPages(odd+"s", 7)
	s.wantPages("shop.pairs", 7)
	s.wantPages(odd+"/%2E%2E/shop.pair", 2)
	s.wantPages(odd+"/%2F/shop.pair", 2)
	s.wantBody("item", `[{'id':1}]`)
	s.wantBody("items", `[{'id':2},{'id':3}]`)
	s.wantPages("itemss", 2)
}

func TestRESTPrintsAndPagesEveryKindOfKey(t *testing.T) {
	s := start(t, "")
	for i, c := range []struct{ kind, first, second, printed string }{
		{"numeric", "1.5", "2.25", `1.5`}, {"numeric(30, 2)", "1.5", "2", `1.50`}, {"float8", "-0.1", "NaN", `-0.1`}, {"bool", "false", "true", `false`},
		{"varchar(2)", "a", "b", `'a'`}, {"char(2)", "a", "b", `'a '`}, {"bytea", `\x00`, `\x01`, `'\\x00'`}, {"date", "2020-01-01", "infinity", `'2020-01-01'`},
		{"timestamptz", "2020-01-01 01:00+01", "2021-01-01", `'2020-01-01T00:00:00+00:00'`}, {"smallint", "-1", "1", `-1`},
		{"uuid", "00000000-0000-0000-0000-000000000001", "f0000000-0000-0000-0000-000000000000", `'00000000-0000-0000-0000-000000000001'`},
	} {
		s.exec(fmt.Sprintf(`CREATE TABLE p%[1]d (k %[2]s PRIMARY KEY); INSERT INTO p%[1]d VALUES ('%[4]s'), ('%[3]s');
			CREATE TABLE c%[1]d (id int PRIMARY KEY, k %[2]s REFERENCES p%[1]d, j jsonb, a numeric[], i interval);
			INSERT INTO c%[1]d VALUES (1, '%[3]s', '[1]', '{1.5,2}', '1 day')`, i, c.kind, c.first, c.second))
		s.wantBody(fmt.Sprintf("p%d/%s?depth=1", i, url.PathEscape(c.first)),
			fmt.Sprintf(`{'k':%[1]s,'c%[2]ds':[{'id':1,'k':%[1]s,'j':[1],'a':[1.5,2],'i':'1 day'}]}`, c.printed, i))
		s.wantPages(fmt.Sprint("p", i), 2)
	}
	s.wantRefusal("p1/1.501", 404, "no row")
	s.wantRefusal("p4/abc", 404, "no row")
}

func TestRESTAppliesGrants(t *testing.T) {
	s := startTree(t)
	s.exec(`CREATE USER ann; GRANT SELECT ON "A", "B", "D", "A_B" TO ann`)
	ann := s.as("ann")
	for range 3 { // a plan is kept from its second run on
		ann.wantBody("A/1/B/3?depth=5", `{'id':3,'content':'b'}`)
		s.want("GET /api/A/1/B/3?depth=5", "", 200, `"Ds"`)
	}
	ann.wantRefusal("B/3/Ds", 403, "permission denied for table B_D")
	ann.wantRefusal("B_D/x", 403, "permission denied for table B_D")
	ann.wantRefusal("B/3/Zs", 404, "Use one of: A, A_B.")
	s.exec(`REVOKE SELECT ON "A" FROM ann`)
	ann.wantRefusal("A/1/B/3?depth=5", 403, "permission denied for table A")
	ann.wantBody("B/3?depth=5", `{'id':3,'content':'b'}`)
	s.as("nobody").wantRefusal("Bs", 403, "permission denied")
}

func TestRESTFollowsDefinitions(t *testing.T) {
	s := startTree(t)
	for range 3 {
		s.wantBody("D/5", `{'id':5,'content':'d'}`)
	}
	s.exec(`ALTER TABLE "D" ADD COLUMN n int DEFAULT 1`)
	s.wantBody("D/5", `{'id':5,'content':'d','n':1}`)
	s.exec(`DROP TABLE "B_D"`)
	s.wantRefusal("B/3/Ds", 404, "no relationship")
}

func TestRESTNestsDeeply(t *testing.T) {
	s := start(t, "")
	s.exec(linkedTables("A", "A_A") + `INSERT INTO "A" VALUES (1); INSERT INTO "A_A" VALUES (1, 1);
		CREATE TABLE emp (id int PRIMARY KEY, boss int REFERENCES emp); INSERT INTO emp VALUES (1, 1)`)
	for path, levels := range map[string]int{"A/1": 10, "emp/1": 14} {
		if text := s.want(fmt.Sprintf("GET /api/%s?depth=%d", path, levels), "", 200, ""); strings.Count(text, "{") != 1+2*levels {
			t.Errorf("%s: %s", path, text)
		}
		s.wantRefusal(fmt.Sprintf("%s?depth=%d", path, levels+1), 400, "max_tables (256)")
	}
}

func TestRESTServesKeyedViews(t *testing.T) {
	s := startTree(t)
	s.exec(`CREATE MATERIALIZED VIEW fan AS SELECT a.id, count(*) AS n FROM "A" a JOIN "A_B" l ON l.id = a.id GROUP BY a.id`)
	s.wantRefusal("fans", 404, "has no key")
	s.exec(`CREATE UNIQUE INDEX ON fan (id)`)
	s.exec(`INSERT INTO "A_B" VALUES (2, 3)`)
	s.wantBody("fan/1", `{'id':1,'n':3}`)
	s.wantPages("fans", 2)
	s.want("GET /api/A/2?depth=1", "", 200, `"Bs":[{"id":3,`)
}
