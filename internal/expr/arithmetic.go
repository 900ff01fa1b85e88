package expr

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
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
		r.define("-("+t+") "+t, negate).typed(typeOfFirst)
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

func compileExact(e *Expr, env *Env) batchFunc {
	switch scales := e.Args[0].Type.Scale + e.Args[1].Type.Scale; {
	case e.Func == "*" && scales != e.Type.Scale:
		return nil
	case e.Func == "/" && !e.Type.IsInteger():
		shift := int(e.Type.Scale) + int(e.Args[1].Type.Scale) - int(e.Args[0].Type.Scale)
		return divideDecimals(e.Type, shift).orByRow(e, env)
	case e.Func == "/", e.Func == "%":
		return divideInts(e.Type, e.Func == "%").orByRow(e, env)
	}
	return combineInts(e.Type, e.Func[0]).orElse(combineWides(e.Type, e.Func[0]).orByRow(e, env))
}

// An intOperand is a vector in 64 bits, or one constant.
type intOperand struct {
	xs       []int64 // nil for a constant
	constant int64
}

func intOperandOf(v *vector.Vector, mayBeConstant bool) (intOperand, bool) {
	if k, ok := orderedConst(v); ok && mayBeConstant {
		return intOperand{constant: k}, true
	}
	xs, narrow := v.Narrow()
	return intOperand{xs: xs}, narrow
}

func (o intOperand) magnitudeBits() int {
	if o.xs == nil {
		return bits.Len64(uint64(o.constant ^ o.constant>>63))
	}
	return kernel.MagnitudeBits(o.xs)
}

// combineInts adds, subtracts or multiplies, if no result can pass 64 bits.
func combineInts(t types.Type, symbol byte) fastFunc {
	// Other types bound their operands tightly enough.
	mayWrap := t.ID == types.Int8 || t.Kind() == types.WideKind
	_, limit := t.Range()
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		a, leftOK := intOperandOf(args[0], true)
		b, rightOK := intOperandOf(args[1], a.xs != nil)
		if !leftOK || !rightOK {
			return false
		}
		if mayWrap {
			if x, y := a.magnitudeBits(), b.magnitudeBits(); max(x, y) > 61 || symbol == '*' && x+y > 62 {
				return false
			}
		}
		dst := out.ResetInts(t, n)
		applyInts(dst, symbol, a, b)
		return mayWrap || t.ID == types.Numeric || kernel.MagnitudeBits(dst) <= bits.Len64(uint64(limit))
	}
}

func applyInts(dst []int64, symbol byte, a, b intOperand) {
	switch {
	case a.xs == nil && symbol == '-':
		kernel.MulAdd(dst, b.xs, -1, a.constant)
	case a.xs == nil && b.xs != nil:
		applyInts(dst, symbol, b, a)
	case b.xs == nil && symbol == '+':
		kernel.MulAdd(dst, a.xs, 1, b.constant)
	case b.xs == nil && symbol == '-':
		kernel.MulAdd(dst, a.xs, 1, -b.constant)
	case b.xs == nil:
		kernel.MulAdd(dst, a.xs, b.constant, 0)
	case symbol == '+':
		kernel.Add(dst, a.xs, b.xs)
	case symbol == '-':
		kernel.Sub(dst, a.xs, b.xs)
	default:
		kernel.Mul(dst, a.xs, b.xs)
	}
}

// combineWides is combineInts in 128 bits.
func combineWides(t types.Type, symbol byte) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		if t.Kind() != types.WideKind {
			return false
		}
		out.Reset(t, n)
		dst, ys := out.Wides(), args[1].Wides()
		for i, x := range args[0].Wides() {
			var ok bool
			switch symbol {
			case '+':
				dst[i], ok = x.Add(ys[i])
			case '-':
				dst[i], ok = x.Add(ys[i].Neg())
			default:
				dst[i], ok = x.Mul(ys[i])
			}
			if !ok || !dst[i].HasDigits(int(t.Precision)) {
				return false
			}
		}
		return true
	}
}

// divideInts finds quotients or remainders, unless a divisor is 0 or -1.
func divideInts(t types.Type, remainder bool) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		xs, leftOK := args[0].Narrow()
		ys, rightOK := args[1].Narrow()
		if !leftOK || !rightOK {
			return false
		}
		dst := out.ResetInts(t, n)
		for i, y := range ys {
			switch {
			case y == 0 || y == -1:
				return false
			case remainder:
				dst[i] = xs[i] % y
			default:
				dst[i] = xs[i] / y
			}
		}
		return true
	}
}

// divideDecimals finds x × 10^shift / y, rounded, when all three fit in 64 bits.
// Such a quotient is below 2^123, and so has at most 38 digits.
func divideDecimals(t types.Type, shift int) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		xs, leftOK := args[0].Narrow()
		ys, rightOK := args[1].Narrow()
		if !leftOK || !rightOK || shift < 0 || shift > types.MaxIntPrecision || t.Precision < types.MaxPrecision {
			return false
		}
		out.Reset(t, n)
		dst, factor, leftNulls, rightNulls := out.Wides(), types.Pow10(shift).Lo, args[0].Nulls(), args[1].Nulls()
		for i, y := range ys {
			if y == 0 {
				if leftNulls != nil && leftNulls[i] || rightNulls != nil && rightNulls[i] {
					continue
				}
				return false
			}
			divisor := uint64(max(y, -y))
			hi, lo := bits.Mul64(uint64(max(xs[i], -xs[i])), factor)
			lo, carry := bits.Add64(lo, divisor/2, 0)
			hi, rest := bits.Div64(0, hi+carry, divisor)
			lo, _ = bits.Div64(rest, lo, divisor)
			if dst[i] = (types.Int128{Hi: int64(hi), Lo: lo}); xs[i]^y < 0 {
				dst[i] = dst[i].Neg()
			}
		}
		return true
	}
}

func calculateFloat(c *call, a []value) (value, error) {
	x, y := a[0].Float, a[1].Float
	infinite := math.IsInf(x, 0) || math.IsInf(y, 0)
	switch {
	case c.Func == "+":
		return checkFloat(c.Type, x+y, infinite, true)
	case c.Func == "-":
		return checkFloat(c.Type, x-y, infinite, true)
	case c.Func == "*":
		return checkFloat(c.Type, x*y, infinite, x == 0 || y == 0)
	case y == 0 && !math.IsNaN(x):
		return divisionByZero()
	}
	return checkFloat(c.Type, x/y, infinite, x == 0 || infinite)
}

func compileFloat(e *Expr, env *Env) batchFunc {
	symbol := e.Func[0]
	return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
		out.Reset(e.Type, n)
		dst, xs, ys := out.Floats(), args[0].Floats(), args[1].Floats()
		applyFloats(dst, symbol, xs, ys)
		if e.Type.ID == types.Float4 {
			for i, f := range dst {
				dst[i] = float64(float32(f))
			}
		}
		for i, f := range dst {
			// A result that is not finite, or that vanished, may be an error.
			if size := math.Abs(f); size > 0 && size <= math.MaxFloat64 {
				continue
			}
			if f != 0 || (symbol == '*' || symbol == '/') && xs[i] != 0 && ys[i] != 0 {
				return false
			}
		}
		return true
	}).orByRow(e, env)
}

func applyFloats(dst []float64, symbol byte, xs, ys []float64) {
	xs, ys = xs[:len(dst)], ys[:len(dst)]
	switch symbol {
	case '+':
		for i := range dst {
			dst[i] = xs[i] + ys[i]
		}
	case '-':
		for i := range dst {
			dst[i] = xs[i] - ys[i]
		}
	case '*':
		for i := range dst {
			dst[i] = xs[i] * ys[i]
		}
	default:
		for i := range dst {
			dst[i] = xs[i] / ys[i]
		}
	}
}
