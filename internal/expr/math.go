package expr

import (
	"math"
	"math/rand/v2"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (r *registry) addMath() {
	for _, t := range []string{"int2", "int4", "int8", "numeric", "float4", "float8"} {
		r.define("abs("+t+") "+t, abs).typed(typeOfFirst).vectorized(compileAbs)
		r.define("@("+t+") "+t, abs).typed(typeOfFirst).vectorized(compileAbs)
	}
	for _, t := range []string{"int2", "int4", "int8", "numeric"} {
		r.macro("mod("+t+","+t+") "+t, func(args []*Expr, env *Env) (*Expr, error) { return Operator("%", args[0], args[1], env) })
	}
	r.addBitwise()
	r.addFloatMath()
	r.addNumericMath()
	r.define("random() float8", func(*call, []value) (value, error) { return float(rand.Float64()) }).safe().volatile = true
	for _, t := range []string{"int4", "int8"} {
		r.define("random("+t+","+t+") "+t, randomBetween).volatile = true
		r.define("gcd("+t+","+t+") "+t, func(c *call, a []value) (value, error) { return exact(c.Type, gcd(c.unscaled(a)), true) })
		r.define("lcm("+t+","+t+") "+t, lcm)
	}
	r.define("width_bucket(float8,float8,float8,int4) int4", widthBucket)
}

func abs(c *call, a []value) (value, error) {
	if c.Type.Kind() == types.FloatKind {
		return float(math.Abs(a[0].Float))
	}
	return exact(c.Type, c.Type.Unscaled(a[0]).Abs(), true)
}

func (r *registry) addBitwise() {
	for _, t := range []string{"int2", "int4", "int8"} {
		// Bits beyond the type's width fall away.
		unused := map[string]int{"int2": 48, "int4": 32}[t]
		shiftMask := int64(63 >> min(unused, 1))
		define := func(signature string, f func(x, y int64) int64) {
			r.define(signature+" "+t, func(_ *call, a []value) (value, error) {
				return integer(f(a[0].Int, a[len(a)-1].Int) << unused >> unused)
			}).safe().vectorized(combineBits(f, unused))
		}
		define("&("+t+","+t+")", func(x, y int64) int64 { return x & y })
		define("|("+t+","+t+")", func(x, y int64) int64 { return x | y })
		define("#("+t+","+t+")", func(x, y int64) int64 { return x ^ y })
		define("~("+t+")", func(x, _ int64) int64 { return ^x })
		define("<<("+t+",int4)", func(x, y int64) int64 { return x << (y & shiftMask) })
		define(">>("+t+",int4)", func(x, y int64) int64 { return x >> (y & shiftMask) })
	}
}

func combineBits(f func(x, y int64) int64, unused int) func(*Expr, *Env) batchFunc {
	return func(e *Expr, _ *Env) batchFunc {
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			dst, ys := out.ResetInts(e.Type, n), args[len(args)-1].Ints()
			for i, x := range args[0].Ints() {
				dst[i] = f(x, ys[i]) << (unused & 63) >> (unused & 63)
			}
			inheritNulls(out, args)
			return nil
		}
	}
}

const radiansPerDegree = math.Pi / 180

func (r *registry) addFloatMath() {
	define := func(names string, f func(float64) float64) { r.define(names+"(float8) float8", floatFunction(f)) }
	rounding := func(names string, f func(float64) float64) {
		r.define(names+"(float8) float8", floatFunction(f)).vectorized(mapFloats(f))
	}
	rounding("round", math.RoundToEven)
	rounding("trunc", math.Trunc)
	rounding("floor", math.Floor)
	rounding("ceil|ceiling", math.Ceil)
	define("cbrt", math.Cbrt)
	define("||/", math.Cbrt)
	define("sin", math.Sin)
	define("cos", math.Cos)
	define("tan", math.Tan)
	define("asin", math.Asin)
	define("acos", math.Acos)
	define("atan", math.Atan)
	define("sinh", math.Sinh)
	define("cosh", math.Cosh)
	define("tanh", math.Tanh)
	define("asinh", math.Asinh)
	define("acosh", math.Acosh)
	define("atanh", math.Atanh)
	define("erf", math.Erf)
	define("erfc", math.Erfc)
	define("cot", func(x float64) float64 { return 1 / math.Tan(x) })
	define("degrees", func(x float64) float64 { return x / radiansPerDegree })
	define("radians", func(x float64) float64 { return x * radiansPerDegree })
	define("sind", sinDegrees)
	define("cosd", func(x float64) float64 { return sinDegrees(90 - x) })
	define("tand", func(x float64) float64 { return sinDegrees(x) / sinDegrees(90-x) })
	define("asind", func(x float64) float64 { return math.Asin(x) / math.Asin(0.5) * 30 })
	define("acosd", func(x float64) float64 { return 90 - math.Asin(x)/math.Asin(0.5)*30 })
	define("atand", func(x float64) float64 { return math.Atan(x) / radiansPerDegree })
	r.define("atan2d(float8,float8) float8", func(_ *call, a []value) (value, error) {
		return float(math.Atan2(a[0].Float, a[1].Float) / radiansPerDegree)
	})
	define("sign", func(x float64) float64 {
		if x == 0 || math.IsNaN(x) {
			return 0
		}
		return math.Copysign(1, x)
	})
	r.define("atan2(float8,float8) float8", func(_ *call, a []value) (value, error) { return float(math.Atan2(a[0].Float, a[1].Float)) })
	r.macro("pi() float8", func([]*Expr, *Env) (*Expr, error) { return Const(float8Type, value{Float: math.Pi}), nil })
	r.define("sqrt(float8) float8", floatSqrt).vectorized(mapFloats(math.Sqrt))
	r.define("|/(float8) float8", floatSqrt)
	r.define("exp(float8) float8", func(c *call, a []value) (value, error) {
		infinite := math.IsInf(a[0].Float, 0)
		return checkFloat(c.Type, math.Exp(a[0].Float), infinite, infinite)
	})
	r.define("ln(float8) float8", floatLog(ln)).vectorized(mapFloats(ln))
	r.define("log|log10(float8) float8", floatLog(log10))
	r.define("power|pow(float8,float8) float8", floatPower)
	r.define("^(float8,float8) float8", floatPower)
}

// sinDegrees is exact where the sine is 0, a half or 1.
func sinDegrees(x float64) float64 {
	if x = math.Remainder(x, 360); math.Abs(x) > 90 {
		x = math.Copysign(180, x) - x
	}
	switch math.Abs(x) {
	case 0:
		return 0
	case 30:
		return x / 60
	}
	return math.Sin(x * radiansPerDegree)
}

// floatFunction reports an argument outside the domain of f.
func floatFunction(f func(float64) float64) rowFunc {
	return func(_ *call, a []value) (value, error) {
		result := f(a[0].Float)
		if math.IsNaN(result) && !math.IsNaN(a[0].Float) {
			return fail(sqlerr.NumericValueOutOfRange, "input is out of range")
		}
		return float(result)
	}
}

func negativeRoot() (value, error) {
	return fail(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")
}

func floatSqrt(_ *call, a []value) (value, error) {
	if a[0].Float < 0 {
		return negativeRoot()
	}
	return float(math.Sqrt(a[0].Float))
}

func checkLogarithm(x float64) error {
	switch {
	case x == 0:
		return sqlerr.New(sqlerr.InvalidArgumentForLog, "cannot take logarithm of zero")
	case x < 0:
		return sqlerr.New(sqlerr.InvalidArgumentForLog, "cannot take logarithm of a negative number")
	}
	return nil
}

func floatLog(log func(float64) float64) rowFunc {
	return func(_ *call, a []value) (value, error) {
		return value{Float: log(a[0].Float)}, checkLogarithm(a[0].Float)
	}
}

// ln is right for subnormal numbers, which math.Log misreads on amd64.
func ln(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact at powers of ten, where math.Log10 is not.
func log10(x float64) float64 {
	log := ln(x) / math.Ln10
	if whole := math.Round(log); math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func checkPower(x, y float64) error {
	switch {
	case x == 0 && y < 0:
		return sqlerr.New(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	case x < 0 && y != math.Floor(y) && !math.IsNaN(y):
		return sqlerr.New(sqlerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
	}
	return nil
}

func floatPower(c *call, a []value) (value, error) {
	x, y := a[0].Float, a[1].Float
	if err := checkPower(x, y); err != nil {
		return types.Null, err
	}
	infinite := math.IsInf(x, 0) || math.IsInf(y, 0)
	return checkFloat(c.Type, math.Pow(x, y), infinite, infinite || x == 0)
}

func randomBetween(_ *call, a []value) (value, error) {
	lo, hi := a[0].Int, a[1].Int
	switch count := uint64(hi-lo) + 1; {
	case lo > hi:
		return fail(sqlerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")
	case count == 0:
		return integer(int64(rand.Uint64()))
	default:
		return integer(lo + int64(rand.Uint64N(count)))
	}
}

func gcd(x, y types.Int128) types.Int128 {
	for y.Sign() != 0 {
		_, remainder := x.QuoRem(y)
		x, y = y, remainder
	}
	return x.Abs()
}

func lcm(c *call, a []value) (value, error) {
	x, y := c.unscaled(a)
	if x.Sign() == 0 {
		return integer(0)
	}
	multiple, ok := x.DivRound(gcd(x, y)).Mul(y)
	return exact(c.Type, multiple.Abs(), ok)
}

func widthBucket(c *call, a []value) (value, error) {
	x, from, to, count := a[0].Float, a[1].Float, a[2].Float, float64(a[3].Int)
	if count <= 0 || from == to || math.IsNaN(x+from+to) || math.IsInf(from, 0) || math.IsInf(to, 0) {
		return fail(sqlerr.InvalidArgumentForWidthBucket, "width_bucket needs a positive count and two different, finite bounds")
	}
	bucket := min(max(math.Floor(count*(x-from)/(to-from))+1, 0), count+1)
	return exact(c.Type, types.Widen(int64(bucket)), true)
}
