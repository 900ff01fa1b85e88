package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// guardOf returns the condition under which e computes the argument that follows
// the given ones. A guard is nil for what is always computed.
func guardOf(e *expr.Expr, before []*expr.Expr, outer *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCase && e.Op != expr.OpCoalesce && e.Op != expr.OpAnd && e.Op != expr.OpOr {
		return outer
	}
	conds := []*expr.Expr{expr.True}
	if outer != nil {
		conds[0] = outer
	}
	isNot := func(arg, truth *expr.Expr) *expr.Expr {
		return expr.Not(expr.Predicate(expr.OpNotDistinct, arg, truth))
	}
	for i, arg := range before {
		switch {
		case e.Op == expr.OpCoalesce:
			conds = append(conds, expr.Predicate(expr.OpIsNull, arg))
		case e.Op == expr.OpAnd:
			conds = append(conds, isNot(arg, expr.False))
		case e.Op == expr.OpCase && i%2 == 1:
		case e.Op == expr.OpCase && i == len(before)-1:
			conds = append(conds, arg)
		default:
			conds = append(conds, isNot(arg, expr.True))
		}
	}
	return expr.And(conds...)
}

// mask makes a subquery that may fail on outer values see NULL in their place,
// in the rows that do not need it. It changes right, and returns the new test.
func (o *optimizer) mask(input *plan.Node, right plan.Node, test []*expr.Expr, guard *expr.Expr) []*expr.Expr {
	if guard == nil || guard.Op == expr.OpConst || !inlinable(guard) {
		return test
	}
	columns := freeColumns(filter(right, test))
	outer := setOf(columns)
	mayFail := func(e *expr.Expr) bool { return outer.touches(e) && e.CanFail() }
	fails := slices.ContainsFunc(test, mayFail)
	plan.Walk(right, func(n plan.Node) {
		plan.Parts{Expr: func(e **expr.Expr) { fails = fails || mayFail(*e) }}.Visit(n)
	})
	if !fails {
		return test
	}
	exprs := plan.Refs(columns)
	for i, e := range exprs {
		exprs[i] = expr.Case(guard, e, expr.Const(e.Type, types.Null))
	}
	var masked []expr.Column
	*input, masked = o.extend(*input, exprs)
	renames := substitutionOf(columns, plan.Refs(masked))
	plan.Walk(right, renames.rename)
	return renames.applyAll(test)
}
