package hashtable

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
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

	probes, found, pending, places []int32
	buckets                        []bucket
	outLeft, outRight              []int32
	mask                           [vector.BatchSize / 64]uint64

	missing            bool // whether most keys of the last batch had no match
	likely, likelyRows []int32
	likelyKeys         []int64
}

// NewCursor returns a cursor with no keys.
func (t *Table) NewCursor() *Cursor { return &Cursor{table: t} }

// Seek starts on n keys, which must not change until their last pair is out.
// Those marked in skip, which may be nil, match nothing.
func (c *Cursor) Seek(keys []int64, skip []bool, n int) {
	c.begin(keys, n)
	switch t := c.table; t.layout {
	case Inline:
		c.SeekFirsts(c.Firsts(keys, skip))
		return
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

func (c *Cursor) begin(keys []int64, n int) {
	c.keys, c.at = keys, 0
	c.probes, c.starts, c.ends = vector.Sized(c.probes, n), vector.Sized(c.starts, n), vector.Sized(c.ends, n)
}

// Firsts returns the positions of the keys that an Inline table has, and the first row of each.
// They last until the next call, and the caller may not write to them.
func (c *Cursor) Firsts(keys []int64, skip []bool) (left, firsts []int32) {
	c.begin(keys, len(keys))
	all := false
	if c.missing && c.table.present != nil {
		c.findRare(c.starts, keys)
	} else {
		all = c.findInline(c.starts, keys)
	}
	loseSkipped(c.starts, skip)
	c.keepFound(vector.Identity(len(keys)), all && skip == nil)
	c.missing = 5*len(c.left) < 2*len(keys)
	return c.left, c.starts[:len(c.left)]
}

// SeekFirsts is Seek for keys whose Firsts are known.
func (c *Cursor) SeekFirsts(left, firsts []int32) {
	c.starts, c.ends = vector.Sized(c.starts, len(left)), vector.Sized(c.ends, len(left))
	c.probes, c.left, c.at = vector.Sized(c.probes, len(left)), left, 0
	if copy(c.starts, firsts); !c.table.unique {
		c.readSlots()
	}
}

// keepFound keeps the keys whose start, which is their row, is not -1.
func (c *Cursor) keepFound(left []int32, all bool) {
	if c.left = left; all {
		return
	}
	rows, mask := c.starts[:len(left)], kernel.FillMask(c.mask[:], len(left))
	if kernel.MaskRange(mask, memory.Cast[uint32](rows), 0, math.MaxInt32); kernel.CountMask(mask) < len(left) {
		c.left = kernel.KeepMasked(c.probes[:copy(c.probes, left)], mask)
		kernel.KeepMasked(rows, mask)
	}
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
		if n = c.expandShort(n); c.at == len(c.left) || n == vector.BatchSize {
			break
		}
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

// shortRun is the most rows of a key that are copied without a loop, whose end would be mispredicted.
const shortRun = 4

// expandShort adds the pairs of keys for as long as their runs are short, and returns the new number.
func (c *Cursor) expandShort(n int) int {
	sorted, left, right, j := c.table.sorted, c.outLeft, c.outRight[:len(c.outLeft)], c.at
	for ; j < len(c.left) && n+shortRun <= len(left); j++ {
		i, start, count := c.left[j], int(c.starts[j]), int(c.ends[j]-c.starts[j])
		if count > shortRun || start+shortRun > len(sorted) {
			break
		}
		*(*[shortRun]int32)(left[n:]), *(*[shortRun]int32)(right[n:]) = [shortRun]int32{i, i, i, i}, [shortRun]int32(sorted[start:])
		n += count
	}
	c.at = j
	return n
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
