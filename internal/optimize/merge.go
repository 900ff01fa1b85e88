package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

const (
	manyTextKeys = 1 << 22
	// maxMergedRun is the most rows that a key may be expected to have, when the planner
	// chooses a merge by itself. Longer runs are held whole.
	maxMergedRun = 1 << 10
)

// An ordering is an order in which a node can give its rows with no sort of its own.
type ordering struct {
	keys []plan.SortKey
	// scan, unless nil, must walk key for that. inPlace says that it then reads rows as they lie.
	scan    *plan.Scan
	key     catalog.Key
	inPlace bool
}

func orderingsOf(node plan.Node) (found []ordering) {
	switch n := node.(type) {
	case *plan.Sort:
		return []ordering{{keys: n.Keys, inPlace: true}}
	case *plan.Filter, *plan.Limit:
		found = orderingsOf(*n.Inputs()[0])
		if _, limits := n.(*plan.Limit); limits {
			found = slices.DeleteFunc(found, func(o ordering) bool { return o.scan != nil })
		}
	case *plan.Project:
		found = orderingsOf(n.Input)
		for i := range found {
			found[i].keys = keysAbove(n, found[i].keys)
		}
	case *plan.Scan:
		if _, runs := storedScan(n); runs > 0 && n.Seek == nil {
			for _, key := range append([]catalog.Key{n.Table.StoredKey()}, n.Table.Keys()...) {
				found = append(found, ordering{keys: keysOfScan(n, key), scan: n, key: key, inPlace: key.Index == catalog.AsStored})
			}
		}
	}
	return found
}

// keysAbove returns the leading keys that a projection passes on, under their new names.
func keysAbove(n *plan.Project, below []plan.SortKey) (above []plan.SortKey) {
	for _, key := range below {
		at := slices.IndexFunc(n.Exprs, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Column == key.Column.ID })
		if at < 0 {
			break
		}
		key.Column = n.Cols[at]
		above = append(above, key)
	}
	return above
}

func keysOfScan(n *plan.Scan, key catalog.Key) (keys []plan.SortKey) {
	for _, part := range key.Parts {
		column := columnOf(n, part.Field)
		if column == nil {
			break
		}
		keys = append(keys, plan.SortKey{Column: column.AsColumn(), Descending: part.Descending, NullsFirst: part.NullsFirst})
	}
	return keys
}

// A merging is a way to merge: by some of a join's keys, in turn. A side with no ordering is sorted.
type merging struct {
	keys        []int
	by          []plan.SortKey // only the directions count
	left, right *ordering
}

// follow returns the merging by the join keys that an ordering of one side begins with.
func (o *ordering) follow(keys []*expr.Expr) (m merging) {
	for _, by := range o.keys {
		at := slices.IndexFunc(keys, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Column == by.Column.ID })
		if at < 0 || slices.Contains(m.keys, at) {
			break
		}
		m.keys, m.by = append(m.keys, at), append(m.by, by)
	}
	return m
}

// shared returns the part of m in which other agrees.
func (m merging) shared(other merging) merging {
	n := 0
	for n < min(len(m.keys), len(other.keys)) && m.keys[n] == other.keys[n] &&
		m.by[n].Descending == other.by[n].Descending && m.by[n].NullsFirst == other.by[n].NullsFirst {
		n++
	}
	return merging{keys: m.keys[:n], by: m.by[:n]}
}

// bestMerging returns the one that sorts the fewest rows, and then has the most keys.
func bestMerging(n *plan.Join, left, right []*expr.Expr) (best merging) {
	best.by = make([]plan.SortKey, len(n.Keys))
	for i := range n.Keys {
		best.keys = append(best.keys, i)
	}
	saved := func(m merging) (rows float64) {
		if m.left != nil {
			rows += 1 + n.Left.Info().EstimatedRows
		}
		if m.right != nil {
			rows += 1 + n.Right.Info().EstimatedRows
		}
		return rows
	}
	offer := func(m merging, left, right *ordering) {
		if m.left, m.right = left, right; len(m.keys) > 0 && (saved(m) > saved(best) || saved(m) == saved(best) && len(m.keys) > len(best.keys)) {
			best = m
		}
	}
	ofRight := orderingsOf(n.Right)
	for _, r := range ofRight {
		offer(r.follow(right), nil, &r)
	}
	for _, l := range orderingsOf(n.Left) {
		offer(l.follow(left), &l, nil)
		for _, r := range ofRight {
			offer(l.follow(left).shared(r.follow(right)), &l, &r)
		}
	}
	return best
}

// useMerge makes n read both sides in key order, if that is asked for, or if both are in order
// and a hash table would be too large or slower. It returns nil otherwise. Whether IN is NULL
// depends on all rows of its subquery, so that is never merged.
func (o *optimizer) useMerge(n *plan.Join) plan.Node {
	forced := o.Strategy == plan.Merge
	wanted := forced || o.Strategy == plan.Auto && (o.neitherFits(n) || o.hashesSlowly(n))
	if !wanted || len(n.Keys) == 0 || n.NullAware || n.Paced || o.iterates(n) {
		return nil
	}
	left, right := sidesOf(n.Keys)
	m := bestMerging(n, left, right)
	left, right = pick(left, m.keys), pick(right, m.keys)
	if rows := n.Right.Info().EstimatedRows; !forced &&
		(m.left == nil || m.right == nil || !m.left.inPlace || !m.right.inPlace || rows > maxMergedRun*o.values(right, rows)) {
		return nil
	}
	columns, keys := n.Columns(), pick(n.Keys, m.keys)
	byLeft, byRight := o.putInOrder(&n.Left, left, m.by, m.left), o.putInOrder(&n.Right, right, m.by, m.right)
	for i := range keys {
		keys[i].Left, keys[i].Right = byLeft[i].Column.Ref(), byRight[i].Column.Ref()
	}
	for i, key := range n.Keys {
		if !slices.Contains(m.keys, i) {
			keys = append(keys, key)
		}
	}
	n.Strategy, n.Keys, n.Merge = plan.Merge, keys, plan.MergeOrder{By: byLeft, SortsLeft: m.left == nil, SortsRight: m.right == nil}
	return exactly(n, columns)
}

// hashesSlowly reports whether both sides are long, and keyed by text, in a table that could not
// be kept for the next query. On integers a hash table is the faster at any size that fits.
func (o *optimizer) hashesSlowly(n *plan.Join) bool {
	left, right := n.Left.Info().EstimatedRows, n.Right.Info().EstimatedRows
	return min(left, right) >= max(manyTextKeys, max(left, right)/2) && float64(o.CacheBytes) < min(keptBytes(n.Left), keptBytes(n.Right)) &&
		slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool { return key.Left.Type.IsText() })
}

func pick[T any](items []T, places []int) []T {
	picked := make([]T, len(places))
	for i, at := range places {
		picked[i] = items[at]
	}
	return picked
}

// putInOrder makes a side come in the order of some expressions, and returns that by its columns.
func (o *optimizer) putInOrder(side *plan.Node, exprs []*expr.Expr, directions []plan.SortKey, known *ordering) []plan.SortKey {
	estimate, by := *(*side).Info(), slices.Clone(directions)
	input, columns := o.extend(*side, exprs)
	for i := range by {
		by[i].Column = columns[i]
	}
	switch *input.Info() = estimate; {
	case known == nil:
		*side = &plan.Sort{Estimate: estimate, Input: input, Keys: slices.Clone(by)}
	case known.scan != nil:
		seek := &plan.Seek{Key: known.key, Together: len(by), Sorted: true, FirstChunk: maxFirstChunk}
		used := narrow(seek, known.scan, known.key.Parts[:len(by)])
		known.scan.Seek, seek.Walked = seek, known.scan.Stats.Rows()*o.shareOf(known.scan, used)
	}
	return by
}
