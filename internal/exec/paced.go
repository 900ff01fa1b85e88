package exec

import (
	"cmp"
	"math"

	"github.com/tenondb/tenon/internal/exec/aggregate"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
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

// pull runs the next chunk that has any row, and reports whether there was one.
func (p *puller) pull() (bool, error) {
	p.got = false
	err := p.advance(func() bool { return p.got })
	return p.got && err == nil, err
}

// A chunkSorter is the source of a paced Sort.
type chunkSorter struct {
	chunked
	puller
	keys    []order.Key
	account *memory.Account
	rows    *vector.Rows
	// shown is rows, less the columns that are only there to sort by.
	shown  vector.Rows
	sorted []int32
	sent   int
	wanted int64 // the rows still to give
	batch  *vector.Batch
}

func (e *executor) newChunkSorter(n *plan.Sort, at site) (*chunkSorter, error) {
	w := &widening{input: n.Columns()}
	s := &chunkSorter{keys: w.orderKeys(n.Keys), account: at.memory, wanted: cmp.Or(n.Top, math.MaxInt64), batch: vector.NewBatch(len(w.input))}
	s.rows = vector.NewRows(w.types(), at.memory)
	s.shown.Columns = s.rows.Columns[:len(w.input)]
	input, err := e.openWidened(n.Input, w, at)
	s.start(e, input, at, func(b *vector.Batch) error { return appendRows(s.rows, b) })
	return s, err
}

func (s *chunkSorter) NewReader() vector.Reader { return s }

func (s *chunkSorter) Claim() (int, error) {
	memory.Free(s.account, s.sorted)
	s.rows.Clear()
	if s.sorted, s.sent = nil, 0; s.wanted == 0 {
		return -1, nil
	}
	if got, err := s.pull(); !got {
		return -1, err
	}
	s.sorted = order.Sort(s.rows, s.keys, s.executor.threads, s.account)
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
	pattern aggregate.Grouping
	account *memory.Account // of the chunk
	partial *aggregate.Partial
	groups  vector.Reader
}

func (e *executor) groupChunks(input stream, g *aggregate.Grouping, at site) stream {
	c := &chunkGrouper{pattern: *g}
	c.start(e, input, at, func(b *vector.Batch) error { return c.partial.Add(b) })
	return streamOf(at, c)
}

func (c *chunkGrouper) NewReader() vector.Reader { return c }

func (c *chunkGrouper) Claim() (int, error) {
	if c.account == nil {
		c.account = c.pattern.Memory.Child()
	}
	c.account.Close()
	g := c.pattern
	g.Memory, g.Expected = c.account, 0
	c.partial = g.NewPartial()
	if got, err := c.pull(); !got {
		return -1, err
	}
	sources, err := g.Finish(1)
	if err != nil {
		return -1, err
	}
	c.groups = sources[0].NewReader()
	return c.claimed(), nil
}

func (c *chunkGrouper) Next() (*vector.Batch, error) {
	for {
		if b, err := c.groups.Next(); b != nil || err != nil {
			return b, err
		}
		if morsel, err := c.groups.Claim(); morsel < 0 || err != nil {
			return nil, err
		}
	}
}
