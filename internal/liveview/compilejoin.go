package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A side is an input of a join, and the columns of it that are read above.
type side struct {
	node
	needed []expr.Column
}

func (c *compiler) side(n plan.Node) side { return side{c.convert(n), c.columns(n.Columns())} }

func (c *compiler) join(n *plan.Join) node {
	if n.Kind == plan.InnerJoin {
		return c.innerJoin(n)
	}
	rightPlan := n.Right
	if limit, ok := plan.BelowProjects(rightPlan).(*plan.Limit); ok && !n.Kind.KeepsRight() && len(rightPlan.Columns()) == 0 && limit.Count > 0 && limit.Offset == 0 {
		rightPlan = plan.Pick(limit.Input, nil) // as EXISTS has it
	}
	left, right := c.side(n.Left), c.side(rightPlan)
	conds := c.exprs(n.Conds)
	switch {
	case n.Kind == plan.FullJoin:
		return c.fullJoin(left, right, conds)
	case n.Test != nil:
		return c.anyJoin(left, right, conds, c.renamed.expr(n.Test), n.Mark)
	}
	return c.sidedJoin(n.Kind, left, right, conds, n.Mark)
}

func (c *compiler) innerJoin(n *plan.Join) node {
	var sides []side
	var conds []*expr.Expr
	for _, s := range []side{c.side(n.Left), c.side(n.Right)} {
		below, ok := s.node.(*inner)
		if !ok {
			sides = append(sides, s)
			continue
		}
		for _, input := range below.inputs {
			sides = append(sides, side{input, input.columns()})
		}
		conds = append(conds, below.conds...)
	}
	conds = append(conds, c.exprs(n.Conds)...)
	out := &inner{conds: comparableKeys(conds)}
	for _, s := range sides {
		out.inputs = append(out.inputs, c.searchable(s, out.conds))
	}
	return out
}

// comparableKeys gives equalities operands that are equal only if they are held alike.
func comparableKeys(conds []*expr.Expr) []*expr.Expr {
	return mapped(conds, func(cond *expr.Expr) *expr.Expr {
		if cond.Op == expr.OpEq && cond.Args[0].Type.NeedsKey() ||
			cond.Op == expr.OpNotDistinct && (cond.Args[0].Type.NeedsKey() || cond.Args[0].Type.Kind() == types.FloatKind) {
			return cond.MapArgs(expr.SortKey)
		}
		return cond
	})
}

// searchable returns a side whose keys in the conditions are all stored columns. If it
// has to store the side for that, it changes the conditions to fit.
func (c *compiler) searchable(s side, conds []*expr.Expr) searchable {
	n, ok := s.node.(searchable)
	own := setOf(s.columns())
	for _, cond := range conds {
		if e, isKey := equalityOf(cond, own); isKey && ok {
			ok = canIndex(n, e)
		}
	}
	for _, b := range soleBands(conds, own) {
		ok = ok && canIndex(n, b.equality)
	}
	if ok {
		return n
	}
	return c.storeSide(s, conds)
}

func (c *compiler) storeSide(s side, conds []*expr.Expr) *stored {
	own := setOf(s.columns())
	var keys []equality
	var places []int
	for i, cond := range conds {
		if e, ok := equalityOf(cond, own); ok {
			keys, places = append(keys, e), append(places, i)
		}
	}
	for _, b := range soleBands(conds, own) {
		keys = append(keys, b.equality)
	}
	input, columns := c.withValues(s.node, mapped(keys, func(e equality) *expr.Expr { return e.own })...)
	for i, e := range keys {
		if i >= len(places) {
			replace(conds, e.own, columns[i].Ref())
			continue
		}
		e.own = columns[i].Ref()
		conds[places[i]] = e.condition()
	}
	return c.store(input, slices.Concat(s.needed, columns))
}

// plain is searchable for a side that must be the rows of one table.
func (c *compiler) plain(s side, conds []*expr.Expr) *stored {
	if _, ok := s.node.(*stored); !ok {
		return c.storeSide(s, conds)
	}
	return c.searchable(s, conds).(*stored)
}

func (c *compiler) sidedJoin(kind plan.JoinKind, left, right side, conds []*expr.Expr, mark expr.Column) *sided {
	own := setOf(right.columns())
	rightOnly, conds := lists.Partition(comparableKeys(conds), own.covers)
	if len(rightOnly) > 0 {
		right.node = where(right.node, rightOnly...)
	}
	if kind != plan.LeftJoin && !slices.ContainsFunc(conds, own.touches) {
		right = side{node: c.groups(right.node, nil)} // all that matters is whether it has a row
	}
	n := &sided{kind: kind, conds: conds, mark: mark}
	n.left, n.right = c.searchable(left, conds), c.plain(right, conds)
	return n
}

// fullJoin is a left join, and the right rows that match nothing.
func (c *compiler) fullJoin(left, right side, conds []*expr.Expr) node {
	conds = comparableKeys(conds)
	l, r := c.plain(left, conds), c.plain(right, conds)
	both := c.sidedJoin(plan.LeftJoin, side{l, l.cols}, side{r, r.cols}, conds, expr.Column{})
	rest := c.sidedJoin(plan.AntiJoin, side{r, r.cols}, side{l, l.cols}, conds, expr.Column{})
	leftColumns, rightColumns := distinct(left.needed), distinct(right.needed)
	columns := slices.Concat(leftColumns, rightColumns)
	padded := slices.Concat(mapped(leftColumns, nullOf), plan.Refs(rightColumns))
	return &union{cols: columns, branches: []node{both, rest}, values: [][]*expr.Expr{plan.Refs(columns), padded}}
}

// anyJoin is a mark join whose mark is NULL if no match passes a test, and for some the
// test is NULL. An equality is NULL if either side is, which needs no search of pairs.
func (c *compiler) anyJoin(left, right side, conds []*expr.Expr, test *expr.Expr, mark expr.Column) node {
	unknowns := []*expr.Expr{isNull(test)}
	if test.Op == expr.OpEq {
		unknowns = mapped(test.Args, isNull)
	}
	var marks []*expr.Expr
	for _, cond := range append([]*expr.Expr{test}, unknowns...) {
		found := c.ids.Column("found", expr.Boolean)
		left.node = c.sidedJoin(plan.MarkJoin, left, right, append(slices.Clone(conds), cond.Conjuncts()...), found)
		left.needed, marks = append(slices.Clip(left.needed), found), append(marks, found.Ref())
	}
	return compute(left.node, []expr.Column{mark}, []*expr.Expr{expr.Case(marks[0], expr.True, expr.Or(marks[1:]...), nullOf(mark), expr.False)})
}
