package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPlaceAtAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for shape, next := range map[string]func(i int64) int64{
		"random":   func(int64) int64 { return int64(random.Uint64()) },
		"few":      func(int64) int64 { return random.Int64N(3) },
		"extremes": func(int64) int64 { return math.MinInt64 - random.Int64N(2) },
		"least":    func(int64) int64 { return math.MinInt64 },
		"falling":  func(i int64) int64 { return -i },
		"saw":      func(i int64) int64 { return i % 25 },
	} {
		for _, n := range []int{1, 13, 100, 500} {
			given := make([]int64, n)
			for i := range given {
				given[i] = next(int64(i))
			}
			sorted := slices.Sorted(slices.Values(given))
			for rank := range n {
				xs := slices.Clone(given)
				placeAt(xs, rank)
				slices.Sort(xs[:rank])
				slices.Sort(xs[rank+1:])
				if !slices.Equal(xs, sorted) {
					t.Fatalf("rank %d of %d, %s: got %v", rank, n, shape, xs)
				}
			}
		}
	}
}
