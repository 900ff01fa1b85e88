package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
)

// schemaOf returns the elements from a field down to its leaf.
func schemaOf(field format.Field) []meta.SchemaElement {
	if field.Type.ID != types.Array {
		return []meta.SchemaElement{leafSchema(field.Name, field.Type)}
	}
	one := thrift.New[int32](1)
	return []meta.SchemaElement{
		{
			Name: field.Name, RepetitionType: thrift.New(meta.Optional), NumChildren: one,
			ConvertedType: thrift.New(deprecated.List), LogicalType: meta.LogicalType{Value: &meta.ListType{}},
		},
		{Name: "list", RepetitionType: thrift.New(meta.Repeated), NumChildren: one},
		leafSchema("element", field.Type.Element()),
	}
}

func leafSchema(name string, t types.Type) meta.SchemaElement {
	e := meta.SchemaElement{Name: name, RepetitionType: thrift.New(meta.Optional)}
	physical, micros := meta.ByteArray, meta.TimeUnit{Value: &meta.MicroSeconds{}}
	annotate := func(logical meta.LogicalTypeValue, old deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(old)
	}
	fixed := func(size int32) { physical, e.TypeLength = meta.FixedLenByteArray, thrift.New(size) }
	switch t.ID {
	case types.Bool:
		physical = meta.Boolean
	case types.Int2:
		physical = meta.Int32
		annotate(&meta.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.Int4:
		physical = meta.Int32
	case types.Int8:
		physical = meta.Int64
	case types.Float4:
		physical = meta.Float
	case types.Float8:
		physical = meta.Double
	case types.Numeric:
		if physical = meta.Int64; t.Kind() == types.WideKind {
			fixed(16)
		}
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		annotate(&meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
	case types.Date:
		physical = meta.Int32
		annotate(&meta.DateType{}, deprecated.Date)
	case types.Time:
		physical, e.LogicalType.Value = meta.Int64, &meta.TimeType{Unit: micros}
	case types.Timestamp, types.Timestamptz:
		physical, e.LogicalType.Value = meta.Int64, &meta.TimestampType{Unit: micros, IsAdjustedToUTC: t.ID == types.Timestamptz}
	case types.UUID:
		fixed(16)
		e.LogicalType.Value = &meta.UUIDType{}
	case types.Interval:
		fixed(12)
		annotate(nil, deprecated.Interval)
	case types.JSON, types.JSONB:
		annotate(&meta.JsonType{}, deprecated.Json)
	case types.Bytea:
	default:
		annotate(&meta.StringType{}, deprecated.UTF8)
	}
	e.Type = thrift.New(physical)
	return e
}
