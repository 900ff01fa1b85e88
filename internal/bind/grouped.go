package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A lifter rewrites expressions that were bound on the rows of FROM, so that
// they read the groups instead. A nil lifter, of a query with no groups, leaves
// them alone.
type lifter struct {
	*binder
	level *level
	outs  []*expr.Expr                 // what each key is above the groups
	masks map[expr.ColumnID]*expr.Expr // the value of each grouping(), and of each dependent column
	done  map[*plan.Subquery]bool
	// kept holds the input columns that pass through as keys.
	kept map[expr.ColumnID]bool
	err  error // the first column found outside a key
}

// planGroups puts the level's aggregation over its input.
func (b *binder) planGroups(l *level, input plan.Node) (plan.Node, *lifter, error) {
	g := &l.grouping
	p := b.project(b.planSets(l, input, nil, func(c *setCall) bool { return l.feeds(c, g.keys) }))
	keys := p.columns(g.keys)
	var calls []plan.AggCall
	for _, call := range g.calls {
		calls = append(calls, call.plan(p, (*lifter)(nil).lift))
	}
	up := &lifter{
		binder: b, level: l,
		masks: map[expr.ColumnID]*expr.Expr{}, done: map[*plan.Subquery]bool{}, kept: map[expr.ColumnID]bool{},
	}
	for _, c := range g.dependentColumns(input) {
		out := b.ids.Column(c.Name, c.Type)
		up.masks[c.ID], calls = out.Ref(), append(calls, plan.AggCall{Out: out, Func: "any_value", Args: []expr.Column{p.column(c.Ref())}})
	}
	var node plan.Node = &plan.Aggregate{Input: p.node, Keys: keys, Calls: calls}
	var set expr.Column
	outs := keys
	if len(g.sets) > 1 {
		set, outs = b.ids.Column("grouping set", integerType), nil
		for _, key := range keys {
			outs = append(outs, b.ids.Column(key.Name, key.Type))
		}
		node = &plan.GroupingSets{Input: p.node, Keys: keys, Outs: outs, Sets: g.sets, Set: set, Calls: calls}
	}
	for _, out := range outs {
		up.outs, up.kept[out.ID] = append(up.outs, out.Ref()), true
	}
	for _, mask := range g.masks {
		var err error
		if up.masks[mask.out.ID], err = g.maskValue(mask, set); err != nil {
			return nil, nil, err
		}
	}
	return node, up, nil
}

// maskValue computes grouping() from the number of a row's set.
func (g *grouping) maskValue(mask groupingMask, set expr.Column) (*expr.Expr, error) {
	bits := make([]int, max(len(g.sets), 1))
	for _, arg := range mask.args {
		key := indexOf(g.keys, arg)
		if key < 0 {
			return nil, sqlerr.New(sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level").At(offset(arg))
		}
		for i, keys := range g.sets {
			if bits[i] <<= 1; !slices.Contains(keys, key) {
				bits[i]++
			}
		}
	}
	if len(bits) == 1 {
		return integer(bits[0]), nil
	}
	var args []*expr.Expr
	for i := 1; i < len(bits); i++ {
		args = append(args, expr.Predicate(expr.OpEq, set.Ref(), integer(i)), integer(bits[i]))
	}
	return expr.Case(append(args, integer(bits[0]))...), nil
}

// lift rewrites a whole expression, which may be nil.
func (up *lifter) lift(e *expr.Expr) *expr.Expr {
	if up == nil || e == nil {
		return e
	}
	if key := indexOf(up.level.grouping.keys, e); key >= 0 {
		return up.outs[key]
	}
	return up.liftPart(e, false)
}

func (up *lifter) liftPart(e *expr.Expr, inSubquery bool) *expr.Expr {
	if e.Op == expr.OpConst {
		return e // some operations need their constants to stay constants
	}
	if key := indexOf(up.level.grouping.keys, e); key >= 0 && (!inSubquery || up.isInput(e)) {
		return up.outs[key]
	}
	if sub := subqueryOf(e); sub != nil && !isLookup(e) {
		up.liftSubquery(sub, inSubquery)
		return e
	}
	if e.Op != expr.OpColumn {
		return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return up.liftPart(arg, inSubquery) })
	}
	if mask := up.masks[e.Column]; mask != nil {
		return mask
	}
	if up.err == nil && !up.kept[e.Column] && up.isInput(e) {
		message := `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`
		if inSubquery {
			message = `subquery uses ungrouped column "%s" from outer query`
		}
		up.err = sqlerr.New(sqlerr.GroupingError, message, e.Name).At(offset(e))
	}
	return e
}

// isInput reports whether e is a column of the level's FROM. A subquery can read
// no other kind of key.
func (up *lifter) isInput(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && up.origins[e.Column] == origin{up.level, inputRole}
}

// liftSubquery rewrites a subquery in place.
func (up *lifter) liftSubquery(sub *plan.Subquery, inSubquery bool) {
	if up.done[sub] {
		return
	}
	up.done[sub] = true
	if sub.Test != nil {
		sub.Test = up.liftPart(sub.Test, inSubquery)
	}
	w := walker{onNode: func(node plan.Node) {
		for _, place := range expressions(node) {
			*place = up.liftPart(*place, true)
		}
	}}
	w.plan(sub.Plan)
}
