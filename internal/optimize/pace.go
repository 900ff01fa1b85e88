package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// A wish asks the nodes below a Sort for their rows in chunks that follow its order.
//
//	Limit 10                      Limit 10
//	  Sort o.id                     Sort o.id, paced
//	    Join o.c = c.id     =>        Join o.c = c.id, by index
//	      Scan o, Scan c                Scan o, seeking in its key
//
// Each chunk is still sorted, so the nodes between need only finish one chunk
// before they begin the next.
type wish struct {
	keys []plan.SortKey
	// top is how many rows are wanted, or 0 for all. They are groups of groupBy, if
	// that is not nil.
	top     float64
	groupBy []expr.Column
	// keyOffset says that the query pages, and so expects a seek.
	keyOffset, granted bool
}

// boundSort tells a Sort how many of its rows the Limit above it needs.
func boundSort(node plan.Node) plan.Node {
	if n, ok := node.(*plan.Limit); ok && n.Count > 0 && n.SortBelow() != nil {
		n.SortBelow().Top = max(n.Count+n.Offset, 0)
	}
	return node
}

// orderBelow orders the joins below n, and hands a wish down through it. That may be nil.
func (o *optimizer) orderBelow(node plan.Node, w *wish) {
	switch n := node.(type) {
	case *plan.Sort:
		w = &wish{keys: n.Keys, top: float64(n.Top), keyOffset: n.KeyOffset}
		n.Input = o.orderJoinsFor(n.Input, w)
		n.Paced = w.granted
	case *plan.Project:
		n.Input = o.orderJoinsFor(n.Input, w.through(substitutionOf(n.Cols, n.Exprs)))
	case *plan.Filter:
		n.Input = o.orderJoinsFor(n.Input, w)
	case *plan.Aggregate:
		if w != nil {
			w.keepWhile(func(key plan.SortKey) bool { return plan.Position(n.Keys, key.Column.ID) >= 0 })
			w.groupBy = n.Keys
		}
		n.Input = o.orderJoinsFor(n.Input, w)
		n.Paced = w != nil && w.granted
	default:
		mapInputs(n, o.orderJoins)
	}
}

func (w *wish) keepWhile(test func(plan.SortKey) bool) {
	if end := slices.IndexFunc(w.keys, func(key plan.SortKey) bool { return !test(key) }); end >= 0 {
		w.keys = w.keys[:end]
	}
}

// through restates w, which may be nil, in the columns below a projection.
func (w *wish) through(s substitution) *wish {
	if w == nil {
		return nil
	}
	w.keepWhile(func(key plan.SortKey) bool { return s.apply(key.Column.Ref()).Op == expr.OpColumn })
	w.keys, w.groupBy = slices.Clone(w.keys), slices.Clone(w.groupBy)
	for i, key := range w.keys {
		w.keys[i].Column = s.apply(key.Column.Ref()).AsColumn()
	}
	for i, c := range w.groupBy {
		if e := s.apply(c.Ref()); e.Op == expr.OpColumn {
			w.groupBy[i] = e.AsColumn()
		}
	}
	return w
}

// minWalk is a walk so short that nothing is gained by avoiding it.
const minWalk = 4096

// pace returns the graph's joins in an order that grants the wish, or nil if there is
// none or it is dearer than sorting everything.
func (g *joinGraph) pace(w *wish) plan.Node {
	if w == nil || len(w.keys) == 0 {
		return nil
	}
	var driver *walk
	for i, r := range g.relations {
		if r.join == nil {
			driver = better(driver, g.bestWalk(i, w.keys, nil, 0))
		}
	}
	if driver == nil || !g.worthWalking(driver, w) {
		return nil
	}
	walks, set := []*walk{driver}, relSet(1)<<driver.relation
	for last := driver; last != nil && last.unique && last.sorted < len(w.keys); {
		if last = g.childWalk(w.keys, last.sorted, set); last != nil {
			walks, set = append(walks, last), set|1<<last.relation
		}
	}
	w.granted = true
	return g.buildPaced(walks, w)
}

// worthWalking estimates how far the driver must be walked.
func (g *joinGraph) worthWalking(driver *walk, w *wish) bool {
	scan, seek := driver.scan, driver.seek
	used := narrow(seek, scan, seek.Key.Parts[:seek.Together])
	rows, passing := max(scan.Stats.Rows(), 1), 1.0
	for _, r := range g.relations {
		other, _ := storedScan(r.node)
		if other == nil || r.join != nil {
			continue
		}
		// What bounds the key costs nothing, wherever an equality has carried it.
		filters, _ := lists.Partition(other.Conds, func(cond *expr.Expr) bool {
			bound, isBound := plan.BoundOf(cond)
			return !cond.IsAfter() && !slices.Contains(used, cond) &&
				(!isBound || other == scan || len(used) == 0 || !g.equal(bound.Column.Ref(), used[0].Args[0]))
		})
		passing *= g.shareOf(other, filters)
	}
	inRange, wanted := rows*g.shareOf(scan, used), w.top
	if w.groupBy != nil {
		wanted *= rows / g.values(plan.Refs(w.groupBy), rows)
	}
	seek.FirstChunk, seek.Walked = int(min(max(w.top, 1), maxFirstChunk)), inRange
	if w.top == 0 {
		// All rows are wanted, so only the sort is saved, and the other threads are lost.
		seek.FirstChunk = maxFirstChunk
		plain := len(g.relations) == 1 && w.groupBy == nil && driver.unique && scan.Table.StoresInOrderOf(seek.Key)
		return (w.keyOffset || plain) && (passing >= 1.0/4 || inRange <= minWalk)
	}
	seek.Walked = min(wanted/max(passing, 1/rows), inRange)
	if !driver.unique {
		seek.Walked = min(seek.Walked+rows/g.values(driver.columns, rows), inRange)
	}
	if lookUpCost*g.indexedRows(scan) < seek.Walked {
		return false
	}
	// A page that is cheap to find must not come to cost a scan of its whole table.
	return seek.Walked <= max(rows/walkCost, minWalk) || w.keyOffset && passing >= 1.0/4
}

// indexedRows estimates how many rows of a scan must be read if a join index may find them.
func (o *optimizer) indexedRows(scan *plan.Scan) float64 {
	var keys []plan.JoinKey
	for _, cond := range scan.Conds {
		if key, ok := fixedKey(cond); ok {
			keys = append(keys, key)
		}
	}
	_, used, _ := bestIndex(scan, keys)
	fixing, _ := lists.Partition(scan.Conds, func(cond *expr.Expr) bool {
		key, ok := fixedKey(cond)
		return ok && slices.Contains(used, key)
	})
	return scan.Stats.Rows() * o.shareOf(scan, fixing)
}

const maxFirstChunk = 1 << 14

// values estimates how many different values some columns take in so many rows.
func (o *optimizer) values(columns []*expr.Expr, rows float64) float64 {
	n := 1.0
	for _, c := range columns {
		n *= o.domain(c)
	}
	return min(n, rows)
}

// buildPaced joins the walks in their order, and then each other relation in turn.
func (g *joinGraph) buildPaced(walks []*walk, w *wish) plan.Node {
	driver, leaves := walks[0], g.leaves()
	tree, whole := leaves[driver.relation], g.rows(1<<driver.relation)
	tree.rows = max(min(driver.seek.Walked, tree.rows), 1)
	scale := tree.rows / whole
	for joined := 1; joined < len(leaves); joined++ {
		var next *joinTree
		if joined < len(walks) {
			next = leaves[walks[joined].relation]
		} else {
			next = g.cheapestNext(tree, leaves)
		}
		set := tree.set | next.set
		tree = &joinTree{set: set, left: tree, right: next, rows: max(g.rows(set)*scale, 1), keyed: tree.keyed | next.keyed}
	}
	root := g.build(tree)

	var spine []*plan.Join
	for n := root; len(spine) < len(leaves)-1; n = *n.Inputs()[0] {
		if join, ok := n.(*plan.Join); ok {
			join.Paced, spine = true, append(spine, join)
		}
	}
	slices.Reverse(spine)
	driver.scan.Seek = driver.seek
	driver.scan.Conds = slices.DeleteFunc(slices.Clone(driver.scan.Conds), func(cond *expr.Expr) bool { return cond == driver.settled })
	for i, child := range walks[1:] {
		child.join(spine[i], w.keys[:walks[i].sorted], driver.seek.FirstChunk)
	}
	return root
}

// cheapestNext prefers a relation that shares a key with the tree, and then few rows.
func (g *joinGraph) cheapestNext(tree *joinTree, leaves []*joinTree) (best *joinTree) {
	least := 0.0
	for _, leaf := range leaves {
		if _, allowed := g.cost(tree, leaf, true); tree.set.contains(leaf.set) || !allowed {
			continue
		}
		score := g.rows(tree.set | leaf.set)
		if _, keyed := g.link(tree, leaf); !keyed && !g.isDependent(leaf.set) {
			score = maxEstimate + score*maxEstimate
		}
		if best == nil || score < least {
			best, least = leaf, score
		}
	}
	return best
}
