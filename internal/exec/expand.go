package exec

import (
	"math"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (e *executor) openExpand(n *plan.Expand, at site) (stream, error) {
	if series, ok := n.Series(); ok && series.Count <= math.MaxInt64/2 {
		return streamOf(at, e.seriesSource(n, series)), nil
	}
	input, err := e.open(n.Input)
	layout, added := layoutOf(n.Input.Columns()), n.Columns()[len(n.Input.Columns()):]
	return input.then(at, func(next push) push {
		x := &expander{executor: e, next: next, added: added, outs: vector.NewBatch(len(added)).Columns}
		outs := x.outs
		for _, call := range n.Calls {
			x.calls = append(x.calls, &setCall{
				args:     e.newProjector(call.Call.Args, layout),
				iterator: expr.NewSetIterator(call.Call, e.Env),
				values:   make([]types.Value, len(call.Call.Args)),
				outs:     outs[:len(call.Outs)],
			})
			outs = outs[len(call.Outs):]
		}
		if len(outs) > 0 {
			x.ordinality = outs[0]
		}
		return x.push
	}), err
}

// seriesSource makes a series of integers in parallel.
func (e *executor) seriesSource(n *plan.Expand, series plan.Series) vector.Source {
	columns := n.Columns()
	return vector.Ranges(int(series.Count), func() vector.RangeFunc {
		b := vector.NewBatch(len(columns))
		return func(start, count int) (*vector.Batch, error) {
			b.Len = count
			e.Progress.advance(count)
			first, step := series.First, series.Step
			for i, column := range columns {
				values := b.Columns[i].ResetInts(column.Type, count)
				for row := range values {
					values[row] = first + int64(start+row)*step
				}
				first, step = 1, 1 // the ordinality
			}
			return b, nil
		}
	})
}

type setCall struct {
	args     *projector
	iterator expr.SetIterator
	values   []types.Value
	outs     []*vector.Vector
	made     int
	ended    bool
}

type expander struct {
	executor   *executor
	next       push
	calls      []*setCall
	added      []expr.Column
	outs       []*vector.Vector
	ordinality *vector.Vector
	parents    []int32 // the input row of each output row so far
	selector   vector.Selector
	out        vector.Batch
}

func (x *expander) push(b *vector.Batch) error {
	for _, call := range x.calls {
		if _, err := call.args.project(b); err != nil {
			return err
		}
	}
	x.reset()
	for row := range b.Len {
		if err := x.expandRow(b, row); err != nil {
			return err
		}
	}
	return x.flush(b)
}

func (x *expander) reset() {
	x.parents = x.parents[:0]
	for i, out := range x.outs {
		out.Reset(x.added[i].Type, vector.BatchSize)
	}
}

func (x *expander) expandRow(b *vector.Batch, row int) error {
	for _, call := range x.calls {
		for i, arg := range call.args.out.Columns {
			call.values[i] = arg.Value(row)
		}
		if err := call.iterator.Start(call.values); err != nil {
			return err
		}
		call.ended = false
	}
	for count := 0; ; {
		at := len(x.parents)
		made, err := x.advance(at)
		if err != nil {
			return err
		}
		for i := range made {
			x.parents = append(x.parents, int32(row))
			if count++; x.ordinality != nil {
				x.ordinality.Ints()[at+i] = int64(count)
			}
		}
		if len(x.parents) < vector.BatchSize {
			return nil
		}
		if err := x.flush(b); err != nil {
			return err
		}
		x.reset()
	}
}

// advance writes the calls' next rows from at on, padding those that end first.
func (x *expander) advance(at int) (made int, err error) {
	for _, call := range x.calls {
		if call.made = 0; !call.ended {
			if call.made, err = call.iterator.Next(call.outs, at); err != nil {
				return 0, err
			}
			call.ended = at+call.made < vector.BatchSize
		}
		made = max(made, call.made)
	}
	for _, call := range x.calls {
		for _, out := range call.outs {
			for i := call.made; i < made; i++ {
				out.Set(at+i, types.Null)
			}
		}
	}
	return made, nil
}

func (x *expander) flush(b *vector.Batch) error {
	if len(x.parents) == 0 {
		return nil
	}
	for _, out := range x.outs {
		out.Truncate(len(x.parents))
	}
	x.out.Len = len(x.parents)
	x.out.Columns = append(append(x.out.Columns[:0], x.selector.Select(b, x.parents).Columns...), x.outs...)
	if err := x.next(&x.out); err != nil {
		return err
	}
	return x.executor.check()
}
