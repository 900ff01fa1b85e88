package exec

import (
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxTop is the longest LIMIT for which dropping rows early beats one sort.
const maxTop = 1 << 18

func (w *widening) orderKeys(keys []plan.SortKey) []order.Key {
	out := make([]order.Key, len(keys))
	for i, key := range keys {
		out[i] = order.Key{Column: w.key(key.Column.Ref()), Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return out
}

func (e *executor) openSort(n *plan.Sort, at site) (stream, error) {
	if n.Paced {
		sorter, err := e.newChunkSorter(n, at)
		return streamOf(at, sorter), err
	}
	w := &widening{input: n.Columns()}
	keys := w.orderKeys(n.Keys)
	input, err := e.openWidened(n.Input, w, at)
	if err != nil {
		return nil, err
	}
	work, columns := e.work(at), w.types()
	sorter := spill.NewSorter(work, columns, keys)
	if sorter.Top = n.Top; n.Top > 0 && n.Top <= maxTop {
		err = e.driveTop(input, columns, at, order.Top{Keys: keys, N: int(n.Top)}, sorter)
	} else {
		err = e.drive(input, into(at, sorter.NewWriter))
	}
	if err != nil {
		return nil, err
	}
	stop := at.stats.timeSerial()
	sorted, err := sorter.Finish()
	if stop(); err != nil {
		return nil, err
	}
	s := streamOf(at, sorted)
	if len(w.extra) > 0 {
		s = s.then(at, leading(len(w.input)))
	}
	if n.Top > 0 && sorter.Spilled() {
		return e.limited(s, columns[:len(w.input)], at, 0, n.Top)
	}
	return s, nil
}

// driveTop gives the sorter only rows that may be among the first, for as long as each
// worker has room to tell which those are.
func (e *executor) driveTop(input stream, columns []types.Type, at site, pattern order.Top, sorter *spill.Sorter) error {
	var flushes []func() error
	err := e.drive(input, into(at, func() push {
		top, write := pattern, sorter.NewWriter()
		top.Memory = at.memory.Child()
		top.Rows = vector.NewRows(columns, top.Memory)
		flush := func() (err error) {
			if top.Rows != nil {
				err, top.Rows = top.Rows.Each(write), nil
				top.Memory.Close()
			}
			return err
		}
		flushes = append(flushes, flush)
		return sorter.InSampledBites(columns, func(b *vector.Batch) error {
			if top.Rows == nil {
				return write(b)
			}
			if top.Add(b); sorter.Fits(at.memory.Used()) {
				return nil
			}
			return flush()
		})
	}))
	for i := 0; i < len(flushes) && err == nil; i++ {
		err = flushes[i]()
	}
	return err
}

// leading passes on the first n columns.
func leading(n int) operator {
	return func(next push) push {
		var out vector.Batch
		return func(b *vector.Batch) error {
			out.Len, out.Columns = b.Len, b.Columns[:n]
			return next(&out)
		}
	}
}
