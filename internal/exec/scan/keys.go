package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// A keyTest is the range or the bitmap of a KeyFilter. Any may be left out, since
// the join tests each row again.
type keyTest struct {
	trial
	bitmap *hashtable.KeySet // that of the same filter, if it has one with holes
	// In the present segment:
	column  *segment.Ints
	width   int
	passing float64 // the share of rows that is expected to
	cost    float64 // for each row of a block
	rank    float64 // the cost for each row that it is expected to drop; +Inf if not worth running
}

// Costs are about the cycles for a row.
const (
	rangeCostPerByte = 0.2
	smallBitmapCost  = 0.7
	bitmapCost       = 1.9
	pickedRowCost    = 3  // any test of a row that is picked out of its block
	pickedLineCost   = 20 // each cache line that such rows are read from
)

// paysOnBlock reports whether testing n rows in place beats picking out count of them.
func (t *keyTest) paysOnBlock(count, n int) bool {
	lines := min(count, n*t.width/64)
	return t.cost*float64(n) < float64(pickedRowCost*count+pickedLineCost*lines)
}

func appendKeyTests(tests []keyTest, key KeyFilter) []keyTest {
	var bitmap *hashtable.KeySet
	if key.Set.Bits != nil && !key.Set.Full() {
		bitmap = key.Set
		tests = append(tests, keyTest{trial: trial{KeyFilter: key}, bitmap: bitmap})
	}
	key.Filter = &join.Filter{Set: &hashtable.KeySet{Min: key.Set.Min, Max: key.Set.Max}}
	return append(tests, keyTest{trial: trial{KeyFilter: key}, bitmap: bitmap})
}

// estimate takes the column's values to be spread evenly between its bounds.
func (t *keyTest) estimate(column *segment.Ints) {
	count := func(lo, hi int64) float64 { return max(float64(hi)-float64(lo)+1, 1) }
	lo, hi := column.Bounds()
	passing := count(max(lo, t.Set.Min), min(hi, t.Set.Max)) / count(lo, hi)
	small := t.bitmap != nil && kernel.IsSmallBitmap(t.bitmap.Bits)
	// A narrow range is a cheap way to spare a large bitmap most rows.
	rangeFirst := !small && passing < 0.5
	t.column, t.width = column, column.Width()
	t.cost, t.rank = rangeCostPerByte*float64(t.width), math.Inf(1)
	switch {
	case t.Set == t.bitmap:
		if t.cost = max(t.cost, smallBitmapCost); !small {
			t.cost = bitmapCost
		}
		if rangeFirst {
			passing = 1
		}
		passing *= float64(t.Set.Distinct) / count(t.Set.Min, t.Set.Max)
	case t.bitmap != nil && !rangeFirst, t.Set.Min <= lo && hi <= t.Set.Max && !column.HasNulls():
		return
	}
	t.passing, t.rank = passing, t.cost/max(1-passing, 0.01)
}

// planKeyTests puts first the tests that drop most for least.
func (r *reader) planKeyTests() {
	worthy := 0
	for i := range r.keyTests {
		t := &r.keyTests[i]
		t.estimate(r.ints(t.Column))
		worthy += kernel.Bit(!math.IsInf(t.rank, 1))
	}
	slices.SortStableFunc(r.keyTests, func(a, b keyTest) int { return cmp.Compare(a.rank, b.rank) })
	r.planned = r.keyTests[:worthy]
}

// maskKeys runs tests on a whole block, for as long as that beats picking out the
// rows that remain. It returns the number of those, and of the tests that are left.
func (r *reader) maskKeys(mask []uint64, start, n int) (count, owed int) {
	count = kernel.CountMask(mask)
	for i := range r.planned {
		t := &r.planned[i]
		if !t.paysOnBlock(count, n) {
			return count, len(r.planned) - i
		}
		if !t.due() {
			continue
		}
		if t.Set != t.bitmap {
			t.column.MaskRange(mask, start, n, t.Set.Min, t.Set.Max)
		} else if !t.column.MaskSet(mask, start, n, t.Set, r.readNext(i, float64(count)/float64(n))) {
			return count, len(r.planned) - i
		}
		passed := kernel.CountMask(mask)
		t.record(count, passed)
		count = passed
	}
	return count, 0
}

// readNext returns the column of the test after the given one, if that is likely to
// read most of its cache lines. The share is that of the block's rows that remain.
func (r *reader) readNext(test int, share float64) *segment.Ints {
	if test+1 == len(r.planned) {
		return nil
	}
	if next := &r.planned[test+1]; next.rest <= 1 && share*r.planned[test].passing*64 > float64(next.width)/2 {
		return next.column
	}
	return nil
}

// siftWaiting runs the tests that are owed. It takes the rows of several blocks
// together, so that their cache misses overlap.
func (r *reader) siftWaiting() {
	rows := r.rows[r.passed:]
	for i := len(r.planned) - r.owed; i < len(r.planned) && len(rows) > 0; i++ {
		if t := &r.planned[i]; t.due() {
			tested := len(rows)
			rows = r.keep(t, rows)
			t.record(tested, len(rows))
		}
	}
	r.passed += len(rows)
	r.rows, r.owed = r.rows[:r.passed], 0
}

// keep returns those of a batch of rows that pass, in the same space.
func (r *reader) keep(t *keyTest, rows []int32) []int32 {
	if r.codes = vector.Sized(r.codes, len(rows)); t.Set == t.bitmap {
		if kept, ok := t.column.KeepInSet(rows, t.Set, r.codes); ok {
			return kept
		}
	}
	r.keys.SetView(r.table.Types[t.Column], t.column, rows, false)
	passed := t.Select(&r.keys, &r.scratch)
	vector.Gather(rows, rows, passed)
	return rows[:len(passed)]
}
