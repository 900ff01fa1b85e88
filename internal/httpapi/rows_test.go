package httpapi

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenondb/tenon/internal/engine"
)

func arrowBodies(t *testing.T, rows string) (stream, file string) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "b", Type: arrow.BinaryTypes.String}, {Name: "a", Type: arrow.PrimitiveTypes.Int64}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	must(t, err)
	var streamed, filed bytes.Buffer
	w := ipc.NewWriter(&streamed, ipc.WithSchema(schema), ipc.WithZstd())
	must(t, w.Write(record))
	must(t, w.Close())
	f, err := ipc.NewFileWriter(&filed, ipc.WithSchema(schema))
	must(t, err)
	must(t, f.Write(record))
	must(t, f.Close())
	return streamed.String(), filed.String()
}

func TestWritingRows(t *testing.T) {
	s := start(t, "")
	path := filepath.Join(t.TempDir(), "rows.parquet")
	s.exec(`CREATE TABLE "T" (a int PRIMARY KEY, b text, c text DEFAULT 'd'); COPY (SELECT 'p' AS b, 4 AS a) TO '` + path + `'`)
	parquet, err := os.ReadFile(path)
	must(t, err)
	stream, _ := arrowBodies(t, `[{"a":5,"b":"s"}]`)
	_, file := arrowBodies(t, `[{"a":6,"b":"f"}]`)
	const post = "POST /v1/tables/T"
	s.want(post, "{\"a\":1,\"b\":\"j\"}\n{\"a\":2}\n", 200, `{"rows":2}`, "Content-Type", "application/x-ndjson")
	s.want("POST /v1/tables/public.T", "b,A\n\"x,y\",3\n", 200, `{"rows":1}`, "Content-Type", "text/csv")
	for _, body := range []string{string(parquet), stream, file} {
		s.want(post, body, 200, `{"rows":1}`)
	}
	s.want(post, "", 200, `{"rows":0}`)

	for body, part := range map[string]string{
		"a\n7\nx\n": "body", `{"a":7}{"a":1}`: "duplicate", `{"a":7,"z":1}`: "z", `{"a":7}{"a"`: "",
		string(parquet[:len(parquet)-9]): "", stream[:len(stream)-20]: "Arrow",
	} {
		if text := s.want(post, body, 400, part); strings.Contains(text, "tenon-stage") {
			t.Errorf("an error names a file of the server: %s", text)
		}
	}
	s.want("POST /v1/tables/t", "a\n1\n", 404, "")
	s.wantRows("SELECT * FROM T ORDER BY a", `[[1,"j","d"],[2,null,"d"],[3,"x,y","d"],[4,"p","d"],[5,"s","d"],[6,"f","d"]]`)
}

func TestBodiesWaitInTheTemporaryDirectoryWithinItsLimit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "env=test") // which must not become a column
	must(t, os.Mkdir(dir, 0o700))
	s := startWith(t, "", engine.Options{TempDir: dir, TempLimit: 1000})
	s.exec(`CREATE TABLE t (a int, env text DEFAULT 'none')`)
	s.want("POST /v1/tables/t", strings.Repeat(`{"a":1}`, 200), 500, "--temp-limit")
	s.want("POST /v1/tables/t", strings.Repeat(`{"a":1}`, 100), 200, `{"rows":100}`)
	s.wantRows("SELECT env, count(*) FROM t GROUP BY 1", `[["none",100]]`)
	s.stop()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
