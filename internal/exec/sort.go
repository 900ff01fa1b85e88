package exec

import (
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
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
	c := &collector{columns: w.types(), at: at}
	to := c.target()
	if n.Top > 0 && n.Top <= maxTop {
		to.newConsumer = func() consumer {
			top := &order.Top{Rows: c.newPart(), Keys: keys, N: int(n.Top), Memory: at.memory}
			return consumer{consume: func(_ int, b *vector.Batch) error {
				top.Add(b)
				return nil
			}}
		}
	}
	if err := e.drive(input, to); err != nil {
		return nil, err
	}
	defer at.stats.timeSerial()()
	rows := c.merge(e.threads)
	sorted := order.Sort(rows, keys, e.threads, at.memory)
	if n.Top > 0 {
		sorted = sorted[:min(int64(len(sorted)), n.Top)]
	}
	rows.Columns = rows.Columns[:len(w.input)]
	return streamOf(at, vector.Ranges(len(sorted), func() vector.RangeFunc {
		b := vector.NewBatch(len(rows.Columns))
		return func(start, count int) (*vector.Batch, error) {
			rows.View(b, sorted[start:start+count])
			return b, nil
		}
	})), nil
}
