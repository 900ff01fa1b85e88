package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// output is finish for a result that is only printed.
func (b *binder) output(r *result) (*Query, error) {
	for _, c := range r.columns {
		if c.value.Type == types.Of(types.Char) {
			keepPadding(r.node, c.value.Column)
		}
	}
	return b.finish(r)
}

// keepPadding finds where a char column of no set length is computed, and keeps
// its padding there, unless something on the way reads its value.
func keepPadding(node plan.Node, id expr.ColumnID) {
	at := slices.IndexFunc(node.Columns(), func(c expr.Column) bool { return c.ID == id })
	switch n := node.(type) {
	case *plan.Limit, *plan.Sort:
		keepPadding(*n.Inputs()[0], id)
	case *plan.Union:
		for _, branch := range n.Branches {
			keepPadding(branch, branch.Columns()[at].ID)
		}
	case *plan.Project:
		if e := n.Exprs[at]; e.Op != expr.OpColumn {
			n.Exprs[at] = expr.KeepPadding(e)
		} else if !readsColumn(e.Column, slices.Concat(n.Exprs[:at], n.Exprs[at+1:])...) {
			keepPadding(n.Input, e.Column)
		}
	}
}
