package table

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Point lies between rows in the order of a walk: before all that start with its
// Values or, if After, after them. It is never made by computing a next key.
type Point struct {
	Values []types.Value
	After  bool
}

// The ends of every walk.
var (
	Beginning = Point{}
	End       = Point{After: true}
)

// A Walker reads a version in the order of a key, in chunks. Each row of a chunk
// comes before all rows of later ones, but a chunk is in no order itself, so runs
// need no merging. It serves one goroutine. After an error it finds no more rows.
type Walker struct {
	version  *Version
	parts    []catalog.KeyPart // as walked
	backward bool
	runs     []runWalk
	err      error
	work     Work
	// sorted is set by Sorting, and mixed by a chunk that has rows of several runs.
	sorted, mixed bool

	row   []int32
	value vector.Vector
	limit []types.Value
}

// A runWalk counts places in the direction of the walk.
type runWalk struct {
	Part
	first    int // the position of its first row
	order    segment.Order
	verifier *segment.Verifier
	at, end  int
	stop     int // where it ends whatever the range
}

// NewWalker returns a walker over all rows.
func (v *Version) NewWalker(key catalog.Key, backward bool, w Work) *Walker {
	walker := &Walker{version: v, parts: key.Parts, backward: backward, work: w, runs: make([]runWalk, len(v.parts))}
	if backward {
		walker.parts = key.Reversed().Parts
	}
	fields, first := make([]int, len(key.Parts)), 0
	for i, part := range key.Parts {
		fields[i] = part.Field
	}
	for i, p := range v.parts {
		r := &walker.runs[i]
		*r = runWalk{Part: p, first: first, verifier: p.Run.NewVerifier(fields), end: p.Run.Rows(), stop: p.Run.Rows()}
		if first += p.Run.Rows(); key.Index >= 0 {
			r.order = p.Run.Index(key.Index).Order
		} else if key.Index == catalog.ByRowID && walker.err == nil {
			r.order, walker.err = p.Run.OrderByID(func() (segment.Order, error) { return v.orderBy(p.Run.Chain, key, w) })
		}
	}
	if key.Index == catalog.AsStored && (v.partitioning != nil || v.hashing != nil) {
		walker.splitBySegment()
	}
	return walker
}

// Err says why the walk ended early, if it did.
func (w *Walker) Err() error { return w.err }

// Compare orders two values of the walk's part i.
func (w *Walker) Compare(i int, a, b types.Value) int {
	part := w.parts[i]
	return types.CompareSorted(w.version.types[part.Field], a, b, part.Descending, part.NullsFirst)
}

// Part returns part i of the key, in the direction of the walk.
func (w *Walker) Part(i int) catalog.KeyPart { return w.parts[i] }

// Jump starts afresh on the rows between two points.
func (w *Walker) Jump(from, to Point) {
	for i := range w.runs {
		// A join's keys often come in order, each close after the last.
		if r := &w.runs[i]; r.at > 0 && w.isPast(r, r.at-1, from) {
			r.at = 0
		}
	}
	w.Advance(from, to)
}

// Advance is Jump that never goes back.
func (w *Walker) Advance(from, to Point) {
	for i := range w.runs {
		r := &w.runs[i]
		r.at = w.search(r, r.stop, from)
		r.end = w.search(r, r.stop, to)
	}
}

// Done reports whether no row is left before the point to which the walk goes.
func (w *Walker) Done() bool {
	return w.err != nil || !slices.ContainsFunc(w.runs, func(r runWalk) bool { return r.at < r.end })
}

// search returns the first place from r.at to end that is past a point. It looks
// near r.at first, unless the walk has not begun.
func (w *Walker) search(r *runWalk, end int, p Point) int {
	start := r.at
	if len(p.Values) == 0 {
		if p.After {
			return end
		}
		return start
	}
	for step := 1; r.at > 0 && start+step <= end; step *= 2 {
		if w.isPast(r, start+step-1, p) {
			end = start + step - 1
			break
		}
		start += step
	}
	return start + sort.Search(end-start, func(i int) bool {
		if c := w.compareSegment(r, start+i, p.Values[0]); c != 0 {
			return c > 0
		}
		return w.isPast(r, start+i, p)
	})
}

// compareSegment orders the first part at a place against a value, if the bounds of
// its segment tell that with no row being read, and else returns 0.
func (w *Walker) compareSegment(r *runWalk, place int, want types.Value) int {
	field := w.parts[0].Field
	if w.row = w.appendRows(w.row[:0], r, place, place+1); w.err != nil || want.Null || w.version.types[field].Kind() != types.IntKind {
		return 0
	}
	number, _ := r.Run.Locate(int(w.row[0]))
	ints, ok := r.Run.Segments[number].Column(field).(*segment.Ints)
	if !ok || ints.HasNulls() {
		return 0
	}
	if lo, hi := ints.Bounds(); want.Int < lo || want.Int > hi {
		return w.Compare(0, types.Value{Int: lo}, want)
	}
	return 0
}

func (w *Walker) isPast(r *runWalk, place int, p Point) bool {
	if !w.locate(r, place) {
		return true
	}
	for i, want := range p.Values {
		if c := w.Compare(i, w.read(r, i), want); c != 0 {
			return c > 0
		}
	}
	return !p.After
}

// locate finds and verifies the row at a place, for read.
func (w *Walker) locate(r *runWalk, place int) (ok bool) {
	if w.row = w.appendRows(w.row[:0], r, place, place+1); w.err == nil {
		w.err = r.verifier.Verify(w.row)
	}
	return w.err == nil
}

// read returns a value that lasts until the next call.
func (w *Walker) read(r *runWalk, part int) types.Value {
	field := w.parts[part].Field
	number, at := r.Run.Locate(int(w.row[0]))
	w.value.SetSpan(w.version.types[field], r.Run.Segments[number].Column(field), at, 1)
	return w.value.Value(0)
}

func (w *Walker) appendRows(rows []int32, r *runWalk, start, end int) []int32 {
	if w.backward {
		start, end = r.Run.Rows()-end, r.Run.Rows()-start
	}
	more, err := r.order.Append(rows, start, end)
	if w.err = cmp.Or(w.err, err); w.err != nil {
		return rows
	}
	return more
}

// Next appends the positions of the next chunk's live rows. It takes about n rows
// at most from each run, but never parts two that agree on the first together parts.
// If that is 0, the chunks are in no order either.
func (w *Walker) Next(positions []int32, n, together int) []int32 {
	limit, byCount := End, together == 0 || together == len(w.parts) && w.unfinishedRuns() == 1
	if w.sorted {
		runs := w.unfinishedRuns()
		n, byCount = max(n/max(runs, 1), minShare), runs == 1
	}
	for i := range w.runs {
		if r := &w.runs[i]; !byCount && r.end-r.at > n && !w.isPast(r, r.at+n-1, limit) {
			w.limit = w.limit[:0]
			for part := range together {
				w.limit = append(w.limit, vector.Detach(w.read(r, part)))
			}
			limit.Values = w.limit
		}
	}
	first := len(positions)
	for i := range w.runs {
		r, held := &w.runs[i], len(positions)
		end := w.search(r, r.end, limit)
		if byCount || w.sorted {
			end = min(end, r.at+n)
		}
		w.mixed = w.mixed || end > r.at && held > first
		positions, r.at = w.appendRows(positions, r, r.at, end), end
		if w.backward {
			slices.Reverse(positions[held:])
		}
		for _, row := range positions[held:] {
			if r.dead == 0 || !r.isDeleted(row) {
				positions[held], held = row+int32(r.first), held+1
			}
		}
		positions = positions[:held]
	}
	return positions
}

func (w *Walker) unfinishedRuns() (n int) {
	for _, r := range w.runs {
		if r.at < r.end {
			n++
		}
	}
	return n
}
