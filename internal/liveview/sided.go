package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// sided is a left, semi, anti or mark join: one in which it matters whether a left row
// has any match. No count of matches is kept. The right side's index says whether there
// is one, before the change and after.
type sided struct {
	kind  plan.JoinKind
	left  searchable
	right *stored
	conds []*expr.Expr
	mark  expr.Column // of a mark join, and never NULL
}

// own returns the columns that n adds to its left side's.
func (n *sided) own() []expr.Column {
	switch n.kind {
	case plan.LeftJoin:
		return n.right.cols
	case plan.MarkJoin:
		return []expr.Column{n.mark}
	}
	return nil
}

func (n *sided) columns() []expr.Column { return slices.Concat(n.left.columns(), n.own()) }

func (n *sided) identity() []expr.Column {
	if n.kind == plan.LeftJoin {
		return slices.Concat(n.left.identity(), n.right.identity())
	}
	return n.left.identity()
}

func (n *sided) origin(id expr.ColumnID) (*stored, bool) {
	if rows, _ := n.right.origin(id); rows != nil && n.kind == plan.LeftJoin {
		return rows, true
	}
	return n.left.origin(id)
}

func (n *sided) unique(known columnSet) bool {
	if !n.left.unique(known) {
		return false
	}
	known = known.with(n.left.columns()...)
	addEquals(known, n.conds)
	return n.kind != plan.LeftJoin || n.right.unique(known)
}

func (n *sided) join(p *planner, kind plan.JoinKind, at moment, rows plan.Node, mark expr.Column) plan.Node {
	j := n.right.join(p, kind, at, rows, n.conds)
	j.Mark = mark
	return j
}

func (n *sided) changed(p *planner, at moment) []plan.Node {
	plans := mapped(n.left.changed(p, at), func(rows plan.Node) plan.Node { return n.join(p, n.kind, at, rows, n.mark) })
	if p.building {
		p.try(n.right, at)
		return plans
	}
	add := func(flipped plan.Node, values ...*expr.Expr) {
		if flipped != nil {
			plans = append(plans, extend(plan.Pick(flipped, n.left.columns()), n.own(), values))
		}
	}
	switch n.kind {
	case plan.LeftJoin:
		for _, rows := range n.right.changed(p, at) {
			plans = append(plans, n.left.find(p, kept, rows, n.conds))
		}
		add(n.matchedOnly(p, at.opposite()), mapped(n.own(), nullOf)...)
	case plan.SemiJoin:
		add(n.matchedOnly(p, at))
	case plan.AntiJoin:
		add(n.matchedOnly(p, at.opposite()))
	case plan.MarkJoin:
		add(n.matchedOnly(p, at), expr.True)
		add(n.matchedOnly(p, at.opposite()), expr.False)
	}
	return plans
}

// matchedOnly returns the kept left rows that have a match at one moment, and none at the
// opposite one; nil if there can be none. Each such match is a changed row.
func (n *sided) matchedOnly(p *planner, at moment) plan.Node {
	rows := p.changedRows(n.right, at)
	if rows == nil {
		return nil
	}
	right := setOf(n.right.cols)
	linking, leftOnly := lists.Partition(n.conds, right.touches)
	var keys []equality
	for _, cond := range linking {
		if e, ok := equalityOf(cond, right); ok && e.own.Op == expr.OpColumn {
			keys = append(keys, e)
		}
	}
	if len(keys) == len(linking) {
		return n.byKeys(p, at, rows, keys, leftOnly)
	}
	// Several changed rows may match one left row.
	once := &plan.Aggregate{Input: n.left.find(p, kept, rows, n.conds), Keys: n.left.identity()}
	for _, c := range n.left.columns() {
		once.Calls = append(once.Calls, plan.AggCall{Out: c, Func: "any_value", Args: []expr.Column{c}})
	}
	return n.join(p, plan.AntiJoin, at.opposite(), once, expr.Column{})
}

// byKeys is matchedOnly where equal keys are all that a match needs. It reads no left row
// for a key that has other matches.
func (n *sided) byKeys(p *planner, at moment, changed plan.Node, keys []equality, leftOnly []*expr.Expr) plan.Node {
	renamed, fresh := &plan.Project{Input: changed}, renaming{}
	var sameKey, matches []*expr.Expr
	for _, e := range keys {
		if _, seen := fresh[e.own.Column]; !seen {
			fresh[e.own.Column] = p.ids.Column(e.own.Name, e.own.Type)
			renamed.Add(fresh[e.own.Column], e.own)
		}
		key := fresh.expr(e.own)
		sameKey, matches = append(sameKey, equality{e.own, key, e.nullsMatch}.condition()), append(matches, equality{key, e.other, e.nullsMatch}.condition())
	}
	var each plan.Node = &plan.Aggregate{Input: renamed, Keys: renamed.Cols}
	if len(keys) == 0 {
		each = &plan.Limit{Input: renamed, Count: 1}
	}
	return n.left.find(p, kept, n.right.join(p, plan.AntiJoin, at.opposite(), each, sameKey), append(matches, leftOnly...))
}

func (n *sided) find(p *planner, at moment, from plan.Node, conds []*expr.Expr) plan.Node {
	late, early := lists.Partition(conds, setOf(n.own()).touches)
	strict, _ := lists.Partition(late, func(cond *expr.Expr) bool { return cond.Op != expr.OpNotDistinct })
	if n.kind == plan.LeftJoin && narrowing(n.right, strict) > narrowing(n.left, early) {
		// No padded row meets such a condition.
		return (&inner{[]searchable{n.right, n.left}, n.conds}).find(p, at, from, conds)
	}
	if n.kind == plan.SemiJoin || n.kind == plan.AntiJoin {
		early, late = lists.Partition(conds, isSafe)
	}
	rows := n.left.find(p, at, from, early)
	if at == kept && p.hasChanged(n.right) {
		return filter(n.joinKept(p, rows), late...)
	}
	return filter(n.join(p, n.kind, at, rows, n.mark), late...)
}

// joinKept gives of some kept left rows what the join has both before and after.
func (n *sided) joinKept(p *planner, rows plan.Node) plan.Node {
	var none expr.Column
	if n.kind == plan.SemiJoin || n.kind == plan.AntiJoin {
		return n.join(p, n.kind, after, n.join(p, n.kind, before, rows, none), none)
	}
	was, is := p.ids.Column("matched", expr.Boolean), n.mark
	if n.kind == plan.LeftJoin {
		is = p.ids.Column("matches", expr.Boolean)
	}
	rows = n.join(p, plan.MarkJoin, after, n.join(p, plan.MarkJoin, before, rows, was), is)
	if n.kind == plan.MarkJoin {
		return filter(rows, expr.Predicate(expr.OpEq, was.Ref(), is.Ref()))
	}
	paired, neverMatched := expr.Not(isNull(n.right.position.Ref())), expr.Not(expr.Or(was.Ref(), is.Ref()))
	return filter(n.join(p, plan.LeftJoin, kept, rows, none), expr.Or(paired, neverMatched))
}
