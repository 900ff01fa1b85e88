package expr

import (
	"math"
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func compileAbs(e *Expr, env *Env) batchFunc {
	return compileSign(e, env, math.Abs, func(dst, xs []int64) {
		for i, x := range xs {
			dst[i] = max(x, -x)
		}
	})
}

func compileNegation(e *Expr, env *Env) batchFunc {
	return compileSign(e, env, func(x float64) float64 { return -x }, func(dst, xs []int64) { kernel.MulAdd(dst, xs, -1, 0) })
}

// compileSign vectorises a function that changes only the sign of a number.
func compileSign(e *Expr, env *Env, ofFloat func(float64) float64, ofDigits func(dst, xs []int64)) batchFunc {
	if e.Type.Kind() == types.FloatKind {
		return mapFloats(ofFloat)(e, env)
	}
	_, limit := e.Type.Range()
	return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
		xs, narrow := args[0].Narrow()
		if !narrow {
			return false
		}
		if least, _ := kernel.MinMax(xs); least < -limit {
			return false
		}
		ofDigits(out.ResetInts(e.Type, n), xs)
		return true
	}).orByRow(e, env)
}

// mapFloats vectorises a function that can fail only where f is not finite.
func mapFloats(f func(float64) float64) func(*Expr, *Env) batchFunc {
	return func(e *Expr, env *Env) batchFunc {
		return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
			out.Reset(e.Type, n)
			dst, nulls := out.Floats(), args[0].Nulls()
			for i, x := range args[0].Floats() {
				dst[i] = f(x)
				if finite := math.Abs(dst[i]) <= math.MaxFloat64; !finite && (nulls == nil || !nulls[i]) {
					return false
				}
			}
			return true
		}).orByRow(e, env)
	}
}

// compileRounding drops a constant number of decimals from numerics held in 64 bits.
func compileRounding(e *Expr, env *Env) batchFunc {
	drop := int(e.Args[0].Type.Scale) - int(e.Type.Scale)
	if drop < 1 || drop > types.MaxIntPrecision || len(e.Args) == 2 && (!e.Args[1].isValue() || e.Args[1].Value.Int != int64(e.Type.Scale)) {
		return nil
	}
	return dropDecimals(e.Func, drop, e.Type).orByRow(e, env)
}

// dropDecimals rounds as the named function does. A magnitude is cut after adding a bias,
// which depends on the sign.
func dropDecimals(name string, drop int, to types.Type) fastFunc {
	unit := types.Pow10(drop).Lo
	var bias [2]uint64 // for positive and negative values
	switch name {
	case "round":
		bias = [2]uint64{unit / 2, unit / 2}
	case "floor":
		bias[1] = unit - 1
	case "ceil":
		bias[0] = unit - 1
	}
	// Multiplying by the reciprocal is quicker than dividing, and short by at most 1.
	reciprocal := math.MaxUint64 / unit
	lo, hi := to.Range()
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		xs, narrow := args[0].Narrow()
		if !narrow {
			return false
		}
		dst := out.ResetInts(to, n)
		for i, x := range xs {
			sign := x >> 63
			magnitude := uint64((x^sign)-sign) + bias[sign&1]
			quotient, _ := bits.Mul64(magnitude, reciprocal)
			quotient += uint64(kernel.Bit(magnitude-quotient*unit >= unit))
			dst[i] = (int64(quotient) ^ sign) - sign
		}
		least, most := kernel.MinMax(dst)
		return least >= lo && most <= hi
	}
}
