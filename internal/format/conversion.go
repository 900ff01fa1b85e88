package format

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// Conversion casts a typed input column for a table's column. Text becomes any
// type, as the text of a CSV file would.
func Conversion(from expr.Column, to types.Type, env *expr.Env) (*expr.Expr, error) {
	how := expr.Assignment
	if from.Type.IsText() && !to.IsText() {
		how = expr.Explicit
	}
	return expr.Coerce(from.Ref(), to, how, env)
}
