package plan

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// Walk calls f on each node from the root down, and on each Shared plan once.
func Walk(root Node, f func(Node)) {
	var seen []*Shared
	var visit func(Node)
	visit = func(n Node) {
		f(n)
		if scan, ok := n.(*SharedScan); ok && !slices.Contains(seen, scan.Shared) {
			seen = append(seen, scan.Shared)
			visit(scan.Shared.Plan)
		}
		for _, input := range n.Inputs() {
			visit(*input)
		}
	}
	visit(root)
}

// Iterates reports whether n reads the work table of a Recursive around it, and
// so gives other rows on each round.
func Iterates(n Node) (found bool) {
	var own []expr.ColumnID
	Walk(n, func(n Node) {
		switch n := n.(type) {
		case *Recursive:
			own = append(own, n.ID)
		case *WorkScan:
			found = found || !slices.Contains(own, n.ID)
		}
	})
	return found
}

// Position returns where a column is among columns, or -1.
func Position(columns []expr.Column, id expr.ColumnID) int {
	for i := range columns {
		if columns[i].ID == id {
			return i
		}
	}
	return -1
}

// Types returns the type of each column.
func Types(columns []expr.Column) []types.Type {
	out := make([]types.Type, len(columns))
	for i, c := range columns {
		out[i] = c.Type
	}
	return out
}

// Refs returns a reference to each column.
func Refs(columns []expr.Column) []*expr.Expr {
	out := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		out[i] = c.Ref()
	}
	return out
}
