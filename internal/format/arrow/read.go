package arrow

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Append adds a record batch to rows, whole or not at all. Its columns must have
// the fields' names, in any order, and are converted to their types.
func Append(rows *vector.Rows, fields []format.Field, record arrow.RecordBatch, zone *time.Location) error {
	var names []string
	for _, field := range record.Schema().Fields() {
		names = append(names, field.Name)
	}
	columns := make([]*vector.Buffer, len(fields))
	for i, field := range fields {
		at := format.IndexOfName(names, field.Name)
		if at < 0 {
			return sqlerr.New(sqlerr.UndefinedColumn, "the Arrow batch has no column %q", field.Name).Suggest(field.Name, names)
		}
		columns[i] = vector.NewBuffer(field.Type, nil)
		if err := convert(columns[i], record.Column(at), &expr.Env{Zone: zone}); err != nil {
			return sqlerr.From(err).WithDetail("The column is %q.", field.Name)
		}
	}
	if len(names) != len(fields) {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "the Arrow batch has %d columns, and %d are expected", len(names), len(fields))
	}
	for i, column := range columns {
		rows.Columns[i].Absorb(column)
	}
	rows.Len += int(record.NumRows())
	return nil
}

func convert(dst *vector.Buffer, column arrow.Array, env *expr.Env) error {
	source, err := readerOf(column, dst.Type())
	if err != nil {
		return err
	}
	conversion, err := format.Conversion(expr.Column{ID: 1, Type: source.typ}, dst.Type(), env)
	if err != nil {
		return sqlerr.New(sqlerr.DatatypeMismatch, "Arrow's %s cannot be stored as %s", column.DataType(), dst.Type())
	}
	cast, batch := expr.Compile(conversion, expr.Layout{1: 0}, env), vector.NewBatch(1)
	for start := 0; start < column.Len(); start += batch.Len {
		batch.Len = min(column.Len()-start, vector.BatchSize)
		batch.Columns[0].Reset(source.typ, batch.Len)
		for row := range batch.Len {
			value, err := source.value(start + row)
			if err != nil {
				return err
			}
			batch.Columns[0].Set(row, value)
		}
		converted, err := cast.Eval(batch)
		if err != nil {
			return err
		}
		dst.Append(converted)
	}
	return nil
}

// A reader gives the values of an Arrow array, in the SQL type that is nearest.
type reader struct {
	typ   types.Type
	value func(row int) (types.Value, error)
}

// readerOf takes the wanted type as a hint, where Arrow's leaves a choice.
func readerOf(column arrow.Array, wanted types.Type) (reader, error) {
	r, err := presentValues(column, wanted)
	if present := r.value; err == nil && column.NullN() > 0 {
		r.value = func(row int) (types.Value, error) {
			if column.IsNull(row) {
				return types.Null, nil
			}
			return present(row)
		}
	}
	return r, err
}

func presentValues(column arrow.Array, wanted types.Type) (reader, error) {
	switch c := column.(type) {
	case *array.Null:
		return reader{wanted, func(int) (types.Value, error) { return types.Null, nil }}, nil
	case *array.Boolean:
		return reader{expr.Boolean, func(row int) (types.Value, error) { return types.BoolValue(c.Value(row)), nil }}, nil
	case *array.Int8:
		return integers(types.Int2, c.Int8Values()), nil
	case *array.Uint8:
		return integers(types.Int2, c.Uint8Values()), nil
	case *array.Int16:
		return integers(types.Int2, c.Int16Values()), nil
	case *array.Uint16:
		return integers(types.Int4, c.Uint16Values()), nil
	case *array.Int32:
		return integers(types.Int4, c.Int32Values()), nil
	case *array.Uint32:
		return integers(types.Int8, c.Uint32Values()), nil
	case *array.Int64:
		return integers(types.Int8, c.Int64Values()), nil
	case *array.Uint64:
		return decimals(20, 0, func(row int) types.Int128 { return types.Int128{Lo: c.Value(row)} })
	case *array.Decimal128:
		t := c.DataType().(*arrow.Decimal128Type)
		return decimals(t.Precision, t.Scale, func(row int) types.Int128 {
			return types.Int128{Hi: c.Value(row).HighBits(), Lo: c.Value(row).LowBits()}
		})
	case *array.Float32:
		return floats(types.Float4, c.Float32Values()), nil
	case *array.Float64:
		return floats(types.Float8, c.Float64Values()), nil
	case interface{ Value(int) string }:
		return reader{types.Of(types.Text), func(row int) (types.Value, error) {
			return types.Value{Str: c.Value(row)}, types.CheckText(c.Value(row))
		}}, nil
	case interface{ Value(int) []byte }:
		return binaries(c.Value, wanted), nil
	case *array.Dictionary:
		entries, err := readerOf(c.Dictionary(), wanted)
		return reader{entries.typ, func(row int) (types.Value, error) { return entries.value(c.GetValueIndex(row)) }}, err
	case array.ExtensionArray:
		return readerOf(c.Storage(), wanted)
	case array.ListLike:
		return lists(c, wanted)
	}
	return times(column)
}

func integers[T int8 | uint8 | int16 | uint16 | int32 | uint32 | int64](id types.ID, values []T) reader {
	return reader{types.Of(id), func(row int) (types.Value, error) { return types.Value{Int: int64(values[row])}, nil }}
}

func floats[T float32 | float64](id types.ID, values []T) reader {
	return reader{types.Of(id), func(row int) (types.Value, error) { return types.Value{Float: float64(values[row])}, nil }}
}

func decimals(precision, scale int32, unscaled func(row int) types.Int128) (reader, error) {
	t, err := types.ByName("numeric", []int{int(precision), int(scale)})
	return reader{t, func(row int) (types.Value, error) {
		if v, fits := t.FromUnscaled(unscaled(row)); fits {
			return v, nil
		}
		return types.Null, t.Overflow()
	}}, err
}

func binaries(bytes func(row int) []byte, wanted types.Type) reader {
	if wanted.ID != types.UUID {
		return reader{types.Of(types.Bytea), func(row int) (types.Value, error) { return types.Value{Str: memory.String(bytes(row))}, nil }}
	}
	return reader{wanted, func(row int) (types.Value, error) {
		if n := len(bytes(row)); n != uuidBytes {
			return types.Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "a uuid has %d bytes, not %d", uuidBytes, n)
		}
		return types.UUIDValue([uuidBytes]byte(bytes(row))), nil
	}}
}

func lists(column array.ListLike, wanted types.Type) (reader, error) {
	elements, err := readerOf(column.ListValues(), wanted.Element())
	if err == nil && elements.typ.ID == types.Array {
		err = sqlerr.Unsupported("an array of more than one dimension")
	}
	return reader{types.ArrayOf(elements.typ), func(row int) (types.Value, error) {
		var held []byte
		for at, end := column.ValueOffsets(row); at < end; at++ {
			element, err := elements.value(int(at))
			if err != nil {
				return types.Null, err
			}
			held = types.AppendElement(held, elements.typ, element)
		}
		return types.Value{Str: memory.String(held)}, nil
	}}, err
}

// times reads dates, times and intervals. What is finer than a microsecond is dropped.
func times(column arrow.Array) (reader, error) {
	switch c := column.(type) {
	case *array.Date32:
		return reader{types.Of(types.Date), func(row int) (types.Value, error) { return date(int64(c.Value(row))) }}, nil
	case *array.Date64:
		return reader{types.Of(types.Date), func(row int) (types.Value, error) {
			days, _ := types.FloorDiv(int64(c.Value(row)), types.Day/1000)
			return date(days)
		}}, nil
	case *array.Time32:
		return counts(types.Time, c.Time32Values(), c.DataType().(*arrow.Time32Type).Unit), nil
	case *array.Time64:
		return counts(types.Time, c.Time64Values(), c.DataType().(*arrow.Time64Type).Unit), nil
	case *array.Duration:
		return counts(types.Interval, c.DurationValues(), c.DataType().(*arrow.DurationType).Unit), nil
	case *array.Timestamp:
		t := c.DataType().(*arrow.TimestampType)
		if t.TimeZone == "" {
			return counts(types.Timestamp, c.TimestampValues(), t.Unit), nil
		}
		return counts(types.Timestamptz, c.TimestampValues(), t.Unit), nil
	case *array.MonthDayNanoInterval:
		return reader{types.Of(types.Interval), func(row int) (types.Value, error) {
			v := c.Value(row)
			return types.Span{Months: int64(v.Months), Days: int64(v.Days), Micros: v.Nanoseconds / 1000}.Value()
		}}, nil
	}
	return reader{}, sqlerr.Unsupported("Arrow's type %s", column.DataType())
}

func date(days int64) (types.Value, error) {
	switch {
	case days == math.MaxInt32:
		days = types.DateInfinity
	case days == math.MinInt32:
		days = types.DateNegInfinity
	case days < types.MinDate || days > types.MaxDate:
		return types.Null, types.Of(types.Date).Overflow()
	}
	return types.Value{Int: days}, nil
}

func counts[T ~int32 | ~int64](id types.ID, values []T, unit arrow.TimeUnit) reader {
	t, scale := types.Of(id), unit.Multiplier().Microseconds()
	return reader{t, func(row int) (v types.Value, err error) {
		count := int64(values[row])
		if v.Int = count * scale; scale == 0 {
			v.Int, _ = types.FloorDiv(count, 1000)
		}
		switch {
		case scale > 0 && v.Int/scale != count, id == types.Time && (v.Int < 0 || v.Int > types.Day):
			err = t.Overflow()
		case id == types.Interval:
			return types.Span{Micros: v.Int}.Value()
		case id != types.Time && !t.IsInfinite(v.Int):
			_, err = types.MakeTimestamp(0, v.Int)
		}
		return v, err
	}}
}
