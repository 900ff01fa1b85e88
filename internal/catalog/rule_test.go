package catalog

import (
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/types"
)

func TestTheFirstRuleThatMatchesCounts(t *testing.T) {
	rules, err := ParseRules([]byte(`[{"type": "dropBeforeByPeriod", "period": "P1Y"}, {"type": "broadcastByPeriod", "period": "P1M", "includeFuture": false},
		{"type": "loadByInterval", "interval": "2026-03-31/2026-04-02"}, {"type": "dropByInterval", "interval": "2026-05-02/2026-07-01"}]`))
	if err != nil {
		t.Fatal(err)
	}
	table := &Table{Rules: rules, Partitioning: &Partitioning{Type: types.Of(types.Date), Period: Month}}
	c, now := Catalog{}.WithNamedRules(DefaultRules, []Rule{Forever(BroadcastRule)}), time.Date(2026, 10, 15, 0, 0, 0, 0, time.UTC)
	for start, want := range map[int64]string{
		types.DateOf(2025, 9, 1): "dropBeforeByPeriod", types.DateOf(2025, 10, 1): "broadcastForever", types.DateOf(2026, 3, 1): "loadByInterval",
		types.DateOf(2026, 4, 1): "loadByInterval", types.DateOf(2026, 5, 1): "broadcastForever", types.DateOf(2026, 6, 1): "dropByInterval",
		types.DateOf(2026, 9, 1): "broadcastByPeriod", types.DateOf(2026, 11, 1): "broadcastForever", types.DateOf(5_000_000, 1, 1): "broadcastForever",
	} {
		if got := c.RulesFor(table, now).Match(table.Partitioning.Times(start)); got.Type != want || c.Expiry(table, now)(start) != (got.Kind() == DropRule) {
			t.Errorf("day %d: got %s, want %s", start, got.Type, want)
		}
	}
	if timeless := (&Table{Rules: []Rule{Forever(DropRule)}}); c.Expiry(timeless, now) != nil || c.RulesFor(timeless, now).Match(AllTime).Kind() != BroadcastRule {
		t.Error("a table with no time column was dropped")
	}
}

func FuzzParseRules(f *testing.F) {
	f.Add(`[{"type": "loadByPeriod", "period": "P1D", "tieredReplicants": {"hot": 1}}, {"type": "dropForever"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := ParseRules([]byte(text))
		table := &Table{Rules: rules, Partitioning: &Partitioning{}}
		if got := (Catalog{}).RulesFor(table, time.Now()); err == nil && len(got.list) != len(rules)+1 {
			t.Errorf("of %d rules, %d count", len(rules), len(got.list)-1)
		}
	})
}
