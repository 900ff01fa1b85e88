package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A setCall is a set-returning function in a select list.
type setCall struct {
	call *expr.Expr
	out  expr.Column
	// depth is how deeply other calls nest in it. Those of one depth advance together.
	depth   int
	planned bool
}

func (b *binder) setFunction(s *scope, name string, args []*expr.Expr) (*expr.Expr, error) {
	l := s.level
	if !l.clause.sets {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", l.clause.name)
	}
	if name == expr.ExpandArray {
		name = expr.ExpandArrayToRows
	}
	call, outs, err := expr.ResolveSet(name, args, b.Env)
	if err != nil {
		return nil, err
	}
	if len(outs) != 1 {
		return nil, sqlerr.Unsupported("%s outside FROM", name)
	}
	added := &setCall{call: call, out: b.ids.Column(name, outs[0].Type)}
	for _, other := range l.sets {
		if other.call.Equal(call) && !call.Volatile() {
			return other.out.Ref(), nil
		}
		if readsColumn(other.out.ID, call) {
			added.depth = max(added.depth, other.depth+1)
		}
	}
	b.origins[added.out.ID] = origin{l, setRole}
	l.sets = append(l.sets, added)
	return added.out.Ref(), nil
}

func readsColumn(id expr.ColumnID, list ...*expr.Expr) bool {
	found := false
	w := walker{onExpr: func(e *expr.Expr) { found = found || e.Column == id }}
	for _, e := range list {
		w.expr(e)
	}
	return found
}

// feeds reports whether the expressions read a call, directly or through others.
func (l *level) feeds(c *setCall, list []*expr.Expr) bool {
	list = slices.Clone(list)
	for _, other := range slices.Backward(l.sets) { // a call comes after those in it
		if readsColumn(other.out.ID, list...) {
			list = append(list, other.call)
		}
	}
	return readsColumn(c.out.ID, list...)
}

// checkNoSets refuses a set-returning function where only some rows compute it.
func (b *binder) checkNoSets(s *scope, construct string, list ...*expr.Expr) error {
	if len(s.level.sets) == 0 {
		return nil
	}
	if found := b.findReference(origin{s.level, setRole}, list...); found != nil {
		return sqlerr.New(sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", construct).At(offset(found))
	}
	return nil
}

// planSets expands the input by the wanted calls that are not in the plan yet.
func (b *binder) planSets(l *level, input plan.Node, up *lifter, wanted func(*setCall) bool) plan.Node {
	var layers [][]plan.SetCall
	for _, c := range l.sets {
		if c.planned || !wanted(c) {
			continue
		}
		c.planned = true
		for len(layers) <= c.depth {
			layers = append(layers, nil)
		}
		layers[c.depth] = append(layers[c.depth], plan.SetCall{Call: up.lift(c.call), Outs: []expr.Column{c.out}})
	}
	for _, calls := range layers {
		if calls != nil {
			input = b.expand(input, calls)
		}
	}
	return input
}

// expand returns an Expand, and computes below it the arguments that hold subqueries.
func (b *binder) expand(input plan.Node, calls []plan.SetCall) *plan.Expand {
	p := b.extend(input)
	for i := range calls {
		calls[i].Call = calls[i].Call.MapArgs(func(arg *expr.Expr) *expr.Expr {
			if arg.HasSubquery() {
				return p.column(arg).Ref()
			}
			return arg
		})
	}
	return &plan.Expand{Input: p.finish(), Calls: calls}
}
