package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A ranker returns the value that has so many before it, and the next if asked.
type ranker func(values *listCursor, rank int, andNext bool) (value, next types.Value)

func percentile(name string, find ranker) finisher {
	return func(values *listCursor, fraction float64) (types.Value, error) {
		if valid := fraction >= 0 && fraction <= 1; !valid {
			return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
		}
		rank, part := max(math.Ceil(fraction*float64(values.left)), 1)-1, 0.0
		if name == "percentile_cont" {
			rank, part = math.Modf(fraction * float64(values.left-1))
		}
		result, next := find(values, int(rank), part > 0)
		if part > 0 {
			result.Float += part * (next.Float - result.Float)
		}
		return vector.Detach(result), nil
	}
}

func rankSorted(sorted *listCursor, rank int, andNext bool) (value, next types.Value) {
	sorted.skip(rank)
	if value = sorted.take(); andNext {
		next = sorted.take()
	}
	return value, next
}

// selects reports whether the call is a percentile that rankUnsorted can find.
func (c Call) selects() bool {
	if c.Name != "percentile_cont" && c.Name != "percentile_disc" || len(c.Order) != 1 {
		return false
	}
	kind := c.Args[0].Kind()
	return c.Order[0].Column == c.Columns[0] && !c.Order[0].Descending && (kind == types.IntKind || kind == types.FloatKind)
}

// rankUnsorted is a ranker of integers or floats, in linear time.
func rankUnsorted(values *listCursor, rank int, andNext bool) (value, next types.Value) {
	var space [256]int64
	keys := space[:min(len(space), int(values.left))]
	if len(keys) < int(values.left) {
		large := memory.Alloc[int64](values.account, int(values.left))
		defer memory.Free(values.account, large)
		keys = large
	}
	words, floats := values.values.Ints(), values.values.Kind() == types.FloatKind
	for i, at := 0, values.at; i < len(keys); i, at = i+1, values.next[at] {
		if keys[i] = words[at]; floats {
			keys[i] = flipNegative(words[at])
			if math.IsNaN(math.Float64frombits(uint64(words[at]))) { // of either sign, it sorts last
				keys[i] = math.MaxInt64
			}
		}
	}
	valueOf := func(key int64) types.Value {
		if floats {
			return types.Value{Float: math.Float64frombits(uint64(flipNegative(key)))}
		}
		return types.Value{Int: key}
	}
	if placeAt(keys, rank); andNext {
		least, _ := kernel.MinMax(keys[rank+1:])
		next = valueOf(least)
	}
	return valueOf(keys[rank]), next
}

// flipNegative turns the bits of a float into an integer of the same order, and back.
// Unlike kernel.OrderFloat, it keeps the sign of -0.
func flipNegative(word int64) int64 { return word ^ word>>63&math.MaxInt64 }

// placeAt puts xs[rank] where sorting would, with nothing greater before it and nothing less after.
func placeAt(xs []int64, rank int) {
	// After too many poor pivots, it sorts what is left.
	for tries := 2 * bits.Len(uint(len(xs))); len(xs) > 12 && tries > 0; tries-- {
		a, b, c := xs[len(xs)/4], xs[len(xs)/2], xs[len(xs)*3/4]
		pivot := max(min(a, b), min(max(a, b), c))
		before := moveUpTo(xs, pivot)
		if rank >= before {
			xs, rank = xs[before:], rank-before
			continue
		}
		if before == len(xs) { // the pivot is the greatest, and may be most of them
			if pivot == math.MinInt64 {
				return
			}
			if before = moveUpTo(xs, pivot-1); rank >= before {
				return
			}
		}
		xs = xs[:before]
	}
	slices.Sort(xs)
}

// moveUpTo moves the values that are at most limit to the front, and counts them.
func moveUpTo(xs []int64, limit int64) (n int) {
	for i, x := range xs {
		xs[i], xs[n] = xs[n], x
		n += kernel.Bit(x <= limit)
	}
	return n
}
