package expr

import (
	"math/rand/v2"
	"testing"

	"github.com/tenondb/tenon/internal/types"
)

func TestSpreadByFloatsHasEveryDigit(t *testing.T) {
	const trials = 20_000
	random, sure := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		s := spread{count: 2 + random.Int64N(9), squareScale: 2 * random.IntN(4), scale: random.IntN(21), root: random.IntN(2) == 0}
		var sum, squares int64
		for limit, i := int64(2)<<random.IntN(28), int64(0); i < s.count; i++ {
			x := random.Int64N(limit) - limit/4
			sum, squares = sum+x, squares+x*x
		}
		s.sum, s.squares, s.degrees = types.Widen(sum), types.Widen(squares), s.count-random.Int64N(2)
		if got, ok := s.byFloats(); ok {
			sure++
			if want, _ := s.byBigIntegers(); got != want {
				t.Fatalf("%+v gives %v, want %v", s, got.Big(), want.Big())
			}
		}
	}
	if sure < trials*3/4 {
		t.Errorf("floats were sure of only %d in %d", sure, trials)
	}
}
