package fsst

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// roundTrip returns the size of the strings' codes.
func roundTrip(t *testing.T, strs []string) int {
	e := Train(strings.Join(strs, ""), strs[:(len(strs)+1)/2])
	var codes []byte
	var ends []int
	for _, s := range strs {
		codes = e.Append(codes, s)
		ends = append(ends, len(codes))
	}
	text, start := e.Table().Decode(nil, codes, ends), 0
	for i, end := range ends {
		if got := string(text[start:end]); got != strs[i] {
			t.Fatalf("string %d: got %q, want %q", i, got, strs[i])
		}
		start = end
	}
	return len(codes)
}

func TestWordsShrinkToAThird(t *testing.T) {
	words, r := strings.Fields("mortise tenon dovetail chisel plane grain oak walnut glue clamp Säge 木"), rand.New(rand.NewPCG(1, 1))
	strs, size := make([]string, 3000), 0
	for i := range strs {
		for range r.IntN(12) {
			strs[i] += words[r.IntN(len(words))] + " "
		}
		size += len(strs[i])
	}
	if got := roundTrip(t, strs); got > size/3 {
		t.Errorf("%d bytes became %d", size, got)
	}
}

func FuzzRoundTrip(f *testing.F) {
	var every []byte
	for b := range 256 {
		every = append(every, byte(b), byte(b))
	}
	for _, seed := range []string{"", ",,", "a\x00a\x00a\x00a\x00a\x00,a,a\x00\x00", strings.Repeat("abcdefghij", 5000), string(every)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { roundTrip(t, strings.Split(text, ",")) })
}
