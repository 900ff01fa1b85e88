package expr

import (
	"math"
	"strconv"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// A conversion casts one value, which is not NULL unless it comes from jsonb.
type conversion func(value) (value, error)

func converter(from, to types.Type, variant int, env *Env) conversion {
	switch {
	case heldAlike(from, to) && from.Kind() == to.Kind():
		return func(v value) (value, error) { return v, nil }
	case to.IsText():
		return func(v value) (value, error) {
			s, err := types.FitText(to, castToText(from, v, env), variant == castTruncating)
			return value{Str: s}, err
		}
	case to.ID == types.Array && variant == castTruncating && from.ID != types.Array:
		return chain(from, types.ArrayOf(textType), to, variant, env)
	case from.ID == types.Unknown, from.IsText(), to.ID == types.JSONB:
		return func(v value) (value, error) { return types.Parse(to, v.Str, env.Zone) }
	case from.ID == types.Array:
		return arrayConverter(from.Element(), to.Element(), variant, env)
	case from.ID == types.JSONB:
		return func(v value) (value, error) { return castJSONB(v.Str, to, env) }
	case to.ID == types.Bool:
		return func(v value) (value, error) { return boolean(v.Int != 0) }
	case isNumber(to):
		return func(v value) (value, error) { return castNumber(from, to, v, variant) }
	}
	return func(v value) (value, error) { return castTime(from, to, v, env) }
}

func chain(from, via, to types.Type, variant int, env *Env) conversion {
	first, second := converter(from, via, castChecked, env), converter(via, to, variant, env)
	return func(v value) (value, error) {
		v, err := first(v)
		if err != nil {
			return v, err
		}
		return second(v)
	}
}

// heldAlike reports whether every value of from is, as it stands, one of to.
func heldAlike(from, to types.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger():
		return from.ID <= to.ID
	case isExact(from) && to.ID == types.Numeric:
		return from.Scale == to.Scale && typeDigits(from) <= typeDigits(to)
	case from.IsText() && to.IsText():
		return (to.ID != types.Char || from.ID == types.Char) && (to.Length == 0 || from.Length > 0 && from.Length <= to.Length)
	}
	return from == to || from.ID == types.Float4 && to.ID == types.Float8 ||
		from.ID == types.JSONB && to.ID == types.JSON || from.ID == types.Bool && to.ID == types.Int4
}

func castToText(from types.Type, v value, env *Env) string {
	switch {
	case from.ID == types.Bool:
		return strconv.FormatBool(v.Int != 0)
	case from.Kind() == types.BytesKind && from.ID != types.Bytea && from.ID != types.Array:
		return v.Str
	}
	var space [48]byte
	return string(types.AppendText(space[:0], from, v, env.Zone))
}

func arrayConverter(from, to types.Type, variant int, env *Env) conversion {
	convert := converter(from, to, variant, env)
	return func(array value) (_ value, err error) {
		elements := types.Elements(nil, from, array)
		for i := 0; i < len(elements) && err == nil; i++ {
			if !elements[i].Null {
				elements[i], err = convert(elements[i])
			}
		}
		return types.MakeArray(to, elements), err
	}
}

func castJSONB(s string, to types.Type, env *Env) (value, error) {
	switch kind := jsonb.KindOf(s); {
	case kind == jsonb.Null:
		return types.Null, nil
	case kind == jsonb.Number && to.IsInteger():
		t, v, err := types.ParseDecimal(s)
		if err != nil {
			return v, err
		}
		return castNumber(t, to, v, castChecked)
	case kind == jsonb.Number && isNumber(to), kind == jsonb.Boolean && to.ID == types.Bool:
		return types.Parse(to, s, env.Zone)
	default:
		return fail(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", kind, to.Name())
	}
}

// appendSignificant prints v, giving a float only the digits that it can trust.
func appendSignificant(dst []byte, t types.Type, v value, env *Env) []byte {
	switch t.ID {
	case types.Float4:
		return strconv.AppendFloat(dst, v.Float, 'g', 6, 64)
	case types.Float8:
		return strconv.AppendFloat(dst, v.Float, 'g', 15, 64)
	}
	return types.AppendText(dst, t, v, env.Zone)
}

func castNumber(from, to types.Type, v value, variant int) (value, error) {
	switch fromFloat := from.Kind() == types.FloatKind; {
	case to.Kind() == types.FloatKind:
		if !fromFloat {
			v.Float = from.Unscaled(v).Float(int(from.Scale))
		}
		return checkFloat(to, v.Float, math.IsInf(v.Float, 0), v.Float == 0)
	case fromFloat && to.ID == types.Numeric:
		var space [32]byte
		return types.Parse(to, string(appendSignificant(space[:0], from, v, nil)), nil)
	case fromFloat:
		rounded := math.RoundToEven(v.Float)
		return exact(to, types.Widen(int64(rounded)), rounded >= -1<<63 && rounded < 1<<63)
	}
	x := from.Unscaled(v)
	shifted, ok := x.Shift(int(to.Scale) - int(from.Scale))
	if variant == castSaturating && (!ok || !shifted.HasDigits(types.MaxPrecision)) {
		beyond, _ := types.Widen(int64(x.Sign())).Shift(types.MaxPrecision)
		return value{Wide: beyond}, nil
	}
	return exact(to, shifted, ok)
}

// exact returns unscaled digits as a t, unless they overflowed or do not fit.
func exact(t types.Type, x types.Int128, ok bool) (value, error) {
	if v, fits := t.FromUnscaled(x); ok && fits {
		return v, nil
	}
	return types.Null, t.Overflow()
}

// checkFloat rounds f to t, and refuses an infinity or zero that came of rounding.
func checkFloat(t types.Type, f float64, mayBeInfinite, mayBeZero bool) (value, error) {
	if t.ID == types.Float4 {
		f = float64(float32(f))
	}
	switch {
	case math.IsInf(f, 0) && !mayBeInfinite:
		return types.Null, t.Overflow()
	case f == 0 && !mayBeZero:
		return fail(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
	}
	return float(f)
}

func castTime(from, to types.Type, v value, env *Env) (_ value, err error) {
	x := v.Int
	switch {
	case from.ID == types.Time:
		return types.Span{Micros: x}.Value()
	case from.ID == types.Interval:
		x = types.SpanOf(v).Micros
	case from.IsInfinite(x) && to.ID == types.Time:
		return types.Null, nil
	case from.IsInfinite(x) && to.ID == types.Date:
		return integer(x>>63 ^ types.DateInfinity)
	case from.IsInfinite(x):
		return integer(x>>63 ^ types.TimestampInfinity)
	case from.ID == types.Date:
		x, err = types.MakeTimestamp(x, 0)
	case from.ID == types.Timestamptz:
		x = types.ToLocal(x, env.Zone)
	}
	switch to.ID {
	case types.Date:
		x, _ = types.FloorDiv(x, types.Day)
	case types.Time:
		_, x = types.FloorDiv(x, types.Day)
	case types.Timestamptz:
		x = types.ToUTC(x, env.Zone)
	}
	return value{Int: x}, err
}

func compileCast(e *Expr, env *Env) batchFunc {
	from, to := e.Args[0].Type, e.Type
	if heldAlike(from, to) {
		return func(out *vector.Vector, args []*vector.Vector, _ int) error {
			out.Alias(to, args[0])
			return nil
		}
	}
	convert := converter(from, to, e.Variant, env)
	slow := byRow(e, env, func(_ *call, a []value) (value, error) { return convert(a[0]) }, false)
	var fast fastFunc
	switch shift := int(to.Scale) - int(from.Scale); {
	case isExact(from) && isExact(to) && shift >= 0 && shift <= types.MaxIntPrecision:
		lo, hi := to.Range()
		fast = multiplyWithin(to, int64(types.Pow10(shift).Lo), lo, hi)
	case isExact(from) && isExact(to) && shift < 0 && -shift <= types.MaxIntPrecision:
		fast = dropDecimals("round", -shift, to)
	case from.ID == types.Date && to.ID == types.Timestamp:
		fast = multiplyWithin(to, types.Day, math.MinInt64/2, math.MaxInt64/2)
	case from.IsMoment() && to.IsMoment() && from.ID != to.ID:
		fast = momentCast(from, to, env).over(0, to)
	case from.Kind() == types.FloatKind && to.IsInteger():
		fast = floatsToIntegers(to)
	case isExact(from) && to.ID == types.Float8 && from.Scale <= 22:
		fast = exactToFloat
	case from.IsInteger() && to.IsText() && to.Length == 0:
		fast = integersToText(to)
	default:
		return slow
	}
	return fast.orElse(slow)
}

// multiplyWithin multiplies by a factor, if every product is from lo to hi.
func multiplyWithin(to types.Type, factor, lo, hi int64) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		xs, narrow := args[0].Narrow()
		if !narrow {
			return false
		}
		if least, most := kernel.MinMax(xs); least < lo/factor || most > hi/factor {
			return false
		}
		kernel.MulAdd(out.ResetInts(to, n), xs, factor, 0)
		return true
	}
}

func floatsToIntegers(to types.Type) fastFunc {
	_, most := to.Range()
	limit := float64(min(most, 1<<53))
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		dst := out.ResetInts(to, n)
		for i, x := range args[0].Floats() {
			if fits := math.Abs(x) <= limit; !fits {
				return false
			}
			dst[i] = int64(math.RoundToEven(x))
		}
		return true
	}
}

func integersToText(to types.Type) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		out.Reset(to, n)
		var space [20]byte
		dst := out.Strings()
		for i, x := range args[0].Ints() {
			dst[i] = out.Keep(strconv.AppendInt(space[:0], x, 10))
		}
		return true
	}
}

func exactToFloat(out *vector.Vector, args []*vector.Vector, n int) bool {
	xs, narrow := args[0].Narrow()
	scale := int(args[0].Type().Scale)
	if !narrow || scale > 0 && kernel.MagnitudeBits(xs) > 53 {
		return false
	}
	out.Reset(float8Type, n)
	dst, divisor := out.Floats()[:len(xs)], math.Pow10(scale)
	for i, x := range xs {
		dst[i] = float64(x) / divisor
	}
	return true
}
