package bind

import (
	"maps"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A window is a plan.Window whose inputs are still expressions.
type window struct {
	partition []*expr.Expr
	order     []sortItem
	calls     []windowCall
}

type windowCall struct {
	*aggregateCall
	frame frame
}

// defineWindows records a WINDOW clause, and checks the windows that no call may use.
func (b *binder) defineWindows(s *scope, nodes []*ast.Node) error {
	l := s.level
	l.windowDefs = map[string]*ast.WindowDef{}
	for _, node := range nodes {
		def := node.GetWindowDef()
		if l.windowDefs[def.Name] != nil {
			return sqlerr.New(sqlerr.WindowingError, `window "%s" is already defined`, def.Name).At(int(def.Location))
		}
		whole, err := l.inherit(def)
		if err == nil {
			_, _, err = b.window(s, whole)
		}
		if err != nil {
			return placed(err, int(def.Location))
		}
		l.windowDefs[def.Name] = whole
	}
	return nil
}

func (l *level) namedWindow(name string) (*ast.WindowDef, error) {
	if def := l.windowDefs[name]; def != nil {
		return def, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `window "%s" does not exist`, name).Suggest(name, slices.Sorted(maps.Keys(l.windowDefs)))
}

// inherit completes a definition from the named window that it starts with.
func (l *level) inherit(def *ast.WindowDef) (*ast.WindowDef, error) {
	if def.Refname == "" {
		return def, nil
	}
	base, err := l.namedWindow(def.Refname)
	switch {
	case err != nil:
		return nil, err
	case len(def.PartitionClause) > 0:
		return nil, sqlerr.New(sqlerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, def.Refname)
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		return nil, sqlerr.New(sqlerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, def.Refname)
	case base.FrameOptions&frameGiven != 0:
		return nil, sqlerr.New(sqlerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, def.Refname)
	}
	return &ast.WindowDef{
		PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset,
	}, nil
}

func (b *binder) window(s *scope, def *ast.WindowDef) (*window, frame, error) {
	defer s.level.enter(clause{name: "window definitions", aggregates: true})()
	value := func(node *ast.Node) (*expr.Expr, error) { return b.sortValue(s, node) }
	var w window
	var err error
	if w.partition, err = each(def.PartitionClause, value); err != nil {
		return nil, frame{}, err
	}
	if err := checkComparable("equality", w.partition...); err != nil {
		return nil, frame{}, err
	}
	if w.order, err = sortItems(def.OrderClause, value); err != nil {
		return nil, frame{}, err
	}
	f, err := b.frame(s, def, w.order)
	return &w, f, err
}

// over binds an OVER clause, and returns the level's window of that order.
func (b *binder) over(s *scope, over *ast.WindowDef) (*window, frame, error) {
	l := s.level
	def, err := l.inherit(over)
	if over.Name != "" {
		def, err = l.namedWindow(over.Name)
	}
	if err != nil {
		return nil, frame{}, err
	}
	w, f, err := b.window(s, def)
	if err != nil {
		return nil, frame{}, err
	}
	for _, other := range l.windows {
		if slices.EqualFunc(w.partition, other.partition, (*expr.Expr).Equal) && slices.EqualFunc(w.order, other.order, sortItem.equal) {
			return other, f, nil
		}
	}
	l.windows = append(l.windows, w)
	return w, f, nil
}

func (b *binder) windowFunction(s *scope, name string, n *ast.FuncCall) (*expr.Expr, error) {
	l := s.level
	if err := refuse(-1,
		feature{n.AggWithinGroup, "WITHIN GROUP on a window function"},
		feature{n.AggDistinct, "DISTINCT in a window function"},
		feature{len(n.AggOrder) > 0, "ORDER BY among the arguments of a window function"},
		feature{n.AggFilter != nil && !expr.IsAggregate(name), "FILTER on a window function that is not an aggregate"},
	); err != nil {
		return nil, err
	}
	switch {
	case n.Over == nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case !l.clause.windows:
		return nil, sqlerr.New(sqlerr.WindowingError, "window functions are not allowed in %s", l.clause.name)
	}
	call, err := b.aggregateInputs(s, name, n)
	if err != nil {
		return nil, err
	}
	if nested := b.findReference(origin{l, windowRole}, call.inputs()...); nested != nil {
		return nil, sqlerr.New(sqlerr.WindowingError, "window function calls cannot be nested").At(offset(nested))
	}
	w, f, err := b.over(s, n.Over)
	if err != nil {
		return nil, placed(err, int(n.Over.Location))
	}
	return b.splitAggregate(call, func(part *aggregateCall, t types.Type) expr.Column {
		for _, other := range w.calls {
			if other.equal(part) && other.frame.equal(f) && !slices.ContainsFunc(part.args, (*expr.Expr).Volatile) {
				return other.out
			}
		}
		part.out = b.ids.Column(part.describe(), t)
		b.origins[part.out.ID] = origin{l, windowRole}
		w.calls = append(w.calls, windowCall{part, f})
		return part.out
	})
}

func (b *binder) planWindow(w *window, input plan.Node, up *lifter) plan.Node {
	p := b.extend(input)
	node := &plan.Window{}
	for _, e := range w.partition {
		node.Partition = append(node.Partition, p.column(up.lift(e)))
	}
	for _, item := range w.order {
		node.Order = append(node.Order, item.key(p.column(up.lift(item.value))))
	}
	for _, call := range w.calls {
		planned := plan.WindowCall{AggCall: call.plan(p, up.lift), Frame: call.frame.Frame}
		for i, bound := range []*plan.FrameBound{&planned.Frame.Start, &planned.Frame.End} {
			if edge := call.frame.edges[i]; edge != nil {
				bound.Edge = p.column(up.lift(edge))
			}
		}
		node.Calls = append(node.Calls, planned)
	}
	node.Input = p.finish()
	return node
}

// addRanking adds row_number or rank to a window, and returns its value.
func (b *binder) addRanking(w *plan.Window, function string) *expr.Expr {
	out := b.ids.Column(function+"()", bigintType)
	w.Calls = append(w.Calls, plan.WindowCall{
		AggCall: plan.AggCall{Out: out, Func: function},
		Frame:   plan.Frame{End: plan.FrameBound{Kind: plan.CurrentRow}},
	})
	return out.Ref()
}
