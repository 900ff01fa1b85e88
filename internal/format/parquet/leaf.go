package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A leaf says how a column's stored values become SQL values.
type leaf struct {
	physical meta.Type
	size     int // of a fixed-length value
	typ      types.Type
	unsigned bool
	blank    bool          // of the type that has only NULLs
	unit     time.Duration // of a time or timestamp
	// refusal is raised only if the column is read.
	refusal error
}

var physicalTypes = map[meta.Type]types.ID{
	meta.Boolean: types.Bool, meta.Int32: types.Int4, meta.Int64: types.Int8, meta.Int96: types.Timestamp,
	meta.Float: types.Float4, meta.Double: types.Float8, meta.ByteArray: types.Bytea, meta.FixedLenByteArray: types.Bytea,
}

// newLeaf gives an annotation that it does not know the stored type, as the format asks.
func newLeaf(e *meta.SchemaElement) *leaf {
	l := &leaf{physical: e.Type.V, size: int(e.TypeLength.V), typ: types.Of(physicalTypes[e.Type.V])}
	if l.physical == meta.Int96 {
		l.size = 12
	}
	isInt, isFixed := l.physical == meta.Int32 || l.physical == meta.Int64, l.physical == meta.FixedLenByteArray
	set := func(fits bool, id types.ID) {
		if fits {
			l.typ = types.Of(id)
		}
	}
	switch t := logicalType(e).(type) {
	case *meta.StringType, *meta.EnumType:
		set(l.typ.ID == types.Bytea, types.Text)
	case *meta.NullType:
		l.blank = true
	case *meta.JsonType:
		set(l.typ.ID == types.Bytea, types.JSON)
	case *meta.UUIDType:
		set(isFixed && l.size == 16, types.UUID)
	case *meta.Float16Type:
		set(isFixed && l.size == 2, types.Float4)
	case *meta.DateType:
		set(isInt, types.Date)
	case *meta.TimeType:
		set(isInt, types.Time)
		l.unit = t.Unit.Value.Duration()
	case *meta.TimestampType:
		set(isInt, types.Timestamp)
		set(isInt && t.IsAdjustedToUTC, types.Timestamptz)
		l.unit = t.Unit.Value.Duration()
	case *meta.IntType:
		if l.unsigned = isInt && !t.IsSigned; l.unsigned && l.physical == meta.Int64 {
			l.typ = types.Decimal(20, 0)
		}
		set(l.physical == meta.Int32 && (t.BitWidth == 8 || t.BitWidth == 16 && t.IsSigned), types.Int2)
		set(l.physical == meta.Int32 && t.BitWidth == 32 && l.unsigned, types.Int8)
	case *meta.DecimalType:
		if t.Precision < 1 || t.Precision > types.MaxPrecision || t.Scale < 0 || t.Scale > t.Precision || !isInt && l.typ.ID != types.Bytea {
			l.refusal = sqlerr.Unsupported("decimal(%d,%d)", t.Precision, t.Scale)
		} else {
			l.typ = types.Decimal(int(t.Precision), int(t.Scale))
		}
	}
	set(converted(e, deprecated.Interval) && isFixed && l.size == 12, types.Interval)
	if l.typ.ID == types.Unknown || isFixed && l.size <= 0 {
		l.typ, l.refusal = types.Of(types.Bytea), sqlerr.Unsupported("physical type %d of length %d", l.physical, l.size)
	}
	return l
}

// logicalType reads the older annotation as the newer one, if that is missing.
func logicalType(e *meta.SchemaElement) meta.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := meta.TimeUnit{Value: &meta.MilliSeconds{}}, meta.TimeUnit{Value: &meta.MicroSeconds{}}
	switch c := e.ConvertedType.V; {
	case c == deprecated.UTF8 || c == deprecated.Enum:
		return &meta.StringType{}
	case c == deprecated.Json:
		return &meta.JsonType{}
	case c == deprecated.Decimal:
		return &meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case c == deprecated.Date:
		return &meta.DateType{}
	case c == deprecated.TimeMillis:
		return &meta.TimeType{Unit: millis}
	case c == deprecated.TimeMicros:
		return &meta.TimeType{Unit: micros}
	case c == deprecated.TimestampMillis:
		return &meta.TimestampType{Unit: millis, IsAdjustedToUTC: true}
	case c == deprecated.TimestampMicros:
		return &meta.TimestampType{Unit: micros, IsAdjustedToUTC: true}
	case c >= deprecated.Uint8 && c <= deprecated.Uint64:
		return &meta.IntType{BitWidth: 8 << (c - deprecated.Uint8)}
	case c >= deprecated.Int8 && c <= deprecated.Int64:
		return &meta.IntType{BitWidth: 8 << (c - deprecated.Int8), IsSigned: true}
	}
	return nil
}
