package hashtable

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
)

// Words returns all that the filter holds, not to be written.
func (b *Bloom) Words() []uint64 { return b.words }

// BloomOf returns the filter that has the given Words; nil if none has.
func BloomOf(words []uint64) *Bloom {
	if bits.OnesCount(uint(len(words))) != 1 {
		return nil
	}
	return &Bloom{words: words, shift: uint(64 - bits.TrailingZeros(uint(len(words))))}
}

// Union returns a set that has the keys of all the given ones.
func Union(sets []*KeySet) *KeySet {
	all, exact, words := &KeySet{Min: 1}, true, 0
	for _, s := range sets {
		switch exact, words = exact && s.Bits != nil, words+len(s.Bits); {
		case s.Min > s.Max:
		case all.Min > all.Max:
			all.Min, all.Max = s.Min, s.Max
		default:
			all.Min, all.Max = min(all.Min, s.Min), max(all.Max, s.Max)
		}
	}
	if all.Min > all.Max {
		return sets[0]
	}
	span := uint64(all.Max - all.Min)
	if !exact || span >= maxBits || span/64 > 2*uint64(words) {
		return all
	}
	all.Bits = make([]uint64, (span+1)/64+1)
	for _, s := range sets {
		offset := uint64(s.Min - all.Min)
		for i, word := range s.Bits {
			at := offset/64 + uint64(i)
			if low := word << (offset % 64); low != 0 {
				all.Bits[at] |= low
			}
			if high := word >> (64 - offset%64); high != 0 {
				all.Bits[at+1] |= high
			}
		}
	}
	all.Distinct = kernel.CountMask(all.Bits)
	return all
}
