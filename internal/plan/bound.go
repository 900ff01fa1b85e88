package plan

import (
	"math"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// A Bound says that a column is not NULL and lies from Min to Max, inclusive. An
// end that is NULL is open; a column of IntKind has no open ends.
type Bound struct {
	Column   expr.Column
	Min, Max types.Value
	// Exact says that the condition holds for all such values.
	Exact bool
}

// BoundOf returns what a condition says of one column's range, if anything.
func BoundOf(cond *expr.Expr) (Bound, bool) {
	if !cond.Op.IsComparison() && cond.Op != expr.OpIn || cond.Op == expr.OpNe || cond.Args[0].Op != expr.OpColumn {
		return Bound{}, false
	}
	b := Bound{Column: cond.Args[0].AsColumn(), Min: types.Null, Max: types.Null}
	for _, arg := range cond.Args[1:] {
		if arg.Op != expr.OpConst || arg.Value.Null {
			return Bound{}, false
		}
		if b.Min.Null || types.Compare(b.Column.Type, arg.Value, b.Min) < 0 {
			b.Min = arg.Value
		}
		if b.Max.Null || types.Compare(b.Column.Type, arg.Value, b.Max) > 0 {
			b.Max = arg.Value
		}
	}
	switch cond.Op {
	case expr.OpLt, expr.OpLe:
		b.Min = types.Null
	case expr.OpGt, expr.OpGe:
		b.Max = types.Null
	}
	if b.Column.Type.Kind() == types.IntKind {
		b.closeInts(cond.Op)
	}
	return b, true
}

func (b *Bound) closeInts(op expr.Op) {
	b.Exact = op != expr.OpIn
	if b.Min.Null {
		b.Min = types.Value{Int: math.MinInt64}
	}
	if b.Max.Null {
		b.Max = types.Value{Int: math.MaxInt64}
	}
	switch {
	case op == expr.OpLt && b.Max.Int > math.MinInt64:
		b.Max.Int--
	case op == expr.OpGt && b.Min.Int < math.MaxInt64:
		b.Min.Int++
	case op == expr.OpLt || op == expr.OpGt:
		b.Exact = false
	}
}
