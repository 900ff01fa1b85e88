package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// loosenColumn makes a column of text one of arrays, and any other one of doubles, for
// Druid's ingestion, whose dimensions go by their values. No SQL text asks for it.
func (b *binder) loosenColumn(d *draft, name string) error {
	field, err := d.field(name)
	if err != nil {
		return err
	}
	c, to := &d.Columns[field], types.Of(types.Float8)
	if c.Type.IsText() {
		to = types.ArrayOf(textType)
	}
	without := draftOf(d.relation())
	without.values = slices.Clone(d.values)
	without.removeField(field)
	uses := func(d *draft) int { return len(d.Indexes) + len(d.ForeignKeys) + len(d.Bitmaps) + len(d.SortBy) }
	if HasDefault(*c) || uses(without) < uses(d) || d.Hashing != nil && slices.Contains(d.Hashing.Fields, field) || b.viewsUsing(d.name(), field) != nil {
		return sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" cannot become %s, as a view, key, index or default needs it as %s`, name, to.Name(), c.Type.Name())
	}
	if c.Type.IsText() {
		d.values[field], err = expr.Call("list of one", []*expr.Expr{d.values[field]}, b.Env)
	}
	c.Type, d.rewritten = to, true
	return err
}
