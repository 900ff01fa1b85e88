package types

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

const maxLength = 10 << 20

var idsByName = map[string]ID{
	"bool": Bool, "boolean": Bool, "int2": Int2, "smallint": Int2, "int4": Int4, "int": Int4, "integer": Int4,
	"int8": Int8, "bigint": Int8, "float4": Float4, "real": Float4, "float8": Float8, "float": Float8,
	"double": Float8, "double precision": Float8, "numeric": Numeric, "decimal": Numeric, "text": Text, "name": Text,
	"varchar": Varchar, "character varying": Varchar, "bpchar": Char, "char": Char, "character": Char,
	"bytea": Bytea, "uuid": UUID, "date": Date, "time": Time, "timestamp": Timestamp, "timestamptz": Timestamptz,
	"time without time zone": Time, "timestamp without time zone": Timestamp, "timestamp with time zone": Timestamptz,
	"interval": Interval, "json": JSON, "jsonb": JSONB,
}

var unsupportedNames = strings.Fields(`timetz bit varbit money inet cidr macaddr xml oid point line box circle polygon
	tsvector tsquery int4range int8range numrange daterange tsrange tstzrange jsonpath regclass regtype record`)

// ByName returns the type with a catalog name or a usual SQL spelling.
func ByName(name string, modifiers []int) (Type, error) {
	id, ok := idsByName[name]
	switch {
	case slices.Contains(unsupportedNames, name):
		return Type{}, sqlerr.Unsupported("type %s", name)
	case !ok:
		return Type{}, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name).
			Suggest(name, slices.Sorted(maps.Keys(idsByName)))
	case id == Numeric:
		return numericWith(modifiers)
	case len(modifiers) == 0:
		return Of(id), nil
	}
	switch n := modifiers[0]; id {
	case Varchar, Char:
		if len(modifiers) > 1 || n < 1 || n > maxLength {
			return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "length for type %s must be from 1 to %d", id, maxLength)
		}
		return Type{ID: id, Length: int32(n)}, nil
	case Time, Timestamp, Timestamptz, Interval:
		if id == Interval || n < 6 { // the caller has to apply a Resolution
			return Type{}, sqlerr.Unsupported("a precision on type %s in this place", id).WithHint("Leave it out: values are held in microseconds.")
		}
		return Of(id), nil
	}
	return Type{}, sqlerr.New(sqlerr.SyntaxError, `type modifier is not allowed for type "%s"`, name)
}

func numericWith(modifiers []int) (Type, error) {
	if len(modifiers) == 0 {
		return AnyNumeric(), nil
	}
	precision, scale := modifiers[0], 0
	if len(modifiers) > 1 {
		scale = modifiers[1]
	}
	switch {
	case len(modifiers) > 2 || precision < 1 || precision > 1000:
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "NUMERIC takes a precision from 1 to %d, and a scale", MaxPrecision)
	case precision > MaxPrecision:
		return Type{}, sqlerr.Unsupported("a numeric of more than %d digits", MaxPrecision)
	case scale < 0 || scale > precision:
		return Type{}, sqlerr.Unsupported("a numeric scale below 0 or above the precision")
	}
	return Decimal(precision, scale), nil
}
