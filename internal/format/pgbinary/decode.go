package pgbinary

import (
	"math"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func malformed(t types.Type) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format for type %s", t.Name())
}

// Decode reads a value as PostgreSQL's receive function for t does, and applies
// t's modifiers. The result may share bytes with data.
func Decode(t types.Type, data []byte) (types.Value, error) {
	if size := int(t.Size()); size > 0 && len(data) != size {
		return types.Null, malformed(t)
	}
	switch t.ID {
	case types.Bool:
		return types.BoolValue(data[0] != 0), nil
	case types.Int2:
		return types.Value{Int: int64(int16(be.Uint16(data)))}, nil
	case types.Int4:
		return types.Value{Int: signed32(data)}, nil
	case types.Int8:
		return types.Value{Int: int64(be.Uint64(data))}, nil
	case types.Float4:
		return types.Value{Float: float64(math.Float32frombits(be.Uint32(data)))}, nil
	case types.Float8:
		return types.Value{Float: math.Float64frombits(be.Uint64(data))}, nil
	case types.Date:
		return decodeDate(t, signed32(data))
	case types.Time:
		if micros := be.Uint64(data); micros <= uint64(types.Day) {
			return types.Value{Int: int64(micros)}, nil
		}
		return types.Null, t.Overflow()
	case types.Timestamp, types.Timestamptz:
		return decodeTimestamp(int64(be.Uint64(data)))
	case types.Interval:
		return decodeInterval(types.Span{Micros: int64(be.Uint64(data)), Days: signed32(data[8:]), Months: signed32(data[12:])})
	case types.UUID:
		return types.UUIDValue([16]byte(data)), nil
	case types.Bytea:
		return types.Value{Str: memory.String(data)}, nil
	case types.Array:
		return decodeArray(t, data)
	case types.Numeric:
		text, err := NumericText(data)
		if err != nil {
			return types.Null, err
		}
		return types.Parse(t, text, nil)
	case types.JSONB:
		if len(data) == 0 || data[0] != jsonbVersion {
			return types.Null, malformed(t)
		}
		data = data[1:]
	}
	if err := types.CheckText(memory.String(data)); err != nil {
		return types.Null, err
	}
	return types.Parse(t, memory.String(data), nil)
}

func signed32(data []byte) int64 { return int64(int32(be.Uint32(data))) }

func decodeDate(t types.Type, days int64) (types.Value, error) {
	switch date := days + epochDays; {
	case days == math.MaxInt32:
		return types.Value{Int: types.DateInfinity}, nil
	case days == math.MinInt32:
		return types.Value{Int: types.DateNegInfinity}, nil
	case date >= types.MinDate && date <= types.MaxDate:
		return types.Value{Int: date}, nil
	}
	return types.Null, t.Overflow()
}

func decodeTimestamp(micros int64) (v types.Value, err error) {
	switch micros {
	case math.MaxInt64:
		v.Int = types.TimestampInfinity
	case math.MinInt64:
		v.Int = types.TimestampNegInfinity
	default:
		v.Int, err = types.MakeTimestamp(epochDays, micros)
	}
	return v, err
}

// NumericText returns a binary numeric as text, with the decimals that it claims.
func NumericText(data []byte) (string, error) {
	const header = 8
	t := types.AnyNumeric()
	if len(data) < header || len(data) != header+2*int(be.Uint16(data)) {
		return "", malformed(t)
	}
	groups, weight, sign, scale := data[header:], int(int16(be.Uint16(data[2:]))), be.Uint16(data[4:]), int(be.Uint16(data[6:]))
	text := make([]byte, 0, 2*types.MaxPrecision)
	switch {
	case sign == negative:
		text = append(text, '-')
	case sign != positive:
		return "", sqlerr.Unsupported("NaN or infinity as a numeric")
	}
	if weight > types.MaxPrecision {
		return "", t.Overflow()
	}
	// Digits beyond these cannot change how the number rounds to any scale that we hold.
	scale = min(scale, 2*types.MaxPrecision)
	for power := max(weight, 0); power*groupDigits > -scale-groupDigits; power-- {
		group := uint16(0)
		if at := 2 * (weight - power); at >= 0 && at < len(groups) {
			group = be.Uint16(groups[at:])
		}
		if group > 9999 {
			return "", malformed(t)
		}
		if power == -1 {
			text = append(text, '.')
		}
		text = append(text, '0'+byte(group/1000), '0'+byte(group/100%10), '0'+byte(group/10%10), '0'+byte(group%10))
	}
	return memory.String(text[:len(text)-(groupDigits-scale%groupDigits)%groupDigits]), nil
}

// cutField returns the bytes after a length, which are nil for NULL.
func cutField(data []byte) (field, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	switch n, rest := signed32(data), data[4:]; {
	case n == -1:
		return nil, rest, true
	case n < 0 || n > int64(len(rest)):
		return nil, nil, false
	default:
		return rest[:n], rest[n:], true
	}
}

func decodeField(t types.Type, field []byte) (types.Value, error) {
	if field == nil {
		return types.Null, nil
	}
	return Decode(t, field)
}

func decodeArray(t types.Type, data []byte) (types.Value, error) {
	const header, dimension = 12, 8
	if len(data) < header {
		return types.Null, malformed(t)
	}
	element, count := t.Element(), int64(0)
	if oid := be.Uint32(data[8:]); oid != element.OID() {
		return types.Null, sqlerr.New(sqlerr.DatatypeMismatch, "binary data has array element type %d instead of expected %d (%s)", oid, element.OID(), element.Name())
	}
	dimensions, data := be.Uint32(data), data[header:]
	switch {
	case dimensions == 0:
	case dimensions > 1:
		return types.Null, sqlerr.Unsupported("an array of more than one dimension")
	case len(data) < dimension || signed32(data) < 0:
		return types.Null, malformed(t)
	case signed32(data) > 0 && signed32(data[4:]) != 1:
		return types.Null, sqlerr.Unsupported("an array with explicit bounds")
	default:
		count, data = signed32(data), data[dimension:]
	}
	var array []byte
	for range count {
		field, rest, ok := cutField(data)
		if !ok {
			return types.Null, malformed(t)
		}
		v, err := decodeField(element, field)
		if err != nil {
			return types.Null, err
		}
		array, data = types.AppendElement(array, element, v), rest
	}
	if len(data) > 0 {
		return types.Null, malformed(t)
	}
	return types.Value{Str: memory.String(array)}, nil
}

// decodeInterval refuses the infinities, which are sent as every field's greatest or least value.
func decodeInterval(s types.Span) (types.Value, error) {
	if s == (types.Span{Months: math.MaxInt32, Days: math.MaxInt32, Micros: math.MaxInt64}) ||
		s == (types.Span{Months: math.MinInt32, Days: math.MinInt32, Micros: math.MinInt64}) {
		return types.Null, sqlerr.Unsupported("an infinite interval")
	}
	return s.Value()
}
