package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// startLargeTree has As with three Bs each by link, and Bs with two Cs each by foreign key.
func startLargeTree(t testing.TB) site {
	s := start(t, "")
	s.exec(linkedTables("A", "B", "A_B") + `CREATE TABLE "C" (id bigint PRIMARY KEY, b bigint REFERENCES "B");
		INSERT INTO "A" SELECT i, 'a' FROM generate_series(0, 49999) g(i);
		INSERT INTO "B" SELECT i, 'b' FROM generate_series(0, 149999) g(i);
		INSERT INTO "A_B" SELECT i / 3, i FROM generate_series(0, 149999) g(i);
		INSERT INTO "C" SELECT i, i / 2 FROM generate_series(0, 299999) g(i)`)
	return s
}

// texts returns the first column of a query's result.
func (s site) texts(sql string) (texts []string) {
	s.Helper()
	var rows [][]string
	must(s, json.Unmarshal([]byte(s.want(postSQL, asArrays(sql), 200, "")), &rows))
	for _, row := range rows {
		texts = append(texts, row[0])
	}
	return texts
}

func TestRESTCreatesEachIndexOnce(t *testing.T) {
	s := startLargeTree(t)
	s.exec(`CREATE USER ann; GRANT SELECT ON "A", "B", "C", "A_B" TO ann`)
	const made = `SELECT table_name || ' ' || columns FROM sys.indexes WHERE NOT is_primary ORDER BY 1`
	s.want("GET /api/A/1/Bs", "", 200, `"id":3`)
	s.wantRows(made, `[]`)
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			s.as("ann").want("GET /api/B/4?depth=1", "", 200, `"As":[{"id":1,"content":"a"}],"Cs":[{"id":8,"b":4},{"id":9,"b":4}]`)
		})
	}
	clients.Wait()
	if got := strings.ReplaceAll(fmt.Sprint(s.texts(made)), `"`, ""); got != "[A_B fkId C b]" {
		t.Errorf("indexes: %s", got)
	}
}

func TestRESTRunsOneQueryThatScansNothing(t *testing.T) {
	s := startLargeTree(t)
	// One parent has many children of each kind.
	s.exec(`INSERT INTO "A_B" SELECT 0, i FROM generate_series(3, 99999) g(i);
		CREATE TABLE "D" (id bigint PRIMARY KEY, a bigint REFERENCES "A"); CREATE INDEX ON "D" (a);
		INSERT INTO "D" SELECT i, CASE WHEN i % 2 = 0 THEN 0 ELSE i END FROM generate_series(0, 99999) g(i)`)
	s.want("GET /api/As?limit=1&after=7&depth=2", "", 200, "")
	s.want("GET /api/B/1/As", "", 200, "")
	rowsRead := regexp.MustCompile(`rows read: (\d+)`)
	manyRows := regexp.MustCompile(`actual rows=\d{4}`)
	for path, keys := range map[string]string{
		"A/7": "7", "A/7/Bs": "7", "A/7/B/21": "7, 21", "A/7/B/21/Cs": "7, 21", "A/7/B/21/C/42": "7, 21, 42", "B/21/As": "21", "C/42/Bs": "42",
		"A/40000?depth=3": "40000", "C/299999?depth=3": "299999", "A/7/Bs?depth=1&after=21": "7, 21", "As?depth=2&limit=10&after=40000": "40000",
		"B/21/Cs?limit=1&after=42": "21, 42", "B/21/As?limit=1&after=0": "21, 0", "A/0/Bs?limit=5&after=50000": "0, 50000", "A/0/Ds?limit=5&after=50000": "0, 50000",
	} {
		last := s.texts(`SELECT max(id)::text FROM sys.queries`)[0]
		s.want("GET /api/"+path, "", 200, "")
		queries := s.texts(`SELECT query FROM sys.queries WHERE query NOT LIKE '%sys.queries%' AND id > ` + last)
		if len(queries) != 1 {
			t.Fatalf("%s ran %q", path, queries)
		}
		sql := queries[0]
		for i, key := range strings.Split(keys, ", ") {
			sql = strings.ReplaceAll(sql, fmt.Sprint("$", i+1), key)
		}
		plan := strings.Join(s.texts("EXPLAIN ANALYZE "+sql), "\n")
		short := 0
		for _, read := range rowsRead.FindAllStringSubmatch(plan, -1) {
			if n, _ := strconv.Atoi(read[1]); n < 100 {
				short++
			}
		}
		if strings.Count(plan, "Scan ") != short || manyRows.MatchString(plan) {
			t.Errorf("%s scans:\n%s", path, plan)
		}
	}
}

func TestRESTReadsOneSnapshot(t *testing.T) {
	s := start(t, "")
	s.exec(linkedTables("A", "B", "A_B") + `INSERT INTO "A" VALUES (1, '0'); INSERT INTO "B" VALUES (0); INSERT INTO "A_B" VALUES (1, 0)`)
	var writer sync.WaitGroup
	defer writer.Wait()
	const moves = 200
	writer.Go(func() {
		for i := 1; i <= moves; i++ {
			s.exec(fmt.Sprintf(`UPDATE "A" SET content = '%[1]d'; UPDATE "B" SET id = %[1]d; UPDATE "A_B" SET "fkId" = %[1]d`, i))
		}
	})
	for range moves {
		var a struct {
			Content string
			Bs      []struct{ ID int }
		}
		must(t, json.Unmarshal([]byte(s.want("GET /api/A/1?depth=1", "", 200, "")), &a))
		if len(a.Bs) != 1 || strconv.Itoa(a.Bs[0].ID) != a.Content {
			t.Fatalf("a reply mixes two commits: %+v", a)
		}
	}
}

func BenchmarkREST(b *testing.B) {
	s := startLargeTree(b)
	for _, path := range []string{"A/%[1]d", "A/%[1]d/Bs", "A/%[1]d/B/%[2]d", "A/%[1]d/B/%[2]d/Cs", "A/%[1]d?depth=2", "As?limit=100&after=%[1]d"} {
		b.Run(path, func(b *testing.B) {
			for i := 0; b.Loop(); i = (i + 7919) % 50000 {
				reply, err := http.Get(s.url + "/api/" + fmt.Sprintf(path, i, 3*i))
				must(b, err)
				_, err = io.Copy(io.Discard, reply.Body)
				must(b, errors.Join(err, reply.Body.Close()))
				if reply.StatusCode != http.StatusOK {
					b.Fatal(reply.Status)
				}
			}
		})
	}
}
