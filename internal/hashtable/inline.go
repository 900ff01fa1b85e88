package hashtable

import (
	"math/bits"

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

func homeOf(key int64, cells int) uint64 {
	home, _ := bits.Mul64(kernel.Hash(uint64(key)), uint64(cells))
	return home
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
	c.pending, c.places = vector.Sized(c.pending, len(keys)), vector.Sized(c.places, len(keys))
	mask := kernel.FillMask(c.mask[:], len(keys))
	kernel.MaskRange(mask, memory.Cast[uint32](found), 1<<31, 1<<31-2) // below -1
	for pending := kernel.MaskRows(c.pending, mask, 0); len(pending) > 0; {
		n, places := 0, c.places[:len(pending)]
		for j, i := range pending {
			places[j] = -2 - found[i]
		}
		kernel.Prefetch(c.table.extra, places)
		for j, i := range pending {
			found[i] = c.table.extra[places[j]].answer(keys[i])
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
	if kernel.Uncached(cells) {
		for i, key := range keys {
			found[i] = int32(homeOf(key, len(cells)))
		}
		kernel.Prefetch(cells, found)
	}
	for i, key := range keys {
		answer := cells[homeOf(key, len(cells))].answer(key)
		found[i] = answer
		signs |= answer
	}
	return signs >= 0
}
