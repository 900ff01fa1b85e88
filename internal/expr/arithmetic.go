package expr

import (
	"math/big"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
)

// Scales of numeric results.
const (
	quotientScale    = 16
	minQuotientScale = 12
	// A product gives up decimals beyond these to keep room before the point.
	productScale = 18
)

func (r *registry) addArithmetic() {
	rows := map[string]rowFunc{"+": addExact, "-": addExact, "*": multiplyExact, "/": divideExact, "%": remainderExact}
	integers := []string{"int2", "int4", "int8"}
	for _, symbol := range []string{"+", "-", "*", "/", "%"} {
		for i, left := range integers {
			for j, right := range integers {
				r.define(symbol+"("+left+","+right+") "+integers[max(i, j)], rows[symbol]).vectorized(compileExact)
			}
		}
		r.define(symbol+"(numeric,numeric) numeric", rows[symbol]).vectorized(compileExact).expand = func(args []*Expr, env *Env) (*Expr, error) {
			return numericOperation(symbol, args[0], args[1], env)
		}
		if symbol != "%" {
			for _, operands := range []string{"(float4,float4) float4", "(float4,float8) float8", "(float8,float4) float8", "(float8,float8) float8"} {
				r.define(symbol+operands, calculateFloat).vectorized(compileFloat)
			}
		}
	}
	for _, t := range []string{"int2", "int4", "int8", "numeric", "float4", "float8"} {
		r.macro("+("+t+") "+t, firstArg)
		r.define("-("+t+") "+t, negate).typed(typeOfFirst).vectorized(compileNegation)
	}
}

func numericOperation(symbol string, l, r *Expr, env *Env) (*Expr, error) {
	f, err := choose(symbol, []*Expr{l, r})
	if err != nil {
		return nil, err
	}
	a, b := l.Type, r.Type
	whole, scale, loose := max(wholeDigits(l), wholeDigits(r)), int(max(a.Scale, b.Scale)), a.Loose || b.Loose
	switch symbol {
	case "*":
		whole, scale = wholeDigits(l)+wholeDigits(r), int(a.Scale)+int(b.Scale)
		scale = min(scale, max(types.MaxPrecision-whole, productScale, int(a.Scale), int(b.Scale)))
		if loose {
			scale = min(scale, productScale)
		}
	case "/":
		l, r = fold(l, env), fold(r, env)
		whole, scale = types.MaxPrecision, divisionScale(l, r)
	default:
		rescale := func(e *Expr) *Expr {
			if int(e.Type.Scale) == scale {
				return e
			}
			return cast(e, numericType(wholeDigits(e), scale, false), castChecked, env)
		}
		l, r, whole = rescale(l), rescale(r), whole+1
	}
	return f.node(numericType(whole, scale, loose), l, r), nil
}

// divisionScale is PostgreSQL's own for constants: 16 significant digits, found
// from their leading groups of four. Other quotients have one scale for all rows.
func divisionScale(l, r *Expr) int {
	least := int(max(l.Type.Scale, r.Type.Scale))
	if !l.isValue() || !r.isValue() {
		return max(quotientScale, least)
	}
	leftWeight, leftGroup := leadingGroup(l)
	rightWeight, rightGroup := leadingGroup(r)
	weight := leftWeight - rightWeight - kernel.Bit(leftGroup <= rightGroup)
	return min(max(quotientScale-4*weight, least), types.MaxPrecision-max(4*weight+4, 0), types.MaxPrecision)
}

// leadingGroup returns the first digit of a constant in base 10,000, and its power.
func leadingGroup(e *Expr) (weight int, group uint64) {
	x, scale := e.Type.Unscaled(e.Value).Abs(), int(e.Type.Scale)
	if x.Sign() == 0 {
		return 0, 0
	}
	weight = (x.Digits() - 1 - scale) >> 2
	if below := scale + 4*weight; below >= 0 {
		x, _ = x.QuoRem(types.Pow10(below))
	} else {
		x, _ = x.Shift(-below)
	}
	return weight, x.Lo
}

// hasRoom reports whether e is a sum, a product or a quotient by a constant whose type holds any result.
func hasRoom(e *Expr) bool {
	if e.Type.ID == types.Numeric && e.Func == "/" {
		divisor := e.Args[1]
		return divisor.Op == OpConst && !divisor.Type.Unscaled(divisor.Value).HasDigits(int(divisor.Type.Scale)) &&
			wholeDigits(e.Args[0])+int(e.Type.Scale) < types.MaxPrecision
	}
	return e.Type.ID == types.Numeric && e.Type.Precision < types.MaxPrecision && (e.Func == "+" || e.Func == "-" || e.Func == "*")
}

func (c *call) unscaled(a []value) (x, y types.Int128) {
	return c.argType(0).Unscaled(a[0]), c.argType(1).Unscaled(a[1])
}

func negate(c *call, a []value) (value, error) {
	if c.Type.Kind() == types.FloatKind {
		return float(-a[0].Float)
	}
	return exact(c.Type, c.Type.Unscaled(a[0]).Neg(), true)
}

func addExact(c *call, a []value) (value, error) {
	x, y := c.unscaled(a)
	if c.Func == "-" {
		y = y.Neg()
	}
	sum, ok := x.Add(y)
	return exact(c.Type, sum, ok)
}

func multiplyExact(c *call, a []value) (value, error) {
	x, y := c.unscaled(a)
	excess := int(c.argType(0).Scale) + int(c.argType(1).Scale) - int(c.Type.Scale)
	product, ok := x.Mul(y)
	if ok {
		product, ok = product.Shift(-excess)
	} else if excess > 0 {
		product, ok = divideBig(new(big.Int).Mul(x.Big(), y.Big()), bigPow10(excess))
	}
	return exact(c.Type, product, ok)
}

func divideExact(c *call, a []value) (value, error) {
	x, y := c.unscaled(a)
	if y.Sign() == 0 {
		return divisionByZero()
	}
	if c.Type.IsInteger() {
		quotient, _ := x.QuoRem(y)
		return exact(c.Type, quotient, true)
	}
	shift := int(c.Type.Scale) + int(c.argType(1).Scale) - int(c.argType(0).Scale)
	if shift >= 0 && shift <= types.MaxPrecision {
		quotient, ok := x.MulDivRound(types.Pow10(shift), y)
		return exact(c.Type, quotient, ok)
	}
	quotient, ok := divideBig(new(big.Int).Mul(x.Big(), bigPow10(shift)), new(big.Int).Mul(y.Big(), bigPow10(-shift)))
	return exact(c.Type, quotient, ok)
}

func remainderExact(c *call, a []value) (value, error) {
	x, y := c.unscaled(a)
	if y.Sign() == 0 {
		return divisionByZero()
	}
	_, remainder := x.QuoRem(y)
	return exact(c.Type, remainder, true)
}

// bigPow10 returns 10^n, or 1 if n is negative.
func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// divideBig rounds x / y, with halves away from zero.
func divideBig(x, y *big.Int) (types.Int128, bool) {
	quotient, remainder := new(big.Int).QuoRem(x, y, new(big.Int))
	if remainder.Lsh(remainder, 1).CmpAbs(y) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	return types.FromBig(quotient)
}
