// Package window owns window functions. It sorts the rows once; after that any
// batch of the output can be computed by any worker.
package window

import (
	"slices"

	"github.com/tenondb/tenon/internal/exec/aggregate"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// A Spec says what to compute.
type Spec struct {
	Columns          int // how many leading columns pass to the output
	Partition, Order []order.Key
	Calls            []Call
	// Sorted says that the rows are in the order of Partition and Order already.
	Sorted bool

	Threads parallel.Threads
	Memory  *memory.Account
	// Check is called during long work, which ends if it fails.
	Check func() error
}

// Keys returns the order in which the rows are put.
func (s *Spec) Keys() []order.Key { return slices.Concat(s.Partition, s.Order) }

// RowBytes returns about what Source takes for each row, beside the row itself.
func (s *Spec) RowBytes() int64 { return 40 + 16*int64(len(s.Calls)) }

// A Call is a function over a frame.
type Call struct {
	aggregate.Call
	Frame plan.Frame
	Edges [2]int // the columns of the frame's two Edges
}

// A window is the sorted rows. A position is a place in that order.
type window struct {
	Spec
	rows              *vector.Rows
	sorted            []int32
	partitions, peers runs
}

// runs cuts the positions into stretches.
type runs struct {
	of     []int32 // by position
	starts []int32 // by run, and then the end
}

// A span is the positions from start up to end.
type span struct{ start, end int32 }

func (r runs) around(position int32) span {
	run := r.of[position]
	return span{r.starts[run], r.starts[run+1]}
}

// A compute makes dst one call's results for n positions from start.
type compute func(dst *vector.Vector, start int32, n int) error

// Source returns the rows, each followed by the results of the calls.
func Source(rows *vector.Rows, spec Spec) (vector.Source, error) {
	w := &window{Spec: spec, rows: rows}
	keyed, partition := rows, spec.Partition
	if spec.Sorted {
		w.sorted = memory.Alloc[int32](spec.Memory, rows.Len)
		for i := range w.sorted {
			w.sorted[i] = int32(i)
		}
	} else {
		if ranks := w.rankPartitions(); ranks != nil {
			defer ranks.Free()
			keyed, partition = &vector.Rows{Columns: append(slices.Clip(rows.Columns), ranks), Len: rows.Len}, []order.Key{{Column: len(rows.Columns)}}
		}
		w.sorted = order.Sort(keyed, slices.Concat(partition, spec.Order), spec.Threads, spec.Memory)
	}
	if err := spec.Check(); err != nil {
		return nil, err
	}
	w.findRuns(keyed, partition)
	factories := make([]func() compute, len(spec.Calls))
	for i, call := range spec.Calls {
		var err error
		if factories[i], err = w.prepare(call); err != nil {
			return nil, err
		}
	}
	passed := &vector.Rows{Columns: rows.Columns[:spec.Columns]}
	return vector.Ranges(rows.Len, func() vector.RangeFunc {
		b, computes := vector.NewBatch(spec.Columns+len(factories)), make([]compute, len(factories))
		for i, factory := range factories {
			computes[i] = factory()
		}
		return func(start, n int) (*vector.Batch, error) {
			passed.View(b, w.sorted[start:start+n])
			for i, compute := range computes {
				if err := compute(b.Columns[spec.Columns+i], int32(start), n); err != nil {
					return nil, err
				}
			}
			return b, nil
		}
	}), nil
}

// prepare returns a maker of each worker's compute.
func (w *window) prepare(call Call) (func() compute, error) {
	if value := w.valueFunction(call); value != nil {
		return func() compute {
			return func(dst *vector.Vector, start int32, n int) error {
				for _, column := range call.Columns {
					if arg := w.rows.Columns[column]; arg.HoldsWords() {
						kernel.Prefetch(arg.Ints(), w.sorted[start:][:n])
					}
				}
				dst.Reset(call.Result, n)
				for i := range n {
					result, err := value(start + int32(i))
					if err != nil {
						return err
					}
					dst.Set(i, result)
				}
				return nil
			}
		}, nil
	}
	return w.prepareAggregate(call)
}
