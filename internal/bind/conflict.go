package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// onConflict makes an edit that adds rows heed those of the table, which old reads.
func (b *binder) onConflict(e *edit, t *target, n *ast.OnConflictClause, old plan.Node, position *expr.Expr) (err error) {
	if n.Infer == nil && n.Action == ast.OnConflictAction_ONCONFLICT_UPDATE {
		return sqlerr.New(sqlerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name).")
	}
	if e.arbiters, err = arbiters(draftOf(t.relation), n.Infer); err != nil {
		return err
	}
	if n.Action == ast.OnConflictAction_ONCONFLICT_UPDATE {
		return b.upsert(e, t, n, old, position)
	}
	for _, arbiter := range e.arbiters {
		stored := b.scanTable(t.relation, e.self.name, len(t.columns))
		conds, err := b.sameKey(t.relation.Table.Indexes[arbiter], e.row, stored.columns)
		if err != nil {
			return err
		}
		e.node = &plan.Join{Kind: plan.AntiJoin, Left: e.node, Right: stored.node, Conds: conds, KeepsOrder: true}
	}
	return nil
}

// arbiters returns the unique indexes that ON CONFLICT names; all if it names none.
func arbiters(d *draft, n *ast.InferClause) ([]int, error) {
	var found []int
	switch {
	case n == nil:
		for i, index := range d.Indexes {
			if index.Unique {
				found = append(found, i)
			}
		}
		return found, nil
	case n.WhereClause != nil:
		return nil, sqlerr.Unsupported("a partial index").At(location(n.WhereClause))
	case n.Conname != "":
		if at := d.indexNamed(n.Conname); at >= 0 && d.Indexes[at].Unique {
			return []int{at}, nil
		}
		if d.foreignKeyNamed(n.Conname) >= 0 {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
		}
		return nil, d.unknownConstraint(n.Conname)
	}
	elems := indexElems(n.IndexElems)
	if slices.ContainsFunc(elems, hasDirection) {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause")
	}
	fields, err := d.keyFields(elems)
	if err != nil {
		return nil, placed(err, int(n.Location))
	}
	if found = uniqueOn(&d.Table, fieldNames(&d.Table, fields)); found == nil {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	return found, nil
}

// sameKey returns the conditions under which a new row has a stored one's key.
func (b *binder) sameKey(index catalog.Index, row []*expr.Expr, stored []column) ([]*expr.Expr, error) {
	return each(index.Fields, func(field int) (*expr.Expr, error) { return expr.Operator("=", row[field], stored[field].value, b.Env) })
}

// upsert binds DO UPDATE. All its arbiters have the same columns.
func (b *binder) upsert(e *edit, t *target, n *ast.OnConflictClause, old plan.Node, position *expr.Expr) error {
	proposed := e.node.(*plan.Project)
	conds, err := b.sameKey(t.relation.Table.Indexes[e.arbiters[0]], e.row, e.self.columns)
	if err != nil {
		return err
	}
	excluded := b.register(e.scope, &relation{name: "excluded", columns: withColumns(e.self.columns, proposed.Cols)})
	s := e.scope.seeing([]*relation{e.self, excluded})
	updated, err := b.assignments(s, t, e.self.columns, n.TargetList)
	if err != nil {
		return err
	}
	where, err := b.condition(s, n.WhereClause, clause{name: "WHERE"})
	if err != nil {
		return err
	}
	isNew := isNull(position)
	e.node, e.position = &plan.Join{Kind: plan.LeftJoin, Left: proposed, Right: old, Conds: conds, KeepsOrder: true}, position
	if where != nil {
		e.node = filter(e.node, expr.Case(isNew, expr.True, where))
		conds = append(slices.Clone(conds), where)
	}
	e.volatile = isVolatile(filter(proposed.Input, expr.And(conds...)))
	for i, c := range t.columns {
		e.volatile = e.volatile || proposed.Exprs[i].Volatile() && readsColumn(proposed.Cols[i].ID, conds...)
		// SET may have stretched the column since the new row was cast.
		both, err := each([]*expr.Expr{e.row[i], updated[i]}, func(value *expr.Expr) (*expr.Expr, error) { return b.coerce(value, c.Type, expr.Assignment) })
		if err != nil {
			return err
		}
		e.row[i] = expr.Case(isNew, both[0], both[1])
	}
	return nil
}
