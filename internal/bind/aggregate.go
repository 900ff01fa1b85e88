package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// An aggregateCall is a plan.AggCall whose inputs are still expressions.
type aggregateCall struct {
	out      expr.Column
	function string
	args     []*expr.Expr
	distinct bool
	filter   *expr.Expr // nil if none
	order    []sortItem
}

// inputs returns all that the call computes for each row.
func (c *aggregateCall) inputs() []*expr.Expr {
	list := slices.Concat(c.args, sortValues(c.order))
	if c.filter != nil {
		list = append(list, c.filter)
	}
	return list
}

func (c *aggregateCall) equal(o *aggregateCall) bool {
	return c.function == o.function && c.distinct == o.distinct && len(c.args) == len(o.args) &&
		slices.EqualFunc(c.order, o.order, sortItem.equal) && slices.EqualFunc(c.inputs(), o.inputs(), (*expr.Expr).Equal)
}

func (c *aggregateCall) describe() string {
	var args []string
	for _, arg := range c.args {
		args = append(args, describe(arg))
	}
	list := strings.Join(args, ", ")
	if c.distinct {
		list = "DISTINCT " + list
	} else if c.function == "count" && list == "" {
		list = "*"
	}
	return c.function + "(" + list + ")"
}

// plan projects the call's inputs, each after passing it through lift.
func (c *aggregateCall) plan(p *projector, lift func(*expr.Expr) *expr.Expr) plan.AggCall {
	call := plan.AggCall{Out: c.out, Func: c.function, Distinct: c.distinct}
	var condition *expr.Expr
	if c.filter != nil {
		condition = lift(c.filter)
		call.Filter = p.column(condition)
	}
	input := func(e *expr.Expr) expr.Column {
		e = lift(e)
		if condition != nil && (e.CanFail() || e.HasSubquery()) {
			// A row that the filter rejects must raise no error.
			e = expr.Case(condition, e, null(e.Type))
		}
		return p.column(e)
	}
	for _, arg := range c.args {
		call.Args = append(call.Args, input(arg))
	}
	for _, item := range c.order {
		call.Order = append(call.Order, item.key(input(item.value)))
	}
	return call
}

// aggregateInputs binds all of an aggregate or window call but its OVER.
func (b *binder) aggregateInputs(s *scope, name string, n *ast.FuncCall) (*aggregateCall, error) {
	ordered := name == "percentile_cont" || name == "percentile_disc" || name == "mode"
	switch {
	case ordered && !n.AggWithinGroup:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name)
	case !ordered && n.AggWithinGroup:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	case name == "count" && len(n.Args) == 0 && !n.AggStar:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	}
	call := &aggregateCall{function: name, distinct: n.AggDistinct}
	var err error
	if call.args, err = b.callArgs(s, name, n); err != nil {
		return nil, err
	}
	if n.AggFilter != nil {
		if call.filter, err = b.argument(s, n.AggFilter, "FILTER", expr.Boolean); err != nil {
			return nil, err
		}
	}
	if call.order, err = sortItems(n.AggOrder, func(node *ast.Node) (*expr.Expr, error) {
		if ordered {
			return b.typed(s, node)
		}
		return b.sortValue(s, node)
	}); err != nil {
		return nil, err
	}
	if ordered {
		call.args = append(sortValues(call.order), call.args...)
	}
	if call.distinct {
		for _, item := range call.order {
			if indexOf(call.args, item.value) < 0 {
				return nil, sqlerr.New(sqlerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list").At(offset(item.value))
			}
		}
		if err := checkComparable("equality", call.args...); err != nil {
			return nil, err
		}
	}
	if found := b.findReference(origin{s.level, setRole}, call.inputs()...); found != nil {
		return nil, sqlerr.Unsupported("a set-returning function inside an aggregate or window function call").At(offset(found))
	}
	return call, nil
}

// splitAggregate resolves a call into those that the executor has. Each goes to
// add, which returns the column for its result.
func (b *binder) splitAggregate(call *aggregateCall, add func(*aggregateCall, types.Type) expr.Column) (*expr.Expr, error) {
	aggregation, err := expr.ResolveAggregate(call.function, call.args, call.distinct, b.Env)
	if err != nil {
		return nil, err
	}
	results := make([]*expr.Expr, len(aggregation.Parts))
	for i, resolved := range aggregation.Parts {
		part := *call
		part.function, part.args = resolved.Func, slices.Clone(resolved.Args)
		for j, arg := range part.args {
			part.args[j] = asText(arg)
		}
		results[i] = add(&part, resolved.Type).Ref()
	}
	e, err := aggregation.Finish(results)
	if err == nil && b.druid() {
		return b.druidAggregate(call, e)
	}
	return e, err
}

func (b *binder) aggregate(s *scope, name string, n *ast.FuncCall) (*expr.Expr, error) {
	call, err := b.aggregateInputs(s, name, n)
	if err != nil {
		return nil, err
	}
	if found := b.findReference(origin{s.level, windowRole}, call.inputs()...); found != nil {
		return nil, sqlerr.New(sqlerr.GroupingError, "aggregate function calls cannot contain window function calls").At(offset(found))
	}
	owner, err := b.aggregateOwner(s, "aggregate functions", call.inputs())
	if err != nil {
		return nil, err
	}
	volatile := slices.ContainsFunc(call.inputs(), (*expr.Expr).Volatile)
	return b.splitAggregate(call, func(part *aggregateCall, t types.Type) expr.Column {
		if i := slices.IndexFunc(owner.grouping.calls, part.equal); i >= 0 && !volatile {
			return owner.grouping.calls[i].out
		}
		part.out = b.ids.Column(part.describe(), t)
		b.origins[part.out.ID] = origin{owner, aggregateRole}
		owner.grouping.calls = append(owner.grouping.calls, part)
		return part.out
	})
}

// aggregateOwner returns the level that an aggregate belongs to: the innermost
// whose columns it reads, or its own if it reads none.
func (b *binder) aggregateOwner(s *scope, what string, inputs []*expr.Expr) (*level, error) {
	owner := s.level
	for ; s != nil; s = s.outer {
		if s.level == nil {
			continue
		}
		if nested := b.findReference(origin{s.level, aggregateRole}, inputs...); nested != nil {
			return nil, sqlerr.New(sqlerr.GroupingError, "aggregate function calls cannot be nested").At(offset(nested))
		}
		if b.findReference(origin{s.level, inputRole}, inputs...) != nil {
			owner = s.level
			break
		}
	}
	if !owner.clause.aggregates {
		return nil, sqlerr.New(sqlerr.GroupingError, "%s are not allowed in %s", what, owner.clause.name)
	}
	return owner, nil
}

func indexOf(list []*expr.Expr, e *expr.Expr) int { return slices.IndexFunc(list, e.Equal) }
