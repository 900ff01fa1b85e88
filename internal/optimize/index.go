package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// The costs of a stored table's row, beside buildCost. A look-up is a cache miss
// in each run, and so is fetching the match.
const (
	lookUpCost = 1.5
	scanCost   = 0.05
)

// indexed is what a stored table's statistics add to those of any table.
type indexed interface {
	// Runs returns how many look-ups a probe takes; 0 if it cannot be probed.
	Runs() int
}

// storedScan returns the scan that n is, apart from dropping columns.
func storedScan(n plan.Node) (scan *plan.Scan, runs int) {
	if p, ok := n.(*plan.Project); ok && len(substitutionOf(p.Cols, p.Exprs)) == 0 {
		n = p.Input
	}
	if scan, ok := n.(*plan.Scan); ok && scan.Table != nil {
		if table, ok := scan.Stats.(indexed); ok {
			return scan, table.Runs()
		}
	}
	return nil, 0
}

// bestIndex returns an index whose columns are all Right keys, a unique or else the
// longest, with those keys in its order and the others.
func bestIndex(scan *plan.Scan, keys []plan.JoinKey) (best int, used, rest []plan.JoinKey) {
	best = -1
	for number, index := range scan.Table.Indexes {
		var found []plan.JoinKey
		others := slices.Clone(keys)
		for _, field := range index.Fields {
			at := slices.IndexFunc(others, func(key plan.JoinKey) bool {
				return !key.NullsMatch && key.Right.Op == expr.OpColumn && !key.Right.Type.NeedsKey() &&
					scan.Fields[plan.Position(scan.Cols, key.Right.Column)] == field
			})
			if at >= 0 {
				found, others = append(found, others[at]), slices.Delete(others, at, at+1)
			}
		}
		if len(found) == len(index.Fields) && !index.ForViews() && (best < 0 || !scan.Table.Indexes[best].Unique && (index.Unique || len(found) > len(used))) {
			best, used, rest = number, found, others
		}
	}
	return best, used, rest
}

// useIndex makes a join probe its right table's index, if there is one and building
// a table would cost more.
func (o *optimizer) useIndex(n *plan.Join) bool {
	scan, runs := storedScan(n.Right)
	if runs == 0 || scan.Seek != nil || n.Kind.PadsLeft() || n.NullAware || o.Strategy != plan.Auto && o.Strategy != plan.Index && !n.KeepsOrder {
		return false
	}
	index, used, rest := bestIndex(scan, n.Keys)
	if index < 0 || o.Strategy == plan.Auto && !n.Paced && o.wouldListPairs(n, scan, used) {
		return false
	}
	probes, rows := n.Left.Info().EstimatedRows, scan.Stats.Rows()
	fetched := probes
	if !scan.Table.Indexes[index].Unique {
		fetched *= max(n.EstimatedRows/probes, 1) * rows / scan.EstimatedRows
	}
	small, large := min(probes, scan.EstimatedRows), max(probes, scan.EstimatedRows)
	mustProbe := n.KeepsOrder || n.Paced && probes <= minWalk || o.neitherFits(n)
	if o.Strategy == plan.Auto && !mustProbe && lookUpCost*(probes*float64(runs)+fetched) > scanCost*rows+buildCost*small+probeCost*large {
		return false
	}
	// The table's own conditions are now tested on the matches.
	n.Conds = slices.Concat(scan.Conds, n.Conds)
	for _, key := range rest {
		n.Conds = append(n.Conds, key.Condition())
	}
	n.Right, n.Keys, n.Conds, n.Strategy, n.Index, scan.Conds = scan, used, cheapFirst(n.Conds), plan.Index, index, nil
	return true
}

// neitherFits reports whether a table of either side would take too much of the budget.
func (o *optimizer) neitherFits(n *plan.Join) bool {
	return o.MemoryBytes > 0 && min(keptBytes(n.Left), keptBytes(n.Right)) > float64(o.MemoryBytes)/3
}

// useEitherIndex tries the right side, and then the left of an inner join.
func (o *optimizer) useEitherIndex(n *plan.Join) bool {
	if o.useIndex(n) {
		return true
	}
	if n.Kind != plan.InnerJoin || n.Paced {
		return false
	}
	other := swapped(n)
	if !o.useIndex(other) {
		return false
	}
	*n = *other
	return true
}

// probeOuterTable looks up the few distinct keys of a semi join's right side in an index
// of its left; nil if that cannot be done or is dearer.
//
//	Join semi t.k = s.k  =>  Join inner, index of t
//	  Scan t                   Aggregate s.k
//	  s                        Scan t
func (o *optimizer) probeOuterTable(n *plan.Join) plan.Node {
	if n.Kind != plan.SemiJoin || n.Paced || len(n.Conds) > 0 || len(n.Keys) == 0 {
		return nil
	}
	var wanted []*expr.Expr
	for _, key := range n.Keys {
		wanted = append(wanted, key.Right)
	}
	rows, keys := o.extend(n.Right, wanted)
	*rows.Info() = *n.Right.Info()
	if !uniqueOn(rows, setOf(keys)) {
		rows = &plan.Aggregate{Estimate: *rows.Info(), Input: rows, Keys: appendNew(nil, keys...)}
	}
	join := &plan.Join{Estimate: n.Estimate, Left: rows, Right: n.Left}
	for i, key := range n.Keys {
		join.Keys = append(join.Keys, plan.JoinKey{Left: keys[i].Ref(), Right: key.Left, NullsMatch: key.NullsMatch})
	}
	if columns := n.Columns(); o.useIndex(join) {
		return exactly(join, columns)
	}
	return nil
}

// fixedKey reads a condition that holds a column to one value as a key to look up.
func fixedKey(cond *expr.Expr) (_ plan.JoinKey, ok bool) {
	if cond.Op != expr.OpEq || cond.Args[0].Op != expr.OpColumn || !cond.Args[1].IsFixed() {
		return plan.JoinKey{}, false
	}
	return plan.JoinKey{Left: cond.Args[1], Right: cond.Args[0]}, true
}

// seekByIndex answers a scan whose conditions fix an index's columns, as a join to
// one row. A short table is as quick to scan.
func (o *optimizer) seekByIndex(n *plan.Scan) plan.Node {
	if n.Table == nil || len(n.Table.Indexes) == 0 || n.Stats.Rows() <= vector.BatchSize && o.Strategy != plan.Index {
		return n
	}
	scan := *n
	join := &plan.Join{Estimate: n.Estimate, Left: o.estimate(plan.OneRow()), Right: &scan}
	_, scan.Conds = lists.Partition(n.Conds, func(cond *expr.Expr) bool {
		key, fixes := fixedKey(cond)
		if fixes {
			join.Keys = append(join.Keys, key)
		}
		return fixes
	})
	if scan.EstimatedRows = n.Stats.Rows(); n.EstimatedRows*lookUpCost < scanCost*scan.EstimatedRows || o.Strategy == plan.Index {
		if o.useIndex(join) {
			return join
		}
	}
	return n
}

// hasUniqueKey reports whether a unique index has only the given columns, none of
// them NULL.
func hasUniqueKey(n *plan.Scan, columns columnSet) bool {
	return n.Table != nil && slices.ContainsFunc(n.Table.Indexes, func(index catalog.Index) bool {
		return index.Unique && all(index.Fields, func(field int) bool {
			at := slices.Index(n.Fields, field)
			return at >= 0 && columns.has(n.Cols[at].ID) && n.Stats.Column(field).NotNull
		})
	})
}
