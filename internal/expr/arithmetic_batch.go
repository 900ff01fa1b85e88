package expr

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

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
