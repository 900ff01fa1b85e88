package expr

import "github.com/tenondb/tenon/internal/types"

// Placeholder returns a NULL that stands for a parameter of type *t. If that is
// Unknown, the first cast of the NULL sets it.
func Placeholder(t *types.Type) *Expr {
	e := Const(*t, types.Null)
	e.parameterType = t
	return e
}

// infer notes that e is read as a type.
func (e *Expr) infer(t types.Type) {
	if e.parameterType != nil && e.parameterType.ID == types.Unknown && e.Type.ID == types.Unknown {
		*e.parameterType = t.Bare()
	}
}
