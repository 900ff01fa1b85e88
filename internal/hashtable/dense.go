package hashtable

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// cachedSlots is an array so small that its holes cost nothing.
const cachedSlots = 1 << 15

func (t *Table) buildDense(in Input) {
	set := t.set
	if in.Existence {
		t.layout, t.unique = Bitmap, true
		return
	}
	t.layout, t.unique = Direct, set.Distinct == set.count
	size := int(set.Max - set.Min + 1)
	if size > 2*set.Distinct && (size > cachedSlots || in.Lasting) {
		t.layout, size = Ranked, set.Distinct
		t.ranks = memory.Alloc[int32](in.Memory, len(set.Bits))
		rank := 0
		for i, word := range set.Bits {
			t.ranks[i] = int32(rank)
			rank += bits.OnesCount64(word)
		}
	}
	if t.unique {
		t.placeUnique(in, size)
	} else {
		t.placeRuns(in, size)
	}
}

// slot returns the place of a key that is present.
func (t *Table) slot(key int64) int32 {
	offset := uint64(key - t.set.Min)
	if t.ranks == nil {
		return int32(offset)
	}
	return t.ranks[offset/64] + int32(bits.OnesCount64(t.set.Bits[offset/64]&(1<<(offset%64)-1)))
}

// placeUnique adds one slot past the end, where keys out of range find no row.
func (t *Table) placeUnique(in Input, size int) {
	t.slots = memory.Alloc[int32](in.Memory, size+1)
	if size > t.set.Distinct {
		vector.Fill(t.slots, -1)
	}
	t.slots[size] = -1
	in.Threads.Split(len(in.Keys), func(_, start, end int) {
		for row := start; row < end; row++ {
			if !in.skips(row) {
				t.slots[t.slot(in.Keys[row])] = int32(row)
			}
		}
	})
}

func (t *Table) placeRuns(in Input, size int) {
	slotOf := memory.Alloc[int32](in.Memory, len(in.Keys))
	defer memory.Free(in.Memory, slotOf)
	in.Threads.Split(len(in.Keys), func(_, start, end int) {
		for row := start; row < end; row++ {
			slotOf[row] = -1
			if !in.skips(row) {
				slotOf[row] = t.slot(in.Keys[row])
			}
		}
	})
	t.sortBySlot(in, slotOf, size)
}

// sortBySlot lays the rows out in runs, by counting. Each thread owns a range of slots.
func (t *Table) sortBySlot(in Input, slotOf []int32, size int) {
	t.slots = memory.Zeroed[int32](in.Memory, size+1)
	next := t.slots[1:] // a run's start while it is filled, and then its end
	in.Threads.Split(size, func(_, lo, hi int) {
		eachOwned(slotOf, lo, hi, func(rows []int32) {
			for _, row := range rows {
				next[slotOf[row]]++
			}
		})
	})
	start := int32(0)
	for slot, count := range next {
		next[slot] = start
		start += count
	}
	t.sorted = memory.Alloc[int32](in.Memory, int(start))
	in.Threads.Split(size, func(_, lo, hi int) {
		eachOwned(slotOf, lo, hi, func(rows []int32) {
			for _, row := range rows {
				at := &next[slotOf[row]]
				t.sorted[*at] = row
				*at++
			}
		})
	})
}

// eachOwned calls f, a batch at a time, with the rows whose slot is in [lo, hi).
func eachOwned(slotOf []int32, lo, hi int, f func(rows []int32)) {
	if lo == hi {
		return
	}
	var space [vector.BatchSize / 64]uint64
	rows := make([]int32, min(len(slotOf), vector.BatchSize))
	for start := 0; start < len(slotOf); start += vector.BatchSize {
		part := memory.Cast[uint32](slotOf[start:min(start+vector.BatchSize, len(slotOf))])
		mask := kernel.FillMask(space[:], len(part))
		kernel.MaskRange(mask, part, uint32(lo), uint32(hi-lo-1))
		f(kernel.MaskRows(rows, mask, int32(start)))
	}
}

func (c *Cursor) seekDense(keys []int64) {
	t := c.table
	if t.layout == Direct && t.unique {
		c.keepFound(vector.Identity(len(keys)), probeDirect(c.starts[:len(keys)], t.slots, keys, t.set.Min))
		return
	}
	c.left = kernel.SelectBitmap(c.probes, keys, t.set.Min, t.set.Bits)
	starts := c.starts[:len(c.left)]
	if t.layout == Bitmap {
		clear(starts)
		return
	}
	for j, i := range c.left {
		starts[j] = t.slot(keys[i])
	}
	c.readSlots()
}

// readSlots replaces the slots in starts by their rows or runs.
func (c *Cursor) readSlots() {
	starts := c.starts[:len(c.left)]
	if !c.table.unique {
		vector.Gather(c.ends, c.table.slots[1:], starts)
	}
	vector.Gather(starts, c.table.slots, starts)
	kernel.Prefetch(c.table.sorted, starts)
}

// probeDirect finds each key's row, or -1, and reports whether all have one.
func probeDirect(found, slots []int32, keys []int64, base int64) (all bool) {
	found = found[:len(keys)]
	last, signs := uint64(len(slots)-1), int32(0)
	if kernel.Uncached(slots) {
		for i, key := range keys {
			found[i] = int32(kernel.Clamp(uint64(key-base), last))
		}
		kernel.Prefetch(slots, found)
	}
	for i, key := range keys {
		// A key below base wraps to a huge slot: one clamp covers both ends.
		row := slots[kernel.Clamp(uint64(key-base), last)]
		found[i] = row
		signs |= row
	}
	return signs >= 0
}
