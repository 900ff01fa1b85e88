package hashtable

import (
	"math/bits"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// The Inline layout has a cell for each distinct key. Most lie at their hash, so that a probe
// reads one cache line. The others hang from the cell that took their place:
//
//	cells   key,row,next | empty | key,row,next | …
//	extra   key,row,next | …
//
// If keys repeat, a cell has the first row of its key, which is also the slot of its run.

type cell struct {
	key  int64
	row  int32 // plus 1, so 0 in an empty cell
	next int32 // -1 - its place in extra; 0 if there is none
}

// cachedCells is a table so small that spare cells cost less than collisions.
const cachedCells = 1 << 13

func homeOf(key int64, cells int) uint64 {
	home, _ := bits.Mul64(kernel.Hash(uint64(key)), uint64(cells))
	return home
}

func (t *Table) buildInline(in Input) {
	n := len(in.Keys)
	size := max(2*n, min(8*n, cachedCells), 1)
	if n >= uncachedRows {
		size = 2 * in.estimateDistinct()
	}
	words := (min(size, 1<<31-cellsPerWord) + cellsPerWord - 1) / cellsPerWord
	if t.layout, t.cells = Inline, memory.Alloc[cell](in.Memory, words*cellsPerWord); size >= 2*uncachedRows {
		t.present = memory.Zeroed[uint64](in.Memory, words)
	}
	// Each row's home, and later the first row that has its key; -1 if it is skipped.
	places := memory.Alloc[int32](in.Memory, n)
	defer memory.Free(in.Memory, places)
	in.Threads.Split(n, func(_, start, end int) {
		for i, key := range in.Keys[start:end] {
			places[start+i] = int32(homeOf(key, len(t.cells))) | -int32(kernel.Bit(in.skips(start+i)))
		}
	})
	var repeats atomic.Bool
	displaced := make([][]int32, in.Threads)
	in.Threads.Split(words, func(share, lo, hi int) {
		clear(t.cells[lo*cellsPerWord : hi*cellsPerWord])
		eachOwned(places, lo*cellsPerWord, hi*cellsPerWord, func(rows []int32) {
			if t.present != nil {
				t.markPresent(rows, in.Keys)
			}
			rows, repeated := t.settle(rows, places, in.Keys)
			before := len(displaced[share])
			displaced[share] = memory.Extend(in.Memory, displaced[share], before+len(rows))
			if copy(displaced[share][before:], rows); repeated {
				repeats.Store(true)
			}
		})
	})
	starts := make([]int, len(displaced)+1)
	for share, rows := range displaced {
		starts[share+1] = starts[share] + len(rows)
	}
	t.extra = memory.Alloc[cell](in.Memory, starts[len(displaced)])
	in.Threads.Each(len(displaced), func(share int) {
		if t.chain(displaced[share], starts[share], places, in.Keys) {
			repeats.Store(true)
		}
		memory.Free(in.Memory, displaced[share])
	})
	if t.unique = !repeats.Load() || in.Existence && !in.Hashed; !t.unique {
		t.findFirsts(in, places)
		t.sortBySlot(in, places, n)
	}
}

// settle gives rows their homes where those are free. It returns those whose home has
// another key, in the same space, and whether any found its own key there.
func (t *Table) settle(rows, homes []int32, keys []int64) (displaced []int32, repeated bool) {
	cells, n, same := t.cells, 0, 0
	for _, row := range rows {
		c, key := &cells[homes[row]], keys[row]
		// Whether a cell is free is hard to predict, and a wrong guess would wait for the miss.
		free := kernel.Bit(c.row == 0)
		c.key, c.row = c.key|key&-int64(free), c.row|(row+1)&-int32(free)
		other := kernel.Bit(c.key != key)
		rows[n], n, same = row, n+other, same|(1-free)&(1-other)
	}
	return rows[:n], same != 0
}

// chain gives displaced rows the extra cells from the given one on, and reports whether a key repeats.
func (t *Table) chain(rows []int32, free int, homes []int32, keys []int64) (repeated bool) {
	for _, row := range rows {
		c, key := &t.cells[homes[row]], keys[row]
		for c.next != 0 && c.key != key {
			c = &t.extra[^c.next]
		}
		if c.key == key {
			repeated = true
			continue
		}
		t.extra[free], c.next = cell{key: key, row: row + 1}, ^int32(free)
		free++
	}
	return repeated
}

// findFirsts replaces the place of each row that is not skipped by the first row of its key.
func (t *Table) findFirsts(in Input, places []int32) {
	in.Threads.Split(len(places), func(_, start, end int) {
		c := t.NewCursor()
		for ; start < end; start += vector.BatchSize {
			firsts := places[start:min(start+vector.BatchSize, end)]
			c.findInline(firsts, in.Keys[start:][:len(firsts)])
			if in.Skip != nil {
				loseSkipped(firsts, in.Skip[start:])
			}
		}
	})
}

func loseSkipped(rows []int32, skip []bool) {
	for i, skipped := range skip[:min(len(skip), len(rows))] {
		rows[i] |= -int32(kernel.Bit(skipped))
	}
}

// findInline sets found to the first row of each key, or -1, and reports whether all have one.
func (c *Cursor) findInline(found []int32, keys []int64) (all bool) {
	if readHomes(found, c.table.cells, keys) {
		return true
	}
	c.pending = vector.Sized(c.pending, len(keys))
	mask := kernel.FillMask(c.mask[:], len(keys))
	kernel.MaskRange(mask, memory.Cast[uint32](found), 1<<31, 1<<31-2) // below -1
	for pending := kernel.MaskRows(c.pending, mask, 0); len(pending) > 0; {
		n := 0
		for _, i := range pending {
			found[i] = c.table.extra[-2-found[i]].answer(keys[i])
			pending[n], n = i, n+kernel.Bit(found[i] < -1)
		}
		pending = pending[:n]
	}
	return false
}

// answer returns the cell's row if it has the key, or else -2 - the next cell to try, or else -1.
func (c *cell) answer(key int64) int32 {
	answer := c.next
	if row := c.row; c.key == key {
		answer = row
	}
	return answer - 1
}

// readHomes has no branch, so that many cache misses overlap.
func readHomes(found []int32, cells []cell, keys []int64) (all bool) {
	found = found[:len(keys)]
	var signs int32
	for i, key := range keys {
		answer := cells[homeOf(key, len(cells))].answer(key)
		found[i] = answer
		signs |= answer
	}
	return signs >= 0
}
