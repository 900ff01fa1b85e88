package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A column has one scale, while PostgreSQL's bare numeric has one for each value.
// So such a column starts with the type of its first rows, and is rewritten with
// a wider one when later rows need that. See catalog.Column.

// holding returns a type for an elastic column, now of type current, that holds
// both the types that it has held and some values.
func (b *binder) holding(current types.Type, held []types.Type, added ...*expr.Expr) types.Type {
	for _, e := range added {
		held = append(held, expr.NumericTypes(e, b.Env)...)
	}
	switch {
	case held == nil:
		return current
	case current.ID == types.Array:
		return types.ArrayOf(expr.HoldingAll(held))
	}
	return expr.HoldingAll(held)
}

// stretch gives a column of the target, if it is elastic, a type that holds the values as well.
func (b *binder) stretch(t *target, field int, added ...*expr.Expr) {
	c := &t.columns[field]
	if !c.Elastic || !slices.ContainsFunc(added, func(e *expr.Expr) bool { return expr.NumericTypes(e, b.Env) != nil }) {
		return
	}
	var held []types.Type
	if t.stretched[field] || b.Stats(t.relation.Table.ID).Rows() > 0 {
		held = append(held, c.Type)
	}
	c.Type, t.stretched[field] = b.holding(c.Type, held, added...), true
}

// widened reports whether stretch has changed a type.
func (t *target) widened() bool { return !slices.Equal(t.columns, t.relation.Columns) }

// widen moves a write to a new table with the stretched types, and has the change
// copy the old rows there first. If the write replaces some of those, replaced
// returns their positions.
func (b *binder) widen(change *Change, t *target, replaced func() (*result, error)) error {
	d := draftOf(t.relation)
	d.ID, d.Columns = b.newTableID(), slices.Clone(t.columns)
	old, position := b.scanWithPositions(t.relation, d.Name)
	kept := old.node
	if change.Write.Removes {
		r, err := replaced()
		if err != nil {
			return err
		}
		kept = &plan.Join{Kind: plan.AntiJoin, Left: kept, Right: r.node, Conds: []*expr.Expr{expr.Predicate(expr.OpEq, position, r.columns[0].value)}}
	}
	change.Catalog, change.Write.Table = &b.Catalog, b.put(d)
	change.Write.Widened = true
	rows, err := b.copyRows(change.Write.Table, kept, values(old.columns))
	change.Copies = []*Write{rows}
	return err
}

// cannotWiden refuses a write whose rows would have to be chosen twice, and might differ.
func (t *target) cannotWiden() error {
	var c catalog.Column
	for i := range t.columns {
		if t.columns[i] != t.relation.Columns[i] {
			c = t.relation.Columns[i]
		}
	}
	return sqlerr.Unsupported(`widening numeric column "%s" in a statement that chooses its rows by a volatile function`, c.Name).
		WithHint("Cast the new value to numeric(%d,%d), or declare the column with a precision.", c.Type.Precision, c.Type.Scale)
}
