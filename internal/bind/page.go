package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Page asks for a part of a query's result, in an order that has no ties: its
// ORDER BY, and then the keys of its tables. The Query gets a column for each key
// of that order, after its own.
type Page struct {
	// Rows is the most to give, and Sent how many earlier pages had.
	Rows, Sent int64
	// Last, unless nil, reads the keys of the row after which the page starts.
	Last func(keyTypes []types.Type) ([]types.Value, error)
	// Keys is set to the number of added columns. RowIDsOf is set to the tables whose
	// hidden ids are among them, which a rewrite of the table changes.
	Keys     int
	RowIDsOf []int64
	// Serial is set if the keys are the same for every page only when one thread runs the query.
	Serial bool
}

// planPage narrows a node and its limit to the page, and returns its whole order.
func (b *binder) planPage(l *limit, node plan.Node, order []plan.SortKey) (plan.Node, []plan.SortKey, error) {
	page := b.Page
	if l.ties || l.count.Op != expr.OpConst || l.offset.Op != expr.OpConst || isVolatile(node) {
		return nil, nil, sqlerr.Unsupported("paging a query with WITH TIES, a computed LIMIT or a volatile function")
	}
	page.Serial = dependsOnRowOrder(node, len(order) > 0)
	if len(order) > 0 {
		order = withKeys(order, b.newKeyFit(node, sortColumns(order), order).order())
	}
	keys, ok := b.identify(node)
	if !ok {
		return nil, nil, sqlerr.Unsupported("paging rows that have no key, such as those of files, functions or UNION ALL").
			WithHint("Load them into a table, or use SELECT DISTINCT.")
	}
	order = withKeys(order, keys)
	if page.Keys = len(order); page.Last != nil {
		last, err := page.Last(plan.Types(sortColumns(order)))
		if err != nil {
			return nil, nil, err
		}
		var after expr.After
		for i, key := range withoutNeedlessID(node, order, last) {
			after.Parts = append(after.Parts, expr.AfterPart{Column: key.Column.Ref(), Value: expr.Const(key.Column.Type, last[i]), Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
		node, l.offset = filter(node, after.Expr()), null(bigintType)
	}
	for _, key := range order {
		if from := provenanceOf(node, key.Column.ID); from.scan != nil && from.column() == nil && !slices.Contains(page.RowIDsOf, int64(from.scan.Table.ID)) {
			page.RowIDsOf = append(page.RowIDsOf, int64(from.scan.Table.ID))
		}
	}
	rows := page.Rows
	if !l.count.Value.Null {
		rows = min(rows, max(l.count.Value.Int-page.Sent, 0))
	}
	l.count = expr.Bigint(rows)
	return node, order, nil
}

// withoutNeedlessID drops the hidden id that ends an order, if the keys before it hold a
// unique index and none of those is NULL in the last row. An update gives that row a
// greater id, by which it would come again.
func withoutNeedlessID(node plan.Node, order []plan.SortKey, last []types.Value) []plan.SortKey {
	end := len(order) - 1
	if end < 1 {
		return order
	}
	id := provenanceOf(node, order[end].Column.ID)
	if id.scan == nil || id.column() != nil {
		return order
	}
	known := map[int]bool{}
	for i, key := range order[:end] {
		if from := provenanceOf(node, key.Column.ID); from.sameTable(id) && !last[i].Null {
			known[from.field] = true
		}
	}
	for _, index := range id.scan.Table.Indexes {
		if index.Unique && !slices.ContainsFunc(index.Fields, func(field int) bool { return !known[field] }) {
			return order[:end]
		}
	}
	return order
}

// dependsOnRowOrder reports whether the order in which rows arrive may decide which
// come out, as among ties, or else their sort keys, as in a sum of floats.
func dependsOnRowOrder(root plan.Node, sorted bool) (depends bool) {
	w := walker{onNode: func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Window, *plan.Limit:
			depends = true
		case *plan.Aggregate:
			depends = depends || sorted && slices.ContainsFunc(n.Calls, func(call plan.AggCall) bool {
				return !call.Out.Type.IsInteger() && call.Out.Type.ID != types.Numeric && call.Func != "min" && call.Func != "max"
			})
		}
	}}
	w.plan(root)
	return depends
}

// withPageKeys adds the keys of a page to its result.
func (b *binder) withPageKeys(node plan.Node, produced []expr.Column, outputs []column, order []plan.SortKey) *result {
	p, columns := b.project(node), slices.Clone(outputs)
	produced = append(slices.Clip(produced), sortColumns(order)...)
	for i, c := range produced {
		if produced[i] = p.add(c.Name, c.Ref()); i >= len(outputs) {
			columns = append(columns, column{name: "page key", declared: true})
		}
	}
	return &result{node: p.finish(), columns: withColumns(columns, produced)}
}
