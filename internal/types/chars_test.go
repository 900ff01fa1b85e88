package types

import (
	"math/rand/v2"
	"testing"
)

func TestCharactersAreCountedAsRunesAre(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aaaé€😀")
	for length := range 200 {
		runes := make([]rune, length/4)
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		s := string(runes)
		if got := CharCount(s); got != len(runes) {
			t.Errorf("%q has %d characters", s, got)
		}
		for n := -1; n <= len(runes)+9; n++ {
			if got, want := CharOffset(s, int64(n)), len(string(runes[:min(max(n, 0), len(runes))])); got != want {
				t.Errorf("%d characters of %q: got %d bytes, want %d", n, s, got, want)
			}
		}
	}
}
