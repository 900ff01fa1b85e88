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
	// keyedRows is its rows by the classes alone, and open the classes that reach outside it.
	keyedRows float64
	open      []*class
	// passed is how many rows the next join gets: fewer than rows if they are grouped first.
	passed float64
}

func (g *joinGraph) leaves() []*joinTree {
	leaves := make([]*joinTree, len(g.relations))
	for i, r := range g.relations {
		t := &joinTree{set: 1 << i, rows: r.node.Info().EstimatedRows, keyedRows: r.factor}
		if r.join == nil {
			t.rows = g.corrected(t.set, r.factor)
		}
		for at := range g.classes {
			if c := &g.classes[at]; c.in.contains(t.set) {
				t.keyed, t.open = t.keyed|c.in, append(t.open, c)
			}
		}
		leaves[i], t.passed = t, t.rows*g.shrinkage(t.set, t.rows)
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
	small, large := min(left.passed, right.passed), max(left.passed, right.passed)
	if cost = buildCost*small + probeCost*large; !keyed {
		cost += small * large
	}
	return cost, linked || cross || small <= 1
}

// keyedRows extends those of two trees by the classes that they share.
func keyedRows(left, right *joinTree) float64 {
	if len(left.open) > len(right.open) {
		left, right = right, left
	}
	rows := left.keyedRows * right.keyedRows
	for _, c := range left.open {
		if c.in&right.set != 0 {
			rows /= max(c.memberIn(left.set).domain, c.memberIn(right.set).domain)
		}
	}
	return min(rows, maxEstimate*maxEstimate)
}

// output estimates the rows that the join of two trees makes, given those of its set.
func output(left, right *joinTree, rows float64) float64 {
	return rows * (left.passed / left.rows) * (right.passed / right.rows)
}

func (g *joinGraph) join(left, right *joinTree, cost float64) *joinTree {
	// The smaller side of an inner join goes on the right, where readers expect it.
	if !g.isDependent(right.set) && left.rows < right.rows {
		left, right = right, left
	}
	t := &joinTree{set: left.set | right.set, left: left, right: right, cost: cost, keyed: left.keyed | right.keyed, keyedRows: keyedRows(left, right)}
	t.rows = g.corrected(t.set, t.keyedRows)
	t.passed = min(t.rows*g.shrinkage(t.set, t.rows), output(left, right, t.rows))
	t.open = slices.DeleteFunc(slices.Concat(left.open, right.open), func(c *class) bool { return c.in&left.set != 0 && c.in&right.set != 0 })
	for _, c := range right.open {
		if c.in&left.set != 0 && !t.set.contains(c.in) {
			t.open = append(t.open, c)
		}
	}
	return t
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
		least, rows := math.Inf(1), 0.0
		for part := (set - 1) & set; part != 0; part = (part - 1) & set {
			left, right := best[part], best[set&^part]
			if left == nil || right == nil || left.cost+right.cost >= least {
				continue
			}
			cost, ok := g.cost(left, right, false)
			if !ok {
				continue
			}
			if rows == 0 {
				rows = g.corrected(set, keyedRows(left, right))
			}
			if cost = cost + left.cost + right.cost + output(left, right, rows); cost < least {
				bestLeft, least = part, cost
			}
		}
		if bestLeft != 0 {
			best[set] = g.join(best[bestLeft], best[set&^bestLeft], least)
		}
	}
	return best[len(best)-1]
}

// A candidate is a join that greedy may make.
type candidate struct {
	left, right *joinTree
	score       float64
}

// greedy keeps making the join with the fewest rows, and a cross product only when
// there is no other.
func (g *joinGraph) greedy() *joinTree {
	trees := g.leaves()
	candidates := g.allCandidates(trees, false)
	for len(trees) > 1 {
		choices := candidates
		if len(choices) == 0 {
			choices = g.allCandidates(trees, true)
		}
		best := choices[0]
		for _, c := range choices {
			if c.score < best.score {
				best = c
			}
		}
		joined := g.join(best.left, best.right, 0)
		trees = slices.DeleteFunc(trees, func(t *joinTree) bool { return joined.set.contains(t.set) })
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return joined.set&(c.left.set|c.right.set) != 0 })
		candidates, trees = g.appendCandidates(candidates, trees, joined, false), append(trees, joined)
	}
	return trees[0]
}

func (g *joinGraph) allCandidates(trees []*joinTree, cross bool) (all []candidate) {
	for i, t := range trees {
		all = g.appendCandidates(all, trees[:i], t, cross)
	}
	return all
}

// appendCandidates adds the joins of a tree with each of some others.
func (g *joinGraph) appendCandidates(dst []candidate, others []*joinTree, t *joinTree, cross bool) []candidate {
	for _, left := range others {
		right := t
		if g.isDependent(left.set) {
			left, right = right, left
		}
		if !cross && left.keyed&right.set == 0 && len(g.conds) == 0 && !g.isDependent(right.set) {
			continue
		}
		if cost, ok := g.cost(left, right, cross); ok {
			rows := g.corrected(left.set|right.set, keyedRows(left, right))
			dst = append(dst, candidate{left, right, output(left, right, rows) + cost/100})
		}
	}
	return dst
}
