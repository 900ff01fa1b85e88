package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A target is the columns of a relation that a statement lists.
type target struct {
	relation *catalog.Relation
	all      []column
	fields   []int // positions in all
	listed   []*ast.Node
}

// target resolves a relation and a list of its columns; an empty list is all.
func (b *binder) target(n *ast.RangeVar, list []*ast.Node) (*target, error) {
	r := b.findRelation(n)
	if r == nil {
		return nil, b.unknownTable(nil, n)
	}
	t := &target{relation: r, all: storedColumns(r), listed: list}
	if len(list) == 0 {
		for i := range t.all {
			t.fields = append(t.fields, i)
		}
	}
	for _, node := range list {
		name, at := node.GetString_().GetSval(), int(n.Location)
		if c := node.GetResTarget(); c != nil {
			name, at = c.Name, int(c.Location)
		}
		found := matchName(t.all, name)
		switch {
		case len(found) == 0:
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, n.Relname).
				Suggest(name, columnNames(t.all)).At(at)
		case len(found) > 1:
			return nil, placed(ambiguousColumn(name), at)
		case slices.Contains(t.fields, found[0]):
			return nil, duplicateColumn(name).At(at)
		}
		t.fields = append(t.fields, found[0])
	}
	return t, nil
}

// writeTarget is target for a statement that adds rows.
func (b *binder) writeTarget(n *ast.RangeVar, list []*ast.Node) (*target, error) {
	t, err := b.target(n, list)
	if err == nil && t.relation.View != nil {
		return nil, sqlerr.Unsupported("writing to a view").At(int(n.Location))
	}
	return t, err
}

func (b *binder) insert(n *ast.InsertStmt) (Statement, error) {
	at := int(n.Relation.Location)
	if err := refuse(at, feature{n.OnConflictClause != nil, "ON CONFLICT"}, feature{n.ReturningClause != nil, "RETURNING"},
		feature{n.Override > ast.OverridingKind_OVERRIDING_NOT_SET, "OVERRIDING"}); err != nil {
		return nil, err
	}
	for _, node := range n.Cols {
		if c := node.GetResTarget(); len(c.Indirection) > 0 {
			return nil, sqlerr.Unsupported("inserting into a part of a column").At(int(c.Location))
		}
	}
	t, err := b.writeTarget(n.Relation, n.Cols)
	if err != nil {
		return nil, err
	}
	r, err := b.with(nil, n.WithClause, func(s *scope) (*result, error) {
		switch stmt := n.SelectStmt.GetSelectStmt(); {
		case stmt == nil: // DEFAULT VALUES
			return &result{node: plan.OneRow()}, nil
		case len(stmt.ValuesLists) > 0 && !hasTail(stmt) && stmt.WithClause == nil:
			return b.insertedValues(s, t, stmt.ValuesLists)
		default:
			return b.query(s, stmt)
		}
	})
	if err != nil {
		return nil, err
	}
	insert, err := b.store(t, r, "INSERT 0")
	return insert, placed(err, at)
}

// insertedValues binds the VALUES of an INSERT, in which each cell is cast to its
// column's type, not to that of the cells above and below.
func (b *binder) insertedValues(outer *scope, t *target, lists []*ast.Node) (*result, error) {
	s := newLevel(outer, "VALUES")
	rows, err := b.valuesRows(lists, func(node *ast.Node) (*expr.Expr, error) {
		if node.GetSetToDefault() != nil {
			return null(types.Of(types.Unknown)), nil
		}
		return b.expr(s, node)
	})
	if err != nil {
		return nil, err
	}
	b.stretch(t, rows...)
	for _, row := range rows {
		if err := b.assign(t, row); err != nil {
			return nil, err
		}
	}
	return b.planValues(rows)
}

// assign casts a row, in place, to the types of the target's columns.
func (b *binder) assign(t *target, row []*expr.Expr) error {
	switch {
	case len(row) > len(t.fields):
		return sqlerr.New(sqlerr.SyntaxError, "INSERT has more expressions than target columns").At(offset(row[len(t.fields)]))
	case len(row) < len(t.listed):
		return sqlerr.New(sqlerr.SyntaxError, "INSERT has more target columns than expressions").At(location(t.listed[len(row)]))
	}
	for i, e := range row {
		c := t.all[t.fields[i]]
		var err error
		if row[i], err = b.coerce(e, c.value.Type, expr.Assignment); hasCode(err, sqlerr.CannotCoerce) {
			return sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" is of type %s but expression is of type %s`, c.name, c.value.Type.Name(), e.Type.Name()).
				WithHint("You will need to rewrite or cast the expression.").At(offset(e))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// store returns the statement that puts a result into the target's columns, and
// NULL into the others.
func (b *binder) store(t *target, r *result, tag string) (*Change, error) {
	row := make([]*expr.Expr, len(r.columns))
	for i := range row {
		row[i] = r.columns[i].untyped()
	}
	b.stretch(t, row)
	err := b.assign(t, row)
	whole := values(t.all)
	for i := 0; i < len(row) && err == nil; i++ {
		field := t.fields[i]
		whole[field], err = expr.AtResolution(row[i], t.relation.Columns[field].Resolution, b.Env)
	}
	if err != nil {
		return nil, err
	}
	p := b.project(r.node)
	for i, e := range whole {
		p.add(t.all[i].name, e)
	}
	change := &Change{Tag: tag, Write: &Write{Table: t.relation.Table, Adds: true}}
	if wide := t.widened(); wide != nil {
		change.Catalog, change.Write.Table = &b.Catalog, b.newTable(*wide)
		old, err := b.readRelation(t.relation, t.relation.Name.Name)
		if err == nil {
			old, err = b.convert(old, change.Write.Table.Types(), expr.Assignment)
		}
		if err != nil {
			return nil, err
		}
		q, err := b.finish(old)
		if err != nil {
			return nil, err
		}
		change.Copies = []*Write{{Table: change.Write.Table, Query: q, Adds: true}}
	}
	change.Write.Query, err = b.finish(&result{node: p.finish(), columns: withColumns(t.all, p.node.Cols)})
	return change, err
}
