package bind

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A keyFit finds the keys that some columns of a node spell out: one table's whole
// key, then that of another less what the join fixes, and so on. The last may be cut short.
type keyFit struct {
	*binder
	node    plan.Node
	columns []expr.Column
	from    []provenance
	// given is the query's ORDER BY, which the keys must repeat or reverse.
	given []plan.SortKey
}

func (b *binder) newKeyFit(node plan.Node, columns []expr.Column, given []plan.SortKey) *keyFit {
	f := &keyFit{binder: b, node: node, columns: columns, given: given}
	for _, c := range columns {
		f.from = append(f.from, provenanceOf(node, c.ID))
	}
	return f
}

// order returns the columns with their directions and then the rest of the last key,
// or nil if they fit none.
func (f *keyFit) order() []plan.SortKey {
	if order := f.extend(nil, false); order != nil || len(f.given) == 0 {
		return order
	}
	return f.extend(nil, true)
}

func (f *keyFit) extend(order []plan.SortKey, backward bool) []plan.SortKey {
	if len(order) >= len(f.columns) {
		return order
	}
	table := f.from[len(order)]
	if table.scan == nil {
		return nil
	}
	for _, key := range table.scan.Table.Keys() {
		if backward {
			key = key.Reversed()
		}
		if longer, ok := f.follow(order, table, key); ok && f.agrees(longer) {
			if whole := f.extend(longer, backward); whole != nil {
				return whole
			}
		}
	}
	return nil
}

// follow adds one key's parts to the order.
func (f *keyFit) follow(order []plan.SortKey, table provenance, key catalog.Key) (_ []plan.SortKey, ok bool) {
	before, order := len(order), slices.Clip(order)
	for _, part := range key.Parts {
		switch at := len(order); {
		case at < len(f.columns) && f.from[at].sameTable(table) && f.from[at].field == part.Field:
			order = append(order, partKey(f.columns[at], part))
		case before > 0 && f.isJoinedOn(table, part.Field):
		case at < len(f.columns):
			return nil, false
		default:
			c, kept := f.sibling(table, part.Field)
			if !kept {
				return order, true
			}
			order = append(order, partKey(c, part))
		}
	}
	return order, len(order) > before
}

// agrees compares an order with the given one, as far as both go.
func (f *keyFit) agrees(order []plan.SortKey) bool {
	for i, key := range order[:min(len(order), len(f.given))] {
		given, column := f.given[i], provenanceOf(f.node, key.Column.ID).column()
		if given.Column.ID != key.Column.ID || given.Descending != key.Descending ||
			given.NullsFirst != key.NullsFirst && column != nil && !column.NotNull {
			return false
		}
	}
	return true
}

// isJoinedOn reports whether a condition equates a field with another table's column.
func (f *keyFit) isJoinedOn(table provenance, field int) bool {
	for depth, node := range table.path {
		var conds []*expr.Expr
		switch n := node.(type) {
		case *plan.Join:
			conds = n.Conds
		case *plan.Filter:
			conds = n.Conds
		}
		table := provenance{scan: table.scan, path: table.path[depth:]}
		for _, cond := range expr.And(conds...).Conjuncts() {
			for i := 0; i < 2 && cond.Op == expr.OpEq; i++ {
				own, other := provenanceOf(node, uncast(cond.Args[i]).Column), uncast(cond.Args[1-i])
				if own.sameTable(table) && own.field == field && other.Op == expr.OpColumn && !provenanceOf(node, other.Column).sameTable(table) {
					return true
				}
			}
		}
	}
	return false
}

// uncast returns what an operand of a comparison was before it was made comparable.
func uncast(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCast || len(e.Args) == 1 && e.Args[0].Type.NeedsKey() && e.Equal(expr.SortKey(e.Args[0])) {
		return uncast(e.Args[0])
	}
	return e
}

// misfit says what would work instead.
func (f *keyFit) misfit() *sqlerr.Error {
	if len(f.given) > 0 && f.newKeyFit(f.node, f.columns, nil).order() != nil {
		return sqlerr.New(sqlerr.InvalidColumnReference, "ORDER BY does not agree with the key that OFFSET names").
			WithHint("Leave ORDER BY out, repeat the key's order, or reverse all of it. Or order by exactly the offset's columns.")
	}
	var keys []string
	for _, p := range f.from {
		if p.scan != nil {
			keys = append(keys, describeKeys(p.scan.Table)...)
		}
	}
	err := sqlerr.New(sqlerr.InvalidColumnReference, "the columns of OFFSET are not a key or a leading part of one")
	if slices.Sort(keys); len(keys) == 0 {
		return err.WithHint("Add an ORDER BY on exactly these columns, or create an index on them.")
	}
	return err.WithHint("Name %s, or add an ORDER BY on exactly these columns.", strings.Join(slices.Compact(keys), " or "))
}

func describeKeys(t *catalog.Table) (keys []string) {
	for _, key := range t.Keys() {
		var names []string
		for _, part := range key.Parts {
			if part.Field < t.RowIDField() {
				names = append(names, t.Columns[part.Field].Name)
			}
		}
		if names != nil {
			keys = append(keys, "("+strings.Join(names, ", ")+") of "+t.Name)
		}
	}
	return keys
}

// withKeys returns an order followed by the keys on other columns.
func withKeys(order, more []plan.SortKey) []plan.SortKey {
	for _, key := range more {
		if !slices.ContainsFunc(order, func(k plan.SortKey) bool { return k.Column.ID == key.Column.ID }) {
			order = append(slices.Clip(order), key)
		}
	}
	return order
}

func sortColumns(order []plan.SortKey) []expr.Column {
	columns := make([]expr.Column, len(order))
	for i, key := range order {
		columns[i] = key.Column
	}
	return columns
}
