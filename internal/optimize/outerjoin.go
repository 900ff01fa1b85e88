package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// strengthenJoins stops an outer join from padding rows that would be dropped
// anyway. above holds conditions that a row of n must meet to matter.
//
//	Filter b.x > 0              Filter b.x > 0
//	  Join left a, b     =>       Join inner a, b
func strengthenJoins(node plan.Node, above []*expr.Expr) {
	switch n := node.(type) {
	case *plan.Filter:
		strengthenJoins(n.Input, slices.Concat(above, n.Conds))
	case *plan.Project:
		below, _ := lists.Partition(substitutionOf(n.Cols, n.Exprs).applyAll(above), inlinable)
		strengthenJoins(n.Input, below)
	case *plan.Join:
		if n.Kind.KeepsRight() {
			padsLeft := n.Kind.PadsLeft() && !rejectNulls(above, setOf(n.Left.Columns()))
			padsRight := n.Kind.PadsRight() && !rejectNulls(above, setOf(n.Right.Columns()))
			n.Kind = map[[2]bool]plan.JoinKind{{false, true}: plan.LeftJoin, {true, false}: plan.RightJoin, {true, true}: plan.FullJoin}[[2]bool{padsLeft, padsRight}]
		}
		if n.Kind == plan.RightJoin {
			n.Kind, n.Left, n.Right = plan.LeftJoin, n.Right, n.Left
		}
		both := slices.Concat(above, n.Conds)
		switch n.Kind {
		case plan.InnerJoin, plan.SemiJoin:
			strengthenJoins(n.Left, both)
			strengthenJoins(n.Right, both)
		case plan.FullJoin:
			strengthenJoins(n.Left, nil)
			strengthenJoins(n.Right, nil)
		default:
			strengthenJoins(n.Left, above)
			strengthenJoins(n.Right, n.Conds)
		}
	case *plan.AsOfJoin:
		if rejectNulls(above, setOf(n.Right.Columns())) {
			n.Kind = plan.InnerJoin
		}
		strengthenJoins(n.Left, above)
		strengthenJoins(n.Right, nil)
	default:
		mapInputs(n, func(input plan.Node) plan.Node {
			strengthenJoins(input, nil)
			return input
		})
	}
}
