package httpapi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
)

type eventReader struct {
	t     *testing.T
	lines *bufio.Reader
}

func (s site) follow(t *testing.T, name string) eventReader {
	reply := s.send("GET /v1/tables/"+name+"/changes", "")
	t.Cleanup(func() { _ = reply.Body.Close() })
	if reply.StatusCode != http.StatusOK || reply.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatal(reply.Status, reply.Header)
	}
	return eventReader{t, bufio.NewReader(reply.Body)}
}

func (r eventReader) next() (event, data string) {
	r.t.Helper()
	for {
		line, err := r.lines.ReadString('\n')
		must(r.t, err)
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
		case field == "event":
			event = value
		case field == "data":
			data = value
		case field == "" && event != "":
			return event, data
		}
	}
}

func (r eventReader) want(events ...string) {
	r.t.Helper()
	for _, want := range events {
		if event, data := r.next(); !strings.HasPrefix(event+" "+data, want) {
			r.t.Fatalf("got %s %s, want %s", event, data, want)
		}
	}
}

func TestFollowingAView(t *testing.T) {
	s := start(t, "")
	s.exec(`CREATE TABLE c (id int PRIMARY KEY, p int, unread int); CREATE TABLE p (id int PRIMARY KEY, doc json); INSERT INTO c VALUES (1, 7);
		CREATE MATERIALIZED VIEW v AS SELECT c.id, p.doc FROM c LEFT JOIN p ON c.p = p.id; CREATE VIEW plain AS SELECT 1; CREATE USER ann`)
	events := s.follow(t, "v")
	events.want(`columns [{"name":"id","type":"integer"},{"name":"doc","type":"json"}]`, `snapshot [{"id":1,"doc":null}]`, "commit")
	s.exec(`UPDATE c SET unread = 1; UPDATE c SET p = 8`)
	s.exec(`INSERT INTO p VALUES (8, E'["a\\nevent: end",\n\n1]')`)
	events.want(`delete [{"id":1,"doc":null}]`, `insert [{"id":1,"doc":["a\nevent: end",`, "commit")

	s.want("GET /v1/tables/none/changes", "", http.StatusNotFound, "none")
	s.want("GET /v1/tables/plain/changes", "", http.StatusBadRequest, "not a table or a materialized view")
	s.as("ann").want("GET /v1/tables/v/changes", "", http.StatusForbidden, "permission denied")
	s.exec("GRANT SELECT ON v TO ann")
	anns := s.as("ann").follow(t, "v")
	anns.want("columns", "snapshot", "commit")
	s.exec("REVOKE SELECT ON v FROM ann")
	s.exec("DELETE FROM c")
	anns.want(`end {"code":"42501"`)
	s.exec("DROP MATERIALIZED VIEW v")
	events.want("delete", "commit", `end {"code":"55000"`)
}

// A follower that joins among the writes misses none of them, and sees none twice.
func TestChangesAddUpToTheView(t *testing.T) {
	s := start(t, "")
	s.exec(`CREATE TABLE n (i int PRIMARY KEY, g int); INSERT INTO n SELECT i, i % 7 FROM generate_series(1, 5000) i;
		CREATE MATERIALIZED VIEW v AS SELECT i / 2 AS half, g FROM n`)
	written := make(chan struct{})
	go func() {
		defer close(written)
		for step := range 100 {
			s.exec(fmt.Sprintf("UPDATE n SET g = (g + %d) %% 3 WHERE i %% 50 = %[1]d %% 50; DELETE FROM n WHERE i = %[1]d * 9", step))
		}
	}()
	events := s.follow(t, "v")
	<-written
	s.exec("INSERT INTO n VALUES (-2, -1)")
	type row struct{ Half, G int }
	read := func(events eventReader) map[row]int {
		rows := map[row]int{}
		for event, data := events.next(); event != "commit" || rows[row{-1, -1}] == 0; event, data = events.next() {
			var batch []row
			if event != "commit" && event != "columns" {
				must(t, json.Unmarshal([]byte(data), &batch))
			}
			for _, r := range batch {
				if rows[r] += map[string]int{"snapshot": 1, "insert": 1, "delete": -1}[event]; rows[r] < 0 {
					t.Fatalf("%v was deleted and never there", r)
				}
			}
		}
		maps.DeleteFunc(rows, func(_ row, n int) bool { return n == 0 })
		return rows
	}
	if got, want := read(events), read(s.follow(t, "v")); len(want) < 2500 || !maps.Equal(got, want) {
		t.Errorf("the changes give %d rows, and a new snapshot %d", len(got), len(want))
	}
}
