package plan

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
)

// Intersect is the two inner joins that close a cycle. Each row of Input finds a list of
// rows in each of the Sides, and is paired with those of the two lists that agree on the
// value that they Meet on. Neither list is ever expanded alone.
type Intersect struct {
	Estimate
	Input Node
	Sides [2]IntersectSide
}

// An IntersectSide is a built input of an Intersect.
type IntersectSide struct {
	Rows Node
	// Keys have their Left in the Intersect's Input. NULL matches nothing, here or in Meet.
	Keys []JoinKey
	Meet *expr.Expr
}

// Columns implements Node.
func (n *Intersect) Columns() []expr.Column {
	return slices.Concat(n.Input.Columns(), n.Sides[0].Rows.Columns(), n.Sides[1].Rows.Columns())
}

// Inputs implements Node.
func (n *Intersect) Inputs() []*Node { return []*Node{&n.Input, &n.Sides[0].Rows, &n.Sides[1].Rows} }

// AsJoins returns plain joins that give the same rows and columns.
func (n *Intersect) AsJoins() *Join {
	first, second := n.Sides[0], n.Sides[1]
	return &Join{
		Estimate: n.Estimate, Strategy: BuildRight,
		Left:  &Join{Estimate: n.Estimate, Strategy: BuildRight, Left: n.Input, Right: first.Rows, Keys: first.Keys},
		Right: second.Rows,
		Keys:  append(slices.Clip(second.Keys), JoinKey{Left: first.Meet, Right: second.Meet}),
	}
}

func (n *Intersect) describe(add func(label, text string)) {
	for _, side := range n.Sides {
		add("list by", lists.Commas(side.Keys, JoinKey.String))
	}
	add("meeting on", JoinKey{Left: n.Sides[0].Meet, Right: n.Sides[1].Meet}.String())
}

func (p Parts) intersect(n *Intersect) {
	for i := range n.Sides {
		p.joinKeys(n.Sides[i].Keys)
		one(p.Expr, &n.Sides[i].Meet)
	}
}
