package memory

import (
	"slices"
	"strings"
	"testing"
)

func TestAccountsCountAndReturnEverything(t *testing.T) {
	budget := NewBudget(1 << 20)
	query := budget.Child()
	node := query.Child()
	s := Extend(node, append(Alloc[int64](node, 2)[:0], 7, 8), 50_000)
	if !slices.Equal(s[:2], []int64{7, 8}) || budget.Used() < 400_000 || query.Err() != nil {
		t.Fatalf("after growing: %v, %d bytes, %v", s[:2], budget.Used(), query.Err())
	}
	large := Alloc[byte](node, 2<<20)
	if err := query.Err(); err == nil || !strings.Contains(err.Error(), "1.0 MiB") {
		t.Fatalf("over the limit: %v", err)
	}
	if Free(node, large); query.Err() != nil || node.Peak() < 2<<20 {
		t.Fatalf("after freeing: %v, peak %d", query.Err(), node.Peak())
	}
	if query.Close(); budget.Used() != 0 {
		t.Errorf("%d bytes are still counted", budget.Used())
	}
}

func TestZeroedClearsAReusedBuffer(t *testing.T) {
	account := NewBudget(0).Child()
	defer account.Close()
	dirty := Alloc[int32](account, 100_000)
	for i := range dirty {
		dirty[i] = -1
	}
	Free(account, dirty)
	if clean := Zeroed[int32](account, 100_000); &clean[0] != &dirty[0] || slices.Contains(clean, -1) {
		t.Error("the buffer was not reused, or not cleared")
	}
}
