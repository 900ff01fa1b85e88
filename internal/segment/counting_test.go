package segment

import (
	"slices"
	"testing"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
)

func TestAColumnThatCountsIsMaskedLikeAnyOther(t *testing.T) {
	values := make([]int64, 2*BlockRows+100)
	for i := range values {
		values[i] = int64(i) - 50
	}
	c, set := encodeInts(values, nil), hashtable.NewKeySet(hashtable.Input{Keys: []int64{-60, 7, 2000, 4100, 4101}})
	var found []int32
	for start := 0; start < len(values); start += BlockRows {
		n := min(BlockRows, len(values)-start)
		mask := kernel.FillMask(make([]uint64, BlockRows/64), n)
		c.MaskRange(mask, start, n, 8, 4100)
		c.MaskSet(mask, start, n, set, nil)
		found = append(found, kernel.MaskRows(make([]int32, n), mask, int32(start))...)
	}
	if want := []int32{2050, 4150}; !slices.Equal(found, want) || len(c.stored()) > 0 {
		t.Errorf("got rows %v, want %v; %d bytes are stored", found, want, len(c.stored()))
	}
}
