package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func subqueryExpr(t types.Type, sub *plan.Subquery) *expr.Expr {
	return &expr.Expr{Op: expr.OpSubquery, Type: t, Subquery: sub}
}

// scalarSubquery reads a plan of one column.
func scalarSubquery(node plan.Node) *expr.Expr {
	return subqueryExpr(node.Columns()[0].Type, &plan.Subquery{Kind: plan.ScalarSubquery, Plan: node})
}

func (b *binder) subquery(s *scope, n *ast.SubLink) (*expr.Expr, error) {
	r, err := b.subselect(s, n.Subselect)
	if err != nil {
		return nil, err
	}
	e, err := b.readSubquery(s, n, r)
	if err != nil {
		return nil, err
	}
	inner := e
	if e.Op != expr.OpSubquery {
		inner = e.Args[0] // under NOT or COALESCE
	}
	inner.Variant = b.twinNumber(s, n, r.node)
	return e, nil
}

func (b *binder) readSubquery(s *scope, n *ast.SubLink, r *result) (*expr.Expr, error) {
	switch n.SubLinkType {
	case ast.SubLinkType_EXISTS_SUBLINK:
		return subqueryExpr(expr.Boolean, &plan.Subquery{Kind: plan.ExistsSubquery, Plan: r.node}), nil
	case ast.SubLinkType_ANY_SUBLINK, ast.SubLinkType_ALL_SUBLINK:
		return b.quantifiedSubquery(s, n, r)
	}
	if len(r.columns) != 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "subquery must return only one column")
	}
	if n.SubLinkType == ast.SubLinkType_ARRAY_SUBLINK {
		return b.arraySubquery(r)
	}
	b.subqueryNames[n] = r.columns[0].name
	return scalarSubquery(r.node), nil
}

func (b *binder) quantifiedSubquery(s *scope, n *ast.SubLink, r *result) (*expr.Expr, error) {
	left, err := b.row(s, n.Testexpr)
	if err != nil {
		return nil, err
	}
	if err := checkSubqueryWidth(r, len(left)); err != nil {
		return nil, err
	}
	symbol := "=" // IN names no operator
	if len(n.OperName) > 0 {
		if symbol, err = builtinName(n.OperName); err != nil {
			return nil, err
		}
	}
	test, err := b.applyToRows(symbol, left, values(r.columns))
	if err != nil {
		return nil, err
	}
	if test.Type.ID != types.Bool {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", test.Type.Name())
	}
	all := n.SubLinkType == ast.SubLinkType_ALL_SUBLINK
	if all {
		test = negation(test)
	}
	return negateIf(all, subqueryExpr(expr.Boolean, &plan.Subquery{Kind: plan.AnySubquery, Plan: r.node, Test: test})), nil
}

// negation is NOT e, as a comparison if e is one.
func negation(e *expr.Expr) *expr.Expr {
	if e.Op.IsComparison() {
		return expr.Predicate(e.Op.Negate(), e.Args...)
	}
	return expr.Not(e)
}

func checkSubqueryWidth(r *result, want int) error {
	switch {
	case len(r.columns) > want:
		return sqlerr.New(sqlerr.SyntaxError, "subquery has too many columns")
	case len(r.columns) < want:
		return sqlerr.New(sqlerr.SyntaxError, "subquery has too few columns")
	}
	return nil
}

// rowSubquery returns a scalar subquery for each column of one shared plan.
func (b *binder) rowSubquery(s *scope, n *ast.SubLink, width int) ([]*expr.Expr, error) {
	r, err := b.subselect(s, n.Subselect)
	if err != nil {
		return nil, err
	}
	shared := &plan.Shared{Name: "row", Plan: r.node}
	var fields []*expr.Expr
	for i, c := range b.freshColumns(r.columns) {
		fields = append(fields, scalarSubquery(&plan.SharedScan{Shared: shared, Cols: []expr.Column{c}, Fields: []int{i}}))
	}
	return fields, checkSubqueryWidth(r, width)
}

// arraySubquery binds ARRAY(subquery) as array_agg in the subquery's order.
func (b *binder) arraySubquery(r *result) (*expr.Expr, error) {
	element := r.columns[0].value
	if element.Type.ID == types.Array {
		return nil, sqlerr.Unsupported("an array of more than one dimension")
	}
	input := r.node
	if r.sorted != nil {
		input = r.sorted
	}
	call := plan.AggCall{
		Out:  b.ids.Column("array", types.ArrayOf(element.Type)),
		Func: "array_agg", Args: []expr.Column{element.AsColumn()}, Order: r.order,
	}
	return coalesce(scalarSubquery(&plan.Aggregate{Input: input, Calls: []plan.AggCall{call}}), emptyArray(element.Type)), nil
}
