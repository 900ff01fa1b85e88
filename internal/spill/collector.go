package spill

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Collector keeps rows in memory for as long as they fit, and otherwise all of them in
// partitions. With one writer, they keep their order.
type Collector struct {
	holder
	keys []int
	// Level is that of the Scheme, and may be set before the first row.
	Level int

	rows       atomic.Int64
	partitions atomic.Pointer[Partitions]
	nullKey    atomic.Bool
}

// NewCollector returns a collector of rows that will need overhead more bytes each.
func NewCollector(w Work, columns []types.Type, keys []int, overhead int64) *Collector {
	c := &Collector{keys: keys}
	c.init(w, columns, overhead)
	return c
}

// Len returns the number of rows so far.
func (c *Collector) Len() int64 { return c.rows.Load() }

// Spilled reports whether the rows go to partitions.
func (c *Collector) Spilled() bool { return c.partitions.Load() != nil }

// SpillBy sends all rows to partitions, unless they go to some already.
func (c *Collector) SpillBy(scheme Scheme) {
	if !c.Spilled() {
		c.partitions.CompareAndSwap(nil, newPartitions(c.Work, c.columns, c.keys, scheme))
	}
}

// Spill is SpillBy a scheme that suits the memory there is.
func (c *Collector) Spill() {
	rowBytes := int64(8)
	for _, t := range c.columns {
		if rowBytes += 8; t.Kind() == types.BytesKind {
			rowBytes += 16
		}
	}
	c.SpillBy(schemeFor(min(c.chunkBytes()/rowBytes, maxChunkRows), c.Level))
}

// SpillUnlessFits spills if the rows do not fit with so many bytes beside each.
func (c *Collector) SpillUnlessFits(overhead int64) {
	if !c.Spilled() && c.Len() > 0 && !c.fits(overhead) {
		c.Spill()
	}
}

// NewWriter returns the way in for one worker.
func (c *Collector) NewWriter() Push {
	s := c.newShare()
	var out *scatterer
	return c.InBites(c.columns, func(b *vector.Batch) error {
		c.rows.Add(int64(b.Len))
		c.add(s, b)
		if c.SpillUnlessFits(c.overhead); !c.Spilled() || !s.full && len(s.chunks) == 1 {
			return nil
		}
		if out == nil {
			out = c.partitions.Load().newScatterer()
		}
		return c.write(s, out)
	})
}

// write empties a share, and keeps the space of one chunk.
func (c *Collector) write(s *share, out *scatterer) error {
	for i, chunk := range s.chunks {
		if len(c.keys) > 0 && chunk.Columns[c.keys[0]].HasNulls() {
			c.nullKey.Store(true)
		}
		if err := out.scatter(c.partitions.Load(), chunk, c.Memory); err != nil {
			return err
		}
		if chunk.Clear(); i > 0 {
			chunk.Free()
		}
	}
	c.held.Add(-s.rows)
	*s = share{chunks: s.chunks[:1]}
	return nil
}

// The rest is called once the writers have finished.

// KeyRange returns the number of integers from the least value in memory of a column
// that holds integers to its greatest.
func (c *Collector) KeyRange(column int) float64 {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range c.shares {
		for _, chunk := range s.chunks {
			lo, hi, _ := hashtable.Input{Keys: chunk.Columns[column].Ints(), Skip: chunk.Columns[column].Nulls()}.Bounds()
			least, greatest = min(least, lo), max(greatest, hi)
		}
	}
	return max(float64(greatest)-float64(least)+1, 0)
}

// Rows takes the rows of a collector that has not spilled.
func (c *Collector) Rows() (*vector.Rows, error) { return c.take(c.shares, c.Threads) }

// Partitions returns the rows of a collector that has.
func (c *Collector) Partitions() (*Partitions, error) {
	p, failures := c.partitions.Load(), make([]error, len(c.shares))
	c.Threads.Each(len(c.shares), func(i int) {
		if s := c.shares[i]; len(s.chunks) > 0 {
			failures[i] = c.write(s, p.newScatterer())
			s.chunks[0].Free()
		}
	})
	c.shares, p.rows = nil, c.Len()
	return p, errors.Join(failures...)
}

// HasNullKey reports whether the first key is NULL in any of the Partitions' rows.
func (c *Collector) HasNullKey() bool { return c.nullKey.Load() }

// Sources streams the rows from wherever they are, in no order.
func (c *Collector) Sources() (sources []vector.Source, err error) {
	if c.Spilled() {
		p, err := c.Partitions()
		return []vector.Source{p.First(p.Ways).Source()}, err
	}
	for _, s := range c.shares {
		for _, chunk := range s.chunks {
			sources = append(sources, chunk.Source())
		}
	}
	return sources, nil
}
