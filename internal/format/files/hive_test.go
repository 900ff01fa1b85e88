package files_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest"
)

// A user writes @ in SQL for a folder or location.
type user struct {
	*testing.T
	db      *engine.Database
	session *engine.Session
	root    string
}

func newUser(t *testing.T, root string) user {
	db, err := engine.OpenPath("", engine.Options{Threads: 3})
	must(t, err)
	u := user{t, db, db.NewSession(), root}
	t.Cleanup(func() { u.session.Close(); must(t, db.Close()) })
	return u
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (u user) ask(script string) (string, error) {
	lines, err := sqltest.Query(u.Context(), u.session, strings.ReplaceAll(script, "@", u.root))
	return strings.ReplaceAll(strings.Join(lines, "; "), "\t", " "), err
}

func (u user) want(script, want string) {
	u.Helper()
	if got, err := u.ask(script); err != nil || got != want {
		u.Errorf("%s\ngot  %s (%v)\nwant %s", script, got, err, want)
	}
}

func (u user) wantError(script string, code sqlerr.Code, part string) (message string) {
	u.Helper()
	_, err := u.ask(script)
	if err == nil || sqlerr.From(err).Code != code || !strings.Contains(err.Error(), part) {
		u.Errorf("%s\ngot %v, want %s with %q", script, err, code, part)
	}
	return fmt.Sprint(err)
}

func (u user) save(name, content string) {
	path := filepath.Join(u.root, name)
	must(u, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u, os.WriteFile(path, []byte(content), 0o600))
}

const sales = `CREATE TABLE sales AS SELECT i::bigint AS id, DATE '2026-01-01' + i % 3 AS day, i % 2 = 0 AS even,
	(ARRAY['a/b', '..', '', NULL, '__HIVE_DEFAULT_PARTITION__', 'NULL', '100% Zoë*', '007'])[i % 8 + 1] AS "the shop" FROM generate_series(1, 9000) i`

// checkPartitions needs a folder that is empty.
func (u user) checkPartitions(format, options string) {
	u.Helper()
	all := fmt.Sprintf("read_%s('@/%[1]s/**/*.%[1]s')", format)
	copyTo := fmt.Sprintf(`COPY (TABLE sales ORDER BY id DESC) TO '@/%s' (FORMAT '%[1]s', PARTITION_BY (day, "the shop", even)%s`, format, options)
	u.want(copyTo+")", "")
	u.want(`SELECT count(*) FROM (SELECT id, day, even, "the shop" FROM `+all+" INTERSECT TABLE sales) same", "9000")
	u.want("SELECT pg_typeof(day), pg_typeof(even), id FROM "+all+` WHERE day = '2026-01-01' AND "the shop" = 'a/b' LIMIT 2`, "date boolean 9000; date boolean 8976")
	u.want("SELECT count(*) FROM "+all+` WHERE "the shop" IS NULL AND extract(day FROM day) <> 2`, "750")
	u.wantError(copyTo+")", sqlerr.DuplicateFile, "not empty")
	u.want(copyTo+", APPEND); SELECT count(*) FROM "+all, "18000")
}

func TestPartitionsComeBackAsWritten(t *testing.T) {
	u := newUser(t, t.TempDir())
	u.want(sales, "")
	u.checkPartitions("csv", ", HEADER")
	u.checkPartitions("json", "")
	u.checkPartitions("parquet", ", COMPRESSION zstd")
	u.want("CREATE TABLE again AS TABLE sales LIMIT 0; COPY again FROM '@/parquet/**/*.parquet'; SELECT count(*) FROM (TABLE again INTERSECT TABLE sales) same", "9000")

	u.wantError("COPY sales TO '@/x' (PARTITION_BY (day))", sqlerr.InvalidParameterValue, "FORMAT")
	u.wantError("COPY sales TO '@/x' (FORMAT csv, PARTITION_BY (dya))", sqlerr.UndefinedColumn, "dya")
	u.wantError("COPY sales (day) TO '@/x' (FORMAT csv, PARTITION_BY (day))", sqlerr.InvalidParameterValue, "leave some")
	u.wantError("COPY (TABLE sales LIMIT 0) TO '@/x' (FORMAT csv, PARTITION_BY (day), OVERWRITE)", sqlerr.SyntaxError, "overwrite")
	// The second folder's name is too long, so the first folder goes again.
	u.wantError("COPY (SELECT repeat('x', n) AS k, n FROM unnest(ARRAY[1, 999]) n) TO '@/x' (FORMAT csv, PARTITION_BY (k))", sqlerr.IOError, "too long")
	if left, _ := os.ReadDir(filepath.Join(u.root, "x")); len(left) > 0 {
		t.Errorf("a failed COPY left %v", left)
	}
}

func TestFoldersGiveColumns(t *testing.T) {
	u := newUser(t, t.TempDir())
	u.save("t/year=2026/month=01/id=x/a.csv", "id\n1\n")
	u.save("t/year=NULL/month=12/rate=5%/b.csv", "id\n2\n")
	u.save("t/z=1.csv", "id\n3\n")
	u.want("SELECT * FROM '@/t/**/*.csv'", "1 2026 01 NULL; 2 NULL 12 5%; 3 NULL NULL NULL")
	u.want("SELECT id, month FROM read_csv('@/t/**/*.csv', hive_types => ARRAY['month:int']) WHERE month < 2", "1 1")
	u.want("SELECT * FROM read_csv('@/t/**/*.csv', hive_partitioning => false)", "1; 2; 3")
	u.wantError("SELECT * FROM read_csv('@/t/**/*.csv', hive_types => 'rate:int')", sqlerr.InvalidTextRepresentation, "5%")
	u.wantError("SELECT * FROM read_csv('@/t/**/*.csv', hive_types => 'week:int')", sqlerr.UndefinedColumn, "week")
}

func TestFilesThatAreSkippedAreNotRead(t *testing.T) {
	u := newUser(t, t.TempDir())
	u.want("COPY (SELECT i AS k, i AS v FROM generate_series(1, 5) i) TO '@' (FORMAT parquet, PARTITION_BY (k))", "")
	u.save("k=3/broken.parquet", "no Parquet at all")
	u.wantError("SELECT sum(v) FROM '@/*/*.parquet'", sqlerr.DataCorrupted, "broken.parquet")
	u.want("SELECT sum(v) FROM '@/*/*.parquet' WHERE k > 3", "9")
	u.want("SELECT sum(v) FROM '@/*/*.parquet' WHERE k IN (2, 4)", "6")
	u.want("SELECT sum(v) FROM '@/*/*.parquet' WHERE k % 3 <> 0 AND k + v > 2", "11")

	// A file that the first and the last do not describe is noticed when it is read.
	u.want("COPY (SELECT 0.5 AS v, 'new' AS w) TO '@/k=3/broken.parquet'; SELECT * FROM '@/*/*.parquet' WHERE k = 3", "0.5 new 3; 3.0 NULL 3")
	u.want("SELECT max(w) FROM '@/*/*.parquet' WHERE k = 4", "NULL")

	u.save("k=1/a.csv", "v\n1\n")
	u.save("k=2/a.csv", "v\n2\n")
	u.want("SELECT v FROM '@/*/a.csv' WHERE k = 2", "2")
}

func TestParquetIsCombinedByName(t *testing.T) {
	u := newUser(t, t.TempDir())
	u.want(`COPY (SELECT 1 AS n, DATE '2026-01-01' AS at, 'x' AS old, 16777217 AS f, ARRAY[1] AS list) TO '@/a.parquet';
		COPY (SELECT TIMESTAMP '2026-01-02 03:00' AS at, 5000000000 AS n, 1.5 AS new, 0.5::real AS f, ARRAY[5000000000] AS list) TO '@/b.parquet';
		COPY (SELECT 'text' AS n) TO '@/c.parquet'; COPY (SELECT 1 AS other) TO '@/d.parquet'`, "")
	u.want("SELECT * FROM '@/[ab].parquet'", "1 2026-01-01 00:00:00 x 16777217 {1} NULL; 5000000000 2026-01-02 03:00:00 NULL 0.5 {5000000000} 1.5")
	u.want("SELECT n FROM '@/[ab].parquet' WHERE at < '2026-01-01 00:00:01' AND at > '2025-12-31 23:00'", "1")
	u.want("SELECT n FROM '@/[ab].parquet' WHERE new > 1", "5000000000")
	u.wantError("SELECT * FROM read_parquet('@/[ab].parquet', union_by_name => false)", sqlerr.DatatypeMismatch, `also has column "new"`)
	u.wantError("SELECT * FROM '@/[ac].parquet'", sqlerr.DatatypeMismatch, `column "n" is text`)
	u.wantError("SELECT * FROM '@/[ad].parquet'", sqlerr.DatatypeMismatch, "no column in common")

	// pandas gives this type to a column that has only NULLs.
	f, err := os.Create(filepath.Join(u.root, "0.parquet"))
	must(t, err)
	w := parquet.NewWriter(f, parquet.NewSchema("t", parquet.Group{"n": parquet.Optional(parquet.Leaf(nullType{parquet.Int32Type}))}))
	_, err = w.WriteRows([]parquet.Row{{parquet.NullValue().Level(0, 0, 0)}})
	must(t, errors.Join(err, w.Close(), f.Close()))
	u.want("SELECT * FROM read_parquet(ARRAY['@/0.parquet', '@/c.parquet', '@/0.parquet'])", "NULL; text; NULL")
}

type nullType struct{ parquet.Type }

func (nullType) LogicalType() *meta.LogicalType { return &meta.LogicalType{Value: &meta.NullType{}} }

func (nullType) ConvertedType() *deprecated.ConvertedType { return nil }
