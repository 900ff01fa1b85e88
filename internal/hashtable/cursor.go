package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// A Cursor lists the matches of one batch of keys after another, for one worker.
// Pairs pass through a buffer of one batch, however many a key has.
type Cursor struct {
	table *Table
	keys  []int64

	// Key left[j] may match the table from starts[j] to ends[j]. In a unique
	// table it does match, and starts[j] is the row.
	left, starts, ends []int32
	at                 int // the first j with anything left

	probes, found, pending []int32
	buckets                []bucket
	outLeft, outRight      []int32
	touched                int32 // keeps reads that only warm the cache
}

// NewCursor returns a cursor with no keys.
func (t *Table) NewCursor() *Cursor { return &Cursor{table: t} }

// Seek starts on n keys, which must not change until their last pair is out.
// Those marked in skip, which may be nil, match nothing.
func (c *Cursor) Seek(keys []int64, skip []bool, n int) {
	c.keys, c.at = keys, 0
	c.probes, c.starts, c.ends = vector.Sized(c.probes, n), vector.Sized(c.starts, n), vector.Sized(c.ends, n)
	switch t := c.table; t.layout {
	case Everything:
		c.left = c.probes[:copy(c.probes, vector.Identity(n*min(t.rows, 1)))]
		clear(c.starts)
		vector.Fill(c.ends, int32(t.rows))
	case Unchained:
		c.seekUnchained(keys)
	default:
		c.seekDense(keys)
	}
	if skip != nil {
		c.drop(skip)
	}
}

// keepFound keeps the keys whose start, which is their row, is not -1.
func (c *Cursor) keepFound(left []int32, all bool) {
	if c.left = left; all {
		return
	}
	kept, rows, n := c.probes[:len(left)], c.starts[:len(left)], 0
	for j, i := range left {
		row := rows[j]
		kept[n], rows[n] = i, row
		n += kernel.Bit(row >= 0)
	}
	c.left = kept[:n]
}

// drop forgets the keys that are marked, and those with nothing left.
func (c *Cursor) drop(marked []bool) {
	n, unique := 0, c.table.unique
	for j := c.at; j < len(c.left); j++ {
		i, start, end := c.left[j], c.starts[j], c.ends[j]
		c.probes[n], c.starts[n], c.ends[n] = i, start, end
		n += kernel.Bit(!marked[i]) & kernel.Bit(unique || start < end)
	}
	c.left, c.at = c.probes[:n], 0
}

// Next returns more pairs of a key's position and a matching row, in the order of
// the keys; none at the end. The caller may not write to them.
func (c *Cursor) Next() (left, right []int32) {
	if c.table.unique {
		left, right = c.left[c.at:], c.starts[c.at:len(c.left)]
		c.at = len(c.left)
		return left, right
	}
	n := 0
	for c.at < len(c.left) && n < vector.BatchSize {
		n = c.expand(c.at, n, int32(vector.BatchSize-n))
		c.at += kernel.Bit(c.starts[c.at] == c.ends[c.at])
	}
	return c.outLeft[:n], c.outRight[:n]
}

// NextUnsettled is Next for a caller that wants one good match for each key. It
// leaves out the keys that are marked, and takes only a few rows for each other.
func (c *Cursor) NextUnsettled(settled []bool) (left, right []int32) {
	if c.table.unique {
		return c.Next()
	}
	n := 0
	for n == 0 {
		if c.drop(settled); len(c.left) == 0 {
			break
		}
		share := int32(vector.BatchSize / len(c.left))
		for j := range c.left {
			n = c.expand(j, n, share)
		}
	}
	return c.outLeft[:n], c.outRight[:n]
}

// expand tries up to limit candidates of key j, and returns the new number of pairs.
func (c *Cursor) expand(j, n int, limit int32) int {
	t, i, start := c.table, c.left[j], c.starts[j]
	end := start + min(c.ends[j]-start, limit)
	c.starts[j] = end
	if need := n + int(end-start); need > len(c.outLeft) {
		more := make([]int32, min(2*need, vector.BatchSize)-len(c.outLeft))
		c.outLeft, c.outRight = append(c.outLeft, more...), append(c.outRight, more...)
	}
	left, right := c.outLeft, c.outRight[:len(c.outLeft)]
	switch t.layout {
	case Unchained:
		key := c.keys[i]
		for _, e := range t.entries[start:end] {
			left[n], right[n] = i, e.row
			n += kernel.Bit(e.key == key)
		}
	case Everything:
		for row := start; row < end; row++ {
			left[n], right[n] = i, row
			n++
		}
	default:
		for _, row := range t.sorted[start:end] {
			left[n], right[n] = i, row
			n++
		}
	}
	return n
}

// Use points c at another table, keeping its space.
func (c *Cursor) Use(t *Table) { c.table, c.left, c.at = t, nil, 0 }
