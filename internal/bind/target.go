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
	// columns are the relation's, in the types that new rows have. See stretch.
	columns   []catalog.Column
	stretched map[int]bool
	fields    []int // positions in columns
	listed    []*ast.Node
}

// target resolves a relation and a list of its columns; an empty list is all.
func (b *binder) target(n *ast.RangeVar, list []*ast.Node) (*target, error) {
	r := b.findRelation(n)
	if r == nil {
		return nil, b.unknownTable(nil, n)
	}
	return targetOf(r, list, n.Location)
}

// targetOf places at the given offset the errors of columns that have none.
func targetOf(r *catalog.Relation, list []*ast.Node, at int32) (*target, error) {
	t := &target{relation: r, columns: slices.Clone(r.Columns), stretched: map[int]bool{}, listed: list}
	if len(list) == 0 {
		for i := range t.columns {
			t.fields = append(t.fields, i)
		}
	}
	all := storedColumns(r)
	for _, node := range list {
		c := node.GetResTarget()
		if c == nil {
			c = &ast.ResTarget{Name: node.GetString_().GetSval(), Location: at}
		}
		field, err := t.field(all, c)
		if err != nil {
			return nil, err
		}
		if slices.Contains(t.fields, field) {
			return nil, duplicateColumn(c.Name).At(int(c.Location))
		}
		t.fields = append(t.fields, field)
	}
	return t, nil
}

// field finds a column that is written to, among all the target's.
func (t *target) field(all []column, c *ast.ResTarget) (int, error) {
	field, err := findField(all, c.Name, t.relation.Name.Name)
	if err == nil && len(c.Indirection) > 0 {
		err = sqlerr.Unsupported("writing to a part of a column")
	}
	return field, placed(err, int(c.Location))
}

// writeTarget is target for a statement that changes rows.
func (b *binder) writeTarget(n *ast.RangeVar, list []*ast.Node) (*target, error) {
	t, err := b.target(n, list)
	if err == nil && t.relation.Live() != nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `cannot change materialized view "%s"`, n.Relname).At(int(n.Location))
	}
	if err == nil && t.relation.View != nil {
		return nil, sqlerr.Unsupported("writing to a view").At(int(n.Location))
	}
	if err == nil && !b.Replicating {
		if s := b.Catalog.Follower(t.relation); s != nil {
			return nil, followedTable(t.relation, s)
		}
	}
	return t, err
}

// assigned casts a value to the type of the column that is to hold it.
func (b *binder) assigned(name string, to types.Type, e *expr.Expr) (*expr.Expr, error) {
	cast, err := b.coerce(e, to, expr.Assignment)
	if hasCode(err, sqlerr.CannotCoerce) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" is of type %s but expression is of type %s`, name, to.Name(), e.Type.Name()).
			WithHint("You will need to rewrite or cast the expression.").At(offset(e))
	}
	return cast, err
}

// storable returns a value as a column stores it.
func (b *binder) storable(c catalog.Column, e *expr.Expr) (*expr.Expr, error) {
	e, err := b.assigned(c.Name, c.Type, e)
	if err != nil {
		return nil, err
	}
	return expr.AtResolution(e, c.Resolution, b.Env)
}

// fit makes values, in place, those that a column of the target stores.
func (b *binder) fit(t *target, field int, list []*expr.Expr) (err error) {
	b.stretch(t, field, list...)
	for i := 0; i < len(list) && err == nil; i++ {
		list[i], err = b.storable(t.columns[field], list[i])
	}
	return err
}

func (t *target) alwaysGenerated(field int) bool {
	identity := t.columns[field].Identity
	return identity != nil && identity.Always
}

// scanWithPositions reads a table. The node gives each row's position after the result's columns.
func (b *binder) scanWithPositions(table *catalog.Relation, alias string) (r *result, position *expr.Expr) {
	r = b.scanTable(table, alias, len(table.Columns))
	scan, c := r.node.(*plan.Scan), b.ids.Column(qualify(alias, "position"), bigintType)
	scan.Cols, scan.Fields = append(scan.Cols, c), append(scan.Fields, catalog.PositionField)
	return r, c.Ref()
}

// offerTarget makes a result the relation by which a statement knows its target.
func (b *binder) offerTarget(s *scope, t *target, n *ast.RangeVar, r *result) (*relation, error) {
	item, err := b.offer(s, r, &relation{name: n.Relname, schema: t.relation.Name.Schema}, n.Alias)
	if err != nil {
		return nil, err
	}
	return item.relations[0], nil
}
