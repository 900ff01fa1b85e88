package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

func (o *optimizer) simplifyNode(n plan.Node) plan.Node {
	plan.Parts{Expr: func(e **expr.Expr) { *e = o.simplify(*e) }}.Visit(n)
	return n
}

// simplify folds constants and brings conditions to the forms that other rules know.
func (o *optimizer) simplify(e *expr.Expr) *expr.Expr { return e.Rewrite(o.simplifyTop) }

func isConst(e *expr.Expr) bool { return e.Op == expr.OpConst }

func (o *optimizer) simplifyTop(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.OpColumn || e.Op == expr.OpConst:
	case e.Op == expr.OpCall && expr.IsSetFunction(e.Func):
	case all(e.Args, isConst) && !e.Volatile():
		// One that fails is left for run time, which may never reach it.
		if value, err := expr.Eval(e, o.Env); err == nil {
			return expr.Const(e.Type, value)
		}
	case e.Op.IsComparison() && e.Args[0].IsFixed() && !e.Args[1].IsFixed():
		return expr.Predicate(e.Op.Mirror(), e.Args[1], e.Args[0])
	case e.Op == expr.OpNot:
		return o.negate(e.Args[0])
	case e.Op == expr.OpAnd:
		return connect(e.Conjuncts(), expr.False, expr.True, expr.And)
	case e.Op == expr.OpOr:
		return factorOr(connect(e.Disjuncts(), expr.True, expr.False, expr.Or))
	}
	return e
}

func (o *optimizer) negate(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.OpNot:
		return e.Args[0]
	case e.Op.IsComparison():
		return expr.Predicate(e.Op.Negate(), e.Args...)
	case e.Op == expr.OpAnd || e.Op == expr.OpOr:
		dual := expr.Predicate(expr.OpAnd+expr.OpOr-e.Op, e.Args...)
		return o.simplifyTop(dual.MapArgs(func(arg *expr.Expr) *expr.Expr { return o.simplifyTop(expr.Not(arg)) }))
	}
	return expr.Not(e)
}

func connect(args []*expr.Expr, decisive, neutral *expr.Expr, join func(...*expr.Expr) *expr.Expr) *expr.Expr {
	if slices.ContainsFunc(args, decisive.Equal) {
		return decisive
	}
	return join(slices.DeleteFunc(args, neutral.Equal)...)
}

// factorOr takes out what every arm requires, so that it can be a join key.
//
//	(a AND b) OR (a AND c)  =>  a AND (b OR c)
func factorOr(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpOr || e.Volatile() {
		return e
	}
	common := e.Args[0].Conjuncts()
	for _, arm := range e.Args[1:] {
		common, _ = lists.Partition(common, func(c *expr.Expr) bool { return slices.ContainsFunc(arm.Conjuncts(), c.Equal) })
	}
	if len(common) == 0 {
		return e
	}
	rest := e.MapArgs(func(arm *expr.Expr) *expr.Expr {
		return expr.And(slices.DeleteFunc(arm.Conjuncts(), func(c *expr.Expr) bool { return slices.ContainsFunc(common, c.Equal) })...)
	})
	return connect(append(common, connect(rest.Disjuncts(), expr.True, expr.False, expr.Or)), expr.False, expr.True, expr.And)
}
