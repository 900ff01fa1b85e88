package expr

import (
	"math"
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func compileAbs(e *Expr, env *Env) batchFunc {
	if e.Type.Kind() == types.FloatKind {
		return mapFloats(math.Abs)(e, env)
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
		dst := out.ResetInts(e.Type, n)
		for i, x := range xs {
			dst[i] = max(x, -x)
		}
		return true
	}).orByRow(e, env)
}

// mapFloats vectorises a function that is defined for every float.
func mapFloats(f func(float64) float64) func(*Expr, *Env) batchFunc {
	return func(e *Expr, env *Env) batchFunc {
		return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
			out.Reset(e.Type, n)
			dst := out.Floats()
			for i, x := range args[0].Floats() {
				dst[i] = f(x)
			}
			return true
		}).orByRow(e, env)
	}
}

// compileRounding drops a constant number of decimals from numerics held in 64 bits.
// A magnitude is cut after adding a bias, which depends on the sign.
func compileRounding(e *Expr, env *Env) batchFunc {
	drop := int(e.Args[0].Type.Scale) - int(e.Type.Scale)
	if drop < 1 || drop > types.MaxIntPrecision || len(e.Args) == 2 && (!e.Args[1].isValue() || e.Args[1].Value.Int != int64(e.Type.Scale)) {
		return nil
	}
	unit := types.Pow10(drop).Lo
	var bias [2]uint64 // for positive and negative values
	switch e.Func {
	case "round":
		bias = [2]uint64{unit / 2, unit / 2}
	case "floor":
		bias[1] = unit - 1
	case "ceil":
		bias[0] = unit - 1
	}
	// Multiplying by the reciprocal is quicker than dividing, and short by at most 1.
	reciprocal := math.MaxUint64 / unit
	return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
		xs, narrow := args[0].Narrow()
		if !narrow {
			return false
		}
		dst := out.ResetInts(e.Type, n)
		for i, x := range xs {
			sign := x >> 63
			magnitude := uint64((x^sign)-sign) + bias[sign&1]
			quotient, _ := bits.Mul64(magnitude, reciprocal)
			quotient += uint64(kernel.Bit(magnitude-quotient*unit >= unit))
			dst[i] = (int64(quotient) ^ sign) - sign
		}
		return true
	}).orByRow(e, env)
}
