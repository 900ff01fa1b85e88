package scan

import (
	"slices"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/joincache"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Range keeps the rows whose column, of IntKind, is from Lo to Hi.
type Range struct {
	Column int // among those scanned
	Lo, Hi int64
}

// A Link gives one of the scanned columns, whose field is negative.
type Link struct {
	Column int
	*joincache.Link
}

// A Table is a vector.Source over segments. It applies its Ranges and Conditions, and
// the ranges and bitmaps of its Filters; Bloom filters are left to a Sieve.
type Table struct {
	Fields     []int
	Types      []types.Type
	Ranges     []Range
	Conditions []Condition
	Lookups    []Lookup
	Links      []Link
	Filters    *Filters
	// Share, unless nil, says which segments to read.
	Share []bool
	// Done is told of each morsel: its rows, and the blocks that were skipped.
	Done func(rows, skippedBlocks int)

	morsels []morsel
	next    atomic.Int64
	report  report
}

type morsel struct {
	segment    *segment.Segment
	deleted    []uint64
	first      int // the position of the segment's first row
	start, end int
}

// Over sets the rows to read. Morsels are whole segments if there are enough
// to go round, since work on a dictionary is shared within one.
func (t *Table) Over(v *table.Version, threads int) *Table {
	chain, deleted := v.Segments()
	step := max(chain.Rows()/(8*threads*segment.BlockRows), 2) * segment.BlockRows
	t.report = report{version: v, partitions: map[int64]bool{}, lookedUp: map[int]bool{}}
	for i, s := range chain.Segments {
		if t.Share != nil && !t.Share[i] || kernel.CountMask(deleted[i]) == s.Rows() {
			continue
		}
		t.report.notePartition(s, false)
		for start := 0; start < s.Rows(); start += step {
			t.morsels = append(t.morsels, morsel{segment: s, deleted: deleted[i], first: chain.Start(i), start: start, end: min(start+step, s.Rows())})
		}
	}
	return t
}

// Morsels implements vector.Source.
func (t *Table) Morsels() int { return len(t.morsels) }

// NewReader implements vector.Source.
func (t *Table) NewReader() vector.Reader {
	r := &reader{table: t, ranges: slices.Clone(t.Ranges), columns: make([]vector.Column, len(t.Fields)), batch: vector.NewBatch(len(t.Fields))}
	r.stored = slices.DeleteFunc(slices.Clone(t.Fields), func(field int) bool { return field < 0 })
	for _, c := range t.Conditions {
		r.tests = append(r.tests, test{Condition: c, matcher: c.NewMatcher(), batch: vector.NewBatch(1)})
	}
	r.lookups = slices.Clone(t.Lookups)
	for _, key := range t.Filters.Keys {
		if key.Lookup != nil {
			r.lookups = append(r.lookups, *key.Lookup)
		}
		if key.Set != nil {
			r.ranges = append(r.ranges, Range{Column: key.Column, Lo: key.Set.Min, Hi: key.Set.Max})
			r.keyTests = appendKeyTests(r.keyTests, key)
		}
	}
	return r
}

type reader struct {
	table   *Table
	stored  []int   // the fields that are read from segments
	ranges  []Range // those of the table, and then of its filters
	columns []vector.Column
	batch   *vector.Batch
	morsel  morsel
	at      int
	skipped int

	tests    []test
	keyTests []keyTest
	lookups  []Lookup
	selector segment.Selector
	// What is known of the segment that was prepared last.
	prepared  *segment.Segment
	empty     bool
	found     []uint64 // empty if no index was used
	settled   []int    // the columns whose Condition an index has applied
	entries   []int32
	narrowing []Range   // of ranges, which skip blocks
	masking   []Range   // of those, the table's own
	planned   []keyTest // the first of keyTests, which are worth running

	// The first passed of rows have met all tests, and the last batch took the first
	// sent. The others have yet to meet the last owed of planned.
	rows               []int32
	sent, passed, owed int
	codes              []int32
	mask               [segment.BlockRows / 64]uint64
	keys               vector.Vector
	scratch            join.FilterScratch
}

func (r *reader) Claim() (int, error) {
	number := int(r.table.next.Add(1) - 1)
	if number >= len(r.table.morsels) {
		return -1, nil
	}
	r.morsel = r.table.morsels[number]
	r.at, r.skipped = r.morsel.start, 0
	var err error
	if r.prepared != r.morsel.segment {
		r.prepared = r.morsel.segment
		r.empty, err = r.prepareSegment()
	}
	if r.empty {
		r.at, r.skipped = r.morsel.end, (r.morsel.end-r.morsel.start+segment.BlockRows-1)/segment.BlockRows
	}
	return number, err
}

// prepareSegment reports whether the morsel's segment is ruled out whole. If so it
// is not linked, or even read for its checksums.
func (r *reader) prepareSegment() (empty bool, _ error) {
	s := r.morsel.segment
	for i, field := range r.table.Fields {
		switch {
		case field >= 0:
			r.columns[i] = s.Column(field)
		case field == segment.PositionField:
			r.columns[i] = vector.Sequence{First: int64(r.morsel.first), N: s.Rows()}
		default:
			r.columns[i] = nil
		}
	}
	if r.ruledOut() {
		return true, nil
	}
	r.table.report.notePartition(s, true)
	if err := r.lookUp(); err != nil || len(r.found) > 0 && kernel.CountMask(r.found) == 0 {
		return true, err
	}
	if err := s.Verify(r.stored...); err != nil {
		return true, err
	}
	for i := range r.tests {
		if err := r.prepare(&r.tests[i]); err != nil {
			return true, err
		}
	}
	for _, link := range r.table.Links {
		slots, err := link.Of(s)
		if err != nil {
			return true, err
		}
		r.columns[link.Column] = slots
	}
	r.narrowing, r.masking = r.appendNarrowing(r.narrowing[:0], r.ranges), r.appendNarrowing(r.masking[:0], r.table.Ranges)
	r.planKeyTests()
	return false, nil
}

// appendNarrowing adds the ranges that some row of the segment may miss.
func (r *reader) appendNarrowing(dst, ranges []Range) []Range {
	for _, want := range ranges {
		column := r.ints(want.Column)
		if lo, hi := column.Bounds(); lo < want.Lo || hi > want.Hi || column.HasNulls() {
			dst = append(dst, want)
		}
	}
	return dst
}

func (r *reader) ruledOut() bool {
	return slices.ContainsFunc(r.ranges, func(want Range) bool {
		if r.columns[want.Column] == nil {
			return false
		}
		lo, hi := r.ints(want.Column).Bounds()
		return max(lo, want.Lo) > min(hi, want.Hi)
	})
}

// Next pools the rows that pass from several blocks, so that a selective filter
// does not send tiny batches down the pipeline.
func (r *reader) Next() (*vector.Batch, error) {
	r.rows, r.sent = r.rows[:copy(r.rows, r.rows[r.sent:])], 0
	r.passed = len(r.rows)
	t := r.table
	for r.at < r.morsel.end && r.passed < vector.BatchSize/2 {
		start, n := r.at, min(segment.BlockRows, r.morsel.end-r.at)
		r.at += n
		if whole, err := r.filterBlock(start, n); err != nil {
			return nil, err
		} else if whole {
			r.batch.Len = n
			for i, v := range r.batch.Columns {
				v.SetSpan(t.Types[i], r.columns[i], start, n)
			}
			return r.batch, nil
		}
	}
	if r.siftWaiting(); len(r.rows) == 0 {
		t.Done(r.morsel.end-r.morsel.start, r.skipped)
		return nil, nil
	}
	r.sent = min(len(r.rows), vector.BatchSize)
	r.batch.Len = r.sent
	for i, v := range r.batch.Columns {
		v.SetView(t.Types[i], r.columns[i], r.rows[:r.sent], false)
	}
	return r.batch, nil
}

func (r *reader) ints(column int) *segment.Ints { return r.columns[column].(*segment.Ints) }

func (r *reader) blockMayPass(start int) bool {
	for _, want := range r.narrowing {
		if !r.ints(want.Column).BlockMayHold(start, want.Lo, want.Hi) {
			return false
		}
	}
	for i := range r.tests {
		if !r.tests[i].mayPass(start) {
			return false
		}
	}
	return true
}

// filterBlock adds the block's rows that may pass to r.rows, unless they are the whole
// block and none wait before them, which it reports.
func (r *reader) filterBlock(start, n int) (whole bool, err error) {
	mask := kernel.FillMask(r.mask[:], n)
	if len(r.found) > 0 {
		copy(mask, r.found[start/64:])
	}
	survivors := r.table.Filters.Survivors
	if survivors != nil {
		survivors.narrow(mask, r.morsel.first+start)
	}
	if !r.blockMayPass(start) || (len(r.found) > 0 || survivors != nil) && kernel.CountMask(mask) == 0 {
		r.skipped++
		return false, nil
	}
	if r.morsel.deleted != nil {
		for i := range mask {
			mask[i] &^= r.morsel.deleted[start/64+i]
		}
	}
	for _, want := range r.masking {
		r.ints(want.Column).MaskRange(mask, start, n, want.Lo, want.Hi)
	}
	deferred := r.maskTests(mask, start, n)
	count, owed := r.maskKeys(mask, start, n)
	if count == 0 || count == n && owed == 0 && !deferred && len(r.rows) == 0 {
		return count > 0, nil
	}
	if deferred || len(r.rows)-r.passed+count > vector.BatchSize {
		r.siftWaiting()
	}
	first := len(r.rows)
	r.rows = slices.Grow(r.rows, n)
	r.rows, r.owed = r.rows[:first+len(kernel.MaskRows(r.rows[first:first+n], mask, int32(start)))], max(r.owed, owed)
	if deferred || r.owed == 0 || len(r.rows)-r.passed >= vector.BatchSize/2 {
		r.siftWaiting()
	}
	if deferred {
		rows, err := r.matchDeferred(r.rows[first:])
		r.rows, r.passed = r.rows[:first+len(rows)], first+len(rows)
		return false, err
	}
	return false, nil
}
