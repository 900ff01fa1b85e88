// Package arrow owns the way between batches and Arrow's record batches. Both
// directions copy, so neither side's memory outlives its owner.
package arrow

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const uuidBytes = 16

// dataTypes holds the Arrow type of those that have no modifiers and are not text.
var dataTypes = map[types.ID]arrow.DataType{
	types.Bool: arrow.FixedWidthTypes.Boolean, types.Int2: arrow.PrimitiveTypes.Int16, types.Int4: arrow.PrimitiveTypes.Int32,
	types.Int8: arrow.PrimitiveTypes.Int64, types.Float4: arrow.PrimitiveTypes.Float32, types.Float8: arrow.PrimitiveTypes.Float64,
	types.Bytea: arrow.BinaryTypes.Binary, types.UUID: &arrow.FixedSizeBinaryType{ByteWidth: uuidBytes},
	types.Date: arrow.FixedWidthTypes.Date32, types.Time: arrow.FixedWidthTypes.Time64us,
	types.Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond}, types.Timestamptz: arrow.FixedWidthTypes.Timestamp_us,
	types.Interval: arrow.FixedWidthTypes.MonthDayNanoInterval,
}

func dataType(t types.Type) arrow.DataType {
	switch {
	case t.ID == types.Array:
		return arrow.ListOf(dataType(t.Element()))
	case t.ID == types.Numeric:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case dataTypes[t.ID] != nil:
		return dataTypes[t.ID]
	}
	return arrow.BinaryTypes.String
}

// Schema describes the fields.
func Schema(fields []format.Field) *arrow.Schema {
	list := make([]arrow.Field, len(fields))
	for i, field := range fields {
		list[i] = arrow.Field{Name: field.Name, Type: dataType(field.Type), Nullable: true}
	}
	return arrow.NewSchema(list, nil)
}

// Record copies a batch of the fields that the schema describes.
func Record(schema *arrow.Schema, fields []format.Field, b *vector.Batch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(fields))
	for i, field := range fields {
		builder := array.NewBuilder(arrowmemory.DefaultAllocator, schema.Field(i).Type)
		defer builder.Release()
		if err := appendVector(builder, field.Type, b.Columns[i], b.Len); err != nil {
			return nil, err
		}
		columns[i] = builder.NewArray()
		defer columns[i].Release()
	}
	return array.NewRecordBatch(schema, columns, int64(b.Len)), nil
}

func appendVector(builder array.Builder, t types.Type, v *vector.Vector, n int) error {
	if !vector.AnyNull(v.Nulls()) {
		switch b := builder.(type) {
		case *array.Int64Builder:
			b.AppendValues(v.Ints()[:n], nil)
			return nil
		case *array.Float64Builder:
			b.AppendValues(v.Floats()[:n], nil)
			return nil
		}
	}
	builder.Reserve(n)
	for row := range n {
		if err := appendValue(builder, t, v.Value(row)); err != nil {
			return err
		}
	}
	return nil
}

func appendValue(builder array.Builder, t types.Type, v types.Value) error {
	if v.Null {
		builder.AppendNull()
		return nil
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(v.Int != 0)
	case *array.Int16Builder:
		b.Append(int16(v.Int))
	case *array.Int32Builder:
		b.Append(int32(v.Int))
	case *array.Int64Builder:
		b.Append(v.Int)
	case *array.Float32Builder:
		b.Append(float32(v.Float))
	case *array.Float64Builder:
		b.Append(v.Float)
	case *array.Decimal128Builder:
		unscaled := t.Unscaled(v)
		b.Append(decimal128.New(unscaled.Hi, unscaled.Lo))
	case *array.Date32Builder:
		b.Append(arrow.Date32(min(max(v.Int, math.MinInt32), math.MaxInt32)))
	case *array.Time64Builder:
		b.Append(arrow.Time64(v.Int))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(v.Int))
	case *array.MonthDayNanoIntervalBuilder:
		span := types.SpanOf(v)
		if max(span.Micros, -span.Micros) > math.MaxInt64/1000 {
			return sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range for Arrow, which counts nanoseconds")
		}
		b.Append(arrow.MonthDayNanoInterval{Months: int32(span.Months), Days: int32(span.Days), Nanoseconds: span.Micros * 1000})
	case *array.FixedSizeBinaryBuilder:
		id := types.UUIDBytes(v)
		b.Append(id[:])
	case *array.BinaryBuilder:
		return appendBytes(b, memory.Bytes(v.Str))
	case *array.StringBuilder:
		if t.ID == types.Char {
			return appendBytes(b.BinaryBuilder, types.AppendText(nil, t, v, nil))
		}
		return appendBytes(b.BinaryBuilder, memory.Bytes(v.Str))
	case *array.ListBuilder:
		b.Append(true)
		var space [8]types.Value
		for _, element := range types.Elements(space[:0], t.Element(), v) {
			if err := appendValue(b.ValueBuilder(), t.Element(), element); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendBytes(b *array.BinaryBuilder, value []byte) error {
	if b.DataLen()+len(value) > math.MaxInt32 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a column of one Arrow batch cannot hold more than 2 GiB")
	}
	b.Append(value)
	return nil
}
