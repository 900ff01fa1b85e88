package optimize

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// A walk is one relation of a graph, read in the order of one of its keys.
type walk struct {
	relation int
	scan     *plan.Scan
	seek     *plan.Seek
	// sorted is how many of the wish's keys it and the walks before it give the order
	// of, columns its own among them, and unique whether no two rows tie on those.
	sorted  int
	columns []*expr.Expr
	unique  bool
	// settled is the condition that the seek's start makes needless, if any.
	settled *expr.Expr

	// A child is walked for each row of the walks before it. The keys fix the first
	// parts of its own, and resume holds for the one row to which its start applies.
	keys   []plan.JoinKey
	resume *expr.Expr
}

// better prefers the walk that gives more of the order, and then the one whose key has
// more parts that conditions fix.
func better(a, b *walk) *walk {
	if a == nil || b != nil && cmp.Or(b.sorted-a.sorted, kernel.Bit(b.unique)-kernel.Bit(a.unique), b.fixed()-a.fixed()) > 0 {
		return b
	}
	return a
}

func (w *walk) fixed() int { return w.seek.Together - len(w.columns) }

// equal reports whether two columns are equal in every row of the graph's result.
func (g *joinGraph) equal(a, b *expr.Expr) bool {
	if a == nil || b == nil || a.Op != expr.OpColumn || b.Op != expr.OpColumn {
		return false
	}
	return a.Column == b.Column || slices.ContainsFunc(g.classes, func(c class) bool { return c.has(a) && c.has(b) })
}

func (c class) has(column *expr.Expr) bool {
	return slices.ContainsFunc(c.members, func(m member) bool { return m.column.Column == column.Column })
}

// bestWalk returns the key of a relation that continues the order furthest from the
// given sort key on, or nil. For a child, earlier is the relations before it.
func (g *joinGraph) bestWalk(relation int, keys []plan.SortKey, earlier *relSet, sorted int) (best *walk) {
	scan, runs := storedScan(g.relations[relation].node)
	if runs == 0 {
		return nil
	}
	for _, key := range scan.Table.Keys() {
		for _, backward := range []bool{false, true} {
			w := &walk{relation: relation, scan: scan, seek: &plan.Seek{Key: key, Backward: backward}, sorted: sorted}
			parts := key.Parts
			if backward {
				parts = key.Reversed().Parts
			}
			if earlier != nil {
				if w.keys = g.fixedByJoin(w, parts, *earlier); len(w.keys) == 0 {
					continue
				}
			}
			if g.follow(w, parts, keys); len(w.columns) > 0 {
				g.findStart(w, parts, keys[:sorted])
				best = better(best, w)
			}
		}
	}
	return best
}

// sameOrder reports whether a column, as it is sorted, is a part of a key.
func (g *joinGraph) sameOrder(w *walk, part catalog.KeyPart, column *expr.Expr, descending, nullsFirst bool) bool {
	// A padded row is the only one of its parent, so its NULL has no place to keep.
	return g.equal(columnOf(w.scan, part.Field), column) && part.Descending == descending &&
		(part.NullsFirst == nullsFirst || part.Field == w.scan.Table.RowIDField() || w.scan.Table.Columns[part.Field].NotNull)
}

// onlyValue returns the one value to which a driver's conditions hold a field.
func (w *walk) onlyValue(field int) *expr.Expr {
	if _, points := fewestPoints(w.scan.Conds, columnOf(w.scan, field)); len(points) == 1 && w.keys == nil {
		return points[0]
	}
	return nil
}

// follow matches the parts of a key with the sort keys, for as long as they agree.
func (g *joinGraph) follow(w *walk, parts []catalog.KeyPart, keys []plan.SortKey) {
	w.seek.Together = len(w.keys)
	for _, part := range parts[len(w.keys):] {
		if w.sorted < len(keys) && g.sameOrder(w, part, keys[w.sorted].Column.Ref(), keys[w.sorted].Descending, keys[w.sorted].NullsFirst) {
			w.sorted, w.columns = w.sorted+1, append(w.columns, columnOf(w.scan, part.Field))
		} else if w.onlyValue(part.Field) == nil {
			return
		}
		w.seek.Together++
	}
	w.unique = true
}

// findStart begins a walk at the longest key that a key offset gives for it. The
// offset of a child must begin with the columns that are sorted before it.
func (g *joinGraph) findStart(w *walk, parts []catalog.KeyPart, before []plan.SortKey) {
	for _, cond := range g.keyOffsets() {
		after := cond.AsAfter()
		if len(after.Parts) <= len(before) {
			continue
		}
		var same, start []*expr.Expr
		for i, key := range before {
			if p := after.Parts[i]; g.equal(p.Column, key.Column.Ref()) {
				same = append(same, expr.Predicate(expr.OpNotDistinct, key.Column.Ref(), p.Value))
			}
		}
		rest := after.Parts[len(before):]
		for i := len(w.keys); i < len(parts) && len(rest) > 0 && len(same) == len(before); i++ {
			if g.sameOrder(w, parts[i], rest[0].Column, rest[0].Descending, rest[0].NullsFirst) && (parts[i].NullsFirst == rest[0].NullsFirst || !mayBeNull(rest[0].Value)) {
				start, rest = append(start, rest[0].Value), rest[1:]
			} else if value := w.onlyValue(parts[i].Field); value != nil {
				start = append(start, value)
			} else {
				break
			}
		}
		if len(start) > len(w.seek.Start) {
			w.seek.Start, w.seek.Exclusive, w.resume, w.settled = start, len(rest) == 0 && !after.Inclusive, expr.And(same...), nil
			if len(rest) == 0 && w.keys == nil {
				w.settled = cond
			}
		}
	}
}

// mayBeNull relies on a plan with parameters never being run with a NULL among them.
func mayBeNull(e *expr.Expr) bool {
	if e.Op == expr.OpCast {
		return mayBeNull(e.Args[0])
	}
	return !e.IsFixed() || e.Value.Null
}

// keyOffsets returns those that every row of the graph's result meets.
func (g *joinGraph) keyOffsets() []*expr.Expr {
	var conds []*expr.Expr
	for _, c := range g.conds {
		conds = append(conds, c.cond)
	}
	for _, r := range g.relations {
		if scan, _ := storedScan(r.node); scan != nil && r.join == nil {
			conds = append(conds, scan.Conds...)
		}
	}
	offsets, _ := lists.Partition(conds, (*expr.Expr).IsAfter)
	return offsets
}

// childWalk returns the walk of the relation whose column comes next in the order, if
// it has a key that starts with columns that the earlier relations fix.
func (g *joinGraph) childWalk(keys []plan.SortKey, sorted int, earlier relSet) *walk {
	relation, known := g.owner[keys[sorted].Column.ID]
	if !known || earlier.contains(1<<relation) || slices.ContainsFunc(keys[:sorted], func(key plan.SortKey) bool { return !earlier.contains(g.reads(key.Column.Ref())) }) {
		return nil
	}
	if r := g.relations[relation]; r.join != nil && (r.join.Kind != plan.LeftJoin || !earlier.contains(r.requires)) {
		return nil
	}
	return g.bestWalk(relation, keys, &earlier, sorted)
}

// fixedByJoin returns an equality with the earlier relations for each leading part that has one.
func (g *joinGraph) fixedByJoin(w *walk, parts []catalog.KeyPart, earlier relSet) (keys []plan.JoinKey) {
	for _, part := range parts {
		column := columnOf(w.scan, part.Field)
		if column == nil {
			break
		}
		var partners []*expr.Expr
		if join := g.relations[w.relation].join; join != nil {
			for _, cond := range join.Conds {
				if key, ok := splitKey(cond, setOf(w.scan.Cols)); ok && isEquivalence(cond) && key.Left.Equal(column) {
					partners = append(partners, key.Right)
				}
			}
		}
		for _, c := range g.classes {
			if c.has(column) && c.in&earlier != 0 {
				partners = append(partners, c.memberIn(earlier).column)
			}
		}
		if partners == nil {
			break
		}
		keys = append(keys, plan.JoinKey{Left: partners[0], Right: column})
	}
	return keys
}

// join makes n walk a child for each of its left rows, which come in the given order.
func (w *walk) join(n *plan.Join, order []plan.SortKey, firstChunk int) {
	n.Left = &plan.Sort{Estimate: *n.Left.Info(), Input: n.Left, Keys: order, Paced: true}
	n.Conds = slices.DeleteFunc(slices.Concat(w.scan.Conds, n.Conds), func(cond *expr.Expr) bool {
		return slices.ContainsFunc(w.keys, func(key plan.JoinKey) bool {
			return cond.Equal(key.Condition()) || cond.Equal(expr.Predicate(expr.OpEq, key.Right, key.Left))
		})
	})
	n.Right, n.Keys, n.Strategy, n.Resume = w.scan, w.keys, plan.SeekJoin, w.resume
	w.scan.Conds, w.scan.Seek, w.seek.FirstChunk = nil, w.seek, firstChunk
}
