package liveview

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestAnExactSumForgetsWhatIsTakenOut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var sum exactSum
		var passing []float64
		want := new(big.Float).SetPrec(4000)
		for range 50 {
			x := math.Ldexp(r.Float64()-0.5, r.IntN(600)-300)
			if sum.add(x, 1); r.IntN(3) == 0 {
				want.Add(want, big.NewFloat(x))
			} else {
				passing = append(passing, x)
			}
		}
		var stored exactSum
		if !stored.addEncoded(sum.encode()) {
			t.Fatal("a sum was not read back")
		}
		for _, x := range passing {
			stored.add(x, -1)
		}
		if nearest, _ := want.Float64(); math.Abs(stored.value()-nearest) > math.Abs(nearest)/(1<<51) {
			t.Fatalf("got %g, want %g", stored.value(), nearest)
		}
	}
}

func FuzzExactSum(f *testing.F) {
	f.Add((&exactSum{specials: [3]int64{0, 2, 0}, parts: []float64{1, 1e20}}).encode())
	f.Add("\x80")
	f.Fuzz(func(t *testing.T, encoded string) {
		var sum, again exactSum
		if sum.addEncoded(encoded) && again.addEncoded(sum.encode()) && again.specials != sum.specials {
			t.Errorf("%v came back as %v", sum, again)
		}
	})
}
