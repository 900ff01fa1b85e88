package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) update(n *ast.UpdateStmt) (Statement, error) {
	t, err := b.writeTarget(n.Relation, nil)
	if err != nil {
		return nil, err
	}
	return b.write(t, "UPDATE", n.WithClause, n.ReturningClause, func(outer *scope) (*edit, error) {
		e, err := b.chosenRows(outer, t, n.Relation, n.FromClause, n.WhereClause)
		if err != nil {
			return nil, err
		}
		e.adds = true
		e.row, err = b.assignments(e.scope, t, e.self.columns, n.TargetList)
		return e, err
	})
}

func (b *binder) delete(n *ast.DeleteStmt) (Statement, error) {
	t, err := b.writeTarget(n.Relation, nil)
	if err != nil {
		return nil, err
	}
	return b.write(t, "DELETE", n.WithClause, n.ReturningClause, func(outer *scope) (*edit, error) {
		return b.chosenRows(outer, t, n.Relation, n.UsingClause, n.WhereClause)
	})
}

// chosenRows returns the edit that removes the target's rows that meet a
// condition, joined to some other FROM items.
func (b *binder) chosenRows(outer *scope, t *target, n *ast.RangeVar, others []*ast.Node, where *ast.Node) (*edit, error) {
	s := newLevel(outer, "FROM clause of their own query level")
	rows, position := b.scanWithPositions(t.relation, aliasOr(n.Alias, n.Relname))
	self, err := b.offerTarget(s, t, n, rows)
	if err != nil {
		return nil, err
	}
	from, err := b.from(s, others)
	if err != nil {
		return nil, err
	}
	if err := checkNamesDiffer([]*relation{self}, from.relations); err != nil {
		return nil, placed(err, int(n.Location))
	}
	s.relations = append([]*relation{self}, from.relations...)
	node := rows.node
	if len(others) > 0 {
		node = &plan.Join{Kind: plan.InnerJoin, Left: node, Right: from.node}
	}
	condition, err := b.condition(s, where, clause{name: "WHERE"})
	if err != nil {
		return nil, err
	}
	node = filter(node, condition)
	return &edit{node: node, position: position, scope: s, self: self, repeats: len(others) > 0, volatile: isVolatile(node)}, nil
}

// assignments binds a SET list, and returns the row that it makes of the old one.
func (b *binder) assignments(s *scope, t *target, old []column, list []*ast.Node) ([]*expr.Expr, error) {
	defer s.level.enter(clause{name: "UPDATE"})()
	row, assigned := values(old), map[int]bool{}
	var several []*expr.Expr // the values of the last (a, b) = …
	for _, node := range list {
		item := node.GetResTarget()
		at := int(item.Location)
		field, err := t.field(old, item)
		if err != nil {
			return nil, err
		}
		if assigned[field] {
			return nil, sqlerr.New(sqlerr.SyntaxError, `multiple assignments to same column "%s"`, item.Name).At(at)
		}
		assigned[field] = true
		var value *expr.Expr
		if multiple := item.Val.GetMultiAssignRef(); multiple == nil {
			value, err = b.valueOrDefault(s, item.Val)
		} else if multiple.Colno > 1 {
			value = several[multiple.Colno-1]
		} else if several, err = b.severalValues(s, multiple); err == nil {
			value = several[0]
		}
		switch {
		case err != nil:
		case value == nil:
			value, err = b.defaultOf(t.columns[field])
		case t.alwaysGenerated(field):
			err = sqlerr.New(sqlerr.GeneratedAlways, `column "%s" can only be updated to DEFAULT`, item.Name).
				WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, item.Name)
		}
		if row[field] = value; err == nil {
			err = b.fit(t, field, row[field:field+1])
		}
		if err != nil {
			return nil, placed(err, at)
		}
	}
	return row, nil
}

// valueOrDefault binds an expression; nil for the keyword DEFAULT.
func (b *binder) valueOrDefault(s *scope, node *ast.Node) (*expr.Expr, error) {
	if node.GetSetToDefault() != nil {
		return nil, nil
	}
	return b.expr(s, node)
}

// severalValues binds the right side of SET (a, b) = ….
func (b *binder) severalValues(s *scope, n *ast.MultiAssignRef) ([]*expr.Expr, error) {
	if link := n.Source.GetSubLink(); link.GetSubLinkType() == ast.SubLinkType_EXPR_SUBLINK {
		return b.rowSubquery(s, link, int(n.Ncolumns))
	}
	row := n.Source.GetRowExpr()
	if row == nil {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
	}
	var list []*expr.Expr
	for _, node := range row.Args {
		if ref := node.GetColumnRef(); isStar(ref) {
			columns, err := s.expand(ref)
			if err != nil {
				return nil, err
			}
			list = append(list, values(columns)...)
			continue
		}
		value, err := b.valueOrDefault(s, node)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	if len(list) != int(n.Ncolumns) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "number of columns does not match number of values")
	}
	return list, nil
}
