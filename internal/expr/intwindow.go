package expr

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// windowSize covers ninety years of dates.
const windowSize = 1 << 15

// An intWindow codes integers by their distance from a base, for as long as they
// stay near it.
type intWindow struct {
	values vector.Sequence
	set    bool
	codes  []int32
}

func (w *intWindow) encode(v *vector.Vector) (dictionary vector.Column, codes []int32, ok bool) {
	xs := v.Ints()
	lo, hi := kernel.MinMax(xs)
	if base := w.values.First; !w.set || lo < base || hi >= base+windowSize {
		if len(xs) < vector.BatchSize/8 || uint64(hi-lo) >= windowSize*3/4 || lo < math.MinInt64/2 || hi > math.MaxInt64/2 {
			return nil, nil, false
		}
		w.values, w.set = vector.Sequence{First: lo - windowSize/8, N: windowSize}, true
	}
	w.codes = vector.Sized(w.codes, len(xs))
	for i, x := range xs {
		w.codes[i] = int32(x - w.values.First)
	}
	for i, null := range v.Nulls() {
		w.codes[i] |= -int32(kernel.Bit(null))
	}
	return w.values, w.codes, true
}
