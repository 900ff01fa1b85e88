package hashtable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

func pairsOf(c *Cursor) (pairs [][2]int32) {
	for left, right := c.Next(); len(left) > 0; left, right = c.Next() {
		for j := range left {
			pairs = append(pairs, [2]int32{left[j], right[j]})
		}
	}
	return pairs
}

func TestTableFindsWhatAMapFinds(t *testing.T) {
	cases := []struct {
		layout       Layout
		rows, copies int
		first, step  int64
	}{
		{Direct, 0, 1, 0, 1}, {Direct, 1, 1, math.MinInt64, 1}, {Direct, 70_000, 1, -5, 1}, {Direct, 70_000, 3, math.MaxInt64 - 70_000, 1},
		{Direct, 300_000, 1, 9, 1}, {Direct, 5000, 5000, 7, 1}, {Ranked, 70_000, 1, 100, 37}, {Ranked, 70_000, 2, -9000, 37},
		{Unchained, 3, 1, math.MinInt64, math.MaxInt64}, {Unchained, 70_000, 1, 0, 1 << 32}, {Unchained, 70_000, 4, 1, 1_000_003},
		{Unchained, 9000, 4500, 0, 1 << 50},
		{Inline, 3, 1, math.MinInt64, math.MaxInt64}, {Inline, 70_000, 1, 0, 1 << 32}, {Inline, 70_000, 4, 1, 1_000_003},
		{Inline, 70_000, 7, -1 << 40, 1 << 40}, {Inline, 9000, 4500, 0, 1 << 50},
		{Inline, 300_000, 1, 5, 1 << 33}, {Inline, 600_000, 2, 5, 1_000_003}, {Inline, 300_000, 30_000, 0, 1 << 50},
	}
	for _, c := range cases {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r, account := rand.New(rand.NewPCG(1, 2)), memory.NewBudget(0).Child()
			defer account.Close()
			in, want := Input{Memory: account, Threads: 4, Lasting: c.layout == Unchained, Skip: make([]bool, c.rows)}, map[int64][]int32{}
			for row, n := range r.Perm(c.rows) {
				key := c.first + int64(n/c.copies)*c.step
				if in.Keys, in.Skip[row] = append(in.Keys, key), c.rows > 3 && r.IntN(10) == 0; !in.Skip[row] {
					want[key] = append(want[key], int32(row))
				}
			}
			table := Build(in)
			if table.Layout() != c.layout || table.Unique() != (c.copies == 1) {
				t.Errorf("the table is %s, and unique is %t", table.Layout(), table.Unique())
			}
			keys, skip := make([]int64, min(vector.BatchSize, 100_000/c.copies)), make([]bool, vector.BatchSize)
			var expected [][2]int32
			for i := range keys {
				keys[i], skip[i] = c.first+int64(r.IntN(c.rows/c.copies+2)-1)*c.step+int64(r.IntN(8)/7), r.IntN(10) == 0
				for _, row := range want[keys[i]] {
					if !skip[i] {
						expected = append(expected, [2]int32{int32(i), row})
					}
				}
			}
			cursor := table.NewCursor()
			for _, cursor.missing = range []bool{false, true} {
				if cursor.Seek(keys, skip, len(keys)); !slices.Equal(pairsOf(cursor), expected) {
					t.Error("the pairs differ from a map's")
				}
			}
			allocations := testing.AllocsPerRun(5, func() {
				cursor.Seek(keys, skip, len(keys))
				for left, _ := cursor.Next(); len(left) > 0; left, _ = cursor.Next() {
				}
			})
			if allocations > 0 {
				t.Errorf("a probe allocates %v times", allocations)
			}
		})
	}
}

func TestSettledKeysStopEarly(t *testing.T) {
	cursor := Build(Input{Keys: make([]int64, 1_000_000), Threads: 1}).NewCursor()
	cursor.Seek(make([]int64, 100), nil, 100)
	settled, pairs := make([]bool, 100), 0
	for left, _ := cursor.NextUnsettled(settled); len(left) > 0; left, _ = cursor.NextUnsettled(settled) {
		for _, i := range left {
			settled[i] = true
		}
		pairs += len(left)
	}
	if slices.Contains(settled, false) || pairs > vector.BatchSize {
		t.Errorf("it took %d pairs, and settled %v", pairs, settled)
	}
}

func TestBloomKeepsEveryKeyAndFewOthers(t *testing.T) {
	keys, others := make([]int64, 2000), make([]int64, 2000)
	for i := range keys {
		keys[i], others[i] = int64(i)<<33, int64(i)<<33+1
	}
	bloom, rows := NewBloom(Input{Keys: keys}), make([]int32, len(keys))
	if kept, passed := len(bloom.Select(rows, keys)), len(bloom.Select(rows, others)); kept != len(keys) || passed > 60 {
		t.Errorf("it kept %d keys and %d others", kept, passed)
	}
}

func TestDistinctKeysAreEstimatedWithinAThird(t *testing.T) {
	for _, distinct := range []int{300_000, 75_000} {
		in := Input{Keys: make([]int64, 300_000), Threads: 3}
		for i := range in.Keys {
			in.Keys[i] = int64(i%distinct) * 1009
		}
		if got := in.estimateDistinct(); got < distinct || got > distinct*4/3 {
			t.Errorf("%d keys are taken for %d", distinct, got)
		}
	}
}
