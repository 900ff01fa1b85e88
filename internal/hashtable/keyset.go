package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
)

// A bitmap is used up to this many bits for each key, which is what an unchained
// table would take, or up to a size that is cleared in no time.
const (
	bitsPerKey = 128
	cheapBits  = 1 << 23
	maxBits    = 1 << 30
)

// A KeySet summarises integer keys.
type KeySet struct {
	Min, Max int64 // Min > Max if there are none
	// Bits has bit key - Min for each key, and ends in a clear bit. It is nil if
	// the keys are too sparse.
	Bits     []uint64
	Distinct int // known only with Bits
	count    int
}

// NewKeySet summarises the keys.
func NewKeySet(in Input) *KeySet {
	s := new(KeySet)
	s.Min, s.Max, s.count = in.Bounds()
	if s.count == 0 {
		s.Min, s.Max, s.Bits = 1, 0, make([]uint64, 1)
		return s
	}
	span := uint64(s.Max - s.Min)
	limit := max(uint64(s.count)*bitsPerKey, in.SpareBits)
	if !in.Lasting {
		few := uint64(min(s.count, 8))
		limit = max(limit, min(cheapBits, few*few<<17))
	}
	if span >= min(limit, maxBits) {
		return s
	}
	// Each thread fills a bitmap of its own, if merging them costs less than that saves.
	words := int(span+1)/64 + 1
	threads := min(in.Threads.For(len(in.Keys)), parallel.Threads(1+s.count/words/2))
	bitmaps := make([][]uint64, threads)
	threads.Split(len(in.Keys), func(share, start, end int) {
		bitmaps[share] = memory.Zeroed[uint64](in.Memory, words)
		setBits(bitmaps[share], in, start, end, s.Min)
	})
	s.Bits = bitmaps[0]
	for _, other := range bitmaps[1:] {
		for i, word := range other {
			s.Bits[i] |= word
		}
		memory.Free(in.Memory, other)
	}
	s.Distinct = kernel.CountMask(s.Bits)
	return s
}

func setBits(bitmap []uint64, in Input, start, end int, base int64) {
	for i, key := range in.Keys[start:end] {
		if !in.skips(start + i) {
			slot := uint64(key - base)
			bitmap[slot/64] |= 1 << (slot % 64)
		}
	}
}

// Full reports whether every key from Min to Max is known to be present.
func (s *KeySet) Full() bool { return s.Bits != nil && int64(s.Distinct) == s.Max-s.Min+1 }

// A Bloom filter says of most absent keys that they are absent.
type Bloom struct {
	words []uint64
	shift uint
}

// NewBloom returns a filter of the keys, with at least 16 bits for each.
func NewBloom(in Input) *Bloom {
	bits := prefixBits(len(in.Keys) / 4)
	b := &Bloom{words: memory.Zeroed[uint64](in.Memory, 1<<bits), shift: 64 - bits}
	for row, key := range in.Keys {
		if !in.skips(row) {
			hash := kernel.Hash(uint64(key))
			b.words[hash>>b.shift] |= bloomBits(hash)
		}
	}
	return b
}

func bloomBits(hash uint64) uint64 { return 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) }

// Select returns the positions of the keys that may be present, in rows.
func (b *Bloom) Select(rows []int32, keys []int64) []int32 {
	rows = rows[:len(keys)]
	words, shift, n := b.words, b.shift&63, 0
	if kernel.Uncached(words) {
		for i, key := range keys {
			rows[i] = int32(kernel.Hash(uint64(key)) >> shift)
		}
		kernel.Prefetch(words, rows)
	}
	for i, key := range keys {
		hash := kernel.Hash(uint64(key))
		rows[n] = int32(i)
		n += kernel.Bit(bloomBits(hash)&^words[hash>>shift] == 0)
	}
	return rows[:n]
}
