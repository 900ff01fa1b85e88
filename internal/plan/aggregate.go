package plan

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
)

// Aggregate produces a row for each distinct value of Keys, which are columns of
// the input and keep their ids, followed by its Calls. With no Keys it produces
// exactly one row. With no Calls it is DISTINCT.
type Aggregate struct {
	Estimate
	Input Node
	Keys  []expr.Column
	Calls []AggCall
	// Paced, set by the optimiser, says that no group is in two chunks: see Seek.
	Paced bool
	// Early, set by the optimiser, says that it only spares a join some rows. Its groups are
	// merged above that, so one may come out in several parts.
	Early bool
}

// An AggCall is one aggregate. All its inputs are columns of the node's input,
// cast as expr.ResolveAggregate asked.
type AggCall struct {
	Out      expr.Column
	Func     string // count with no Args is count(*)
	Args     []expr.Column
	Distinct bool
	Filter   expr.Column // a boolean; none if its id is 0
	Order    []SortKey   // the call's ORDER BY, or its WITHIN GROUP
}

// Inputs implements Node.
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }

// Columns implements Node.
func (n *Aggregate) Columns() []expr.Column { return withCalls(n.Keys, n.Calls) }

func withCalls(columns []expr.Column, calls []AggCall) []expr.Column {
	columns = slices.Clone(columns)
	for _, call := range calls {
		columns = append(columns, call.Out)
	}
	return columns
}

// GroupingSets aggregates once for each of Sets, which hold positions in Keys.
// It produces Outs, then Set, then its Calls. Outs[i] is Keys[i], or NULL in a
// set that lacks it. Set is an integer, the row's position in Sets. The
// optimiser turns it into Aggregates.
type GroupingSets struct {
	Estimate
	Input      Node
	Keys, Outs []expr.Column
	Sets       [][]int
	Set        expr.Column
	Calls      []AggCall
}

// Inputs implements Node.
func (n *GroupingSets) Inputs() []*Node { return []*Node{&n.Input} }

// Columns implements Node.
func (n *GroupingSets) Columns() []expr.Column {
	return withCalls(append(slices.Clone(n.Outs), n.Set), n.Calls)
}

// Window adds its Calls to each input row, and may reorder the rows.
type Window struct {
	Estimate
	Input     Node
	Partition []expr.Column
	Order     []SortKey
	Calls     []WindowCall
	// Top, set by the optimiser, is the last rank in each partition that is needed; 0 is all.
	// Rows of a later rank may be left out, or get a wrong one that is later too.
	Top int64
}

// A WindowCall is an aggregate or window function, without Distinct or Order.
type WindowCall struct {
	AggCall
	Frame Frame
}

// A Frame is the rows that a WindowCall reads.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    FrameExclusion
}

// A FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The frame units.
const (
	RangeFrame FrameUnit = iota
	RowsFrame
	GroupsFrame
)

// A FrameBound is one end of a Frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is for Preceding and Following in rows or groups. It is not negative.
	Offset int64
	// Edge is for Preceding and Following in a range: the input column that holds
	// the ordering value moved by the offset. It is held like the ordering column.
	Edge expr.Column
}

// A BoundKind says where a FrameBound lies.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// A FrameExclusion is a frame's EXCLUDE clause.
type FrameExclusion uint8

// The exclusions.
const (
	ExcludeNone FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Inputs implements Node.
func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }

// Columns implements Node.
func (n *Window) Columns() []expr.Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Out)
	}
	return columns
}
