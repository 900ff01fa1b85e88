package tenon_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestAFlushIsAllOrNothing(t *testing.T) {
	db := open(t, `CREATE SCHEMA s; CREATE TABLE s."T" (id int PRIMARY KEY, name varchar(3) NOT NULL, n serial, price numeric)`)
	a, err := db.NewAppender(t.Context(), "s", "T", "name", "id", "price")
	must(t, err)
	for code, spoiler := range map[string][]any{"23505": {"a", 4999, 1}, "23502": {nil, -1, 1}} {
		for id := range 5000 {
			must(t, a.AppendRow("a", id, 1))
		}
		must(t, a.AppendRow(spoiler...))
		wantCode(t, a.Flush(t.Context()), code)
		wantText(t, db.SQL(), `SELECT count(*) FROM s."T"`, "0")
	}
	reused := []byte("one")
	must(t, a.AppendRow(reused, 1, "1.25"))
	wantCode(t, a.AppendRow("four", 4, 1), "22001")
	wantCode(t, a.AppendRow("x"), "22P04")
	copy(reused, "two")
	must(t, errors.Join(a.AppendRow(reused, 2, nil), a.Flush(t.Context()), a.Flush(t.Context())))
	wantText(t, db.SQL(), `SELECT string_agg(concat(id, name, price), ' ' ORDER BY n) FROM s."T"`, "1one1.25 2two")

	_, err = db.SQL().Exec(`ALTER TABLE s."T" DROP name; ALTER TABLE s."T" ADD name int`)
	must(t, errors.Join(err, a.AppendRow("x", 3, 1)))
	wantCode(t, a.Flush(t.Context()), "42804")
	_, err = db.NewAppender(t.Context(), "", "T")
	wantCode(t, err, "42P01")
}

func TestEveryTypeSurvivesArrow(t *testing.T) {
	db := open(t, `CREATE TABLE source AS SELECT n, v.* FROM generate_series(1, 3000) n LEFT JOIN (SELECT true a, -2::int2 b, 1::int8 << 40 c,
		0.1::float4 d, 0.1::float8 e, -1.50::numeric(5,2) f, 1e30::numeric(38,3) g, 'é' h, 'a'::char(3) i, '\x00ff'::bytea j,
		'ff000000-0000-0000-0000-000000000001'::uuid k, date '1969-12-31' l, time '24:00' m, timestamp '1900-01-01 00:00:00.000001' o,
		timestamptz 'infinity' p, interval '1 mon -2 days 3 us' q, '{"a": 1}'::jsonb r, '{x,NULL}'::text[] s, ARRAY[1.5, 2.5] t, date '-infinity' u
		) v ON n % 3 > 0;
		CREATE TABLE copied AS SELECT * FROM source LIMIT 0`)
	a, err := db.NewAppender(t.Context(), "", "copied")
	must(t, err)
	batches, err := db.QueryArrow(t.Context(), "TABLE source")
	must(t, err)
	defer batches.Release()
	var kept []arrow.RecordBatch
	for batches.Next() {
		batches.RecordBatch().Retain()
		kept = append(kept, batches.RecordBatch())
	}
	for _, batch := range kept {
		must(t, a.AppendArrow(batch))
	}
	must(t, errors.Join(batches.Err(), a.Flush(t.Context())))
	wantText(t, db.SQL(), "SELECT count(*) FROM (TABLE source INTERSECT ALL TABLE copied) same", "3000")
}

func TestArrowBatchesAreConverted(t *testing.T) {
	db := open(t, "CREATE TABLE t (n int2, at timestamptz, day date)")
	a, err := db.NewAppender(t.Context(), "", "t")
	must(t, err)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "day", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
		{Name: "N", Type: arrow.PrimitiveTypes.Uint64}, {Name: "at", Type: arrow.FixedWidthTypes.Timestamp_ns},
	}, nil)
	batch := func(rows string) arrow.RecordBatch {
		b, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		must(t, err)
		return b
	}
	good := batch(`[{"N": 1}, {"day": "2024-01-02", "N": 7, "at": "1969-12-31T23:59:59.9999999Z"}, {"N": 8}]`)
	must(t, a.AppendArrow(good.NewSlice(1, 3)))
	wantCode(t, a.AppendArrow(batch(`[{"N": 1}, {"N": 40000}]`)), "22003")
	wantCode(t, a.AppendArrow(batch(`[{"N": 1, "day": "soon"}]`)), "22007")
	must(t, a.Flush(t.Context()))
	wantText(t, db.SQL(), "SELECT string_agg(t::text, '' ORDER BY n) FROM t", `(7,"1969-12-31 23:59:59.999999+00",2024-01-02)(8,,)`)
}

func BenchmarkAppendRow(b *testing.B) {
	a, err := open(b, "CREATE TABLE t (id bigint PRIMARY KEY, value float8, name text)").NewAppender(b.Context(), "", "t")
	must(b, err)
	b.ResetTimer()
	for id := range b.N {
		if err := a.AppendRow(id, float64(id), "a name"); err != nil {
			b.Fatal(err)
		}
	}
	must(b, a.Flush(b.Context()))
}
