package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A grouping is a groupStage in the making.
type grouping struct {
	*compiler
	stage *groupStage
	input node
	keys  []expr.Column
	// values holds, for each argument, the distinct values that each group has of it.
	values []valueSet
}

type valueSet struct {
	of   *expr.Expr
	rows *stored
	feed *feed
}

func (c *compiler) newGrouping(input node, keys []expr.Column) *grouping {
	if len(keys) == 0 {
		input, keys = c.withValues(input, expr.True)
	}
	g := &grouping{compiler: c, input: input, keys: keys, stage: &groupStage{keys: plan.Types(keys), table: hiddenTable(plan.Types(keys))}}
	g.stage.table.keys = [][]int{firstFields(len(keys))}
	g.stage.feeds = []*feed{{input: input, keys: keys}}
	g.addCall(g.stage.feeds[0], call{kind: counts}, expr.Column{})
	return g
}

// groups stores the distinct values of some columns, and returns them. Of no columns
// it returns a constant one, by which a change of the count alone is seen to be none.
func (c *compiler) groups(input node, keys []expr.Column) *stored {
	g := c.newGrouping(input, keys)
	g.finish()
	return c.read(g.stage.table, g.keys, firstFields(len(g.keys)))
}

func (g *grouping) finish() {
	index := catalog.Index{Fields: firstFields(len(g.keys)), Exact: true}
	g.stage.feeds[0].input, g.stage.index = g.input, g.stage.table.index(index)
	g.stages = append(g.stages, g.stage)
}

// addCall returns the field that holds the call's result.
func (g *grouping) addCall(from *feed, c call, arg expr.Column) (field int) {
	def := &g.stage.table.def
	c.field = len(def.Columns)
	def.Columns = append(def.Columns, hiddenTable(c.columns()).def.Columns...)
	from.calls, from.args = append(from.calls, len(g.stage.calls)), append(from.args, arg)
	if g.stage.calls = append(g.stage.calls, c); c.kind == counts {
		return c.field
	}
	return c.field + 1
}

func (c *compiler) aggregate(n *plan.Aggregate) node {
	input := c.convert(n.Input)
	// A key that has several forms is grouped by what they share, and shown as any of them.
	shown, plain := lists.Partition(distinct(c.columns(n.Keys)), func(key expr.Column) bool { return key.Type.NeedsKey() })
	input, keys := c.withValues(input, slices.Concat(plan.Refs(plain), mapped(plan.Refs(shown), expr.SortKey))...)
	g := c.newGrouping(input, keys)
	g.stage.alwaysOne = len(keys) == 0
	columns, fields := slices.Clone(keys), firstFields(len(keys))
	for _, key := range shown {
		columns, fields = append(columns, key), append(fields, g.extreme(least, key.Ref()))
	}
	for _, call := range n.Calls {
		columns, fields = append(columns, call.Out), append(fields, g.call(call))
	}
	g.finish()
	if g.stage.alwaysOne {
		g.stage.table.keys = [][]int{nil}
	}
	return c.read(g.stage.table, columns, fields)
}

func (g *grouping) call(a plan.AggCall) (field int) {
	if a.Func == "count" && len(a.Args) == 0 && a.Filter.ID == 0 {
		return len(g.keys)
	}
	arg := expr.True
	if len(a.Args) > 0 {
		arg = g.renamed.expr(a.Args[0].Ref())
	}
	if a.Filter.ID != 0 {
		arg = expr.Case(g.renamed.expr(a.Filter.Ref()), arg, expr.Const(arg.Type, types.Null))
	}
	c := call{kind: counts, result: a.Out.Type}
	switch {
	case a.Func == "min", a.Func == "any_value":
		return g.extreme(least, arg)
	case a.Func == "max":
		return g.extreme(greatest, arg)
	case a.Func == "count" && a.Distinct && arg.Type.NeedsKey():
		arg = expr.SortKey(arg)
	case a.Func == "count":
	case a.Func == "sum" && a.Distinct && arg.Type.NeedsKey():
		g.refuse("it sums distinct intervals", nil)
	case a.Func == "sum":
		c.kind = sums
	default:
		g.refuse("it needs the aggregate "+a.Out.Name+", where only count, sum, avg, min, max, bool_and, bool_or and any_value can follow deletions", nil)
	}
	if a.Distinct {
		set := g.valuesOf(arg)
		return g.addCall(set.feed, c, set.rows.cols[len(g.keys)])
	}
	var columns []expr.Column
	g.input, columns = g.withValues(g.input, arg)
	return g.addCall(g.stage.feeds[0], c, columns[0])
}

func (g *grouping) extreme(kind callKind, arg *expr.Expr) (field int) {
	set := g.valuesOf(arg)
	// The one index of that table also finds the next value when the extreme goes.
	index := &set.rows.source.def.Indexes[0]
	index.Ordered, index.NullsFirst = true, make([]bool, len(index.Fields))
	return g.addCall(set.feed, call{kind: kind, result: arg.Type, values: set.rows.source}, set.rows.cols[len(g.keys)])
}

func (g *grouping) valuesOf(arg *expr.Expr) valueSet {
	if at := slices.IndexFunc(g.values, func(set valueSet) bool { return set.of.Equal(arg) }); at >= 0 {
		return g.values[at]
	}
	// The value gets a column of its own, as it may be one of the keys.
	value := g.ids.Column("value", arg.Type)
	input := where(compute(g.input, []expr.Column{value}, []*expr.Expr{arg}), expr.Not(isNull(value.Ref())))
	rows := g.groups(input, append(slices.Clone(g.keys), value))
	set := valueSet{of: arg, rows: rows, feed: &feed{input: rows, keys: g.keys}}
	g.values, g.stage.feeds = append(g.values, set), append(g.stage.feeds, set.feed)
	return set
}
