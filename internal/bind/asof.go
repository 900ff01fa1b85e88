package bind

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const asOfHint = "Write equalities and one of <, <=, > and >= between the two sides, joined by AND."

// takeNearest moves an ASOF join's one inequality between its sides from Conds to Bounds.
func takeNearest(join *plan.Join) error {
	left, right := join.Left.Columns(), join.Right.Columns()
	reads := func(e *expr.Expr, columns []expr.Column) bool {
		return e.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && plan.Position(columns, e.Column) >= 0 })
	}
	var rest []*expr.Expr
	for _, cond := range join.Conds {
		if cond.Op >= expr.OpLt && cond.Op <= expr.OpGe {
			b := plan.JoinBound{Left: cond.Args[0], Right: cond.Args[1], Op: cond.Op}
			if !reads(b.Left, left) {
				b = b.Mirror()
			}
			if reads(b.Left, left) && !reads(b.Left, right) && reads(b.Right, right) && !reads(b.Right, left) {
				join.Bounds = append(join.Bounds, b)
				continue
			}
		}
		rest = append(rest, cond)
	}
	switch join.Conds, join.Nearest = rest, true; len(join.Bounds) {
	case 0:
		return sqlerr.New(sqlerr.SyntaxError, "ASOF JOIN has no inequality between its sides").WithHint(asOfHint)
	case 1:
		return nil
	}
	return sqlerr.New(sqlerr.SyntaxError, "ASOF JOIN has more than one inequality between its sides").WithHint(asOfHint)
}
