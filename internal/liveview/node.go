package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// A moment is one of the three states that a change gives every node. Both before and
// after hold all rows that are kept, so no plan meets rows that were never there together.
type moment uint8

const (
	before moment = iota
	kept
	after
)

func (m moment) opposite() moment { return after - m }

// A node is a part of a view's query that has no state of its own. Its plans give its
// columns by id, in any order, and may give others.
type node interface {
	columns() []expr.Column
	// changed returns plans for the rows that are there at before or after, and not kept.
	changed(p *planner, at moment) []plan.Node
	// unique reports whether no two rows agree on the known columns. It may wrongly say no.
	unique(known columnSet) bool
	// origin returns the stored rows that a column comes from, or nil, and whether an
	// outer join may put NULL in its place.
	origin(id expr.ColumnID) (_ *stored, padded bool)
}

// A searchable node can also give the rows that join to others, through indexes.
type searchable interface {
	node
	// find joins the rows of a plan to the node's. All conditions read only those two.
	find(p *planner, at moment, from plan.Node, conds []*expr.Expr) plan.Node
	// identity returns the columns of find's plans that tell the node's rows apart.
	identity() []expr.Column
}

// filtered is the rows of its input that meet conditions.
type filtered[N node] struct {
	input N
	conds []*expr.Expr
}

func (n *filtered[N]) columns() []expr.Column      { return n.input.columns() }
func (n *filtered[N]) unique(known columnSet) bool { return n.input.unique(known) }

func (n *filtered[N]) origin(id expr.ColumnID) (*stored, bool) { return n.input.origin(id) }

func (n *filtered[N]) changed(p *planner, at moment) []plan.Node {
	return mapped(n.input.changed(p, at), func(rows plan.Node) plan.Node { return filter(rows, n.conds...) })
}

type searchableFiltered struct{ filtered[searchable] }

func (n *searchableFiltered) identity() []expr.Column { return n.input.identity() }

func (n *searchableFiltered) find(p *planner, at moment, from plan.Node, conds []*expr.Expr) plan.Node {
	early, late := lists.Partition(conds, isSafe)
	return filter(n.input.find(p, at, from, early), slices.Concat(n.conds, late)...)
}

// computed adds columns to its input.
type computed[N node] struct {
	input N
	added []expr.Column
	exprs []*expr.Expr
}

func (n *computed[N]) columns() []expr.Column      { return slices.Concat(n.input.columns(), n.added) }
func (n *computed[N]) unique(known columnSet) bool { return n.input.unique(known) }

func (n *computed[N]) origin(id expr.ColumnID) (*stored, bool) { return n.input.origin(id) }

func (n *computed[N]) changed(p *planner, at moment) []plan.Node {
	return mapped(n.input.changed(p, at), func(rows plan.Node) plan.Node { return extend(rows, n.added, n.exprs) })
}

type searchableComputed struct{ computed[searchable] }

func (n *searchableComputed) identity() []expr.Column { return n.input.identity() }

func (n *searchableComputed) find(p *planner, at moment, from plan.Node, conds []*expr.Expr) plan.Node {
	late, early := lists.Partition(conds, setOf(n.added).touches)
	return filter(extend(n.input.find(p, at, from, early), n.added, n.exprs), late...)
}

// opaque is what is true of a node of which nothing is known.
type opaque struct{}

func (opaque) unique(columnSet) bool                { return false }
func (opaque) origin(expr.ColumnID) (*stored, bool) { return nil, false }

// union is UNION ALL. Column i is values[b][i] in the rows of branch b.
type union struct {
	opaque
	cols     []expr.Column
	branches []node
	values   [][]*expr.Expr
}

func (n *union) columns() []expr.Column { return n.cols }

func (n *union) changed(p *planner, at moment) (plans []plan.Node) {
	for i, branch := range n.branches {
		for _, rows := range branch.changed(p, at) {
			plans = append(plans, &plan.Project{Input: rows, Cols: n.cols, Exprs: n.values[i]})
		}
	}
	return plans
}

// expanded repeats each row for each row of some set-returning calls.
type expanded struct {
	opaque
	input node
	calls plan.Expand // without its input
}

func (n *expanded) over(rows plan.Node) plan.Node {
	calls := n.calls
	calls.Input = rows
	return &calls
}

func (n *expanded) columns() []expr.Column {
	return n.over(&plan.Values{Cols: n.input.columns()}).Columns()
}

func (n *expanded) changed(p *planner, at moment) []plan.Node {
	return mapped(n.input.changed(p, at), n.over)
}

// constant is rows that come when the view is built, and stay.
type constant struct {
	opaque
	rows *plan.Values
}

func (n *constant) columns() []expr.Column { return n.rows.Cols }

func (n *constant) changed(p *planner, at moment) []plan.Node {
	if at == before || !p.building {
		return nil
	}
	return []plan.Node{n.rows}
}
