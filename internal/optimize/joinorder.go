package optimize

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
)

// maxExhaustive is the most relations for which every order is tried.
const maxExhaustive = 11

// The cost of a row, against one for a row of output. Probing is cheap, because a
// filter from the build side drops most rows that would not match.
const (
	buildCost = 2.5
	probeCost = 0.3
)

// A joinTree is one way to join a set.
type joinTree struct {
	set         relSet
	left, right *joinTree
	rows, cost  float64
	// keyed is the relations with which it shares a class.
	keyed relSet
}

func (g *joinGraph) leaves() []*joinTree {
	leaves := make([]*joinTree, len(g.relations))
	for i, r := range g.relations {
		t := &joinTree{set: 1 << i, rows: r.node.Info().EstimatedRows}
		if r.join == nil {
			t.rows = g.rows(t.set)
		}
		for _, c := range g.classes {
			if c.in.contains(t.set) {
				t.keyed |= c.in
			}
		}
		leaves[i] = t
	}
	return leaves
}

// link reports whether a condition is first testable when two trees meet, and
// whether one spares testing every pair.
func (g *joinGraph) link(left, right *joinTree) (linked, keyed bool) {
	if left.keyed&right.set != 0 {
		return true, true
	}
	for _, c := range g.conds {
		if (left.set | right.set).contains(c.reads) && c.reads&left.set != 0 && c.reads&right.set != 0 {
			linked, keyed = true, keyed || isSearchable(c.cond)
			if c.cond.Op == expr.OpEq || c.cond.Op == expr.OpNotDistinct {
				a, b := g.reads(c.cond.Args[0]), g.reads(c.cond.Args[1])
				keyed = keyed || left.set.contains(a) && right.set.contains(b) || left.set.contains(b) && right.set.contains(a)
			}
		}
	}
	return linked, keyed
}

// cost returns the cost of joining two trees, apart from their own and from the
// output. It is not allowed if it breaks a dependency, or is a cross product that
// was not asked for.
func (g *joinGraph) cost(left, right *joinTree, cross bool) (cost float64, allowed bool) {
	if g.isDependent(left.set) {
		return 0, false
	}
	linked, keyed := true, true
	if g.isDependent(right.set) {
		if !left.set.contains(g.relations[right.set.first()].requires) {
			return 0, false
		}
	} else {
		linked, keyed = g.link(left, right)
	}
	small, large := min(left.rows, right.rows), max(left.rows, right.rows)
	if cost = buildCost*small + probeCost*large; !keyed {
		cost += small * large
	}
	return cost, linked || cross || small <= 1
}

func (g *joinGraph) join(left, right *joinTree, rows, cost float64) *joinTree {
	// The smaller side of an inner join goes on the right, where readers expect it.
	if !g.isDependent(right.set) && left.rows < right.rows {
		left, right = right, left
	}
	return &joinTree{set: left.set | right.set, left: left, right: right, rows: rows, cost: cost, keyed: left.keyed | right.keyed}
}

func (g *joinGraph) search() *joinTree {
	if len(g.relations) <= maxExhaustive {
		if best := g.exhaustive(); best != nil {
			return best
		}
	}
	return g.greedy()
}

// exhaustive finds the cheapest tree for each set from those of its subsets. It
// returns nil if the graph is not connected.
func (g *joinGraph) exhaustive() *joinTree {
	best := make([]*joinTree, 1<<len(g.relations))
	for _, leaf := range g.leaves() {
		best[leaf.set] = leaf
	}
	for set := relSet(3); int(set) < len(best); set++ {
		var bestLeft relSet
		least := math.Inf(1)
		for part := (set - 1) & set; part != 0; part = (part - 1) & set {
			left, right := best[part], best[set&^part]
			if left == nil || right == nil || left.cost+right.cost >= least {
				continue
			}
			if cost, ok := g.cost(left, right, false); ok && cost+left.cost+right.cost < least {
				bestLeft, least = part, cost+left.cost+right.cost
			}
		}
		if bestLeft != 0 {
			rows := g.rows(set)
			best[set] = g.join(best[bestLeft], best[set&^bestLeft], rows, least+rows)
		}
	}
	return best[len(best)-1]
}

// greedy keeps making the join with the fewest rows, and a cross product only when
// there is no other.
func (g *joinGraph) greedy() *joinTree {
	trees, known := g.leaves(), map[relSet]float64{}
	for cross := false; len(trees) > 1; {
		var left, right *joinTree
		least := math.Inf(1)
		for _, a := range trees {
			for _, b := range trees {
				if a == b || !cross && a.keyed&b.set == 0 && len(g.conds) == 0 && !g.isDependent(b.set) {
					continue
				}
				cost, ok := g.cost(a, b, cross)
				if !ok {
					continue
				}
				if known[a.set|b.set] == 0 {
					known[a.set|b.set] = g.rows(a.set | b.set)
				}
				if score := known[a.set|b.set] + cost/100; score < least {
					left, right, least = a, b, score
				}
			}
		}
		if cross = left == nil; !cross {
			trees = slices.DeleteFunc(trees, func(t *joinTree) bool { return t == left || t == right })
			trees = append(trees, g.join(left, right, known[left.set|right.set], 0))
		}
	}
	return trees[0]
}
