package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// The costs of an Intersect, beside buildCost: for a row of a side, and for each row of
// the shorter of two lists.
const (
	listCost = 6
	meetCost = 0.25
)

// closeCycle intersects lists where a join would multiply rows only for the next to drop them.
//
//	Join x.a = s.a AND x.b = t.b        Intersect s.c = t.c
//	  x                                   x
//	  Join s.c = t.c              =>      s, listed by s.a = x.a
//	    s                                 t, listed by t.b = x.b
//	    t
//
// A row of x costs the length of its shorter list, which for triangles is worst-case optimal
// (Birler et al., "Robust Join Processing with Diamond Hardened Joins", VLDB 2024). In a
// longer cycle, any of the three is a path.
func (o *optimizer) closeCycle(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || !isPlainInner(n) || len(n.Conds) < 2 || o.Strategy != plan.Auto && o.Mode != Always || o.iterates(n) {
		return node
	}
	for _, sides := range [][2]plan.Node{{n.Left, n.Right}, {n.Right, n.Left}} {
		inner, ok := belowPicks(sides[1]).(*plan.Join)
		if !ok || !isPlainInner(inner) {
			continue
		}
		if closed, rest := intersectionOf(sides[0], inner, n.Conds); closed != nil && (o.Mode == Always || o.intersectionPays(closed, inner)) {
			closed.Estimate = n.Estimate
			out := filter(closed, cheapFirst(rest))
			*out.Info() = n.Estimate
			return exactly(out, n.Columns())
		}
	}
	return node
}

func isPlainInner(n *plan.Join) bool {
	return n.Kind == plan.InnerJoin && !n.Paced && n.Strategy == plan.Auto && !slices.ContainsFunc(n.Conds, (*expr.Expr).Volatile)
}

// belowPicks returns the first node from n down that does more than drop columns.
func belowPicks(n plan.Node) plan.Node {
	for p, ok := n.(*plan.Project); ok && len(substitutionOf(p.Cols, p.Exprs)) == 0; p, ok = n.(*plan.Project) {
		n = p.Input
	}
	return n
}

// intersectionOf returns nil unless conds have a key from the input to each side of inner,
// and inner one between them. It also returns the conditions that are left.
func intersectionOf(input plan.Node, inner *plan.Join, conds []*expr.Expr) (n *plan.Intersect, rest []*expr.Expr) {
	n = &plan.Intersect{Input: input, Sides: [2]plan.IntersectSide{{Rows: inner.Left}, {Rows: inner.Right}}}
	own, sides := setOf(input.Columns()), [2]columnSet{setOf(inner.Left.Columns()), setOf(inner.Right.Columns())}
	// A key is computed for rows that the joins might have dropped first.
	isKey := func(cond *expr.Expr) bool { return cond.Op == expr.OpEq && !cond.CanFail() }
	for _, cond := range inner.Conds {
		if key, ok := splitKey(cond, sides[0]); ok && isKey(cond) && n.Sides[0].Meet == nil {
			n.Sides[0].Meet, n.Sides[1].Meet = key.Left, key.Right
		} else {
			rest = append(rest, cond)
		}
	}
	for _, cond := range conds {
		key, ok := splitKey(cond, own)
		if side := slices.IndexFunc(sides[:], func(s columnSet) bool { return ok && s.covers(key.Right) }); side >= 0 && isKey(cond) {
			n.Sides[side].Keys = append(n.Sides[side].Keys, key)
		} else {
			rest = append(rest, cond)
		}
	}
	if n.Sides[0].Meet == nil || n.Sides[0].Keys == nil || n.Sides[1].Keys == nil {
		return nil, nil
	}
	return n, rest
}

func (o *optimizer) intersectionPays(n *plan.Intersect, inner *plan.Join) bool {
	first, second, probing := n.Sides[0], n.Sides[1], n.Input.Info().EstimatedRows
	if o.MemoryBytes > 0 && keptBytes(first.Rows)+keptBytes(second.Rows) > float64(o.MemoryBytes)/2 {
		return false
	}
	cost, shortest, longest := 0.0, maxEstimate, 0.0
	for _, side := range n.Sides {
		rows := side.Rows.Info().EstimatedRows
		var keys []*expr.Expr
		for _, key := range side.Keys {
			keys = append(keys, key.Right)
		}
		cost, shortest, longest = cost+listCost*rows, min(shortest, rows/o.values(keys, rows)), max(longest, rows)
	}
	pairs := inner.EstimatedRows + hotPairsOf(inner, first.Meet, second.Meet)
	return pairs >= eagerGain*longest && cost+meetCost*probing*shortest < (outputCost+lookCost)*pairs+buildCost*min(pairs, probing)
}
