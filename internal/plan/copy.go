package plan

import "github.com/tenondb/tenon/internal/expr"

// CopyAll returns a bound plan that shares no node with root, under the same ids, so that
// both can be optimised.
func CopyAll(root Node) Node {
	return (&copier{map[*Shared]*Shared{}, map[expr.Subquery]*Subquery{}}).node(root)
}

type copier struct {
	shared     map[*Shared]*Shared
	subqueries map[expr.Subquery]*Subquery
}

func (c *copier) node(original Node) Node {
	n := Copy(original)
	for _, input := range n.Inputs() {
		*input = c.node(*input)
	}
	if scan, ok := n.(*SharedScan); ok {
		if c.shared[scan.Shared] == nil {
			c.shared[scan.Shared] = &Shared{Name: scan.Shared.Name, Plan: c.node(scan.Shared.Plan), Optional: scan.Shared.Optional}
		}
		scan.Shared = c.shared[scan.Shared]
	}
	Parts{Expr: func(e **expr.Expr) { *e = (*e).Rewrite(c.subquery) }}.Visit(n)
	return n
}

func (c *copier) subquery(e *expr.Expr) *expr.Expr {
	original, ok := e.Subquery.(*Subquery)
	if !ok {
		return e
	}
	if c.subqueries[original] == nil {
		copied := &Subquery{Kind: original.Kind, Plan: c.node(original.Plan)}
		if original.Test != nil {
			copied.Test = original.Test.Rewrite(c.subquery)
		}
		c.subqueries[original] = copied
	}
	e = e.WithArgs()
	e.Subquery = c.subqueries[original]
	return e
}
