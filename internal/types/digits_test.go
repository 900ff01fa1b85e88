package types

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestQuickDigitsMatchTheGeneralWays(t *testing.T) {
	random, numbers := rand.New(rand.NewPCG(1, 2)), []int64{math.MinInt64, math.MaxInt64, 1e8 - 1, 1e8, 1e15 - 1, 1e15, 1e16}
	for n := range int64(10_000) {
		numbers = append(numbers, n, n*10_001, int64(random.Uint64())>>random.IntN(64))
	}
	for _, x := range numbers {
		scale := random.IntN(MaxIntPrecision + 1)
		pairs := [][2][]byte{
			{AppendInt(nil, x), strconv.AppendInt(nil, x, 10)},
			{appendPadded(nil, uint64(x), scale+1), fmt.Appendf(nil, "%0*d", scale+1, uint64(x))},
			{appendNarrowDecimal(nil, x, scale), AppendDecimal(nil, Widen(x), scale)},
		}
		if f := float64(x) / math.Pow10(scale%6); math.Abs(f) >= 1e-4 && math.Abs(f) < 1e15 {
			pairs = append(pairs, [2][]byte{appendFloat(nil, Of(Float8), f), strconv.AppendFloat(nil, f, 'f', -1, 64)})
		}
		for _, pair := range pairs {
			if string(pair[0]) != string(pair[1]) {
				t.Fatalf("%d at scale %d: got %s, want %s", x, scale, pair[0], pair[1])
			}
		}
	}
}
