package stats

import (
	"math"
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const sketchBits = 11

// A Sketch is a HyperLogLog summary of distinct values, right to about 2%. It
// takes whole vectors, and is a plain array that can be stored as it is.
type Sketch [1 << sketchBits]uint8

// Add counts the values of v that are not NULL.
func (s *Sketch) Add(v *vector.Vector) {
	nulls := v.Nulls()
	add := func(row int, hash uint64) {
		if nulls == nil || !nulls[row] {
			register := &s[hash>>(64-sketchBits)]
			*register = max(*register, uint8(bits.LeadingZeros64(hash<<sketchBits|1))+1)
		}
	}
	switch v.Type().Kind() {
	case types.BytesKind:
		for row, str := range v.Strings() {
			add(row, kernel.HashString(str))
		}
	case types.WideKind:
		for row, x := range v.Wides() {
			add(row, kernel.Combine(kernel.Hash(x.Lo), uint64(x.Hi)))
		}
	default:
		for row, x := range v.Ints() {
			add(row, kernel.Hash(uint64(x)))
		}
	}
}

// Merge counts the values of other too.
func (s *Sketch) Merge(other *Sketch) {
	for i, register := range other {
		s[i] = max(s[i], register)
	}
}

// Distinct estimates the number of different values counted.
func (s *Sketch) Distinct() float64 {
	const m = float64(len(s))
	sum, empty := 0.0, 0.0
	for _, register := range s {
		sum += 1 / float64(uint64(1)<<min(register, 63))
		empty += float64(kernel.Bit(register == 0))
	}
	estimate := 0.7213 / (1 + 1.079/m) * m * m / sum
	if estimate <= 2.5*m && empty > 0 {
		return m * math.Log(m/empty)
	}
	return estimate
}
