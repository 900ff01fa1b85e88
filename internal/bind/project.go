package bind

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A result is a bound query. Its node produces exactly its columns, whose values
// are plain references.
type result struct {
	node    plan.Node
	columns []column
	// With an ORDER BY, sorted is the input of node that still has the keys.
	sorted plan.Node
	order  []plan.SortKey
}

// withColumns returns columns of the same names that read the given ones.
func withColumns(columns []column, produced []expr.Column) []column {
	out := make([]column, len(columns))
	for i, c := range columns {
		c.value = produced[i].Ref()
		out[i] = c
	}
	return out
}

// freshColumns returns a new plan column for each of a result's.
func (b *binder) freshColumns(columns []column) []expr.Column {
	fresh := make([]expr.Column, len(columns))
	for i, c := range columns {
		fresh[i] = b.ids.Column(c.name, c.value.Type)
	}
	return fresh
}

// untyped returns the column's value, as its literal if it has one.
func (c *column) untyped() *expr.Expr {
	if c.literal != nil {
		return c.literal
	}
	return c.value
}

// A projector builds a Project, for a node above that reads only plain columns.
type projector struct {
	ids  *plan.IDs
	node *plan.Project
	// passed has the input's columns, and whether each is in the output yet.
	passed   map[expr.ColumnID]bool
	computed []int // positions in node of all else
}

func (b *binder) project(input plan.Node) *projector {
	columns := input.Columns()
	p := &projector{ids: b.ids, node: &plan.Project{Input: input}, passed: make(map[expr.ColumnID]bool, len(columns))}
	for _, c := range columns {
		p.passed[c.ID] = false
	}
	return p
}

// extend is project, starting with all the input's columns.
func (b *binder) extend(input plan.Node) *projector {
	p := b.project(input)
	for _, c := range input.Columns() {
		p.add("", c.Ref())
	}
	return p
}

// add appends a column. If it needs a name and has none, it is named after e.
func (p *projector) add(name string, e *expr.Expr) expr.Column {
	if passed, isInput := p.passed[e.Column]; e.Op == expr.OpColumn && isInput && !passed {
		p.passed[e.Column] = true
		p.node.Add(e.AsColumn(), e)
		return e.AsColumn()
	}
	if name == "" || name == unnamed {
		name = describe(e)
	}
	c := p.ids.Column(name, e.Type)
	p.computed = append(p.computed, len(p.node.Cols))
	p.node.Add(c, e)
	return c
}

// column returns a column that holds e, adding one only if none does.
func (p *projector) column(e *expr.Expr) expr.Column {
	if e.Op == expr.OpColumn && p.passed[e.Column] {
		return e.AsColumn()
	}
	for _, i := range p.computed {
		if p.node.Exprs[i].Equal(e) {
			return p.node.Cols[i]
		}
	}
	return p.add("", e)
}

func (p *projector) columns(list []*expr.Expr) []expr.Column {
	var columns []expr.Column
	for _, e := range list {
		columns = append(columns, p.column(e))
	}
	return columns
}

// finish returns the Project, or its input if it would change nothing.
func (p *projector) finish() plan.Node {
	input := p.node.Input.Columns()
	if len(input) != len(p.node.Cols) {
		return p.node
	}
	for i, c := range input {
		if p.node.Cols[i].ID != c.ID {
			return p.node
		}
	}
	return p.node.Input
}

// describe names a computed column, for EXPLAIN.
func describe(e *expr.Expr) string {
	const maxRunes = 60
	text := []rune(e.String())
	if len(text) > maxRunes {
		return string(text[:maxRunes-1]) + "…"
	}
	return string(text)
}

// convert returns r with its columns cast to the given types.
func (b *binder) convert(r *result, to []types.Type, context expr.CastContext) (*result, error) {
	p := b.project(r.node)
	columns := make([]column, len(to))
	for i, c := range r.columns {
		value, err := b.coerce(c.untyped(), to[i], context)
		if err != nil {
			return nil, err
		}
		columns[i] = column{name: c.name, fromFile: c.fromFile, value: p.add(c.name, value).Ref()}
	}
	return &result{node: p.finish(), columns: columns}, nil
}

func filter(input plan.Node, condition *expr.Expr) plan.Node {
	if condition == nil {
		return input
	}
	return &plan.Filter{Input: input, Conds: condition.Conjuncts()}
}

// distinct drops the repeated rows of its input.
func distinct(input plan.Node) plan.Node {
	if len(input.Columns()) == 0 {
		return &plan.Limit{Input: input, Count: 1}
	}
	return &plan.Aggregate{Input: input, Keys: input.Columns()}
}

// checkComparable refuses to sort or group by a type whose values have no order.
func checkComparable(operator string, list ...*expr.Expr) error {
	for _, e := range list {
		if e.Type.ID == types.JSON || e.Type.Elem == types.JSON {
			return sqlerr.New(sqlerr.UndefinedFunction, "could not identify an %s operator for type %s", operator, e.Type.Name()).
				WithHint("Cast it to jsonb.").At(offset(e))
		}
	}
	return nil
}
