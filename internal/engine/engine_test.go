package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func want(t *testing.T, s *engine.Session, sql string, lines ...string) {
	t.Helper()
	if got, err := sqltest.Query(t.Context(), s, sql); err != nil || !slices.Equal(got, lines) {
		t.Errorf("%s: got %q, %v; want %q", sql, got, err, lines)
	}
}

func wantError(ctx context.Context, t *testing.T, s *engine.Session, sql string, code sqlerr.Code) {
	t.Helper()
	if _, err := sqltest.Query(ctx, s, sql); err == nil || sqlerr.From(err).Code != code {
		t.Errorf("%s: got %v, want %s", sql, err, code)
	}
}

// A lateSurprise is a file whose column "Code" holds 1 and then x. A sample
// sees only the 1.
type lateSurprise struct{ thorough bool }

func (lateSurprise) Name() string       { return "codes.csv" }
func (lateSurprise) Stats() stats.Table { return stats.RowCount(2) }
func (f lateSurprise) Guessed() bool    { return !f.thorough }

func (f lateSurprise) Fields() []format.Field {
	if f.thorough {
		return []format.Field{{Name: "Code", Type: types.Of(types.Text)}}
	}
	return []format.Field{{Name: "Code", Type: types.Of(types.Int8)}}
}

func (f lateSurprise) Scan(context.Context, format.ScanOptions) (format.Scan, error) {
	read := func(start, _ int) (*vector.Batch, error) {
		value := types.Value{Int: 1, Str: "1"}
		if start > 0 && !f.thorough {
			return nil, format.ErrGuessFailed
		} else if start > 0 {
			value.Str = "x"
		}
		return &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.New(f.Fields()[0].Type, value)}}, nil
	}
	return fakeScan{vector.Ranges(2*vector.BatchSize, func() vector.RangeFunc { return read })}, nil
}

type fakeScan struct{ vector.Source }

func (fakeScan) Progress() float64 { return 0 }
func (fakeScan) Close() error      { return nil }

func withFiles(open func(format.Request) format.Table) *engine.Session {
	return engine.New(engine.Options{Files: engine.Files{
		Open: func(_ context.Context, r format.Request) (format.Table, error) { return open(r), nil },
	}}).NewSession()
}

func TestAFailedGuessRunsTheStatementAgain(t *testing.T) {
	s := withFiles(func(r format.Request) format.Table { return lateSurprise{r.Thorough} })
	want(t, s, "SELECT * FROM 'codes.csv'", "1", "x")
	want(t, s, "CREATE TABLE t AS SELECT * FROM read_csv('codes.csv'); TABLE t", "1", "x")
}

func TestOnlyNamesFromFilesMatchInAnyCase(t *testing.T) {
	s := withFiles(func(format.Request) format.Table { return lateSurprise{thorough: true} })
	want(t, s, `SELECT code FROM "data/codes.csv" WHERE codes.code = 'x' ORDER BY code`, "x")
	want(t, s, `CREATE TABLE t AS SELECT code FROM 'codes.csv'; SELECT max(code) FROM t JOIN t u USING (code)`, "x")
	want(t, s, `SELECT code FROM t, (SELECT 'exact' AS code) s LIMIT 1`, "exact")
	wantError(t.Context(), t, s, `SELECT "CODE" FROM t`, sqlerr.UndefinedColumn)
	wantError(t.Context(), t, s, `SELECT code FROM (SELECT 1 AS "Code") s`, sqlerr.UndefinedColumn)
}

func TestFileOptionsArriveAsText(t *testing.T) {
	var got string
	s := withFiles(func(r format.Request) format.Table {
		got = fmt.Sprint(r.Format, r.Paths, r.Options)
		return lateSurprise{thorough: true}
	})
	want(t, s, "SELECT * FROM read_csv(ARRAY['a', 'b'], header => true, nullstr := ARRAY['-', '?'])", "1", "x")
	if want := "csv[a b] [{header [true] 41} {nullstr [- ?] 57}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPanicIsAnErrorAndFreesTheWriter(t *testing.T) {
	s := withFiles(func(format.Request) format.Table { panic("broken") })
	wantError(t.Context(), t, s, "CREATE TABLE t AS SELECT * FROM 'a.csv'", sqlerr.InternalError)
	want(t, s, "CREATE TABLE t (a int)")
}

func TestACancelledStatementLeavesNothing(t *testing.T) {
	s := engine.New(engine.Options{}).NewSession()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantError(ctx, t, s, "CREATE TABLE t AS SELECT sum(i) FROM generate_series(1, 1000000000000) i", sqlerr.QueryCanceled)
	wantError(t.Context(), t, s, "TABLE t", sqlerr.UndefinedTable)
}

func TestTemporaryTablesBelongToOneSession(t *testing.T) {
	db := engine.New(engine.Options{})
	owner, other := db.NewSession(), db.NewSession()
	want(t, owner, "CREATE TEMP TABLE t (a int); CREATE VIEW v AS TABLE t")
	wantError(t.Context(), t, other, "TABLE v", sqlerr.UndefinedTable)
	if owner.Close(); len(owner.Relations()) > 0 {
		t.Error("the relations outlived their session")
	}
}

func TestReadersSeeWholeStatements(t *testing.T) {
	db := engine.New(engine.Options{})
	want(t, db.NewSession(), "CREATE TABLE t (a int)")
	var sessions sync.WaitGroup
	for range 4 {
		sessions.Go(func() {
			s := db.NewSession()
			for range 25 {
				want(t, s, "INSERT INTO t VALUES (1), (-1); SELECT sum(a), count(*) = (SELECT count(a) FROM t) FROM t", "0\tt")
			}
		})
	}
	sessions.Wait()
	want(t, db.NewSession(), "SELECT count(*) FROM t", "200")
}

func TestOnlyExplainAnalyzeRunsTheStatement(t *testing.T) {
	s := engine.New(engine.Options{}).NewSession()
	want(t, s, "CREATE TABLE t (a int); EXPLAIN INSERT INTO t VALUES (1); SELECT count(*) FROM t", "0")
	lines, err := sqltest.Query(t.Context(), s, "EXPLAIN ANALYZE INSERT INTO t VALUES (1)")
	if err != nil || !strings.HasPrefix(lines[len(lines)-1], "Execution Time: ") {
		t.Errorf("got %q, %v", lines, err)
	}
	want(t, s, "SELECT count(*) FROM t", "1")
}

func TestADatabaseWithoutFilesRefusesThem(t *testing.T) {
	s := engine.New(engine.Options{}).NewSession()
	wantError(t.Context(), t, s, "SELECT * FROM 'orders.csv'", sqlerr.InsufficientPrivilege)
	wantError(t.Context(), t, s, "COPY (SELECT 1) TO 'orders.csv'", sqlerr.InsufficientPrivilege)
}

func TestAFailedInsertDoesNotWidenAColumn(t *testing.T) {
	s := engine.New(engine.Options{}).NewSession()
	want(t, s, "CREATE TABLE t (x numeric NOT NULL); INSERT INTO t VALUES (1.50)")
	wantError(t.Context(), t, s, "INSERT INTO t VALUES (0.125), (NULL)", sqlerr.NotNullViolation)
	want(t, s, "SELECT x FROM t", "1.50")
	want(t, s, "INSERT INTO t VALUES (0.125); SELECT x FROM t", "1.5", "0.125")
}
