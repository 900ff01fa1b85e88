package kernel

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// twins checks that f, given the same random numbers, returns the same from the
// assembly as from Go.
func twins[T any](t *testing.T, f func(r *rand.Rand, n int) T) {
	t.Helper()
	if !hasAVX2() {
		t.Skip("this CPU has no AVX2")
	}
	defer func(was bool) { useAVX2 = was }(useAVX2)
	for seed := range uint64(600) {
		n := int(seed)
		if seed >= 300 {
			n = rand.New(rand.NewPCG(seed, 0)).IntN(5000)
		}
		useAVX2 = false
		want := f(rand.New(rand.NewPCG(seed, 1)), n)
		useAVX2 = true
		if got := f(rand.New(rand.NewPCG(seed, 1)), n); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: AVX2 gave %v, Go gave %v", seed, got, want)
		}
	}
}

func random[T Packed | int64](r *rand.Rand, n int) []T {
	xs, shift := make([]T, n), r.IntN(64)
	for i := range xs {
		xs[i] = T(r.Int64() << 1 >> shift)
	}
	return xs
}

func TestArithmeticTwins(t *testing.T) {
	twins(t, func(r *rand.Rand, n int) [][]int64 {
		a, b := random[int64](r, n), random[int64](r, n)
		lo, hi := MinMax(a)
		out := [][]int64{{lo, hi, Sum(a), int64(MagnitudeBits(a))}}
		for _, f := range []func(dst, a, b []int64){Add, Sub, Mul, func(dst, a, _ []int64) { MulAdd(dst, a, -r.Int64(), r.Int64()) }} {
			dst := make([]int64, n)
			f(dst, a, b)
			out = append(out, dst)
		}
		return out
	})
}

func packedTwins[P Packed](t *testing.T) {
	twins(t, func(r *rand.Rand, n int) []int64 {
		dst := make([]int64, n)
		Unpack(dst, random[P](r, n), r.Int64())
		return dst
	})
	twins(t, func(r *rand.Rand, n int) []int32 {
		xs := random[P](r, n+1)
		mask := FillMask(make([]uint64, n), n)
		MaskRange(mask, xs[:n], xs[r.IntN(n+1)], xs[r.IntN(n+1)])
		return MaskRows(make([]int32, n), mask, r.Int32N(1000))
	})
	twins(t, func(r *rand.Rand, n int) []int64 {
		var rows []int32
		for row, odds := 0, 3+r.IntN(100); row < n; row++ {
			if r.IntN(200) == 0 {
				rows = append(rows, r.Int32N(int32(n)))
			} else if r.IntN(odds) > 0 {
				rows = append(rows, int32(row))
			}
		}
		dst := make([]int64, len(rows))
		UnpackRows(dst, random[P](r, n), rows, r.Int64())
		return dst
	})
	twins(t, func(r *rand.Rand, n int) []P {
		dst := make([]P, n)
		Pack(dst, random[int64](r, n), r.Int64())
		return dst
	})
	twins(t, func(r *rand.Rand, n int) []int32 {
		codes, mask := make([]int32, n), FillMask(make([]uint64, n), n)
		UnpackCodes(codes, random[P](r, n), r.Int32()-r.Int32())
		for i, word := range random[uint64](r, len(mask)) {
			mask[i] &= word
		}
		return KeepMasked(codes, mask)
	})
	twins(t, func(r *rand.Rand, n int) []uint64 {
		bitmap, mask := random[uint64](r, 1+r.IntN(2000)), random[uint64](r, (n+63)/64)
		bitmap[len(bitmap)-1] >>= 1
		MaskBitmap(mask, random[P](r, n), uint32(r.IntN(2000)-1000), bitmap, make([]byte, r.IntN(2)*n))
		return mask
	})
	twins(t, func(r *rand.Rand, n int) []uint64 {
		bitmap, mask := random[uint64](r, 1+r.IntN(smallBitmapWords+1)), random[uint64](r, (n+63)/64)
		bitmap[len(bitmap)-1] >>= 1
		// Most values fall in or near the bitmap, wherever that lies in their range.
		xs, first := random[P](r, n), []P{0, ^P(0) - 100, P(r.Uint64())}[r.IntN(3)]
		for i := range n * 3 / 4 {
			xs[i] = first + P(r.IntN(80*len(bitmap)))
		}
		MaskBitmap(mask, xs, uint32(r.IntN(400)-200)-uint32(first)+uint32(r.IntN(8)/7)<<16, bitmap, make([]byte, r.IntN(2)*n))
		return mask
	})
}

func TestPackedTwins(t *testing.T) {
	t.Run("8", packedTwins[uint8])
	t.Run("16", packedTwins[uint16])
	t.Run("32", packedTwins[uint32])
	t.Run("64", packedTwins[uint64])
}

func TestMaskRowsAtEachDensity(t *testing.T) {
	twins(t, func(r *rand.Rand, n int) []int32 {
		mask := FillMask(make([]uint64, n), n)
		for range r.IntN(10) {
			for i := range mask[:max(len(mask)-r.IntN(2), 0)] {
				mask[i] &= r.Uint64()
			}
		}
		return append(MaskRows(make([]int32, n), mask, r.Int32N(1000)), int32(CountMask(mask)))
	})
}

func TestSelectRangeAtTheEnds(t *testing.T) {
	xs := slices.Repeat([]int64{math.MinInt64, -1, 0, math.MaxInt64}, 1000)
	for _, c := range [][3]int64{{math.MinInt64, math.MaxInt64, 4000}, {0, math.MaxInt64, 2000}, {-1, -1, 1000}, {1, 0, 0}} {
		if got := len(SelectRange(make([]int32, len(xs)), xs, c[0], c[1])); got != int(c[2]) {
			t.Errorf("%d to %d selected %d rows, want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestOrderFloat(t *testing.T) {
	order := func(f float64) int64 { return OrderFloat(int64(math.Float64bits(f))) }
	if !slices.IsSorted([]int64{order(math.Inf(-1)), order(-1), order(0), order(1e-300), order(math.Inf(1)), order(math.NaN())}) {
		t.Error("floats are out of order")
	}
	if order(math.Copysign(0, -1)) != order(0) || order(math.Copysign(math.NaN(), -1)) != order(math.NaN()) {
		t.Error("equal floats differ")
	}
}

func TestTriplesActAsWiderIntegersDo(t *testing.T) {
	twins(t, func(r *rand.Rand, n int) []int64 {
		xs, wide, start := random[int64](r, n+9), make([]uint32, n+9), r.IntN(9)
		for i := range xs {
			xs[i] &= MaxTriple
		}
		Pack(wide, xs, 0)
		packed, wide := PackTriples(xs, 0).Slice(start, n), wide[start:][:n]
		lo, span, bitmap := uint32(xs[r.IntN(9)]), uint32(xs[r.IntN(9)]), append(random[uint64](r, 100), 0)
		got, want := FillMask(make([]uint64, n), n), FillMask(make([]uint64, n), n)
		packed.MaskRange(got, lo, span)
		MaskRange(want, wide, lo, span)
		same := slices.Equal(got, want)
		packed.MaskBitmap(FillMask(got, n), 7-lo, bitmap)
		MaskBitmap(FillMask(want, n), wide, 7-lo, bitmap, nil)
		values, codes, rows := make([]int64, n), make([]int32, n), MaskRows(make([]int32, n), want, 0)
		packed.Unpack(values, -3)
		packed.UnpackCodes(codes, 5)
		for i, x := range wide {
			same = same && values[i] == int64(x)-3 && codes[i] == int32(x)+5
		}
		UnpackTriplesAt(values, packed, rows, 1)
		for i, row := range rows {
			same = same && values[i] == int64(wide[row])+1
		}
		if !same || !slices.Equal(got, want) {
			t.Fatalf("%d triples differ", n)
		}
		return values
	})
}

func TestPrefetchTakesAnyPlaceAndChangesNothing(t *testing.T) {
	xs, places, strs := make([]int64, cachedBytes), []int32{-1, math.MinInt32, 7, math.MaxInt32}, []string{"", "a"}
	Prefetch(xs, places)
	Prefetch(xs, nil)
	PrefetchStrings(strs)
	PrefetchStrings(nil)
	if slices.Max(xs) != 0 || !slices.Equal(places, []int32{-1, math.MinInt32, 7, math.MaxInt32}) || !slices.Equal(strs, []string{"", "a"}) {
		t.Errorf("now %v and %q", places, strs)
	}
}
