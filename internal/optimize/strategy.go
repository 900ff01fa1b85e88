package optimize

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// lopsided is the ratio of sizes from which the estimates alone choose the build side.
const lopsided = 10

// minHeadStart is a build side so small that no mistake about it is worth mending.
const minHeadStart = 1 << 16

// finish makes the choices that exec needs and that no later rule disturbs.
func (o *optimizer) finish(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Strategy == plan.SeekJoin {
		return node
	}
	if takeKeys(n); o.useEitherIndex(n) {
		return n
	}
	if probing := o.probeOuterTable(n); probing != nil {
		return probing
	}
	chooseSearch(n)
	if merged := o.useMerge(n); merged != nil {
		return merged
	}
	o.chooseStrategy(n)
	return n
}

// splitKey reads cond as an equality of a Left over the given columns and a Right
// over others.
func splitKey(cond *expr.Expr, left columnSet) (plan.JoinKey, bool) {
	if cond.Op != expr.OpEq && cond.Op != expr.OpNotDistinct || cond.Volatile() {
		return plan.JoinKey{}, false
	}
	for i := range 2 {
		if a, b := cond.Args[i], cond.Args[1-i]; left.touches(a) && left.covers(a) && !left.touches(b) {
			return plan.JoinKey{Left: a, Right: b, NullsMatch: cond.Op == expr.OpNotDistinct}, true
		}
	}
	return plan.JoinKey{}, false
}

func takeKeys(n *plan.Join) {
	read := columnSet{}
	eachOwnRead(n, func(c expr.Column) { read.add(c) })
	right := setOf(read.keepOf(n.Right))
	take := func(cond *expr.Expr) bool {
		key, ok := splitKey(cond, right)
		if ok {
			key.Left, key.Right = key.Right, key.Left
			n.Keys = append(n.Keys, key)
		}
		return ok
	}
	if len(n.Conds) == 0 && n.Test != nil && n.Test.Op == expr.OpEq && take(n.Test) {
		n.Test, n.NullAware = nil, true
	}
	_, n.Conds = lists.Partition(n.Conds, take)
}

func (o *optimizer) chooseStrategy(n *plan.Join) {
	left, right := n.Left.Info().EstimatedRows, n.Right.Info().EstimatedRows
	switch {
	case n.Test != nil || n.NullAware:
		n.Strategy = plan.BuildRight // each left row must see all its candidates at once
	case n.Paced:
		n.Strategy = plan.BuildRight
	case o.Strategy == plan.BuildLeft || o.Strategy == plan.BuildRight || o.Strategy == plan.Symmetric:
		n.Strategy = o.Strategy
	case o.iterates(n.Left): // the other side is then built once for all rounds
		n.Strategy = plan.BuildRight
	case o.iterates(n.Right):
		n.Strategy = plan.BuildLeft
	case hasAtMostOneRow(n.Right) || o.wantsRightBuilt(n):
		n.Strategy = plan.BuildRight
	case right*lopsided <= left:
		n.Strategy, n.HeadStart = plan.BuildRight, max(left, minHeadStart)
	case left*lopsided <= right:
		n.Strategy, n.HeadStart = plan.BuildLeft, max(right, minHeadStart)
	default:
		n.Strategy, n.HeadStart = plan.Symmetric, max(left, right, 1.25*min(left, right))
	}
}

// seekScans is run last, on the scans that no join looks up.
func (o *optimizer) seekScans(node plan.Node) plan.Node {
	if scan, ok := node.(*plan.Scan); ok && len(scan.Conds) > 0 && scan.Seek == nil {
		if node = o.seekByIndex(scan); node == scan {
			return o.seekByRange(scan)
		}
	}
	return node
}
