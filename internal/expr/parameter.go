package expr

import (
	"errors"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const parameterFunc = "statement parameter"

// Parameter returns $number, whose value each run takes from Env.Arguments. It is never NULL.
func Parameter(number int, t types.Type) *Expr {
	return internal(parameterFunc).node(t, Bigint(int64(number)))
}

// IsFixed reports whether e is a constant or a parameter.
func (e *Expr) IsFixed() bool { return e.Op == OpConst || e.IsParameter() }

// IsParameter reports whether Parameter made e.
func (e *Expr) IsParameter() bool { return e.Op == OpCall && e.Func == parameterFunc }

// errNoArgument keeps a parameter from being folded into a plan that outlives its value.
var errNoArgument = errors.New("the value of a parameter is not known yet")

func (r *registry) addParameters() {
	r.define(parameterFunc+"(int8) int8", nil).vectorized(compileParameter).safe()
}

func compileParameter(e *Expr, env *Env) batchFunc {
	return func(out *vector.Vector, _ []*vector.Vector, n int) error {
		if env.Arguments == nil {
			return errNoArgument
		}
		out.SetConst(e.Type, env.Arguments[e.Args[0].Value.Int-1], n)
		return nil
	}
}
