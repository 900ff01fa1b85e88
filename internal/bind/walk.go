package bind

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// subqueryOf returns the subquery that e is, or nil.
func subqueryOf(e *expr.Expr) *plan.Subquery {
	sub, _ := e.Subquery.(*plan.Subquery)
	return sub
}

// isConstant reports whether e can be computed once, without any row.
func isConstant(e *expr.Expr) bool { return e.Op == expr.OpConst || !e.Varies() }

// expressions returns the places where a node holds expressions.
func expressions(node plan.Node) (places []**expr.Expr) {
	plan.Parts{Expr: func(place **expr.Expr) { places = append(places, place) }}.Visit(node)
	return places
}

// A walker visits plans and expressions, and the subqueries and shared plans in
// them, each plan node once. Either function may be nil.
type walker struct {
	onNode func(plan.Node)
	onExpr func(*expr.Expr)
	seen   map[plan.Node]bool
}

func (w *walker) plan(node plan.Node) {
	if w.seen[node] {
		return
	}
	if w.seen == nil {
		w.seen = map[plan.Node]bool{}
	}
	w.seen[node] = true
	if w.onNode != nil {
		w.onNode(node)
	}
	for _, place := range expressions(node) {
		w.expr(*place)
	}
	for _, input := range node.Inputs() {
		w.plan(*input)
	}
	if scan, ok := node.(*plan.SharedScan); ok {
		w.plan(scan.Shared.Plan)
	}
}

func (w *walker) expr(e *expr.Expr) {
	if w.onExpr != nil {
		w.onExpr(e)
	}
	for _, arg := range e.Args {
		w.expr(arg)
	}
	if sub := subqueryOf(e); sub != nil {
		w.plan(sub.Plan)
		if sub.Test != nil {
			w.expr(sub.Test)
		}
	}
}

// findReference returns a reference, in the expressions or their subqueries, to
// a column of the given origin; nil if there is none.
func (b *binder) findReference(from origin, list ...*expr.Expr) *expr.Expr {
	var found *expr.Expr
	w := walker{onExpr: func(e *expr.Expr) {
		if found == nil && e.Op == expr.OpColumn && b.origins[e.Column] == from {
			found = e
		}
	}}
	for _, e := range list {
		w.expr(e)
	}
	return found
}

func isVolatile(root plan.Node) bool {
	volatile := false
	w := walker{onNode: func(node plan.Node) {
		for _, place := range expressions(node) {
			volatile = volatile || (*place).Volatile()
		}
	}}
	w.plan(root)
	return volatile
}
