package window

import (
	"github.com/tenondb/tenon/internal/exec/aggregate"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

func (w *window) prepareAggregate(call Call) (func() compute, error) {
	frame := call.Frame
	fromStart := frame.Start.Kind == plan.UnboundedPreceding && frame.Exclude == plan.ExcludeNone
	toEnd := frame.End.Kind == plan.UnboundedFollowing ||
		len(w.Order) == 0 && frame.Unit != plan.RowsFrame && frame.End.Kind == plan.CurrentRow
	switch {
	case fromStart && toEnd:
		return w.byPartition(&call)
	case !call.Mergeable():
		return w.byRow(&call), nil
	case fromStart:
		return w.byPrefix(&call)
	}
	return w.byTree(&call)
}

// A feeder adds rows to an accumulator whose groups are all reserved.
type feeder struct {
	*window
	call   *Call
	batch  *vector.Batch
	args   vector.Batch
	groups []int32
}

func (w *window) newFeeder(call *Call) *feeder {
	return &feeder{window: w, call: call, batch: vector.NewBatch(len(w.rows.Columns))}
}

func (f *feeder) feed(to *aggregate.Accumulator, total int, s span, groupOf func(position int32) int32) error {
	for ; s.start < s.end; s.start += vector.BatchSize {
		f.rows.View(f.batch, f.sorted[s.start:min(s.start+vector.BatchSize, s.end)])
		f.groups = vector.Sized(f.groups, f.batch.Len)
		for i := range f.groups {
			f.groups[i] = groupOf(s.start + int32(i))
		}
		if err := to.Update(f.groups, total, &f.args, f.call.Inputs(&f.args, f.batch)); err != nil {
			return err
		}
		if err := f.Check(); err != nil {
			return err
		}
	}
	return nil
}

// accumulate puts every row in a group.
func (w *window) accumulate(call *Call, total int, groupOf func(position int32) int32) (*aggregate.Accumulator, error) {
	all := aggregate.New(call.Function, w.Memory)
	all.Reserve(total)
	return all, w.newFeeder(call).feed(all, total, span{0, int32(len(w.sorted))}, groupOf)
}

func (w *window) byPartition(call *Call) (func() compute, error) {
	totals, err := w.accumulate(call, len(w.partitions.starts), func(at int32) int32 { return w.partitions.of[at] })
	return func() compute {
		return func(dst *vector.Vector, start int32, n int) error {
			return totals.Read(dst, w.partitions.of[start:][:n])
		}
	}, err
}

// A merger pools merges into batches.
type merger struct {
	into, from     *aggregate.Accumulator
	groups, source []int32
	err            error
}

func (m *merger) add(group, source int32) {
	if m.groups, m.source = append(m.groups, group), append(m.source, source); len(m.groups) == vector.BatchSize {
		_ = m.flush() // the last flush returns it
	}
}

func (m *merger) flush() error {
	if m.err == nil && len(m.groups) > 0 {
		m.err = m.into.Merge(m.groups, m.from, m.source)
	}
	m.groups, m.source = m.groups[:0], m.source[:0]
	return m.err
}

// byPrefix makes group i the total of its partition up to position i.
func (w *window) byPrefix(call *Call) (func() compute, error) {
	empty := int32(len(w.sorted))
	totals, err := w.accumulate(call, len(w.sorted)+1, func(at int32) int32 { return at })
	m := merger{into: totals, from: totals, err: err}
	for at := int32(1); at < empty; at++ {
		if w.partitions.of[at] == w.partitions.of[at-1] {
			m.add(at, at-1)
		}
	}
	return func() compute {
		var groups []int32
		return func(dst *vector.Vector, start int32, n int) error {
			groups = vector.Sized(groups, n)
			for i := range groups {
				groups[i] = empty
				if frame := w.frame(call, start+int32(i)); frame.start < frame.end {
					groups[i] = frame.end - 1
				}
			}
			return totals.Read(dst, groups)
		}
	}, m.flush()
}

// byTree builds a segment tree: group n+i is position i, and group g is the total
// of 2g and 2g+1. Any frame is then a few groups.
func (w *window) byTree(call *Call) (func() compute, error) {
	leaves := int32(len(w.sorted))
	tree, err := w.accumulate(call, 2*len(w.sorted), func(at int32) int32 { return leaves + at })
	m := merger{into: tree, from: tree, err: err}
	for node := 2*leaves - 1; node > 1; node-- {
		m.add(node/2, node)
	}
	return func() compute {
		m := &merger{from: tree}
		return w.eachFrame(call, func(into *aggregate.Accumulator, _ int, group int32, s span) error {
			m.into = into
			for lo, hi := s.start+leaves, s.end+leaves; lo < hi; lo, hi = (lo+1)/2, hi/2 {
				if lo%2 == 1 {
					m.add(group, lo)
				}
				if hi%2 == 1 {
					m.add(group, hi-1)
				}
			}
			return nil
		}, m.flush)
	}, m.flush()
}

// byRow reads each frame anew, for aggregates whose result is as long as it is.
func (w *window) byRow(call *Call) func() compute {
	return func() compute {
		f := w.newFeeder(call)
		return w.eachFrame(call, func(into *aggregate.Accumulator, total int, group int32, s span) error {
			return f.feed(into, total, s, func(int32) int32 { return group })
		}, w.Check)
	}
}

// eachFrame returns a compute that gives each row a new group, to which add adds
// the spans of its frame.
func (w *window) eachFrame(call *Call, add func(into *aggregate.Accumulator, total int, group int32, s span) error, done func() error) compute {
	return func(dst *vector.Vector, start int32, n int) error {
		account := memory.Temporary(w.Memory)
		defer account.Close()
		results := aggregate.New(call.Function, account)
		results.Reserve(n)
		for i := range int32(n) {
			for _, s := range w.spans(call, start+i) {
				if s.start < s.end {
					if err := add(results, n, i, s); err != nil {
						return err
					}
				}
			}
		}
		if err := done(); err != nil {
			return err
		}
		return results.Read(dst, vector.Identity(n))
	}
}
