package httpapi

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// endless sends a good deal, so that the client knows that it runs, and then nothing.
const endless = "SELECT repeat('x', 100) FROM generate_series(1, 1000000000000) n WHERE n <= 500000 OR n % 7 = 9"

func withContext(sql, context string) string {
	return fmt.Sprintf(`{"query":%q,"header":true,"context":%s}`, sql, context)
}

func (s site) awaitIdle() {
	s.Helper()
	s.await("the queries to end", func() bool { return s.db.Stats().Sessions == 0 })
}

func TestStatusAndMetrics(t *testing.T) {
	s := start(t, "")
	s.want("GET /status/health", "", 200, "true")
	s.want("GET /status/", "", 200, `"version":"test"`)
	s.want("POST /druid/v2/sql/", "SELECT+1%2B1", 200, `[{"EXPR$0":2}]`, "Content-Type", "application/x-www-form-urlencoded")
	s.want(postSQL, "SELECT 1+1", 200, `[{"EXPR$0":2}]`, "Content-Type", "application/x-www-form-urlencoded")
	s.want(postSQL, "SELECT x", 400, "sourceType", "Content-Type", "text/plain")
	s.want("GET /metrics", "", 200, "tenon_queries_total{outcome=\"failed\"} 1\ntenon_queries_total{outcome=\"finished\"} 2")
	s.want("GET /druid/indexer/v1/supervisor/s/history", "", 501, "supervisor")
	s.want("GET /nowhere", "", 404, "")
}

func TestOtherOriginsAreRefused(t *testing.T) {
	s := start(t, "")
	s.want(postSQL, "SELECT 1", 200, "1", "Origin", s.url)
	s.want(postSQL, "SELECT 1", 200, "1", "Host", "localhost:8888")
	for _, header := range [][]string{{"Origin", "http://site.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Sec-Fetch-Site", "cross-site"},
		{"Host", "site.example:8888", "Origin", "http://site.example:8888"}, {"Host", "localhost.site.example"}} {
		s.want(postSQL, "SELECT 1", 403, "FORBIDDEN", header...)
	}
}

func TestLimits(t *testing.T) {
	s := start(t, "")
	s.want(postSQL, strings.Repeat(" ", maxBodyBytes+1), 413, "64 MiB", "Expect", "100-continue")
	s.want(postNative, `{"a":`+strings.Repeat("[", 1000)+strings.Repeat("]", 1000)+"}", 400, "nested")
	s.want(postSQL, "SELECT "+strings.Repeat("(", 1001)+"1"+strings.Repeat(")", 1001), 400, "nested")
	const scan = `{"queryType":"scan","intervals":"0000/3000","dataSource":{"type":"inline","columnNames":["v0"],"rows":[[1]]},`
	s.want(postNative, scan+`"filter":{"type":"expression","expression":"`+strings.Repeat("!", 1001)+`1"}}`, 400, "nested")
	var doubling []string
	for i := range 100 {
		doubling = append(doubling, fmt.Sprintf(`{"type":"expression","name":"v%d","expression":"v%d + v%[2]d"}`, i+1, i))
	}
	s.want(postNative, scan+`"virtualColumns":[`+strings.Join(doubling, ",")+"]}", 400, "written out")
}

func TestQueriesEnd(t *testing.T) {
	s := start(t, "")
	s.exec("CREATE USER ann")
	s.want(postSQL, withContext("SELECT count(*) FROM generate_series(1, 1000000000000)", `{"timeout":20}`), 504, `"error":"Query timeout"`)

	// The client reads none of this reply, so the query is held back when it is cancelled.
	reply := s.send(postSQL, withContext(endless, `{"sqlQueryId":"a/b\r\nX: y"}`))
	if id := reply.Header.Get("X-Druid-SQL-Query-Id"); id != "a/b  X: y" || reply.Header.Get(headerIncluded) != "yes" {
		t.Errorf("headers: %q", reply.Header)
	}
	const cancel = "DELETE /druid/v2/sql/a%2Fb%0D%0AX:%20y"
	s.as("ann").want(cancel, "", 403, "another user")
	s.want(cancel, "", 202, "")
	s.awaitIdle()
	if _, err := io.Copy(io.Discard, reply.Body); err == nil {
		t.Error("a cancelled reply ended as if it were whole")
	}
	s.want(cancel, "", 404, "does not exist")

	_ = s.send(postSQL, endless).Body.Close()
	s.awaitIdle()

	reply = s.send(postSQL, "SELECT n / (n - 900000) FROM generate_series(1, 1000000) n")
	if _, err := io.Copy(io.Discard, reply.Body); err == nil || reply.StatusCode != http.StatusOK {
		t.Errorf("an error in mid-reply gave %d, %v", reply.StatusCode, err)
	}

	s.send(postSQL, endless)
	s.stop() // which checks that nothing is left
}

func TestGrantsHold(t *testing.T) {
	s := start(t, "", t.TempDir())
	s.exec("CREATE USER ann; CREATE TABLE shown (a int); CREATE TABLE hidden (a int); GRANT SELECT ON shown TO ann")
	s.want("POST "+lookups+"/__default/l", lookupSpec("1", `{}`), 202, "")
	ann := s.as("ann")
	ann.wantRows("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_TYPE = 'TABLE'", `[["shown"]]`)
	ann.wantRows("SELECT * FROM shown", "[]")
	for _, request := range [][2]string{
		{postSQL, "SELECT * FROM hidden"},
		{postSQL, "SELECT * FROM read_csv('testdata/setup.sql')"},
		{postNative, `{"queryType":"segmentMetadata","dataSource":"hidden"}`},
		{"POST /v1/tables/shown", `{"a":1}`},
		{"GET " + lookups + "/__default/l"},
		{"DELETE " + lookups + "/__default/l"},
		{"POST " + lookups + "/__default/l", lookupSpec("2", `{}`)},
		{postTask, task(`"dataSource":"new"`, inline(`{}`), "")},
	} {
		ann.want(request[0], request[1], 403, "permission denied")
	}
	s.exec("GRANT ALL ON SCHEMA public TO ann")
	ann.want(postTask, task(`"dataSource":"new"`, `"inputFormat":{"type":"json"},"inputSource":{"type":"local","files":["x"]}`, ""), 403, "superuser")
}

func TestAPostAggregatorUsesOnlyEarlierOnes(t *testing.T) {
	s := start(t, "")
	s.exec("CREATE TABLE t AS SELECT timestamptz '2026-01-01Z' AS __time")
	query := func(posts ...string) string {
		return `{"queryType":"timeseries","dataSource":"t","granularity":"all","intervals":"2026/2027",
			"aggregations":[{"type":"count","name":"n"}],"postAggregations":[` + strings.Join(posts, ",") + "]}"
	}
	a, b := `{"type":"expression","name":"a","expression":"n + 1"}`, `{"type":"expression","name":"b","expression":"a * 2"}`
	s.want(postNative, query(a, b), 200, `"b":4`)
	s.want(postNative, query(b, a), 400, `postAggregations use \"a\" before it is defined`)
}
