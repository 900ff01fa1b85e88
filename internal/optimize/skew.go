package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// distinctValues estimates those of a scan's column, before any condition.
func distinctValues(of plan.Origin) float64 {
	scan, fields := of.Scan, of.Scan.Fields[of.Column:of.Column+1]
	if at := slices.IndexFunc(scan.Slots, func(s plan.Slots) bool { return s.Column == scan.Cols[of.Column].ID }); at >= 0 {
		fields = scan.Slots[at].Fields
	}
	rows, values := max(scan.Stats.Rows(), 1), 1.0
	for _, field := range fields {
		distinct := scan.Stats.Distinct(field)
		if distinct <= 0 {
			return rows
		}
		values *= distinct
	}
	return min(values, rows)
}

// hotPairs estimates the pairs that two columns make on the keys that are frequent in
// both. Counts of distinct values know nothing of those.
func hotPairs(a, b plan.Origin) (pairs float64) {
	if min(a.Scan.EstimatedRows, b.Scan.EstimatedRows) < minTransferRows {
		return 0
	}
	if a.Scan.Stats.Rows() > b.Scan.Stats.Rows() {
		a, b = b, a // the shorter is the likelier to have none
	}
	first := hotKeys(a)
	if len(first) == 0 {
		return 0
	}
	for key, rows := range hotKeys(b) {
		pairs += rows * first[key]
	}
	return pairs
}

// minHotCount is how often a key must be in a sample for that not to be chance.
const minHotCount = 4

// hotKeys estimates the rows of each frequent key, by its hash.
func hotKeys(of plan.Origin) map[int64]float64 {
	field := of.Scan.Fields[of.Column]
	if field < 0 {
		return nil
	}
	sample := of.Scan.Stats.Sample(field)
	if sample == nil {
		return nil
	}
	v, keys := new(vector.Vector), make([]int64, sample.Len())
	v.SetSpan(of.Scan.Cols[of.Column].Type, sample, 0, len(keys))
	hashtable.HashColumn(keys, v)
	// Counting by a part of the hash first spares the map nearly all keys.
	var slots [8 * vector.BatchSize]uint8
	hot, nulls := map[int64]float64{}, v.Nulls()
	for i, key := range keys {
		if slot := &slots[kernel.Hash(uint64(key))%uint64(len(slots))]; *slot < minHotCount-1 {
			*slot++
		} else if nulls == nil || !nulls[i] {
			hot[key] = max(hot[key]+1, minHotCount)
		}
	}
	for key := range hot {
		hot[key] *= of.Scan.EstimatedRows / float64(len(keys))
	}
	return hot
}

// largestInput returns the rows of the largest relation that n's joins bring together.
func largestInput(node plan.Node) float64 {
	switch n := node.(type) {
	case *plan.Join:
		return max(largestInput(n.Left), largestInput(n.Right))
	case *plan.Project, *plan.Filter:
		return largestInput(*n.Inputs()[0])
	}
	return node.Info().EstimatedRows
}

// hotPairsOf is hotPairs for a value of each side of a join.
func hotPairsOf(n *plan.Join, left, right *expr.Expr) float64 {
	if left.Op != expr.OpColumn || right.Op != expr.OpColumn {
		return 0
	}
	a, b := plan.Sources(n.Left, left.Column), plan.Sources(n.Right, right.Column)
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	share := func(side plan.Node, scan *plan.Scan) float64 { return side.Info().EstimatedRows / scan.EstimatedRows }
	return hotPairs(a[0], b[0]) * share(n.Left, a[0].Scan) * share(n.Right, b[0].Scan)
}

// isGrouped reports whether a column comes from an Aggregate, where no key is as frequent as in its table.
func isGrouped(node plan.Node, id expr.ColumnID) bool {
	switch n := node.(type) {
	case *plan.Aggregate:
		return plan.Position(n.Keys, id) >= 0
	case *plan.Project:
		at := plan.Position(n.Cols, id)
		return at >= 0 && isGrouped(n.Input, n.Exprs[at].Column)
	case *plan.Filter:
		return isGrouped(n.Input, id)
	case *plan.Join:
		return isGrouped(n.Left, id) || isGrouped(n.Right, id)
	}
	return false
}
