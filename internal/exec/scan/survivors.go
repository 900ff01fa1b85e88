package scan

import (
	"sync/atomic"

	"github.com/tenondb/tenon/internal/memory"
)

// Survivors has a bit for each position in a table version.
type Survivors []uint64

// NewSurvivors returns none of so many rows.
func NewSurvivors(rows int, account *memory.Account) Survivors {
	return memory.Zeroed[uint64](account, rows/64+2)
}

// Add sets some positions, which mostly rise. Workers may call it together.
func (s Survivors) Add(positions []int64) {
	word, bits := positions[0]>>6, uint64(0)
	for _, at := range positions {
		if at>>6 != word {
			atomic.OrUint64(&s[word], bits)
			word, bits = at>>6, 0
		}
		bits |= 1 << (at & 63)
	}
	atomic.OrUint64(&s[word], bits)
}

// narrow clears the rows of a block, which begins at the given position, that are not in s.
func (s Survivors) narrow(mask []uint64, first int) {
	words, shift := s[first/64:], uint(first%64)
	for i := range mask {
		mask[i] &= words[i]>>shift | words[i+1]<<(64-shift)
	}
}
