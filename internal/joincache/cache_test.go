package joincache

import (
	"strconv"
	"testing"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
)

// A watched is content that counts how often its age is checked.
type watched struct {
	checks int
	stale  bool
}

func (w *watched) refresh(func(catalog.TableID) *table.Version) bool {
	w.checks++
	return !w.stale
}

func TestReleaseChecksFewEntries(t *testing.T) {
	budget := memory.NewBudget(0)
	c := New(budget, nil)
	use := func(key string, made content) {
		lease, account := c.NewLease(true), memory.Temporary(c.all)
		account.Add(1)
		lease.add(key, made, account)
		lease.Release()
	}
	const kept = 500
	others := new(watched)
	for i := range kept {
		use(strconv.Itoa(i), others)
	}

	others.checks = 0
	if use("old", &watched{stale: true}); others.checks != sweptEntries || budget.Used() != kept {
		t.Errorf("%d others were checked and %d bytes are held; want %d and %d", others.checks, budget.Used(), sweptEntries, kept)
	}
	others.stale = true
	for range kept {
		use("new", new(watched))
	}
	if budget.Used() != 1 {
		t.Errorf("%d bytes are held; want only those of the entry that is not stale", budget.Used())
	}
}
