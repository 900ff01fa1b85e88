package tenon_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/tenondb/tenon"
)

const endless = "SELECT n, repeat('x', 100) FROM generate_series(1, 1000000000000) n"

func open(t testing.TB, setup string, options ...tenon.Option) *tenon.DB {
	t.Helper()
	db, err := tenon.Open("", options...)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	_, err = db.SQL().Exec(setup)
	must(t, err)
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	var got *tenon.Error
	if !errors.As(err, &got) || got.SQLState() != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
	}
}

type querier interface {
	QueryRow(query string, args ...any) *sql.Row
}

func wantText(t *testing.T, q querier, query, want string) {
	t.Helper()
	var got string
	if must(t, q.QueryRow(query).Scan(&got)); got != want {
		t.Errorf("%s: got %s, want %s", query, got, want)
	}
}

func TestValuesGoInAndComeBack(t *testing.T) {
	db := open(t, "").SQL()
	type label string
	moment, seven := time.Date(2024, 2, 29, 23, 30, 0, 123456789, time.FixedZone("", -2*3600)), 7
	for _, test := range []struct {
		typ      string
		in, want any
	}{
		{"bool", true, true}, {"int2", int8(-3), int64(-3)}, {"int8", "12", int64(12)}, {"int4", &seven, int64(7)}, {"int4", 2.0, int64(2)},
		{"float8", math.Inf(-1), math.Inf(-1)}, {"float4", 0.5, 0.5}, {"float8", 3, 3.0},
		{"numeric", "1.50", "1.50"}, {"numeric", uint64(math.MaxUint64), "18446744073709551615"}, {"numeric", 0.1, "0.1"},
		{"text", label("it's; --"), "it's; --"}, {"text", 5, "5"}, {"char(3)", "a", "a  "}, {"text", sql.NullString{}, nil}, {"text", (*string)(nil), nil},
		{"bytea", []byte{0, '\\', 255}, []byte{0, '\\', 255}}, {"bytea", []byte{}, []byte{}}, {"bytea", []byte(nil), nil},
		{"uuid", [16]byte{0: 255, 15: 1}, "ff000000-0000-0000-0000-000000000001"},
		{"jsonb", json.RawMessage(`{"b":1,"a":[]}`), []byte(`{"a": [], "b": 1}`)},
		{"date", moment, time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)}, {"date", "infinity", "infinity"}, {"time", moment, "23:30:00.123456"},
		{"timestamp", moment, time.Date(2024, 2, 29, 23, 30, 0, 123456000, time.UTC)},
		{"timestamptz", moment, time.Date(2024, 3, 1, 1, 30, 0, 123456000, time.UTC)},
		{"interval", 90 * time.Minute, "01:30:00"}, {"text[]", []any{"a b", nil}, `{"a b",NULL}`}, {"int[]", []int{}, "{}"},
	} {
		var got any
		if err := db.QueryRow("SELECT $1::"+test.typ, test.in).Scan(&got); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%v as %s: got %#v, %v", test.in, test.typ, got, err)
		}
	}
	for _, test := range []struct {
		typ, code string
		in        any
	}{
		{"int2", "22003", 40_000}, {"int4", "22P02", 1.5}, {"text", "22021", "a\x00"}, {"json", "22021", "\"\xff\""},
		{"int4", "42804", struct{}{}}, {"int4", "42804", []int{1}}, {"int4", "0A000", sql.Named("a", 1)},
	} {
		_, err := db.Exec("SELECT $1::"+test.typ, test.in)
		wantCode(t, err, test.code)
	}
	_, err := db.Exec("SELECT $1, $2", 1)
	wantCode(t, err, "42601")
}

func TestColumnTypes(t *testing.T) {
	rows, err := open(t, "CREATE TABLE t (a int, b varchar(9), c numeric(6,2), d timestamptz, e text[])").SQL().Query("TABLE t")
	must(t, err)
	columns, err := rows.ColumnTypes()
	must(t, errors.Join(err, rows.Close()))
	got := ""
	for _, c := range columns {
		length, _ := c.Length()
		precision, scale, _ := c.DecimalSize()
		got += fmt.Sprintln(c.Name(), c.DatabaseTypeName(), c.ScanType(), length, precision, scale)
	}
	if want := "a INT4 int64 0 0 0\nb VARCHAR string 9 0 0\nc NUMERIC string 0 6 2\nd TIMESTAMPTZ time.Time 0 0 0\ne _TEXT string 0 0 0\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTransactions(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)").SQL()
	begin := func(options *sql.TxOptions, statement string) (*sql.Tx, error) {
		tx, err := db.BeginTx(t.Context(), options)
		must(t, err)
		_, err = tx.Exec(statement)
		return tx, err
	}
	first, err := begin(nil, "UPDATE t SET n = 1")
	must(t, err)
	second, err := begin(nil, "UPDATE t SET n = 2")
	must(t, err)
	wantText(t, first, "SELECT n FROM t", "1")
	wantText(t, db, "SELECT n FROM t", "0")
	must(t, first.Commit())
	wantCode(t, second.Commit(), "40001")

	readOnly, err := begin(&sql.TxOptions{ReadOnly: true}, "DELETE FROM t")
	wantCode(t, err, "25006")
	wantCode(t, readOnly.Commit(), "25P02")
	_, err = db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	wantCode(t, err, "0A000")

	// A script is one transaction, and a stray BEGIN spoils no other user of the pool.
	_, err = db.Exec("DELETE FROM t; SELECT 1/0")
	wantCode(t, err, "22012")
	_, err = db.Exec("BEGIN; DELETE FROM t")
	must(t, err)
	wantText(t, db, "SELECT n FROM t", "1")
}

func TestWritingWhileReadingInOneTransaction(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT generate_series(1, 5000) n").SQL()
	tx, err := db.Begin()
	must(t, err)
	rows, err := tx.Query("TABLE t")
	must(t, err)
	read := 0
	for ; rows.Next(); read++ {
		if read%1000 == 0 {
			_, err := tx.Exec("DELETE FROM t WHERE n > $1", 4500-read)
			must(t, err)
		}
	}
	if must(t, errors.Join(rows.Err(), tx.Commit())); read != 5000 {
		t.Errorf("read %d rows", read)
	}
	wantText(t, db, "SELECT count(*) FROM t", "500")
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)").SQL()
	increment, err := db.Prepare("UPDATE t SET n = n + $1")
	must(t, err)
	// Nobody waits for a reader of RETURNING.
	held, err := db.Query("UPDATE t SET n = 0 RETURNING n")
	must(t, err)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 50 {
				if result, err := increment.Exec(2); err != nil {
					t.Error(err)
				} else if n, _ := result.RowsAffected(); n != 1 {
					t.Errorf("updated %d rows", n)
				}
			}
		})
	}
	writers.Wait()
	must(t, held.Close())
	wantText(t, db, "SELECT n FROM t", "800")
}

func TestResultsStreamAndLeaveNothingBehind(t *testing.T) {
	db := open(t, "", tenon.WithMemory(64<<20), tenon.WithThreads(4))
	before := runtime.NumGoroutine()
	for round := range 6 {
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := db.SQL().QueryContext(ctx, endless)
		must(t, err)
		for read := 0; read < 10_000 && rows.Next(); read++ {
		}
		if must(t, rows.Err()); round%2 == 0 {
			cancel()
			for rows.Next() {
			}
			if !errors.Is(rows.Err(), context.Canceled) {
				t.Errorf("got %v", rows.Err())
			}
		}
		must(t, rows.Close())
		cancel()
		batches, err := db.QueryArrow(t.Context(), endless)
		must(t, err)
		batches.Release()
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines, from %d", runtime.NumGoroutine(), before)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := db.SQL().ExecContext(ctx, endless); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryIsFreedByItsLastUser(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("tenon", dir)
	must(t, err)
	tx, err := db.Begin()
	must(t, errors.Join(err, db.Close()))
	_, err = tenon.Open(dir)
	wantCode(t, err, "55006")
	_, err = tx.Exec("CREATE TABLE t AS SELECT 'kept' AS a")
	must(t, errors.Join(err, tx.Commit()))

	again, err := tenon.Open(dir)
	must(t, err)
	wantText(t, again.SQL(), "TABLE t", "kept")
	must(t, errors.Join(again.Close(), again.Close()))
	_, err = again.QueryArrow(t.Context(), "TABLE t")
	wantCode(t, err, "55000")
}
