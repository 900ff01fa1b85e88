package exec

import (
	"math"

	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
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
	return e.limited(input, plan.Types(n.Columns()), at, n.Offset, n.Count)
}

// limited skips some rows of a stream and gives those wanted, or all if that is negative.
func (e *executor) limited(input stream, columns []types.Type, at site, skip, wanted int64) (stream, error) {
	if wanted < 0 {
		wanted = math.MaxInt64
	}
	rows, selector := spill.NewSpool(e.work(at), columns), new(vector.Selector)
	hold := min(min(skip, maxHeldRows)+min(wanted, maxHeldRows), maxHeldRows)
	to := inOrder(columns, e.work(at), int(hold), func(b *vector.Batch) (err error) {
		start := min(skip, int64(b.Len))
		count := min(wanted, int64(b.Len)-start)
		if skip, wanted = skip-start, wanted-count; count > 0 {
			err = rows.Append(selector.Keep(b, vector.Identity(b.Len)[start:start+count]))
		}
		if err == nil && wanted == 0 {
			return errEnough
		}
		return err
	})
	to.stats = at.stats
	err := e.drive(input, to)
	if err == nil {
		err = rows.Finish()
	}
	return streamOf(at, rows.Source()), err
}

func (e *executor) openShared(n *plan.SharedScan, at site) (stream, error) {
	rows, err := e.materialise(n.Shared, at.stats)
	if err != nil {
		return nil, err
	}
	return streamOf(at, rows.Source()).then(at, pick(n.Fields)), nil
}

func (e *executor) materialise(shared *plan.Shared, stats *nodeStats) (*spill.Spool, error) {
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
		e.shared = map[*plan.Shared]*spill.Spool{}
	}
	e.shared[shared], err = e.spool(s, plan.Types(shared.Plan.Columns()), site{memory: e.Memory.Child(), stats: stats})
	return e.shared[shared], err
}
