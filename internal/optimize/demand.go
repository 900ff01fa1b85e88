package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A Demand is what a finished plan is expected to take.
type Demand struct {
	// Scanned is how many rows it reads without an index, and Work how many pass
	// through all of its nodes.
	Scanned, Work float64
	Bytes         float64
}

// DemandOf adds up the estimates of a finished plan.
func DemandOf(root plan.Node) (d Demand) {
	var probed []plan.Node
	plan.Walk(root, func(node plan.Node) {
		if slices.Contains(probed, node) {
			return
		}
		d.Work += node.Info().EstimatedRows
		switch n := node.(type) {
		case *plan.Scan:
			if n.Seek != nil {
				d.Scanned, d.Work = d.Scanned+n.Seek.Walked, d.Work+n.Seek.Walked
			} else {
				d.Scanned, d.Work = d.Scanned+n.Stats.Rows(), d.Work+n.Stats.Rows()*scanCost
			}
		case *plan.Join:
			switch n.Strategy {
			case plan.Index, plan.SeekJoin:
				probed = append(probed, n.Right)
			case plan.Merge:
			case plan.BuildLeft:
				d.Bytes += keptBytes(n.Left)
			case plan.Symmetric:
				d.Bytes += min(keptBytes(n.Left), keptBytes(n.Right))
			default:
				d.Bytes += keptBytes(n.Right)
			}
		case *plan.AsOfJoin:
			d.Bytes += keptBytes(n.Right)
		case *plan.Intersect:
			d.Bytes += keptBytes(n.Sides[0].Rows) + keptBytes(n.Sides[1].Rows)
		case *plan.Sort:
			if n.Top == 0 && !n.Paced {
				d.Bytes += keptBytes(n)
			}
		case *plan.Aggregate, *plan.Window, *plan.Recursive, *plan.SharedScan:
			d.Bytes += keptBytes(n)
		}
	})
	return d
}

// keptBytes estimates a node's rows, held with a table or an order beside them.
func keptBytes(n plan.Node) float64 {
	width := func(c expr.Column) float64 {
		if c.Type.Kind() == types.BytesKind {
			return 32
		}
		return 8
	}
	bytes := 24.0
	for _, c := range n.Columns() {
		bytes += width(c)
	}
	return bytes * n.Info().EstimatedRows
}
