package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// minSampledPairs is a cross product so large that joining two samples costs nothing beside it.
	minSampledPairs = 1e9
	// enoughPairs of two samples show that a range is not narrow.
	enoughPairs = 1 << 15
)

// sampleRanges corrects the selectivity of a range between two large tables. Its two bounds
// are far from independent: each alone lets half of all pairs pass.
func (g *joinGraph) sampleRanges() {
	var seen []relSet
	for _, c := range g.conds {
		second := c.reads & (c.reads - 1)
		if !isInequality(c.cond) && !isCall(c.cond, "overlaps") || second == 0 || !second.single() || slices.Contains(seen, c.reads) {
			continue
		}
		seen = append(seen, c.reads)
		left, _ := storedScan(g.relations[c.reads.first()].node)
		right, _ := storedScan(g.relations[second.first()].node)
		if left != nil && right != nil && left.EstimatedRows*right.EstimatedRows >= minSampledPairs {
			g.sampleRange(left, right)
		}
	}
}

func (g *joinGraph) sampleRange(left, right *plan.Scan) {
	var all []plan.JoinBound
	var from []int // the condition of each
	for i, c := range g.conds {
		for _, b := range boundsOf(c.cond, setOf(left.Cols), setOf(right.Cols)) {
			all, from = append(all, b), append(from, i)
		}
	}
	bounds := bestBounds(all)
	if len(bounds) < 2 {
		return
	}
	if share, ok := g.rangeShare(left, right, bounds); ok {
		g.conds[from[slices.Index(all, bounds[1])]].selectivity = 1
		g.conds[from[slices.Index(all, bounds[0])]].selectivity = share
	}
}

// rangeShare returns the share of the pairs of two samples that meet the bounds, if it is small.
func (o *optimizer) rangeShare(left, right *plan.Scan, bounds []plan.JoinBound) (share float64, ok bool) {
	var search join.Search
	var ofLeft, ofRight []*expr.Expr
	for i, b := range bounds {
		search.Bounds = append(search.Bounds, join.Bound{Column: i, Above: isUpper(b.Op), Strict: b.Op == expr.OpLt || b.Op == expr.OpGt, Slack: -b.Slack})
		ofLeft, ofRight = append(ofLeft, b.Left), append(ofRight, b.Right)
	}
	probing, built := o.sampleValues(left, ofLeft), o.sampleValues(right, ofRight)
	if probing == nil || built == nil {
		return 0, false
	}
	rows := vector.NewRows([]types.Type{ofRight[0].Type, ofRight[1].Type}, nil)
	rows.Append(built)
	matcher, pairs := join.Build(rows, join.Options{Search: search, Threads: 1}).WithSearch().NewMatcher(), 0
	matcher.Probe(probing)
	for found, _ := matcher.Next(); len(found) > 0 && pairs < enoughPairs; found, _ = matcher.Next() {
		pairs += len(found)
	}
	return (float64(pairs) + 0.5) / float64(probing.Len*built.Len), pairs < enoughPairs
}

// sampleValues computes expressions on a table's sample; nil if that cannot be done.
func (o *optimizer) sampleValues(n *plan.Scan, exprs []*expr.Expr) *vector.Batch {
	sample, layout := sampleOf(n, exprs)
	if sample == nil {
		return nil
	}
	out := &vector.Batch{Len: sample.Len}
	for _, e := range exprs {
		values, err := expr.Compile(e, layout, o.Env).Eval(sample)
		if err != nil {
			return nil
		}
		out.Columns = append(out.Columns, values)
	}
	return out
}

// wouldListPairs reports whether probing an index by some keys would test more pairs than a
// table that searches has rows.
func (o *optimizer) wouldListPairs(n *plan.Join, scan *plan.Scan, keys []plan.JoinKey) bool {
	if n.Test == nil && !slices.ContainsFunc(n.Conds, isSearchable) {
		return false
	}
	_, right := sidesOf(keys)
	rows := scan.Stats.Rows()
	values := o.values(right, rows)
	return rows > lopsided*values && n.Left.Info().EstimatedRows > lopsided*values
}

func sidesOf(keys []plan.JoinKey) (left, right []*expr.Expr) {
	for _, key := range keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	return left, right
}
