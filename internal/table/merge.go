package table

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// Work is what making a run may use.
type Work struct {
	Context context.Context
	Threads parallel.Threads
	Memory  *memory.Account
	// ForFile says that a large run will be written to a file while its parts are still
	// held, so that it may keep segments that lie in their mappings.
	ForFile bool
}

// Merge returns the live rows of the parts as one run on the heap; nil for none.
func (l *layout) Merge(parts []Part, w Work) (*segment.Run, error) { return l.merge(parts, nil, w) }

// A merger makes one run.
type merger struct {
	*layout
	Work
	chain *segment.Chain
	// newIDs, unless nil, numbers the rows that are copied afresh, so that their ids
	// count up and take no space.
	newIDs func(n int) int64
	// stretches is the plan of the new run.
	stretches []stretch
}

// A stretch of a new run is a segment that stays as it is, or rows to be copied.
type stretch struct {
	kept   *segment.Segment
	rows   []int32
	bucket int
}

func (l *layout) merge(parts []Part, newIDs func(int) int64, w Work) (*segment.Run, error) {
	var segments []*segment.Segment
	for _, p := range parts {
		segments = append(segments, p.Run.Segments...)
	}
	m := &merger{layout: l, Work: w, chain: segment.NewChain(segments), newIDs: newIDs}
	if err := m.arrange(parts); err != nil || len(m.stretches) == 0 {
		return nil, err
	}
	built, failures := make([][]*segment.Segment, len(m.stretches)), make([]error, len(m.stretches))
	w.Threads.For(m.chain.Rows()).Each(len(built), func(i int) {
		if built[i] = []*segment.Segment{m.stretches[i].kept}; m.stretches[i].kept == nil {
			built[i], failures[i] = m.copyRows(m.stretches[i].rows)
		}
		for at, s := range built[i] {
			if built[i][at] = l.withBitmaps(s, w.Memory); l.hashing != nil {
				built[i][at] = built[i][at].InBucket(m.stretches[i].bucket)
			}
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return l.newRun(slices.Concat(built...), w)
}

// arrange puts the live rows in order. If they are in order already, it keeps the
// segments that it can.
func (m *merger) arrange(parts []Part) (err error) {
	rows, first := make([]int32, 0, m.chain.Rows()), 0
	for _, p := range parts {
		rows, first = p.appendLive(rows, first), first+p.Run.Rows()
	}
	if len(m.order) > 0 && len(rows) > 1 {
		if rows, err = m.sort(rows); err != nil {
			return err
		}
	}
	if m.hashing != nil {
		return m.cutByBucket(rows)
	}
	pending, inOrder := 0, slices.IsSorted(rows)
	for _, p := range parts {
		if pending += p.Live(); inOrder && m.canKeep(p) && (len(parts) == 1 || p.Run.Rows() >= m.sizes.BufferRows) {
			if err := p.Run.VerifyAll(); err != nil {
				return err
			}
			m.cut(rows[:pending-p.Live()])
			rows, pending = rows[pending:], 0
			for _, s := range p.Run.Segments {
				m.stretches = append(m.stretches, stretch{kept: s})
			}
		}
	}
	m.cut(rows)
	return nil
}

func (m *merger) canKeep(p Part) bool {
	if rows := p.Run.Rows(); p.Run.Decoded() && (!m.ForFile || rows < m.sizes.BufferRows || rows/len(p.Run.Segments) < m.sizes.SegmentRows/4) {
		return false
	}
	return p.dead == 0 && !slices.ContainsFunc(p.Run.Segments, func(s *segment.Segment) bool { return !m.sizes.fits(s.Rows()) || m.mixesPartitions(s) })
}

// cut plans the copy of rows in stretches of at most a segment. It splits only the
// partitions that are longer than that.
func (m *merger) cut(rows []int32) {
	for len(rows) > 0 {
		n := min(len(rows), m.sizes.SegmentRows)
		if n < len(rows) && m.partitioning != nil {
			times := m.uncheckedReader(m.chain, []int{m.partitioning.Field}) // sort has verified them
			partition := func(i int) int64 { return m.partitioning.Start(times.read(rows[i : i+1]).Columns[0].Ints()[0]) }
			split := partition(n)
			n = cmp.Or(sort.Search(n, func(i int) bool { return partition(i) == split }), n)
		}
		m.stretches, rows = append(m.stretches, stretch{rows: rows[:n]}), rows[n:]
	}
}

// sort orders rows by partition, and then by the table's order.
func (m *merger) sort(rows []int32) ([]int32, error) {
	var parts []catalog.KeyPart
	if m.partitioning != nil {
		parts = append(parts, catalog.KeyPart{Field: m.partitioning.Field})
	}
	for _, key := range m.order {
		parts = append(parts, catalog.KeyPart{Field: key.Field, Descending: key.Descending, NullsFirst: key.Descending})
	}
	return m.sortRows(m.chain, rows, parts, m.partitioning != nil, m.Work)
}

// copyRows makes a segment of each partition among the rows.
func (m *merger) copyRows(rows []int32) ([]*segment.Segment, error) {
	fields := make([]int, len(m.types)-kernel.Bit(m.newIDs != nil))
	for i := range fields {
		fields[i] = i
	}
	r, err := m.newReader(m.chain, fields)
	if err != nil {
		return nil, err
	}
	c := &copier{merger: m, builder: segment.NewBuilder(m.types, m.Memory), part: vector.NewBatch(len(fields))}
	defer c.builder.Close()
	for batch := range slices.Chunk(rows, vector.BatchSize) {
		if err := cmp.Or(c.add(r.read(batch)), m.Context.Err()); err != nil {
			return nil, err
		}
	}
	err = c.finish()
	return c.segments, err
}

// A copier makes the segments of one stretch.
type copier struct {
	*merger
	builder   *segment.Builder
	partition int64 // of the builder's rows
	part      *vector.Batch
	segments  []*segment.Segment
}

func (c *copier) add(b *vector.Batch) error {
	for start, n := 0, b.Len; start < b.Len; start += n {
		partition := c.partition
		if p := c.partitioning; p != nil {
			times := b.Columns[p.Field].Ints()[start:]
			partition = p.Start(times[0])
			n = sort.Search(len(times), func(i int) bool { return p.Start(times[i]) != partition })
		}
		if partition != c.partition || c.builder.Full() {
			if err := c.finish(); err != nil {
				return err
			}
		}
		c.partition = partition
		c.builder.Append(c.slice(b, start, n))
	}
	return nil
}

func (c *copier) slice(b *vector.Batch, start, n int) *vector.Batch {
	if n == b.Len {
		return b
	}
	c.part.Len = n
	for i, v := range b.Columns {
		c.part.Columns[i].SetSpan(v.Type(), v, start, n)
	}
	return c.part
}

func (c *copier) finish() error {
	if c.builder.Rows() == 0 {
		return nil
	}
	if c.newIDs != nil {
		c.builder.Number(c.newIDs(c.builder.Rows()))
	}
	s, err := c.builder.Finish()
	c.segments = append(c.segments, s)
	return err
}
