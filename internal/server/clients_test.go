package server

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/testneeds"
)

const everyType = `CREATE TABLE source AS SELECT n, v.* FROM generate_series(1, 2) n LEFT JOIN (SELECT true a, -2::int2 b, 1::int8 << 40 c,
	0.1::float4 d, '-inf'::float8 e, -1.25::numeric(5,2) f, 1e30::numeric(38,3) g, 'é'::text h, 'a'::char(3) i, '\x00ff'::bytea j,
	'ff000000-0000-0000-0000-000000000001'::uuid k, date '1969-12-31' l, time '23:59:01.5' m, timestamp '1900-01-01 00:00:00.000001' o,
	timestamptz '2024-01-01 12:00+02' p, interval '1 mon -2 days 3 us' q, '{"a": 1}'::jsonb r, '{x,NULL}'::text[] s, ARRAY[1.5, 2.5] t,
	date '-infinity' u, '[1]'::json w, ''::varchar(2) x, '{}'::int[] y) v ON n = 1`

func allValues(t *testing.T, conn *pgx.Conn, sql string, args ...any) [][]any {
	t.Helper()
	rows, _ := conn.Query(t.Context(), sql, args...)
	values, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	must(t, err)
	return values
}

// pgx has its own codecs, so each form is checked against the other.
func TestEveryTypeInBothFormsAndDirections(t *testing.T) {
	conn := start(t, Config{}).connect(t, "")
	run(t, conn, everyType+"; CREATE TABLE copied AS SELECT * FROM source LIMIT 0")
	values := allValues(t, conn, "TABLE source", pgx.QueryResultFormats{pgx.BinaryFormatCode})
	names := strings.Fields("n a b c d e f g h i j k l m o p q r s t u w x y")
	values[0][slices.Index(names, "u")] = pgtype.Date{InfinityModifier: pgtype.NegativeInfinity, Valid: true} // pgx cannot encode what it decoded
	var marks []string
	for i := range names {
		marks = append(marks, "$"+strconv.Itoa(i+1))
	}
	insert := "INSERT INTO copied VALUES (" + strings.Join(marks, ",") + ")"
	copyThrough := func(options string) {
		var data bytes.Buffer
		_, err := conn.PgConn().CopyTo(t.Context(), &data, "COPY source TO STDOUT "+options)
		must(t, err)
		_, err = conn.PgConn().CopyFrom(t.Context(), &data, "COPY copied FROM STDIN "+options)
		must(t, err)
	}
	for way, fill := range map[string]func(){
		"binary arguments": func() {
			var batch pgx.Batch
			batch.Queue(insert, values[0]...)
			batch.Queue(insert, values[1]...)
			must(t, conn.SendBatch(t.Context(), &batch).Close())
		},
		"text arguments": func() {
			for _, row := range conn.PgConn().ExecParams(t.Context(), "TABLE source", nil, nil, nil, nil).Read().Rows {
				must(t, conn.PgConn().ExecParams(t.Context(), insert, row, nil, nil, nil).Read().Err)
			}
		},
		"CopyFrom": func() {
			_, err := conn.CopyFrom(t.Context(), pgx.Identifier{"copied"}, names, pgx.CopyFromRows(values))
			must(t, err)
		},
		"text":   func() { copyThrough("") },
		"csv":    func() { copyThrough("(FORMAT csv, HEADER)") },
		"binary": func() { copyThrough("(FORMAT binary)") },
	} {
		run(t, conn, "TRUNCATE copied")
		fill()
		const printed = " t ORDER BY n"
		if got, want := allValues(t, conn, "SELECT (t.*)::text FROM copied"+printed), allValues(t, conn, "SELECT (t.*)::text FROM source"+printed); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", way, got, want)
		}
	}
}

func TestTypesAndBytesMatchPostgreSQL(t *testing.T) {
	dsn := os.Getenv(oracle.Variable)
	if dsn == "" {
		testneeds.Absent(t, oracle.Variable)
	}
	ours, theirs := start(t, Config{}).connect(t, ""), running{dsn: dsn}.connect(t, "")
	for _, conn := range []*pgx.Conn{ours, theirs} {
		run(t, conn, "SET timezone = 'Asia/Kolkata'; "+strings.Replace(everyType, "CREATE", "CREATE TEMP", 1))
	}
	for _, form := range []int16{pgx.TextFormatCode, pgx.BinaryFormatCode} {
		read := func(conn *pgx.Conn) [][][]byte {
			return conn.PgConn().ExecParams(t.Context(), "SELECT * FROM source ORDER BY n", nil, nil, nil, []int16{form}).Read().Rows
		}
		if got, want := read(ours), read(theirs); !reflect.DeepEqual(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
	for _, sql := range []string{
		"SELECT $1, $2::varchar, $3 || 'x', $4 + 1.5, $5 * 2, $6 = $7, NOT $8",
		"SELECT n FROM source WHERE b = $1 AND c < $2 AND d > $3 AND f <> $4 AND h LIKE $5 AND i = $6 AND k = $7 AND l >= $8 AND r @> $9 AND x = $10",
		"SELECT n FROM source WHERE n = ANY($1) AND h <> ALL($2) AND $3 = ANY(s) AND c IN ($4, $5) AND p BETWEEN $6 AND $7 LIMIT $8 OFFSET $9",
		"SELECT substr(h, $1::int, $2), length($3), round(f, $4), sqrt($5), p + $6, date_trunc($7, o), coalesce(c, $8), nullif(n, $9), greatest(l, $10) FROM source",
		"SELECT CASE WHEN $1 THEN $2 ELSE n END, CASE n WHEN $3 THEN $4 END, s[$5], ARRAY[$6, n], r ->> $7, o AT TIME ZONE $8, s && $9 FROM source",
		"SELECT sum(n * $1), string_agg(h, $2), count(*) FILTER (WHERE n > $3) FROM source HAVING count(*) > $4",
		"SELECT lag(n, $1, $2) OVER (ORDER BY n), sum(n) OVER (ROWS $3 PRECEDING) FROM source WHERE n IS DISTINCT FROM $4",
		"SELECT n FROM source WHERE $1 IN (SELECT c FROM source) AND (n, h) > ($2, $3) UNION SELECT $4",
		"SELECT * FROM generate_series(1, $1), unnest($2::text[]), (VALUES (1), ($3)) v",
		"INSERT INTO source (n, f, x, t) VALUES ($1, $2, $3, $4), ($5, 1, NULL, NULL) RETURNING f, $6", "INSERT INTO source (c, o) SELECT $1, $2",
		"UPDATE source SET c = $1, (h, l) = ($2, $3) WHERE n = $4", "EXPLAIN DELETE FROM source WHERE q > $1", "CREATE TABLE made AS SELECT $1::date",
	} {
		describe := func(conn *pgx.Conn) (oids [2][]uint32) {
			d, err := conn.PgConn().Prepare(t.Context(), "", sql, nil)
			if err != nil {
				t.Errorf("%s: %v", sql, err)
				return oids
			}
			for _, field := range d.Fields {
				oids[1] = append(oids[1], field.DataTypeOID)
			}
			return [2][]uint32{d.ParamOIDs, oids[1]}
		}
		if got, want := describe(ours), describe(theirs); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", sql, got, want)
		}
	}
}

func TestLoneUpdatesNeverConflict(t *testing.T) {
	s := start(t, Config{})
	first := s.connect(t, "")
	run(t, first, "CREATE TABLE t AS SELECT 0 AS n")
	var writers sync.WaitGroup
	for range 8 {
		conn := s.connect(t, "")
		writers.Go(func() {
			for range 50 {
				if _, err := conn.Exec(t.Context(), "UPDATE t SET n = n + $1", 1); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantText(t, first, "TABLE t", "400")
}

func TestJoinCases(t *testing.T) {
	const folder = "../../../shared/cases/joins" // beside the checkout
	paths, _ := filepath.Glob(folder + "/*.slt")
	if paths == nil {
		t.Skipf("%s is absent", folder)
	}
	for _, path := range paths {
		for _, protocol := range []string{"simple", "extended"} {
			t.Run(filepath.Base(path)+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				playFile(t, start(t, Config{}).connect(t, "").PgConn(), path, protocol == "extended")
			})
		}
	}
}

func playFile(t *testing.T, conn *pgconn.PgConn, path string, extended bool) {
	text, err := os.ReadFile(path)
	must(t, err)
	records, err := slt.Parse(string(text))
	must(t, err)
	for _, r := range records {
		var result *pgconn.Result
		if extended && r.IsQuery() {
			result = conn.ExecParams(t.Context(), r.SQL, nil, nil, nil, nil).Read()
		} else if results, err := conn.Exec(t.Context(), r.SQL).ReadAll(); err != nil {
			result = &pgconn.Result{Err: err}
		} else {
			result = results[len(results)-1]
		}
		var lines []string
		for _, row := range result.Rows {
			cells := slices.Repeat([]string{slt.Null}, len(row))
			for i, value := range row {
				if value != nil {
					cells[i] = slt.Cell(string(value))
				}
			}
			lines = append(lines, strings.Join(cells, "\t"))
		}
		r.Arrange(lines)
		code, failed := oracle.Code(result.Err)
		if failed != (r.Kind == slt.StatementError) || r.Code != "" && r.Code != code || r.IsQuery() && !r.Matches(lines) {
			t.Errorf("line %d: got %.300q, %v", r.Line, strings.Join(lines, "\n"), result.Err)
		}
	}
}
