package aggregate

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/parallel"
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
	args vector.Batch

	held     *vector.Rows // the input and then its group, until they can be sorted
	distinct *hashtable.Groups
	numbers  vector.Vector
	extended vector.Batch
	scratch  []int32
	selector vector.Selector
}

var groupType = types.Of(types.Int4)

func newRunning(call Call, input []types.Type, account *memory.Account) *running {
	r := &running{Call: call, Accumulator: New(call.Function, account)}
	if len(call.Order) > 0 && !call.Mergeable() {
		r.held = vector.NewRows(append(input[:len(input):len(input)], groupType), account)
	}
	if call.Distinct != nil {
		keys := []types.Type{groupType}
		for _, column := range r.distinctColumns() {
			keys = append(keys, input[column])
		}
		r.distinct = hashtable.NewGroups(keys, 0, account)
	}
	return r
}

// distinctColumns has the filter too, so that a row it rejects hides no other.
func (r *running) distinctColumns() []int {
	if r.Filter < 0 {
		return r.Distinct
	}
	return append(r.Distinct[:len(r.Distinct):len(r.Distinct)], r.Filter)
}

func (r *running) number(groups []int32) *vector.Vector {
	numbers := r.numbers.ResetInts(groupType, len(groups))
	for i, group := range groups {
		numbers[i] = int64(group)
	}
	return &r.numbers
}

func (r *running) add(groups []int32, total int, b *vector.Batch) error {
	if r.distinct != nil {
		keys := append(r.extended.Columns[:0], r.number(groups))
		for _, column := range r.distinctColumns() {
			keys = append(keys, b.Columns[column])
		}
		r.scratch, r.extended.Columns = vector.Sized(r.scratch, b.Len), keys
		r.distinct.Insert(r.scratch, keys)
		fresh := r.distinct.Added()
		vector.Gather(r.scratch, groups, fresh)
		groups, b = r.scratch[:len(fresh)], r.selector.Keep(b, fresh)
	}
	if r.held == nil {
		return r.Update(groups, total, &r.args, r.Inputs(&r.args, b))
	}
	r.extended.Len, r.extended.Columns = b.Len, append(append(r.extended.Columns[:0], b.Columns...), r.number(groups))
	r.held.Append(&r.extended)
	return nil
}

// finish feeds the held rows to the accumulator, in order.
func (r *running) finish(total int, threads parallel.Threads) error {
	if r.held == nil {
		return nil
	}
	defer r.held.Free()
	r.Reserve(total)
	sorted, b := order.Sort(r.held, r.Order, threads, r.account), vector.NewBatch(len(r.held.Columns))
	for start := 0; start < len(sorted); start += vector.BatchSize {
		r.held.View(b, sorted[start:min(start+vector.BatchSize, len(sorted))])
		r.scratch = vector.Sized(r.scratch, b.Len)
		for i, group := range b.Columns[len(b.Columns)-1].Ints() {
			r.scratch[i] = int32(group)
		}
		if err := r.Update(r.scratch, total, &r.args, r.Inputs(&r.args, b)); err != nil {
			return err
		}
	}
	return nil
}
