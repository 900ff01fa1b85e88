package expr

import (
	"github.com/tenondb/tenon/internal/types"
)

// NumericTypes returns the types that e's numbers have if stored in a bare
// numeric or an array of them. There are none for NULL.
func NumericTypes(e *Expr, env *Env) []types.Type {
	t := e.Type
	if t.ID == types.Array {
		t = t.Element()
	}
	switch e = fold(e, env); {
	case e.isNull():
		return nil
	case isExact(t):
		return []types.Type{t}
	case e.isValue():
		if t, _, err := types.ParseDecimal(string(appendSignificant(nil, e.Type, e.Value, env))); err == nil {
			return []types.Type{t}
		}
	}
	return []types.Type{types.AnyNumeric()}
}

// HoldingAll returns a numeric for the values of some exact types, or for their
// elements. It is Loose unless they agree on a scale.
func HoldingAll(held []types.Type) types.Type {
	whole, scale, loose := 0, 0, false
	for _, t := range held {
		whole, scale = max(whole, typeDigits(t)), max(scale, int(t.Scale))
		loose = loose || t.Loose || t.Scale != held[0].Scale
	}
	return numericType(whole, scale, loose)
}
