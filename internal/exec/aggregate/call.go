package aggregate

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Call is a Function applied to columns of the input, given by position.
type Call struct {
	Function
	Columns  []int
	Filter   int   // -1 for none
	Distinct []int // the comparable forms of Columns, for DISTINCT
	Order    []order.Key
}

// Parallel reports whether workers can each take some of the rows.
func (c Call) Parallel() bool { return c.Distinct == nil && c.Mergeable() }

// Inputs points args at the call's columns of b, and returns its filter, if any.
func (c Call) Inputs(args, b *vector.Batch) (filter *vector.Vector) {
	args.Len, args.Columns = b.Len, args.Columns[:0]
	for _, column := range c.Columns {
		args.Columns = append(args.Columns, b.Columns[column])
	}
	if c.Filter >= 0 {
		return b.Columns[c.Filter]
	}
	return nil
}

// A running call sorts its rows and drops repeats, if asked, on their way to the
// accumulator.
type running struct {
	Call
	*Accumulator
	work spill.Work
	args vector.Batch

	// These take the input followed by its group.
	held     *vector.Rows // until they can be sorted
	distinct *distinctSet
	numbers  vector.Vector
	extended vector.Batch
	scratch  []int32
}

var groupType = types.Of(types.Int4)

func newRunning(call Call, input []types.Type, work spill.Work) *running {
	r := &running{Call: call, Accumulator: New(call.Function, work.Memory), work: work}
	if call.Parallel() {
		return r
	}
	extended := append(slices.Clip(input), groupType)
	if call.selects() {
		r.state.(*list).finish = percentile(call.Name, rankUnsorted)
	} else if len(call.Order) > 0 && !call.Mergeable() {
		r.held = vector.NewRows(extended, work.Memory)
	}
	if call.Distinct != nil {
		keys := append([]int{len(input)}, call.Distinct...)
		if call.Filter >= 0 { // so that a row which it rejects hides no other
			keys = append(keys, call.Filter)
		}
		r.distinct = newDistinctSet(work, extended, keys, 0, r.take)
	}
	return r
}

func (r *running) number(groups []int32) *vector.Vector {
	numbers := r.numbers.ResetInts(groupType, len(groups))
	for i, group := range groups {
		numbers[i] = int64(group)
	}
	return &r.numbers
}

func (r *running) add(groups []int32, total int, b *vector.Batch) error {
	if r.distinct == nil && r.held == nil {
		return r.Update(groups, total, &r.args, r.Inputs(&r.args, b))
	}
	r.Reserve(total)
	r.extended.Len, r.extended.Columns = b.Len, append(append(r.extended.Columns[:0], b.Columns...), r.number(groups))
	if r.distinct != nil {
		return r.distinct.add(&r.extended)
	}
	return r.take(&r.extended)
}

func (r *running) take(extended *vector.Batch) error {
	if r.held == nil {
		return r.feed(extended)
	}
	if r.held.Len > vector.MaxRows {
		return spill.TooManyRows()
	}
	r.held.Append(extended)
	return nil
}

func (r *running) feed(extended *vector.Batch) error {
	r.scratch = vector.Sized(r.scratch, extended.Len)
	for i, group := range extended.Columns[len(extended.Columns)-1].Ints() {
		r.scratch[i] = int32(group)
	}
	return r.Update(r.scratch, r.groups, &r.args, r.Inputs(&r.args, extended))
}

// finish feeds the accumulator all rows that it has yet to get.
func (r *running) finish() error {
	if r.distinct != nil {
		if err := r.distinct.finish(); err != nil {
			return err
		}
	}
	if r.held == nil {
		return nil
	}
	defer r.held.Free()
	sorted, b := order.Sort(r.held, r.Order, r.work.Threads, r.account), vector.NewBatch(len(r.held.Columns))
	defer memory.Free(r.account, sorted)
	for rows := range slices.Chunk(sorted, vector.BatchSize) {
		r.held.View(b, rows)
		if err := cmp.Or(r.feed(b), r.work.Check()); err != nil {
			return err
		}
	}
	return nil
}
