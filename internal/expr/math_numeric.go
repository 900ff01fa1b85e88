package expr

import (
	"math"
	"math/big"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (r *registry) addNumericMath() {
	// Each says how far from the cut quotient a remainder moves the result.
	roundings := [...]struct {
		names  string
		adjust func(remainder, unit types.Int128) int
	}{
		{"round", func(remainder, unit types.Int128) int { return remainder.DivRound(unit).Sign() }},
		{"trunc", func(_, _ types.Int128) int { return 0 }},
		{"floor", func(remainder, _ types.Int128) int { return min(remainder.Sign(), 0) }},
		{"ceil|ceiling", func(remainder, _ types.Int128) int { return max(remainder.Sign(), 0) }},
	}
	for i, rounding := range roundings {
		r.define(rounding.names+"(numeric) numeric", roundNumeric(rounding.adjust)).typed(roundedType).vectorized(compileRounding)
		if i < 2 {
			r.define(rounding.names+"(numeric,int4) numeric", roundNumeric(rounding.adjust)).typed(roundedType).vectorized(compileRounding)
		}
	}
	r.define("sign(numeric) numeric", func(c *call, a []value) (value, error) {
		return integer(c.argType(0).Unscaled(a[0]).Sign())
	}).typed(wholeNumber(1)).safe()
	r.define("div(numeric,numeric) numeric", wholeQuotient).typed(wholeNumber(types.MaxPrecision))
	r.define("factorial(int8) numeric", factorial).typed(wholeNumber(types.MaxPrecision))
	r.define("scale(numeric) int4", func(c *call, a []value) (value, error) {
		if t := c.argType(0); !t.Loose {
			return integer(int(t.Scale))
		}
		return minScale(c, a)
	})
	r.define("min_scale(numeric) int4", minScale)
	r.macro("trim_scale(numeric) numeric", func(args []*Expr, env *Env) (*Expr, error) {
		t := args[0].Type
		t.Loose = true
		return cast(args[0], t, castChecked, env), nil
	})

	r.defineReal("sqrt(numeric)", func(x []*big.Float) (*big.Float, error) {
		if x[0].Sign() < 0 {
			_, err := negativeRoot()
			return nil, err
		}
		return newReal().Sqrt(x[0]), nil
	})
	r.defineReal("exp(numeric)", func(x []*big.Float) (*big.Float, error) { return realExp(x[0]) })
	r.defineReal("ln(numeric)", func(x []*big.Float) (*big.Float, error) { return realLn(x[0]) })
	r.defineReal("log|log10(numeric)", func(x []*big.Float) (*big.Float, error) { return realLog(newReal().SetInt64(10), x[0]) })
	r.defineReal("log(numeric,numeric)", func(x []*big.Float) (*big.Float, error) { return realLog(x[0], x[1]) })
	r.defineReal("power|pow(numeric,numeric)", realPower)
	r.defineReal("^(numeric,numeric)", realPower)
}

func wholeNumber(digits int) func([]*Expr) types.Type {
	return func([]*Expr) types.Type { return types.Decimal(digits, 0) }
}

func roundedType(args []*Expr) types.Type {
	whole := wholeDigits(args[0]) + 1
	switch {
	case len(args) == 1:
		return numericType(whole, 0, false)
	case args[1].Op != OpConst:
		return numericType(whole, int(args[0].Type.Scale), true)
	}
	return numericType(whole, int(min(max(args[1].Value.Int, 0), max(int64(args[0].Type.Scale), 30))), false)
}

func roundNumeric(adjust func(remainder, unit types.Int128) int) rowFunc {
	return func(c *call, a []value) (value, error) {
		x, scale, keep := c.argType(0).Unscaled(a[0]), int(c.argType(0).Scale), 0
		if len(a) == 2 {
			keep = int(a[1].Int)
		}
		if drop := scale - keep; drop > types.MaxPrecision {
			x = types.Int128{}
		} else if drop > 0 {
			quotient, remainder := x.QuoRem(types.Pow10(drop))
			x, _ = quotient.Add(types.Widen(int64(adjust(remainder, types.Pow10(drop)))))
			scale = keep
		}
		x, ok := x.Shift(int(c.Type.Scale) - scale)
		return exact(c.Type, x, ok)
	}
}

func minScale(c *call, a []value) (value, error) {
	x, scale := c.argType(0).Unscaled(a[0]), int(c.argType(0).Scale)
	for ; scale > 0; scale-- {
		var last types.Int128
		if x, last = x.QuoRem(types.Widen(10)); last.Sign() != 0 {
			break
		}
	}
	return integer(scale)
}

func wholeQuotient(c *call, a []value) (value, error) {
	x, y := c.unscaled(a)
	if y.Sign() == 0 {
		return divisionByZero()
	}
	dividend := new(big.Int).Mul(x.Big(), bigPow10(int(c.argType(1).Scale)))
	quotient, ok := types.FromBig(dividend.Quo(dividend, new(big.Int).Mul(y.Big(), bigPow10(int(c.argType(0).Scale)))))
	return exact(c.Type, quotient, ok)
}

func factorial(c *call, a []value) (value, error) {
	if a[0].Int < 0 {
		return fail(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	}
	product, ok := types.Widen(1), true
	for n := a[0].Int; n > 1 && ok; n-- {
		product, ok = product.Mul(types.Widen(n))
	}
	return exact(c.Type, product, ok)
}

// realBits is enough for 38 digits and the error that series gather.
const realBits = 192

func newReal() *big.Float { return new(big.Float).SetPrec(realBits) }

func realOf(t types.Type, v value) *big.Float {
	x := newReal().SetInt(t.Unscaled(v).Big())
	return x.Quo(x, newReal().SetInt(bigPow10(int(t.Scale))))
}

func approximate(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

// defineReal adds a function whose result is rounded to the scale of a quotient.
// On constants, it keeps 16 significant digits, as PostgreSQL does.
func (r *registry) defineReal(signature string, f func([]*big.Float) (*big.Float, error)) {
	r.define(signature+" numeric", func(c *call, a []value) (value, error) {
		xs := make([]*big.Float, len(a))
		for i, v := range a {
			xs[i] = realOf(c.argType(i), v)
		}
		result, err := f(xs)
		if err != nil {
			return types.Null, err
		}
		return types.Parse(c.Type, result.Text('e', 45), nil)
	}).typed(func(args []*Expr) types.Type {
		scale, least := quotientScale, 0
		var constants []*big.Float
		for _, arg := range args {
			if least = max(least, int(arg.Type.Scale)); arg.isValue() {
				constants = append(constants, realOf(arg.Type, arg.Value))
			}
		}
		if len(constants) == len(args) {
			if strings.HasPrefix(signature, "sqrt") {
				weight, _ := leadingGroup(args[0])
				scale -= 2*weight + 1
			} else if result, err := f(constants); err == nil && result.Sign() != 0 {
				scale -= int(log10(math.Abs(approximate(result))))
			}
		}
		return types.Decimal(types.MaxPrecision, min(max(scale, least), types.MaxPrecision))
	})
}

func realExp(x *big.Float) (*big.Float, error) {
	// The series is quick on x / 2^halvings, and squaring undoes the halving.
	const halvings, terms, limit = 16, 20, 100
	switch f := approximate(x); {
	case f > limit:
		return nil, types.AnyNumeric().Overflow()
	case f < -limit:
		return newReal(), nil
	}
	small, sum, term := newReal().SetMantExp(x, -halvings), newReal().SetInt64(1), newReal().SetInt64(1)
	for n := range terms {
		sum.Add(sum, term.Quo(term.Mul(term, small), big.NewFloat(float64(n+1))))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum, nil
}

func realLn(x *big.Float) (*big.Float, error) {
	if err := checkLogarithm(approximate(x)); err != nil {
		return nil, err
	}
	// One step of Halley's method triples the digits of the float's answer.
	guess := newReal().SetFloat64(math.Log(approximate(x)))
	power, err := realExp(guess)
	if err != nil {
		return nil, err
	}
	step := newReal().Quo(newReal().Sub(x, power), newReal().Add(x, power))
	return guess.Add(guess, step.Add(step, step)), nil
}

func realLog(base, x *big.Float) (*big.Float, error) {
	divisor, err := realLn(base)
	if err == nil && divisor.Sign() == 0 {
		_, err = divisionByZero()
	}
	if err != nil {
		return nil, err
	}
	log, err := realLn(x)
	if err != nil {
		return nil, err
	}
	return log.Quo(log, divisor), nil
}

func realPower(args []*big.Float) (*big.Float, error) {
	x, y := approximate(args[0]), approximate(args[1])
	if err := checkPower(x, y); err != nil || x == 0 {
		return big.NewFloat(math.Pow(0, y)), err
	}
	log, err := realLn(newReal().Abs(args[0]))
	if err != nil {
		return nil, err
	}
	power, err := realExp(log.Mul(log, args[1]))
	if err == nil && x < 0 && math.Mod(y, 2) != 0 {
		power.Neg(power)
	}
	return power, err
}
