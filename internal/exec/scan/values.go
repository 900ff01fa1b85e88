package scan

import (
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// A Lookup finds rows through a column's bitmap index. It is left out wherever
// that would not pay, so whatever it stands for must be tested in another way too.
type Lookup struct {
	Column int // among those scanned
	Index  int // among the table's bitmap indexes
	Values *segment.ValueSet
	// Settles says that the values are just those that the column's Condition keeps.
	Settles bool
}

// A Condition is a test of one column of text, which cannot fail. Where the text is
// coded it is run on the dictionary, and becomes a mask on the packed codes.
type Condition struct {
	Column int // among those scanned
	// NewMatcher returns the test, for batches of that column alone.
	NewMatcher func() expr.Matcher
}

// A larger dictionary is not tested ahead, since few of its entries may be needed.
const maxTestedDictionary = 2 * vector.BatchSize

// A test is one worker's state of a Condition, in the present segment.
type test struct {
	Condition
	matcher expr.Matcher
	batch   *vector.Batch
	settled bool          // the rows that reach it all pass
	codes   *segment.Ints // nil unless passing is known
	passing hashtable.KeySet
	// The passing codes, if they are all those between two.
	contiguous bool
	lo, hi     int64
	deferred   bool // in the present block, to the list of rows
}

// lookUp sets r.found to the rows of the segment that its indexes allow; nil for all.
func (r *reader) lookUp() error {
	r.found, r.settled = r.found[:0], r.settled[:0]
	for _, l := range r.lookups {
		mask, err := r.selector.Select(r.morsel.segment, l.Index, r.table.Fields[l.Column], l.Values)
		if err != nil {
			return err
		} else if mask == nil {
			continue
		}
		if r.table.report.noteLookup(l.Index); l.Settles {
			r.settled = append(r.settled, l.Column)
		}
		if len(r.found) == 0 {
			r.found = append(r.found, mask...)
		}
		for i, word := range mask {
			r.found[i] &= word
		}
	}
	return nil
}

// prepare runs t on the dictionary of a verified segment.
func (r *reader) prepare(t *test) error {
	codes, dictionary := r.morsel.segment.Codes(r.table.Fields[t.Column])
	t.codes, t.settled = nil, slices.Contains(r.settled, t.Column)
	if t.settled || codes == nil || dictionary.Len() > maxTestedDictionary {
		return nil
	}
	first, last := codes.Bounds()
	n := int(last - first + 1)
	r.entries = vector.Sized(r.entries, n)
	for i := range r.entries {
		r.entries[i] = int32(first) + int32(i) // -1 pads, and so reads as NULL
	}
	set := hashtable.KeySet{Min: first, Max: last, Bits: vector.Sized(t.passing.Bits, n/64+1)}
	clear(set.Bits)
	for start := 0; start < n; start += vector.BatchSize {
		passed, err := r.match(t, dictionary, r.entries[start:min(start+vector.BatchSize, n)], first < 0)
		if err != nil {
			return err
		}
		for _, i := range passed {
			set.Bits[(start+int(i))/64] |= 1 << (i % 64)
		}
		set.Distinct += len(passed)
	}
	t.codes, t.passing, t.settled = codes, set, set.Distinct == n
	t.findRange()
	return nil
}

func (t *test) findRange() {
	t.lo, t.hi = 0, -1
	for i, word := range t.passing.Bits {
		if word == 0 {
			continue
		}
		if t.lo > t.hi {
			t.lo = t.passing.Min + int64(i*64+bits.TrailingZeros64(word))
		}
		t.hi = t.passing.Min + int64(i*64+bits.Len64(word)-1)
	}
	t.contiguous = t.hi-t.lo+1 == int64(t.passing.Distinct)
}

// match tests one or more ascending rows.
func (r *reader) match(t *test, column vector.Column, rows []int32, padded bool) ([]int32, error) {
	t.batch.Len = len(rows)
	if v, first := t.batch.Columns[0], int(rows[0]); !padded && int(rows[len(rows)-1]) == first+len(rows)-1 {
		v.SetSpan(r.table.Types[t.Column], column, first, len(rows))
	} else {
		v.SetView(r.table.Types[t.Column], column, rows, padded)
	}
	return t.matcher.Match(t.batch)
}

// mayPass is false if no row of the block at start passes.
func (t *test) mayPass(start int) bool {
	return t.codes == nil || t.codes.BlockMayHold(start, t.lo, t.hi)
}

// maskTests applies the tests that are quicker on a whole block, and reports
// whether any is left for matchDeferred.
func (r *reader) maskTests(mask []uint64, start, n int) (deferred bool) {
	for i := range r.tests {
		t := &r.tests[i]
		switch t.deferred = false; {
		case t.settled:
		case t.codes != nil && t.contiguous:
			t.codes.MaskRange(mask, start, n, t.lo, t.hi)
		case t.codes != nil && kernel.CountMask(mask) > n/8 && t.codes.MaskSet(mask, start, n, &t.passing, nil):
		default:
			t.deferred, deferred = true, true
		}
	}
	return deferred
}

// matchDeferred returns the rows that pass the other tests, in the same space.
func (r *reader) matchDeferred(rows []int32) ([]int32, error) {
	for i := range r.tests {
		if t := &r.tests[i]; t.deferred && len(rows) > 0 {
			passed, err := r.match(t, r.columns[t.Column], rows, false)
			if err != nil {
				return nil, err
			}
			vector.Gather(rows, rows, passed)
			rows = rows[:len(passed)]
		}
	}
	return rows, nil
}
