package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const postTask = "POST /druid/indexer/v1/task"

// task returns a request from the fields of its three parts. The time is in the field t.
func task(schema, io, tuning string) string {
	return `{"type":"index_parallel","spec":{"dataSchema":{"timestampSpec":{"column":"t"},` + schema + `},"ioConfig":{` + io + `},"tuningConfig":{` + tuning + `}}}`
}

func inline(lines ...string) string {
	return fmt.Sprintf(`"inputFormat":{"type":"json"},"inputSource":{"type":"inline","data":%q}`, strings.Join(lines, "\n"))
}

func (s site) submit(request string) (path string) {
	s.Helper()
	var reply struct{ Task string }
	must(s, json.Unmarshal([]byte(s.want(postTask, request, 200, "task")), &reply))
	return "/druid/indexer/v1/task/" + url.PathEscape(reply.Task)
}

func (s site) wantEnd(path, part string) {
	s.Helper()
	s.await("the task", func() bool {
		return !strings.Contains(s.want("GET "+path+"/status", "", 200, ""), `"statusCode":"RUNNING"`)
	})
	s.want("GET "+path+"/status", "", 200, part)
}

func (s site) ingest(schema, io, tuning string) {
	s.Helper()
	s.wantEnd(s.submit(task(schema, io, tuning)), `"status":"SUCCESS"`)
}

func TestTasksRollUpAndReplaceOnlyWhatTheyWrite(t *testing.T) {
	s := start(t, t.TempDir())
	const schema = `"dataSource":"Sales","granularitySpec":{"queryGranularity":"hour"},"metricsSpec":[{"type":"count","name":"n"},{"type":"longSum","name":"total","fieldName":"x"}]`
	const all = "SELECT TIME_FORMAT(__time, 'd H'), Shop, n, total FROM Sales ORDER BY 1, 2"
	s.ingest(schema, inline(`{"t":"2031-05-01T01:10Z","Shop":7,"x":1}`, `{"t":"2031-05-01 01:50","Shop":"7","x":"2"}`, `{"t":1935446400000,"x":5}`, `{"t":"never"}`), "")
	s.wantRows(all, `[["1 1","7",2,3],["2 0",null,1,5]]`)
	s.ingest(schema, inline(`{"t":"2031-05-02T09","Shop":"a","x":9,"extra":true}`), "")
	s.wantRows(all, `[["1 1","7",2,3],["2 9","a",1,9]]`)
	s.wantRows("SELECT extra FROM Sales ORDER BY __time", `[[null],["true"]]`)
	s.ingest(schema+`,"granularitySpec":{"rollup":false}`, inline(`{"t":"2031-05-02","x":1}`, `{"t":"2031-05-02","x":1}`)+`,"appendToExisting":true`, "")
	s.wantRows(all, `[["1 1","7",2,3],["2 0",null,1,1],["2 0",null,1,1],["2 9","a",1,9]]`)

	// A task that fails changes nothing.
	s.wantEnd(s.submit(task(schema, inline(`{"t":"2031-05-01"}`, `{"t":"never"}`), `"maxParseExceptions":0`)), "1 of 2 rows")
	s.wantEnd(s.submit(task(schema, inline(`{"t":"2031-05-01"}`, `{"t":`), "")), "FAILED")
	s.wantEnd(s.submit(task(`"dataSource":"Sales"`, inline(`{"t":"2031-05-01","n":"text"}`), "")), "is of type bigint")
	s.wantRows("SELECT COUNT(*) FROM Sales", "[[4]]")

	s.ingest(schema+`,"granularitySpec":{"intervals":["2031-05-02/P2D"]}`, inline(`{"t":"2031-05-01","x":1}`, `{"t":"2031-05-03","x":4}`)+`,"dropExisting":true`, "")
	s.wantRows(all, `[["1 1","7",2,3],["3 0",null,1,4]]`)
	s.ingest(schema+`,"granularitySpec":{"segmentGranularity":"all"},"transformSpec":{"transforms":[{"type":"expression","name":"x","expression":"x * 2"}],
		"filter":{"type":"selector","dimension":"Shop","value":"a"}}`, inline(`{"t":"2040-01-09","x":1,"Shop":"a"}`, `{"t":"2040-01-09","x":1}`), "")
	s.wantRows(all, `[["9 0","a",1,2]]`)

	s.want(postTask, task(schema, `"inputFormat":{"type":"json"},"inputSource":{"type":"hdfs"}`, ""), 400, `inputSource of type \"hdfs\"`)
	s.want(postTask, task(schema, inline("{}")+`,"inputFormat":{"type":"csv","flattenSpec":{"fields":[]}}`, ""), 400, "flattenSpec")
	s.want("GET /druid/indexer/v1/task/none/status", "", 404, "")
}

func TestOnlyAnEmptyFieldIsNullToATask(t *testing.T) {
	s := start(t, "")
	s.ingest(`"dataSource":"n"`, `"inputFormat":{"type":"csv","columns":["t","a","b"]},"inputSource":{"type":"inline","data":"2031-01-01,\\N,"}`, "")
	s.wantRows("SELECT a, b FROM n", `[["\\N",null]]`)
}

func TestTasksLoseNoRowOfAChunk(t *testing.T) {
	s := start(t, "")
	const (
		monthly = `"dataSource":"m","granularitySpec":{"segmentGranularity":"month",`
		all     = "SELECT TIME_FORMAT(__time, 'M-d'), a FROM m ORDER BY __time"
	)
	s.ingest(monthly+`"intervals":["2031-04-02/P1D"]}`, inline(`{"t":"2031-03-31"}`, `{"t":"2031-04-01","a":1}`, `{"t":"2031-04-30","a":2}`, `{"t":"2031-05-01"}`), "")
	s.wantRows(all, `[["4-1","1"],["4-30","2"]]`)
	// The week of 1 May starts in April.
	s.ingest(monthly+`"queryGranularity":"week"}`, inline(`{"t":"2031-05-02","a":3}`, `{"t":"2031-05-06","a":4}`), "")
	s.wantRows(all, `[["4-1","1"],["4-30","2"],["5-1","3"],["5-5","4"]]`)
}

func TestTasksKeepNumbers(t *testing.T) {
	s := start(t, "")
	var transforms []string
	for name, expression := range map[string]string{"s": "a + b", "g": "a > b", "d": "a / 2", "f": "c * 2", "j": "x + x"} {
		transforms = append(transforms, fmt.Sprintf(`{"type":"expression","name":%q,"expression":%q}`, name, expression))
	}
	s.ingest(`"dataSource":"n","dimensionsSpec":{"dimensions":["s","g","d","f","j"]},"transformSpec":{"transforms":[`+strings.Join(transforms, ",")+"]}",
		inline(`{"t":1,"a":9,"b":10,"c":1.5,"x":"7"}`), "")
	s.wantRows("SELECT s, g, d, f, j FROM n", `[["19","0","4","3.0","77"]]`)

	// What a filtered metric reads is no dimension, so the rows roll up.
	s.ingest(`"dataSource":"r","metricsSpec":[{"type":"filtered","filter":{"type":"true"},"aggregator":{"type":"longSum","name":"s","fieldName":"v"}}]`,
		inline(`{"t":0,"v":1}`, `{"t":0,"v":2}`), "")
	s.wantEnd(s.submit(task(`"dataSource":"r","dimensionsSpec":{"dimensions":[{"type":"double","name":"s"}]}`, inline(`{"t":0,"s":1.5}`), "")), "would round")
	s.wantRows("SELECT * FROM r", `[["1970-01-01T00:00:00.000Z",3]]`)
}

func TestTabSeparatedInputHasNoQuotes(t *testing.T) {
	s := start(t, "")
	s.ingest(`"dataSource":"q"`, `"inputFormat":{"type":"tsv","columns":["t","a"]},"inputSource":{"type":"inline","data":"1\t\"x\n2\ty\""}`, "")
	s.wantRows("SELECT a FROM q ORDER BY __time", `[["\"x"],["y\""]]`)
}

func TestTasksReadRemoteFiles(t *testing.T) {
	s := start(t, "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "p@ss" {
			_, _ = fmt.Fprintf(w, `{"t":1,"a":%q}`, r.URL.Path)
		}
	}))
	defer server.Close()
	source := func(fields string) string { return `"inputFormat":{"type":"json"},"inputSource":{` + fields + "}" }
	web := source(fmt.Sprintf(`"type":"http","uris":["%s/x","%[1]s/y"],"httpAuthenticationUsername":"u","httpAuthenticationPassword":"p@ss"`, server.URL))
	s.ingest(`"dataSource":"w"`, web, "")
	s.wantRows("SELECT a FROM w ORDER BY a", `[["/x"],["/y"]]`)

	s.exec("CREATE USER ann; GRANT ALL ON w TO ann")
	s.as("ann").want(postTask, task(`"dataSource":"w"`, web, ""), 403, "remote")
	s.want(postTask, task(`"dataSource":"w"`, source(`"type":"http","uris":["tasks_test.go"]`), ""), 400, "https URL")
	s.want(postTask, task(`"dataSource":"w"`, source(`"type":"s3","uris":["tasks_test.go"]`), ""), 400, "s3://")
}

func tasksReadABucket(t *testing.T) {
	s := start(t, "")
	for _, name := range []string{"day1", "day2/deep/x", "other *", "other 2", "third"} {
		s.exec(fmt.Sprintf("COPY (SELECT 1 AS t, '%s' AS a) TO 's3://tenon/%[1]s' (FORMAT 'json')", name))
	}
	s.ingest(`"dataSource":"b"`, `"inputFormat":{"type":"json"},"inputSource":{"type":"s3",
		"prefixes":["s3://tenon/day"],"uris":["s3://tenon/other%20*"],"objects":[{"bucket":"tenon","path":"third"}]}`, "")
	s.wantRows("SELECT a FROM b ORDER BY a", `[["day1"],["day2/deep/x"],["other *"],["third"]]`)
}

func TestTasksMakeJoinIndexes(t *testing.T) {
	s := start(t, "")
	const schema = `"dataSource":"zones","timestampSpec":{"missingValue":"2030-01-01"},"dimensionsSpec":{"dimensions":["name",{"type":"long","name":"id"}]}`
	rows := inline(`{"id":4,"name":"North","other":1}`)
	s.ingest(schema, rows, `"indexSpec":{"segmentLoader":{"type":"broadcastJoinableMMapSegmentFactory","keyColumns":["id"]}}`)
	s.ingest(schema, rows, `"segmentizerFactory":{"type":"hashIndexedTable","keyColumns":["name","id"]}`)
	s.wantRows("SELECT * FROM zones", `[["2030-01-01T00:00:00.000Z","North",4]]`)
	s.wantRows("SELECT indexname FROM pg_indexes ORDER BY 1", `[["zones_id_idx"],["zones_name_idx"]]`)
}

func TestTasksReadOnlyTheNamedDirectories(t *testing.T) {
	root := t.TempDir()
	allowed, secret := filepath.Join(root, "in"), filepath.Join(root, "in-not.csv")
	must(t, os.MkdirAll(filepath.Join(allowed, "deep"), 0o700))
	for path, text := range map[string]string{secret: "t,a\n1/1/2031,secret\n", allowed + "/a.csv": "t,a\n6/5/2031,007\n", allowed + "/deep/[b].csv": "a,t\n\"x,y\",7/5/2031\n"} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	must(t, os.Symlink(secret, allowed+"/link.txt"))
	s := start(t, "", allowed)
	const schema = `"dataSource":"f","timestampSpec":{"column":"t","format":"d/M/yyyy"}`
	local := func(source string, args ...any) string {
		return `"inputFormat":{"type":"csv","findColumnsFromHeader":true},"inputSource":{"type":"local",` + fmt.Sprintf(source, args...) + "}"
	}
	s.ingest(schema, local(`"baseDir":%q,"filter":"*.csv"`, allowed), "")
	s.wantRows("SELECT * FROM f ORDER BY 1", `[["2031-05-06T00:00:00.000Z","007"],["2031-05-07T00:00:00.000Z","x,y"]]`)
	for _, source := range []string{
		local(`"files":[%q]`, secret), local(`"files":[%q]`, allowed+"/../in-not.csv"), local(`"files":[%q]`, allowed+"/link.txt"),
		local(`"files":[%q]`, root+"/absent"), local(`"baseDir":%q,"filter":"*"`, allowed), local(`"baseDir":%q,"filter":"*.csv"`, root),
	} {
		s.want(postTask, task(schema, source, ""), 403, "--ingest-dir")
	}
}

func TestShutdownStopsATask(t *testing.T) {
	s := start(t, "")
	// The filter makes gigabytes of text, and so keeps the first task running.
	slow := `"dataSource":"slow","transformSpec":{"filter":{"type":"expression","expression":"strlen(reverse(repeat(t, 1000))) > 0"}}`
	lines := make([]string, 500_000)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"t":%d}`, 1935446400000+i)
	}
	first, second := s.submit(task(slow, inline(lines...), "")), s.submit(task(`"dataSource":"next"`, inline(`{"t":1}`), ""))
	for _, path := range []string{second, first} {
		s.want("POST "+path+"/shutdown", "", 200, "task")
		s.wantEnd(path, "FAILED")
	}
	s.wantRows("SELECT COUNT(*) FROM sys.tables", "[[0]]")
}
