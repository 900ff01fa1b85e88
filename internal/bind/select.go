package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// query binds a SELECT, VALUES or set operation, with its WITH, ORDER BY and LIMIT.
func (b *binder) query(outer *scope, stmt *ast.SelectStmt) (*result, error) {
	defer b.ascend()
	if err := b.descend(); err != nil {
		return nil, err
	}
	if err := refuse(-1, feature{stmt.IntoClause != nil, "SELECT INTO"}, feature{len(stmt.LockingClause) > 0, "FOR UPDATE or FOR SHARE"}); err != nil {
		return nil, err
	}
	return b.with(outer, stmt.WithClause, func(outer *scope) (*result, error) {
		var r *result
		var err error
		switch {
		case stmt.Larg != nil:
			r, err = b.setOperation(outer, stmt)
		case len(stmt.ValuesLists) > 0:
			r, err = b.valuesList(outer, stmt.ValuesLists)
		default:
			return b.plainSelect(outer, stmt)
		}
		if err != nil || !hasTail(stmt) && stmt != b.paged {
			return r, err
		}
		return b.sortResult(outer, stmt, r)
	})
}

// hasTail reports whether a query has ORDER BY, LIMIT or OFFSET.
func hasTail(stmt *ast.SelectStmt) bool {
	return len(stmt.SortClause) > 0 || stmt.LimitCount != nil || stmt.LimitOffset != nil
}

func (b *binder) plainSelect(outer *scope, stmt *ast.SelectStmt) (*result, error) {
	s := newLevel(outer, "FROM clause of their own query level")
	l := s.level
	from, err := b.from(s, stmt.FromClause)
	if err != nil {
		return nil, err
	}
	s.relations = from.relations
	l.clause = clause{name: "SELECT", aggregates: true, windows: true, sets: true}
	if err := b.defineWindows(s, stmt.WindowClause); err != nil {
		return nil, err
	}
	outputs, err := b.selectList(s, stmt.TargetList)
	if err != nil {
		return nil, err
	}
	where, err := b.condition(s, stmt.WhereClause, clause{name: "WHERE"})
	if err != nil {
		return nil, err
	}
	if b.druid() {
		l.outputs = outputs
	}
	having, err := b.condition(s, stmt.HavingClause, clause{name: "HAVING", aggregates: true})
	if err != nil {
		return nil, err
	}
	t, err := b.tail(s, stmt, outputs)
	if err != nil {
		return nil, err
	}
	if err := b.groupBy(s, stmt, outputs); err != nil {
		return nil, err
	}

	node := filter(from.node, where)
	var up *lifter
	if g := &l.grouping; g.sets != nil || g.calls != nil || g.masks != nil || having != nil {
		if node, up, err = b.planGroups(l, node); err != nil {
			return nil, err
		}
		node = filter(node, up.lift(having))
	}
	for _, w := range l.windows {
		node = b.planWindow(w, node, up)
	}
	return b.planTail(t, b.planSets(l, node, up, func(*setCall) bool { return true }), up)
}

// sortResult applies ORDER BY and LIMIT to VALUES or a set operation.
func (b *binder) sortResult(outer *scope, stmt *ast.SelectStmt, r *result) (*result, error) {
	s := newLevel(outer, "ORDER BY")
	s.relations = []*relation{b.register(s, &relation{columns: r.columns})}
	t, err := b.tail(s, stmt, r.columns)
	if err != nil {
		return nil, err
	}
	for _, item := range t.order {
		if stmt.Larg != nil && indexOf(values(r.columns), item.value) < 0 {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
				WithDetail("Only result column names can be used, not expressions or functions.").At(offset(item.value))
		}
	}
	return b.planTail(t, r.node, nil)
}

func (b *binder) selectList(s *scope, targets []*ast.Node) ([]column, error) {
	var outputs []column
	for _, node := range targets {
		target := node.GetResTarget()
		columns, err := b.selectItem(s, target.Val)
		if err != nil {
			return nil, err
		}
		for _, c := range columns {
			if target.Name != "" && !isStar(target.Val.GetColumnRef()) {
				c.name, c.fromFile, c.formerName = target.Name, false, ""
			} else if b.druid() {
				c.name = druidName(target.Val, c, len(outputs))
			}
			if c.value.Type.ID == types.Unknown {
				c.literal, c.value = c.value, asText(c.value)
			}
			outputs = append(outputs, c)
		}
		if err := b.checkWidth(len(outputs)); err != nil {
			return nil, placed(err, int(target.Location))
		}
	}
	return outputs, nil
}

// selectItem binds an expression, or all the columns of a star, and names them.
func (b *binder) selectItem(s *scope, node *ast.Node) ([]column, error) {
	ref := node.GetColumnRef()
	if ref == nil {
		value, err := b.expr(s, node)
		if err != nil {
			return nil, err
		}
		name, _ := b.outputName(node)
		return []column{{name: name, value: value, declared: len(node.GetTypeCast().GetTypeName().GetTypmods()) > 0}}, nil
	}
	columns, err := s.expand(ref)
	use(columns...)
	for i := range columns {
		columns[i].value = b.located(columns[i].value, int(ref.Location))
	}
	return columns, placed(err, int(ref.Location))
}

// expand returns copies of the columns that a reference or star names.
func (s *scope) expand(ref *ast.ColumnRef) ([]column, error) {
	switch {
	case !isStar(ref):
		c, err := s.resolve(ref)
		if err != nil {
			return nil, err
		}
		return []column{*c}, nil
	case len(ref.Fields) > 1:
		r, err := s.qualifier(ref.Fields[:len(ref.Fields)-1])
		if err != nil {
			return nil, err
		}
		return slices.Clone(r.columns), nil
	case len(s.relations) == 0:
		return nil, sqlerr.New(sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	return visibleColumns(s.relations), nil
}

func values(columns []column) []*expr.Expr {
	list := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		list[i] = c.value
	}
	return list
}

// pick returns a node that produces exactly the given columns of its input.
func (b *binder) pick(input plan.Node, columns []expr.Column) plan.Node {
	p := b.project(input)
	for _, c := range columns {
		p.add(c.Name, c.Ref())
	}
	return p.finish()
}
