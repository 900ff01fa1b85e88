package expr

import (
	"math"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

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
