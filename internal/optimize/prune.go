package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// pruneColumns drops every column that nothing reads, and any work that only
// served such columns.
func pruneColumns(main *plan.Shared, between dropping) {
	p := pruner{readers: map[*plan.Shared][]*plan.SharedScan{}, between: between}
	for _, shared := range slices.Backward(sharedPlans(main)) {
		columns := shared.Plan.Columns()
		kept := columns
		if shared != main {
			kept = nil
			for _, reader := range p.readers[shared] {
				for i, field := range reader.Fields {
					kept = appendNew(kept, columns[field])
					reader.Fields[i] = plan.Position(kept, columns[field].ID)
				}
			}
			if len(p.readers[shared]) == 0 {
				continue
			}
		}
		shared.Plan = p.pruneTo(shared.Plan, kept)
	}
}

type pruner struct {
	readers map[*plan.Shared][]*plan.SharedScan
	between dropping
}

// A dropping says which unread columns are dropped between two joins.
type dropping uint8

const (
	dropMost dropping = iota
	dropAll
	dropNone // for joins that are yet to be ordered
)

func (p pruner) pruneTo(n plan.Node, columns []expr.Column) plan.Node {
	return exactly(p.prune(n, setOf(columns)), columns)
}

// narrowed is prune for an input whose rows are kept, so that spare columns cost.
func (p pruner) narrowed(n plan.Node, needed columnSet) plan.Node {
	return p.pruneTo(n, needed.keep(n.Columns()))
}

// spareShare is how many needed columns must pass between two joins for one that is not to
// come along. Dropping each at once would make a long chain's plan grow with its square.
const spareShare = 4

// joinInput is narrowed for an input of a join.
func (p pruner) joinInput(n plan.Node, needed columnSet) plan.Node {
	if _, isJoin := n.(*plan.Join); !isJoin || p.between == dropAll {
		return p.narrowed(n, needed)
	}
	if p.between == dropNone {
		return p.prune(n, needed)
	}
	kept, width := needed.keepOf(n), 0
	n = p.prune(n, needed)
	plan.EachColumns(n, func(columns []expr.Column) { width += len(columns) })
	if len(kept) >= 4*spareShare && (width-len(kept))*spareShare <= len(kept) {
		return n
	}
	return exactly(n, kept)
}

// keepAt returns the items in the places of the needed columns.
func keepAt[T any](items []T, columns []expr.Column, needed columnSet) (kept []T) {
	for i, c := range columns {
		if needed.has(c.ID) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

// prune returns n with at least its needed columns. It may add to needed.
func (p pruner) prune(node plan.Node, needed columnSet) plan.Node {
	addOwnReads := func() { eachOwnRead(node, func(c expr.Column) { needed.add(c) }) }
	switch n := node.(type) {
	case *plan.Scan:
		addOwnReads()
		n.Fields, n.Cols = keepAt(n.Fields, n.Cols, needed), needed.keep(n.Cols)
	case *plan.SharedScan:
		n.Fields, n.Cols = keepAt(n.Fields, n.Cols, needed), needed.keep(n.Cols)
		p.readers[n.Shared] = append(p.readers[n.Shared], n)
	case *plan.Values:
		if kept := needed.keep(n.Cols); len(kept) < len(n.Cols) {
			rows := make([][]types.Value, len(n.Rows))
			for i, row := range n.Rows {
				rows[i] = keepAt(row, n.Cols, needed)
			}
			n.Rows, n.Cols = rows, kept
		}
	case *plan.Project:
		n.Exprs, n.Cols = keepAt(n.Exprs, n.Cols, needed), needed.keep(n.Cols)
		n.Input = p.prune(n.Input, columnSet{}.addReads(n.Exprs...))
	case *plan.Filter, *plan.Expand:
		addOwnReads()
		*n.Inputs()[0] = p.prune(*n.Inputs()[0], needed)
	case *plan.Sort, *plan.Limit, *plan.Exchange:
		addOwnReads()
		*n.Inputs()[0] = p.narrowed(*n.Inputs()[0], needed)
	case *plan.Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(c plan.AggCall) bool { return !needed.has(c.Out.ID) })
		if len(n.Keys)+len(n.Calls) == 0 {
			return plan.OneRow()
		}
		addOwnReads()
		n.Input = p.narrowed(n.Input, needed)
	case *plan.Window:
		if n.Calls = slices.DeleteFunc(n.Calls, func(c plan.WindowCall) bool { return !needed.has(c.Out.ID) }); len(n.Calls) == 0 {
			return p.prune(n.Input, needed)
		}
		addOwnReads()
		n.Input = p.narrowed(n.Input, needed)
	case *plan.Join:
		if isUnread(n, needed) {
			return p.prune(n.Left, needed)
		}
		addOwnReads()
		n.Left, n.Right = p.joinInput(n.Left, needed), p.joinInput(n.Right, needed)
	case *plan.Intersect:
		addOwnReads()
		mapInputs(n, func(input plan.Node) plan.Node { return p.narrowed(input, needed) })
	case *plan.AsOfJoin:
		if n.Kind == plan.LeftJoin && len(needed.keep(n.Right.Columns())) == 0 {
			return p.prune(n.Left, needed)
		}
		addOwnReads()
		n.Left, n.Right = p.narrowed(n.Left, needed), p.narrowed(n.Right, needed)
	case *plan.Union:
		for i, branch := range n.Branches {
			n.Branches[i] = p.pruneTo(branch, keepAt(branch.Columns(), n.Cols, needed))
		}
		n.Cols = needed.keep(n.Cols)
	case *plan.Recursive:
		n.Seed, n.Step = p.pruneTo(n.Seed, n.Seed.Columns()), p.pruneTo(n.Step, n.Step.Columns())
	}
	return node
}

// isUnread reports whether a join gives each left row once and nothing else that
// is needed. An inner join never does: it may drop rows.
func isUnread(n *plan.Join, needed columnSet) bool {
	if n.Kind == plan.MarkJoin {
		return !needed.has(n.Mark.ID)
	}
	if n.Kind != plan.LeftJoin || len(needed.keep(n.Right.Columns())) > 0 {
		return false
	}
	right, fixed := setOf(n.Right.Columns()), columnSet{}
	for _, cond := range n.Conds {
		if key, ok := splitKey(cond, right); ok && key.Left.Op == expr.OpColumn {
			fixed.addReads(key.Left)
		}
	}
	return uniqueOn(n.Right, fixed)
}
