package optimize

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// A relSet is a set of a graph's relations.
type relSet uint64

// MaxRelations is the most that are ordered together. A longer join is ordered in parts.
const MaxRelations = 64

func (s relSet) contains(other relSet) bool { return s&other == other }

func (s relSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s relSet) single() bool { return s&(s-1) == 0 }

// A joinGraph is a stretch of joins that may run in any order.
//
// Inner joins commute freely. The right side of a left, semi, anti or mark join is
// a dependent relation: it is joined whole, by its own join, at any point after
// the relations that its condition reads.
type joinGraph struct {
	*optimizer
	relations []relation
	owner     map[expr.ColumnID]int
	conds     []graphCond
	classes   []class
	pairs     []compoundKey
	// A grouped graph is ordered as if each join were grouped by its needs.
	grouped bool
	needs   []need

	begun bool // whether flatten has met a join
}

type relation struct {
	node     plan.Node
	factor   float64    // by which it multiplies the rows of any set that it is in
	join     *plan.Join // of a dependent relation
	requires relSet
}

type graphCond struct {
	cond        *expr.Expr
	reads       relSet
	selectivity float64
}

// A class is columns that are all equal, at most one of each relation, in rising
// order of their domains.
type class struct {
	members []member
	in      relSet
}

type member struct {
	column   *expr.Expr
	relation relSet
	domain   float64
}

// A compoundKey corrects for two relations that share several classes, which are
// then far from independent.
type compoundKey struct {
	earlier, later relSet
	correction     float64
}

// orderJoins chooses the order of all joins, and estimates every node.
func (o *optimizer) orderJoins(n plan.Node) plan.Node { return o.orderJoinsFor(n, nil) }

// orderJoinsFor is orderJoins that tries to grant a wish, unless that is nil.
func (o *optimizer) orderJoinsFor(n plan.Node, w *wish) plan.Node {
	if aggregate, ok := n.(*plan.Aggregate); ok {
		o.noteGrouping(aggregate)
	}
	_, isProject := n.(*plan.Project)
	_, isScan := n.(*plan.Scan)
	if isProject || !inGraph(n) && (!isScan || w == nil) {
		o.orderBelow(n, w)
		return o.estimate(n)
	}
	columns, bottom := n.Columns(), n
	for _, isJoin := bottom.(*plan.Join); !isJoin && !isScan; _, isJoin = bottom.(*plan.Join) {
		bottom = *bottom.Inputs()[0]
	}
	g := &joinGraph{optimizer: o, owner: map[expr.ColumnID]int{}}
	conds, computed := g.flatten(n, MaxRelations)
	g.addConditions(conds)
	joined := g.pace(w.through(computed))
	if joined == nil {
		joined = g.build(g.searchForGroups(bottom, g.search()))
	}
	if isScan {
		return joined
	}
	return o.estimate(&plan.Project{Input: joined, Cols: columns, Exprs: computed.applyAll(plan.Refs(columns))})
}

// inGraph reports whether n is a join that can be reordered, or leads straight to one.
func inGraph(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Join:
		return !n.Kind.PadsLeft() && !slices.ContainsFunc(n.Conds, (*expr.Expr).Volatile)
	case *plan.Filter:
		return !slices.ContainsFunc(n.Conds, (*expr.Expr).Volatile) && inGraph(n.Input)
	case *plan.Project:
		return !slices.ContainsFunc(n.Exprs, (*expr.Expr).Volatile) && inGraph(n.Input) && (n.OnlyPicks() || computingLayers(n) <= 2)
	}
	return false
}

// computingLayers counts the Projects on the deepest path whose expressions would
// be substituted into each other, growing at each step.
func computingLayers(node plan.Node) (layers int) {
	switch n := node.(type) {
	case *plan.Join:
		return max(computingLayers(n.Left), computingLayers(n.Right))
	case *plan.Filter:
		return computingLayers(n.Input)
	case *plan.Project:
		if layers = computingLayers(n.Input); !n.OnlyPicks() {
			layers++
		}
	}
	return layers
}

// flatten adds n's relations until there are room in all. It returns the conditions
// on them, and the columns that are computed from them.
func (g *joinGraph) flatten(node plan.Node, room int) (conds []*expr.Expr, computed substitution) {
	n, isJoin := node.(*plan.Join)
	pinned := isJoin && g.isPinned(n)
	if room-len(g.relations) < 2 || pinned && g.begun || !inGraph(node) {
		leaf := g.orderJoins(node)
		g.add(relation{node: leaf, factor: leaf.Info().EstimatedRows}, leaf.Columns())
		return nil, substitution{}
	}
	switch n := node.(type) {
	case *plan.Filter:
		conds, computed = g.flatten(n.Input, room)
		return append(conds, computed.applyAll(n.Conds)...), computed
	case *plan.Project:
		conds, computed = g.flatten(n.Input, room)
		return conds, substitutionOf(n.Cols, computed.applyAll(n.Exprs))
	}
	if g.begun = true; pinned {
		room = 2
	}
	conds, computed = g.flatten(n.Left, room-1)
	if n.Kind == plan.InnerJoin {
		rightConds, rightComputed := g.flatten(n.Right, room)
		for id, e := range rightComputed {
			computed[id] = e
		}
		return slices.Concat(conds, rightConds, computed.applyAll(n.Conds)), computed
	}
	n.Right, n.Conds = g.orderJoins(n.Right), computed.applyAll(n.Conds)
	r := relation{node: n.Right, join: n, requires: g.reads(expr.And(n.Conds...))}
	if n.Test != nil {
		n.Test = computed.apply(n.Test)
		r.requires |= g.reads(n.Test)
	}
	r.factor = g.fanOut(n)
	g.setDomain(n.Mark, 2, func() float64 { return 2 })
	g.add(r, append(slices.Clip(n.Right.Columns()), n.Mark))
	return conds, computed
}

func (g *joinGraph) add(r relation, columns []expr.Column) {
	for _, c := range columns {
		g.owner[c.ID] = len(g.relations)
	}
	g.relations = append(g.relations, r)
}

func (g *joinGraph) reads(e *expr.Expr) (set relSet) {
	eachRead(e, func(c expr.Column) {
		if owner, ok := g.owner[c.ID]; ok {
			set |= 1 << owner
		}
	})
	return set
}

func (g *joinGraph) isDependent(s relSet) bool {
	return s.single() && g.relations[s.first()].join != nil
}

func (g *joinGraph) addConditions(conds []*expr.Expr) {
	for _, cond := range withoutRepeats(conjuncts(conds)) {
		if isEquivalence(cond) && g.addEquivalence(cond) {
			continue
		}
		c := graphCond{cond: cond, reads: max(g.reads(cond), 1), selectivity: g.selectivity(cond)}
		if cond.Op == expr.OpOr && !isSearchable(cond) {
			c.selectivity = max(c.selectivity, someSelectivity) // its parts were pushed down, and counted there
		}
		g.conds = append(g.conds, c)
	}
	for _, c := range g.classes {
		g.narrowDomains(c)
		slices.SortStableFunc(c.members, func(a, b member) int { return cmp.Compare(a.domain, b.domain) })
	}
	g.findCompoundKeys()
	g.sampleRanges()
}

// addEquivalence joins two columns' classes, unless one would have two columns of
// a relation, or a column that may be padded.
func (g *joinGraph) addEquivalence(cond *expr.Expr) bool {
	var sides [2]class
	var found [2]int
	for i, column := range cond.Args {
		relation := g.reads(column)
		if g.isDependent(relation) {
			return false
		}
		sides[i] = class{members: []member{{column: column, relation: relation, domain: g.domain(column)}}, in: relation}
		found[i] = slices.IndexFunc(g.classes, func(c class) bool {
			return c.in.contains(relation) && c.has(column)
		})
		if found[i] >= 0 {
			sides[i] = g.classes[found[i]]
		}
	}
	if sides[0].in&sides[1].in != 0 {
		return found[0] >= 0 && found[0] == found[1] // implied already
	}
	for _, at := range []int{max(found[0], found[1]), min(found[0], found[1])} {
		if at >= 0 {
			g.classes = slices.Delete(g.classes, at, at+1)
		}
	}
	g.classes = append(g.classes, class{members: slices.Concat(sides[0].members, sides[1].members), in: sides[0].in | sides[1].in})
	return true
}

// memberIn returns the member of a set that has the least domain. There must be one.
func (c class) memberIn(s relSet) *member {
	for i := 0; ; i++ {
		if s.contains(c.members[i].relation) {
			return &c.members[i]
		}
	}
}

func (g *joinGraph) findCompoundKeys() {
	for later := range g.relations {
		var once, twice relSet
		for _, c := range g.classes {
			if c.in.contains(1 << later) {
				once, twice = once|c.in, twice|once&c.in
			}
		}
		for earlier := range later {
			if !twice.contains(1 << earlier) {
				continue
			}
			key := compoundKey{earlier: 1 << earlier, later: 1 << later}
			product, largest, tableRows := 1.0, 1.0, math.Inf(1)
			for _, c := range g.classes {
				if c.in.contains(key.earlier | key.later) {
					a, b := c.memberIn(key.earlier), c.memberIn(key.later)
					product, largest = product*max(a.domain, b.domain), max(largest, a.domain, b.domain)
					tableRows = min(tableRows, g.columns[a.column.Column].rows, g.columns[b.column.Column].rows)
				}
			}
			if key.correction = product / compoundDomain(product, largest, tableRows); key.correction > 1 {
				g.pairs = append(g.pairs, key)
			}
		}
	}
}

// rows estimates the join of a set, the same whatever its order.
func (g *joinGraph) rows(s relSet) float64 {
	rows := 1.0
	for rest := s; rest != 0; rest &= rest - 1 {
		rows = min(rows*g.relations[rest.first()].factor, math.MaxFloat64/maxEstimate)
	}
	for _, c := range g.classes {
		if inside := c.in & s; !inside.single() {
			first := true
			for _, m := range c.members {
				if s.contains(m.relation) {
					if !first {
						rows /= m.domain
					}
					first = false
				}
			}
		}
	}
	return g.corrected(s, rows)
}

// corrected returns the rows of a set, given those that its classes alone would leave.
func (g *joinGraph) corrected(s relSet, rows float64) float64 {
	var corrected relSet
	for _, key := range g.pairs {
		if s.contains(key.earlier|key.later) && !corrected.contains(key.later) {
			rows, corrected = rows*key.correction, corrected|key.later
		}
	}
	for _, c := range g.conds {
		if s.contains(c.reads) {
			rows *= c.selectivity
		}
	}
	return min(max(rows, 1), maxEstimate)
}

// build returns the plan for a tree.
func (g *joinGraph) build(t *joinTree) plan.Node {
	var node plan.Node
	var conds []*expr.Expr
	for _, c := range g.conds {
		if t.set.contains(c.reads) && !t.left.applies(g, c) && !t.right.applies(g, c) {
			conds = append(conds, c.cond)
		}
	}
	switch conds = cheapFirst(conds); {
	case t.left == nil:
		node = g.relations[t.set.first()].node
	case g.isDependent(t.right.set):
		join := g.relations[t.right.set.first()].join
		join.Left = g.build(t.left)
		node, join.EstimatedRows = join, max(t.left.rows*g.relations[t.right.set.first()].factor, 1)
	default:
		join := &plan.Join{Left: g.build(t.left), Right: g.build(t.right)}
		for _, c := range g.classes {
			if c.in&t.left.set != 0 && c.in&t.right.set != 0 {
				join.Conds = append(join.Conds, expr.Predicate(expr.OpEq, c.memberIn(t.left.set).column, c.memberIn(t.right.set).column))
			}
		}
		node, join.Conds, conds = join, append(join.Conds, conds...), nil
	}
	node = filter(node, conds)
	node.Info().EstimatedRows = t.rows
	return node
}

// applies reports whether a condition is tested within t, which may be nil.
func (t *joinTree) applies(g *joinGraph, c graphCond) bool {
	return t != nil && t.set.contains(c.reads) && !g.isDependent(t.set)
}
