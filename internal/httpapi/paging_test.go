package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// page returns the rows of one page, as CSV, and the token of the next.
func (s site) page(fields string, size int, token string) (rows []string, next string) {
	s.Helper()
	if token != "" {
		fields += fmt.Sprintf(`,"pageToken":%q`, token)
	}
	reply := s.send(postSQL, fmt.Sprintf(`{"resultFormat":"csv","pageSize":%d,%s}`, size, fields))
	body, err := io.ReadAll(reply.Body)
	if must(s, err); reply.StatusCode != http.StatusOK {
		s.Fatalf("%s: %s", fields, body)
	}
	return strings.Fields(string(body)), reply.Header.Get("X-Tenon-Next-Page")
}

func queryField(sql string) string {
	quoted, _ := json.Marshal(sql)
	return `"query":` + string(quoted)
}

const pagedTables = `
	CREATE TABLE orders (id int PRIMARY KEY DESC, who text, "Mixed" int);
	INSERT INTO orders VALUES (1, 'a', 5), (2, 'b', 5), (3, 'a', NULL), (4, NULL, 6), (5, 'b', 4);
	CREATE TABLE lines (id int, n int, PRIMARY KEY (id, n));
	INSERT INTO lines VALUES (1, 1), (1, 2), (1, 3), (4, 1), (4, 2);
	CREATE TABLE events (at timestamptz NOT NULL, n int) WITH (time_column = 'at');
	INSERT INTO events VALUES ('2026-01-02Z', 1), ('2026-01-01Z', 2), ('2026-01-01Z', 2), ('2026-01-03Z', 3)`

func TestPagesMakeTheWholeResult(t *testing.T) {
	s := start(t, "")
	s.exec(pagedTables)
	for fields, want := range map[string]string{
		queryField(`SELECT id FROM orders`):                                                            "5 4 3 2 1",
		queryField(`SELECT id FROM orders ORDER BY Mixed DESC`):                                        "4 2 1 5 3", // to Druid, NULL is least
		queryField(`SELECT id FROM orders ORDER BY CURRENT_TIMESTAMP DESC`):                            "5 4 3 2 1",
		queryField(`SELECT o.id FROM orders o FULL JOIN (SELECT 9 AS x) s ON x = id ORDER BY 1`):       `"" 1 2 3 4 5`,
		queryField(`SELECT id FROM orders LIMIT 3 OFFSET 1`):                                           "4 3 2",
		queryField(`SELECT id FROM orders LIMIT 9 OFFSET (id) = (4)`):                                  "3 2 1",
		queryField(`SELECT o.id, n FROM orders o JOIN lines l ON l.id = o.id`):                         "4,1 4,2 1,1 1,2 1,3",
		queryField(`SELECT who, COUNT(*) FROM orders GROUP BY 1 ORDER BY 2, 1`):                        ",1 a,2 b,2",
		queryField(`SELECT n FROM events ORDER BY __time DESC`):                                        "3 1 2 2",
		queryField(`SELECT SUM(n) FROM events GROUP BY FLOOR(__time TO DAY)`):                          "4 1 3",
		queryField(`SELECT id FROM orders`) + `,"context":{"sqlOuterLimit":3}`:                         "5 4 3",
		queryField(`SELECT id FROM orders LIMIT 4`) + `,"context":{"sqlOuterLimit":3}`:                 "5 4 3",
		queryField(`SELECT n FROM lines WHERE id = ?`) + `,"parameters":[{"type":"BIGINT","value":1}]`: "1 2 3",
	} {
		for size := 1; size <= 6; size++ {
			all, token := s.page(fields, size, "")
			for rows := all; token != ""; all = append(all, rows...) {
				if len(rows) != size {
					t.Fatalf("%s: a page of %d, not the last, has %d rows", fields, size, len(rows))
				}
				rows, token = s.page(fields, size, token)
			}
			if got := strings.Join(all, " "); got != want {
				t.Errorf("%s in pages of %d\n got %s\nwant %s", fields, size, got, want)
			}
		}
	}
}

// Threads would add the floats in another order for each page, and so move the last key.
func TestPagesInTheOrderOfAFloatSum(t *testing.T) {
	s := start(t, "")
	s.exec(`CREATE TABLE big AS SELECT i % 20 AS g, sqrt(i::float8) AS f FROM generate_series(1, 400000) i`)
	seen, token := map[string]bool{}, ""
	for range 20 {
		var rows []string
		rows, token = s.page(queryField(`SELECT g FROM big GROUP BY g ORDER BY SUM(f)`), 1, token)
		seen[strings.Join(rows, " ")] = true
	}
	if len(seen) != 20 || token != "" {
		t.Errorf("20 pages gave %v and the token %q", seen, token)
	}
}

func TestPagesByAUniqueIndexRepeatNoUpdatedRow(t *testing.T) {
	s := start(t, "")
	s.exec(pagedTables + `;
		CREATE MATERIALIZED VIEW wide AS SELECT o.id, n, "Mixed" FROM orders o LEFT JOIN lines l ON l.id = o.id;
		CREATE UNIQUE INDEX ON wide (id, n);
		CREATE TABLE loose (k int UNIQUE, v int);
		INSERT INTO loose VALUES (NULL, 1), (NULL, 2), (1, 3), (2, 4)`)
	for sql, want := range map[string]string{
		`SELECT id, n FROM wide WHERE n > 0 ORDER BY id, n`:           "1,1 1,2 1,3 4,1 4,2",
		`SELECT id, n FROM wide WHERE n > 0 ORDER BY id DESC, n DESC`: "4,2 4,1 1,3 1,2 1,1",
		`SELECT v FROM loose ORDER BY k`:                              "1 2 3 4", // NULLs tie
	} {
		all, token := s.page(queryField(sql), 1, "")
		for token != "" && len(all) < 10 {
			s.exec(`UPDATE orders SET "Mixed" = "Mixed" + 1; UPDATE loose SET k = k WHERE k > 0`)
			rows, next := s.page(queryField(sql), 1, token)
			all, token = append(all, rows...), next
		}
		if got := strings.Join(all, " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestPageTokenOutlivesRestart(t *testing.T) {
	dir, query := t.TempDir(), queryField(`SELECT id FROM orders`)
	s := start(t, dir)
	s.exec(pagedTables)
	_, token := s.page(query, 2, "")
	s.stop()
	s = start(t, dir)
	s.exec(`DELETE FROM orders WHERE id = 4; INSERT INTO orders VALUES (9)`)
	if rows, next := s.page(query, 3, token); strings.Join(rows, " ") != "3 2 1" || next != "" {
		t.Errorf("got %v and the token %q", rows, next)
	}
}

func TestPageRequestsThatAreRefused(t *testing.T) {
	s := start(t, "")
	s.exec(pagedTables + `; CREATE USER other; GRANT SELECT ON lines TO other`)
	request := func(value int, rest string) string {
		return fmt.Sprintf(`"query":"SELECT n FROM lines WHERE id = ?","parameters":[{"type":"BIGINT","value":%d}]%s`, value, rest)
	}
	_, token := s.page(request(1, ""), 1, "")
	next, foreign := fmt.Sprintf(`,"pageSize":1,"pageToken":%q`, token), "is not one of this query and user"
	s.want(postSQL, "{"+request(1, next)+"}", 200, `[{"n":2}]`)
	s.as("other").want(postSQL, "{"+request(1, next)+"}", 400, foreign)
	for fields, cause := range map[string]string{
		request(4, next): foreign,
		request(1, next+`,"context":{"sqlOuterLimit":2}`):       foreign,
		queryField("SELECT n FROM lines") + next:                foreign,
		request(1, `,"pageSize":1,"pageToken":"AAAA`+token+`"`): foreign,
		request(1, `,"pageSize":1,"pageToken":""`):              "pageToken is empty",
		request(1, `,"pageToken":"`+token+`"`):                  "pageToken needs a pageSize",
		request(1, `,"pageSize":0`):                             "pageSize must be at least 1",
		request(1, `,"pageSize":-1`):                            "pageSize must be a whole number",
		queryField("SELECT * FROM (SELECT 1 AS a) l FULL JOIN (SELECT 2 AS b) r ON a = b") + `,"pageSize":1`: "rows that have no key",
		queryField("DELETE FROM lines") + `,"pageSize":1`:                                                    "paging anything but a SELECT",
	} {
		if _, text := s.call(postSQL, "{"+fields+"}"); !strings.Contains(text, cause) {
			t.Errorf("%s\n got %s\nwant %s", fields, text, cause)
		}
	}
	s.wantRows("SELECT COUNT(*) FROM lines", "[[5]]")
}

// Druid puts NULLs first, which must not keep a key that has none from serving.
func TestDruidsOrderSeeks(t *testing.T) {
	s := start(t, "")
	s.exec(pagedTables)
	for _, order := range []string{"id, n", "id DESC, n DESC"} {
		s.want(postSQL, asArrays("EXPLAIN SELECT * FROM lines ORDER BY "+order+" LIMIT 1 OFFSET (id, n) = (1, 2)"), 200, "start key")
	}
}
