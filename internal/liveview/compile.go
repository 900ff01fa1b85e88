package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A compiler turns a plan into nodes, and cuts it into stages wherever rows must be
// stored: for a grouping, and for a side of a join that no index could search.
//
// What it makes of a query decides what the hidden tables hold, and so is part of the
// stored format.
type compiler struct {
	ids     *plan.IDs
	renamed renaming
	sources map[catalog.TableID]*source
	shared  map[*plan.Shared]*stored
	stages  []stage
	// refusal is the first reason why the view cannot be maintained.
	refusal string
	// keysRepeat says that the view keeps history, in which a table's key may come again.
	keysRepeat bool
}

func (c *compiler) refuse(reason string, columns []expr.Column) node {
	if c.refusal == "" {
		c.refusal = reason
	}
	return &constant{rows: &plan.Values{Cols: columns}}
}

func (c *compiler) columns(columns []expr.Column) []expr.Column {
	return mapped(columns, c.renamed.column)
}

func (c *compiler) exprs(exprs []*expr.Expr) []*expr.Expr { return mapped(exprs, c.renamed.expr) }

// convert returns a node that has the plan's columns, as renamed.
func (c *compiler) convert(original plan.Node) node {
	plan.Parts{Expr: func(e **expr.Expr) {
		if (*e).Volatile() {
			c.refuse("it calls a volatile function, such as random()", nil)
		} else if (*e).ReadsCatalog() {
			c.refuse(readsCatalog, nil)
		}
	}}.Visit(original)
	switch n := original.(type) {
	case *plan.Scan:
		if c.sources[n.Table.ID] == nil {
			c.sources[n.Table.ID] = sourceOf(n.Table)
		}
		return c.read(c.sources[n.Table.ID], n.Cols, n.Fields).where(n.Conds)
	case *plan.Values:
		return &constant{rows: n}
	case *plan.Filter:
		if window, ok := n.Input.(*plan.Window); ok {
			return c.window(window, n.Conds)
		}
		return where(c.convert(n.Input), c.exprs(n.Conds)...)
	case *plan.Project:
		return c.project(n)
	case *plan.Sort: // a table has no order
		return c.convert(n.Input)
	case *plan.Join:
		return c.join(n)
	case *plan.Aggregate:
		return c.aggregate(n)
	case *plan.Union:
		out := &union{cols: n.Cols}
		for _, branch := range n.Branches {
			out.branches = append(out.branches, c.convert(branch))
			out.values = append(out.values, plan.Refs(c.columns(branch.Columns())))
		}
		return out
	case *plan.Expand:
		out := &expanded{input: c.convert(n.Input), calls: plan.Expand{Ordinality: n.Ordinality}}
		for _, call := range n.Calls {
			out.calls.Calls = append(out.calls.Calls, plan.SetCall{Call: c.renamed.expr(call.Call), Outs: call.Outs})
		}
		return out
	case *plan.SharedScan:
		return c.readShared(n)
	case *plan.AsOfJoin:
		return c.refuse("it has an ASOF join", n.Columns())
	case *plan.Limit:
		return c.refuse("it has LIMIT or OFFSET", n.Columns())
	case *plan.Window:
		return c.window(n, nil)
	}
	return c.refuse("it is recursive", original.Columns())
}

func (c *compiler) read(s *source, columns []expr.Column, fields []int) *stored {
	return &stored{source: s, cols: columns, fields: fields, position: c.ids.Column("position", types.Of(types.Int8))}
}

func where(input node, conds ...*expr.Expr) node {
	switch n := input.(type) {
	case *stored:
		return n.where(conds)
	case *inner:
		return &inner{n.inputs, slices.Concat(n.conds, conds)}
	case searchable:
		return &searchableFiltered{filtered[searchable]{n, conds}}
	}
	return &filtered[node]{input, conds}
}

func compute(input node, added []expr.Column, exprs []*expr.Expr) node {
	if len(added) == 0 {
		return input
	}
	if n, ok := input.(searchable); ok {
		return &searchableComputed{computed[searchable]{n, added, exprs}}
	}
	return &computed[node]{input, added, exprs}
}

// withValues returns a node that has each value as a column.
func (c *compiler) withValues(input node, values ...*expr.Expr) (node, []expr.Column) {
	var columns, added []expr.Column
	var exprs []*expr.Expr
	for _, e := range values {
		column := e.AsColumn()
		if at := slices.IndexFunc(exprs, e.Equal); at >= 0 {
			column = added[at]
		} else if e.Op != expr.OpColumn {
			column = c.ids.Column("value", e.Type)
			added, exprs = append(added, column), append(exprs, e)
		}
		columns = append(columns, column)
	}
	return compute(input, added, exprs), columns
}

func (c *compiler) project(n *plan.Project) node {
	input := c.convert(n.Input)
	var added []expr.Column
	var exprs []*expr.Expr
	for i, e := range c.exprs(n.Exprs) {
		switch column := n.Cols[i]; {
		case n.Exprs[i].Op == expr.OpColumn && n.Exprs[i].Column == column.ID:
		case e.Op == expr.OpColumn && e.Type == column.Type:
			c.renamed[column.ID] = e.AsColumn()
		default:
			added, exprs = append(added, column), append(exprs, e)
		}
	}
	return compute(input, added, exprs)
}

func (c *compiler) readShared(n *plan.SharedScan) node {
	all := n.Shared.Plan.Columns()
	if c.shared[n.Shared] == nil {
		input := c.convert(n.Shared.Plan)
		c.shared[n.Shared] = c.store(input, c.columns(all))
	}
	rows := c.shared[n.Shared]
	return c.read(rows.source, n.Cols, mapped(n.Fields, func(field int) int { return rows.field(c.renamed.column(all[field]).ID) }))
}

// store keeps some columns of a node in a hidden table.
func (c *compiler) store(input node, columns []expr.Column) *stored {
	columns = distinct(columns)
	held := columns
	if len(columns) == 0 { // a row is found by its values
		input, held = c.withValues(input, expr.True)
	}
	s := c.newRowStage(input, held, hiddenTable(plan.Types(held)))
	c.stages = append(c.stages, s)
	return c.read(s.table, columns, firstFields(len(columns)))
}

func hiddenTable(columns []types.Type) *source {
	return &source{def: catalog.Table{Columns: mapped(columns, func(t types.Type) catalog.Column { return catalog.Column{Type: t} })}}
}

func firstFields(n int) []int {
	fields := make([]int, n)
	for i := range fields {
		fields[i] = i
	}
	return fields
}

func nullOf(c expr.Column) *expr.Expr { return expr.Const(c.Type, types.Null) }
