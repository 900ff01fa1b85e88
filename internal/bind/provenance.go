package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// A provenance is the stored column that a column of a plan is, unchanged.
type provenance struct {
	scan  *plan.Scan // nil if there is none
	field int
	// path is the nodes that it has passed, from the top down.
	path []plan.Node
	// padded says that an outer join may have made it NULL.
	padded bool
}

func provenanceOf(node plan.Node, id expr.ColumnID) (p provenance) {
	for at := plan.Position(node.Columns(), id); at >= 0; at = plan.Position(node.Columns(), id) {
		parent := node
		switch n := node.(type) {
		case *plan.Scan:
			if n.Table != nil && n.Fields[at] >= 0 {
				p.scan, p.field = n, n.Fields[at]
			}
			return p
		case *plan.Project:
			if node, id = n.Input, n.Exprs[at].Column; n.Exprs[at].Op != expr.OpColumn {
				return provenance{}
			}
		case *plan.SharedScan:
			node, id = n.Shared.Plan, n.Shared.Plan.Columns()[n.Fields[at]].ID
		case *plan.Join:
			if node = n.Left; plan.Position(node.Columns(), id) < 0 {
				node = n.Right
			}
			p.padded = p.padded || node == n.Left && n.Kind.PadsLeft() || node == n.Right && n.Kind.PadsRight()
		case *plan.AsOfJoin:
			if node = n.Left; plan.Position(node.Columns(), id) < 0 {
				node, p.padded = n.Right, p.padded || n.Kind.PadsRight()
			}
		case *plan.Filter, *plan.Aggregate, *plan.Window, *plan.Sort, *plan.Limit, *plan.Expand:
			node = *n.Inputs()[0]
		default:
			return provenance{}
		}
		p.path = append(p.path, parent)
	}
	return provenance{}
}

// sameTable reports whether two columns come from one reading of a table.
func (p provenance) sameTable(other provenance) bool {
	isShared := func(n plan.Node) bool {
		_, shared := n.(*plan.SharedScan)
		return shared
	}
	readers := func(path []plan.Node) []plan.Node {
		return slices.DeleteFunc(slices.Clone(path), func(n plan.Node) bool { return !isShared(n) })
	}
	return p.scan != nil && p.scan == other.scan && slices.Equal(readers(p.path), readers(other.path))
}

// column returns the definition of the stored column; nil for the hidden id.
func (p provenance) column() *catalog.Column {
	if p.scan == nil || p.field == p.scan.Table.RowIDField() {
		return nil
	}
	return &p.scan.Table.Columns[p.field]
}

func (p provenance) neverNull() bool {
	return p.scan != nil && !p.padded && (p.column() == nil || p.column().NotNull)
}

// sibling returns another field of the same rows, as a column of the path's top. It
// adds one where need be, and fails where a grouping has dropped it.
func (b *binder) sibling(p provenance, field int) (c expr.Column, ok bool) {
	c, ok = b.scanned(p.scan, field), true
	for i := len(p.path) - 1; i >= 0 && ok; i-- {
		c, ok = b.carry(p.path[i], c)
	}
	return c, ok
}

func (b *binder) scanned(scan *plan.Scan, field int) expr.Column {
	if at := slices.Index(scan.Fields, field); at >= 0 {
		return scan.Cols[at]
	}
	c := b.ids.Column(qualify(scan.Alias, "row id"), bigintType)
	if field < scan.Table.RowIDField() {
		c.Name, c.Type = qualify(scan.Alias, scan.Table.Columns[field].Name), scan.Table.Columns[field].Type
	}
	scan.Cols, scan.Fields = append(slices.Clip(scan.Cols), c), append(slices.Clip(scan.Fields), field)
	return c
}

// carry returns a column of a node's input as one of its output.
func (b *binder) carry(node plan.Node, c expr.Column) (_ expr.Column, ok bool) {
	switch n := node.(type) {
	case *plan.Project:
		if at := slices.IndexFunc(n.Exprs, c.Ref().Equal); at >= 0 {
			return n.Cols[at], true
		}
		plan.Detach(n)
		n.Add(c, c.Ref())
	case *plan.SharedScan:
		field := plan.Position(n.Shared.Plan.Columns(), c.ID)
		if !slices.Contains(n.Fields, field) {
			n.Cols, n.Fields = append(slices.Clip(n.Cols), b.ids.Column(c.Name, c.Type)), append(n.Fields, field)
		}
		return n.Cols[slices.Index(n.Fields, field)], true
	}
	return c, plan.Position(node.Columns(), c.ID) >= 0
}

// identify returns an order in which no two rows of a node tie, adding the columns
// that it takes. It fails if the rows have nothing to tell them apart.
func (b *binder) identify(node plan.Node) (keys []plan.SortKey, ok bool) {
	var inputs []plan.Node
	switch n := node.(type) {
	case *plan.Scan:
		if n.Table == nil {
			return nil, false
		}
		for _, part := range n.Table.RowKey().Parts {
			keys = append(keys, partKey(b.scanned(n, part.Field), part))
		}
		return keys, true
	case *plan.Aggregate:
		return ascending(n.Keys), true
	case *plan.Values:
		return nil, len(n.Rows) <= 1
	case *plan.SharedScan:
		inputs = []plan.Node{n.Shared.Plan}
	case *plan.AsOfJoin:
		inputs = []plan.Node{n.Left}
	case *plan.Join, *plan.Project, *plan.Filter, *plan.Window, *plan.Sort, *plan.Limit:
		for _, input := range n.Inputs() {
			inputs = append(inputs, *input)
		}
	default:
		return nil, false
	}
	// A full join's unmatched rows of both sides tie if all their keys can be NULL.
	join, isJoin := node.(*plan.Join)
	apart := !isJoin || !join.Kind.PadsLeft() || !join.Kind.PadsRight()
	for _, input := range inputs {
		more, ok := b.identify(input)
		apart = apart || slices.ContainsFunc(more, func(key plan.SortKey) bool { return provenanceOf(input, key.Column.ID).neverNull() })
		for i := 0; i < len(more) && ok; i++ {
			more[i].Column, ok = b.carry(node, more[i].Column)
		}
		if keys = append(keys, more...); !ok {
			return nil, false
		}
	}
	return keys, apart
}

func partKey(c expr.Column, part catalog.KeyPart) plan.SortKey {
	return plan.SortKey{Column: c, Descending: part.Descending, NullsFirst: part.NullsFirst}
}

func ascending(columns []expr.Column) []plan.SortKey {
	keys := make([]plan.SortKey, len(columns))
	for i, c := range columns {
		keys[i].Column = c
	}
	return keys
}

// isOneKeyedTable reports whether a node is some rows of a table with a primary key.
func isOneKeyedTable(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Scan:
		return n.Table != nil && n.Table.PrimaryKey() != nil
	case *plan.Project, *plan.Filter:
		return isOneKeyedTable(*n.Inputs()[0])
	}
	return false
}
