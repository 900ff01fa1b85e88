package exec

import (
	"cmp"
	"math"

	"github.com/tenondb/tenon/internal/exec/aggregate"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A puller runs a stream of chunks one at a time: see plan.Seek.
type puller struct {
	run
	got bool
}

func (p *puller) start(e *executor, input stream, at site, take push) {
	p.executor, p.rest = e, input
	p.target = target{stats: at.stats, serial: true, newConsumer: func() consumer {
		return consumer{consume: func(_ int, b *vector.Batch) error {
			p.got = true
			return take(b)
		}}
	}}
}

// pull runs the next chunk that has any row, and reports whether there was one. A stream
// that is scrambled is all one chunk.
func (p *puller) pull() (bool, error) {
	p.got = false
	whole := p.rest.isScrambled()
	err := p.advance(func() bool { return p.got && !whole })
	return p.got && err == nil, err
}

// A chunkSorter is the source of a paced Sort.
type chunkSorter struct {
	chunked
	puller
	keys    []order.Key
	columns []types.Type
	work    spill.Work
	rows    *vector.Rows
	// Of a chunk that does not fit: the way into its sorter, and then its rows.
	large     *spill.Sorter
	overflow  push
	remaining *spill.Cursor
	// shown is rows, less the columns that are only there to sort by.
	shown  vector.Rows
	sorted []int32
	sent   int
	wanted int64 // the rows still to give
	batch  *vector.Batch
}

func (e *executor) newChunkSorter(n *plan.Sort, at site) (*chunkSorter, error) {
	w := &widening{input: n.Columns()}
	s := &chunkSorter{keys: w.orderKeys(n.Keys), work: e.work(at), wanted: cmp.Or(n.Top, math.MaxInt64), batch: vector.NewBatch(len(w.input))}
	s.columns = w.types()
	s.rows = vector.NewRows(s.columns, at.memory)
	s.shown.Columns = s.rows.Columns[:len(w.input)]
	input, err := e.openWidened(n.Input, w, at)
	s.start(e, input, at, s.work.InBites(s.columns, s.take))
	return s, err
}

func (s *chunkSorter) take(b *vector.Batch) error {
	if s.large != nil {
		return s.overflow(b)
	}
	if err := appendRows(s.rows, b); err != nil || s.work.Fits(s.rows.Bytes()+spill.SortBytes*int64(s.rows.Len)) {
		return err
	}
	s.large = spill.NewSorter(s.work.Child().Alone(), s.columns, s.keys)
	s.large.Top, s.overflow = s.wanted, s.large.NewWriter()
	defer s.rows.Free()
	return s.rows.Each(s.overflow)
}

// fill puts the next rows in s.rows, and reports whether there were any.
func (s *chunkSorter) fill() (bool, error) {
	for {
		if s.remaining != nil {
			if b, err := s.remaining.Next(); b != nil || err != nil {
				return b != nil && appendRows(s.rows, b) == nil, err
			}
			s.large.Memory.Close()
			s.large, s.remaining = nil, nil
		}
		if got, err := s.pull(); !got || s.large == nil {
			return got, err
		}
		sorted, err := s.large.Finish()
		if err != nil {
			return false, err
		}
		s.remaining = &spill.Cursor{Reader: sorted.NewReader()}
	}
}

func (s *chunkSorter) NewReader() vector.Reader { return s }

func (s *chunkSorter) Claim() (int, error) {
	memory.Free(s.work.Memory, s.sorted)
	s.rows.Clear()
	if s.sorted, s.sent = nil, 0; s.wanted == 0 {
		return -1, nil
	}
	if got, err := s.fill(); !got {
		return -1, err
	}
	s.sorted = order.Sort(s.rows, s.keys, s.work.Threads, s.work.Memory)
	s.sorted = s.sorted[:min(int64(len(s.sorted)), s.wanted)]
	s.wanted -= int64(len(s.sorted))
	return s.claimed(), nil
}

func (s *chunkSorter) Next() (*vector.Batch, error) {
	n := min(len(s.sorted)-s.sent, vector.BatchSize)
	if n == 0 {
		return nil, nil
	}
	s.shown.View(s.batch, s.sorted[s.sent:][:n])
	s.sent += n
	return s.batch, nil
}

// A chunkGrouper is the source of a paced Aggregate, none of whose groups is in two chunks.
type chunkGrouper struct {
	chunked
	puller
	pattern, grouping *aggregate.Grouping
	work              spill.Work // of the chunk
	partial           *aggregate.Partial
	groups            *spill.Cursor
}

func (e *executor) groupChunks(input stream, g *aggregate.Grouping, at site) stream {
	c := &chunkGrouper{pattern: g, work: g.Child().Alone()}
	c.start(e, input, at, func(b *vector.Batch) error { return c.partial.Add(b) })
	return streamOf(at, c)
}

func (c *chunkGrouper) NewReader() vector.Reader { return c }

func (c *chunkGrouper) Claim() (int, error) {
	c.work.Memory.Close()
	c.grouping = &aggregate.Grouping{Input: c.pattern.Input, Keys: c.pattern.Keys, Calls: c.pattern.Calls, Work: c.work}
	c.partial, c.groups = c.grouping.NewPartial(), nil
	if got, err := c.pull(); !got {
		return -1, err
	}
	return c.claimed(), c.grouping.Finish()
}

func (c *chunkGrouper) Next() (*vector.Batch, error) {
	for {
		if c.groups != nil {
			if b, err := c.groups.Next(); b != nil || err != nil {
				return b, err
			}
		}
		source, err := c.grouping.Next()
		if source == nil {
			return nil, err
		}
		c.groups = &spill.Cursor{Reader: source.NewReader()}
	}
}
