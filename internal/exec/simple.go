package exec

import (
	"math"

	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

func openValues(n *plan.Values, at site) stream {
	return streamOf(at, vector.Ranges(len(n.Rows), func() vector.RangeFunc {
		b := vector.NewBatch(len(n.Cols))
		return func(start, count int) (*vector.Batch, error) {
			b.Len = count
			for i, v := range b.Columns {
				v.Reset(n.Cols[i].Type, count)
				for row, values := range n.Rows[start : start+count] {
					v.Set(row, values[i])
				}
			}
			return b, nil
		}
	}))
}

func (e *executor) openUnion(n *plan.Union) (stream, error) {
	var all stream
	for _, branch := range n.Branches {
		s, err := e.open(branch)
		if err != nil {
			return nil, err
		}
		all = append(all, s...)
	}
	return all, nil
}

func (e *executor) openLimit(n *plan.Limit, at site) (stream, error) {
	if n.Count == 0 {
		return nil, nil
	}
	input, err := e.open(n.Input)
	if sort := n.SortBelow(); err != nil || n.Offset == 0 && (n.Count < 0 || sort != nil && sort.Top == n.Count) {
		return input, err
	}
	skip, wanted := n.Offset, n.Count
	if wanted < 0 {
		wanted = math.MaxInt64
	}
	columns := plan.Types(n.Columns())
	rows, selector := vector.NewRows(columns, at.memory), new(vector.Selector)
	hold := min(min(skip, maxHeldRows)+min(wanted, maxHeldRows), maxHeldRows)
	to := inOrder(columns, at.memory, int(hold), func(b *vector.Batch) error {
		start := min(skip, int64(b.Len))
		count := min(wanted, int64(b.Len)-start)
		skip, wanted = skip-start, wanted-count
		err := appendRows(rows, selector.Keep(b, vector.Identity(b.Len)[start:start+count]))
		if err == nil && wanted == 0 {
			return errEnough
		}
		return err
	})
	to.stats = at.stats
	err = e.drive(input, to)
	return streamOf(at, rows.Source()), err
}

func (e *executor) openShared(n *plan.SharedScan, at site) (stream, error) {
	rows, err := e.materialise(n.Shared, at.stats)
	if err != nil {
		return nil, err
	}
	picked := &vector.Rows{Len: rows.Len}
	for _, field := range n.Fields {
		picked.Columns = append(picked.Columns, rows.Columns[field])
	}
	return streamOf(at, picked.Source()), nil
}

func (e *executor) materialise(shared *plan.Shared, stats *nodeStats) (*vector.Rows, error) {
	if e.outer != nil && !plan.Iterates(shared.Plan) {
		return e.outer.materialise(shared, stats)
	}
	if rows, ok := e.shared[shared]; ok {
		return rows, nil
	}
	s, err := e.open(shared.Plan)
	if err != nil {
		return nil, err
	}
	if e.shared == nil {
		e.shared = map[*plan.Shared]*vector.Rows{}
	}
	e.shared[shared], err = e.collectInOrder(s, plan.Types(shared.Plan.Columns()), site{memory: e.Memory.Child(), stats: stats})
	return e.shared[shared], err
}
