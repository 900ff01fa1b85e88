package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// A column has one scale, while PostgreSQL's bare numeric has one for each value.
// So such a column starts with the type of its first rows, and is rewritten with
// a wider one when later rows need that. See catalog.Column.

// stretch gives the target's elastic columns types that hold the rows as well.
func (b *binder) stretch(t *target, rows ...[]*expr.Expr) {
	empty := b.Stats(t.relation.Table.ID).Rows() == 0
	for i, field := range t.fields[:min(len(t.fields), len(rows[0]))] {
		stored := t.relation.Columns[field]
		if !stored.Elastic {
			continue
		}
		var held []types.Type
		for _, row := range rows {
			held = append(held, expr.NumericTypes(row[i], b.Env)...)
		}
		if !empty || held == nil {
			held = append(held, stored.Type)
		}
		wide := expr.HoldingAll(held)
		if stored.Type.ID == types.Array {
			wide = types.ArrayOf(wide)
		}
		t.all[field].value = null(wide)
	}
}

// widened returns the target's relation with its stretched types; nil if none changed.
func (t *target) widened() *catalog.Relation {
	r := *t.relation
	r.Columns = slices.Clone(r.Columns)
	for i, c := range t.all {
		r.Columns[i].Type = c.value.Type
	}
	if slices.Equal(r.Columns, t.relation.Columns) {
		return nil
	}
	return &r
}
