package tenon

import (
	"database/sql/driver"
	"reflect"
	"strconv"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// argumentsOf gives Go values the types of a statement's parameters.
func argumentsOf(p *engine.Prepared, values []any, zone *time.Location) (arguments []engine.Argument, err error) {
	if err := p.CheckCount(len(values)); err != nil {
		return nil, err
	}
	arguments = make([]engine.Argument, len(values))
	for i, x := range values {
		if arguments[i], err = argumentOf(p.Parameters[i], x, zone); err != nil {
			return nil, sqlerr.From(err).WithDetail("The parameter is $%d.", i+1)
		}
	}
	return arguments, nil
}

func argumentOf(t types.Type, x any, zone *time.Location) (engine.Argument, error) {
	if t.ID != types.Numeric {
		v, err := sqlValue(t, x, zone)
		return engine.Argument{Type: t, Value: v}, err
	}
	// A number keeps its own scale, which its text tells.
	text, err := sqlValue(types.Of(types.Text), x, zone)
	if err != nil || text.Null {
		return engine.Argument{Type: t, Value: types.Null}, err
	}
	return engine.ParseArgument(t, text.Str, zone)
}

// sqlValue converts a Go value to type t. Where the two do not match, it goes by
// way of text, which loses nothing unnoticed. The result may share bytes with x.
func sqlValue(t types.Type, x any, zone *time.Location) (types.Value, error) {
	switch x := x.(type) {
	case nil:
		return types.Null, nil
	case int:
		return integerValue(t, int64(x))
	case int32:
		return integerValue(t, int64(x))
	case int64:
		return integerValue(t, x)
	case float32:
		return floatValue(t, float64(x), 32)
	case float64:
		return floatValue(t, x, 64)
	case bool:
		return types.Parse(t, strconv.FormatBool(x), zone)
	case string:
		if t.ID == types.Bytea {
			return types.Value{Str: x}, nil
		}
		if t.Kind() == types.BytesKind && !t.IsText() {
			if err := types.CheckText(x); err != nil {
				return types.Null, err
			}
		}
		return types.Parse(t, x, zone)
	case time.Time:
		return timeValue(t, x)
	case time.Duration:
		if t.ID == types.Interval {
			return types.Span{Micros: x.Microseconds()}.Value()
		}
	}
	return reflectedValue(t, x, zone)
}

func integerValue(t types.Type, n int64) (types.Value, error) {
	if lo, hi := t.Range(); t.IsInteger() && n >= lo && n <= hi {
		return types.Value{Int: n}, nil
	}
	return types.Parse(t, strconv.FormatInt(n, 10), nil)
}

func floatValue(t types.Type, f float64, bits int) (types.Value, error) {
	if t.ID == types.Float8 || t.ID == types.Float4 && bits == 32 {
		return types.Value{Float: f}, nil
	}
	return types.Parse(t, strconv.FormatFloat(f, 'f', -1, bits), nil)
}

// timeValue takes the instant for a timestamptz, and otherwise what the clock of x's own zone shows.
func timeValue(t types.Type, x time.Time) (v types.Value, err error) {
	if t.ID == types.Timestamptz {
		x = x.UTC()
	}
	_, offset := x.Zone()
	days, seconds := types.FloorDiv(x.Unix()+int64(offset), types.Day/types.Second)
	micros := seconds*types.Second + int64(x.Nanosecond()/1000)
	switch t.ID {
	case types.Timestamp, types.Timestamptz:
		v.Int, err = types.MakeTimestamp(days, micros)
	case types.Date:
		if v.Int = days; days < types.MinDate || days > types.MaxDate {
			err = t.Overflow()
		}
	case types.Time:
		v.Int = micros
	default:
		return types.Parse(t, x.Format(time.RFC3339Nano), nil)
	}
	return v, err
}

// reflectedValue converts named types, pointers, slices and arrays.
func reflectedValue(t types.Type, x any, zone *time.Location) (types.Value, error) {
	v := reflect.ValueOf(x)
	_, isValuer := x.(driver.Valuer)
	isList := !isValuer && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array)
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil(), isList && v.Kind() == reflect.Slice && v.IsNil():
		return types.Null, nil
	case v.Kind() == reflect.Pointer && !isValuer:
		return sqlValue(t, v.Elem().Interface(), zone)
	case v.CanUint() && !isValuer:
		return types.Parse(t, strconv.FormatUint(v.Uint(), 10), zone)
	case isList && v.Type().Elem().Kind() == reflect.Uint8:
		return bytesValue(t, v, zone)
	case isList && t.ID == types.Array:
		elements := make([]types.Value, v.Len())
		for i := range elements {
			var err error
			if elements[i], err = sqlValue(t.Element(), v.Index(i).Interface(), zone); err != nil {
				return types.Null, err
			}
		}
		return types.MakeArray(t.Element(), elements), nil
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(x)
	if err != nil || reflect.TypeOf(plain) == v.Type() {
		refusal := sqlerr.New(sqlerr.DatatypeMismatch, "cannot use this %T as type %s", x, t.Name())
		if refusal.Cause = err; isValuer && err != nil {
			refusal.Message += ": " + err.Error()
		}
		return types.Null, refusal
	}
	return sqlValue(t, plain, zone)
}

func bytesValue(t types.Type, v reflect.Value, zone *time.Location) (types.Value, error) {
	if v.Kind() == reflect.Array { // Bytes needs its address
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		v = addressable
	}
	if t.ID == types.UUID && v.Len() == 16 {
		return types.UUIDValue([16]byte(v.Bytes())), nil
	}
	return sqlValue(t, string(v.Bytes()), zone)
}
