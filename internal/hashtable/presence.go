package hashtable

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// An Inline table beyond the cache is sized by its distinct keys, and has a bitmap of their
// hashes. That is a 32nd of its size, and spares most probes for an absent key their miss.

const (
	uncachedRows = 1 << 18
	bitsPerCell  = 4
	cellsPerWord = 64 / bitsPerCell
)

// estimateDistinct counts the keys that hash into a small part of all values.
func (in Input) estimateDistinct() int {
	const sampled, words = 1 << 12, 1 << 11
	step := uint64(1) << bits.Len(uint(len(in.Keys)/sampled))
	seen := make([][words]uint64, in.Threads)
	in.Threads.Split(len(in.Keys), func(share, start, end int) {
		for _, key := range in.Keys[start:end] {
			if hash := kernel.Hash(uint64(key)); hash>>32&(step-1) == 0 {
				seen[share][hash>>6%words] |= 1 << (hash % 64)
			}
		}
	})
	for _, other := range seen[1:] {
		for i, word := range other {
			seen[0][i] |= word
		}
	}
	count := kernel.CountMask(seen[0][:])
	return min((count+count/8+16)*int(step), len(in.Keys))
}

func (t *Table) markPresent(rows []cell) {
	for _, r := range rows {
		bit := homeOf(r.key, 64*len(t.present))
		t.present[bit/64] |= 1 << (bit % 64)
	}
}

// findRare is findInline for keys of which few are expected to be there.
func (c *Cursor) findRare(found []int32, keys []int64) {
	present, likely, n := c.table.present, vector.Sized(c.likely, len(keys)), 0
	found = found[:len(keys)]
	for i, key := range keys {
		bit := homeOf(key, 64*len(present))
		found[i], likely[i] = int32(bit/64), int32(bit%64)
	}
	kernel.Prefetch(present, found)
	for i, word := range found {
		found[i] = int32(present[word] >> (likely[i] & 63) & 1)
	}
	for i, set := range found {
		likely[n], n = int32(i), n+int(set)
	}
	c.likely, c.likelyKeys, c.likelyRows = likely[:n], vector.Sized(c.likelyKeys, n), vector.Sized(c.likelyRows, n)
	vector.Gather(c.likelyKeys, keys, c.likely)
	c.findInline(c.likelyRows, c.likelyKeys)
	vector.Fill(found, -1)
	for j, i := range c.likely {
		found[i] = c.likelyRows[j]
	}
}
