package exec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxChunk bounds the doubling of a walk's chunks.
const maxChunk = 1 << 16

// A walk finds a Scan's rows in the order of its Seek, and reads them by position.
type walk struct {
	*table.Walker
	node     *plan.Scan
	start    []types.Value
	columns  []vector.Column
	verifier *segment.Verifier
	size     int // of the next chunk
	read     int
}

func (e *executor) newWalk(n *plan.Scan, at site) (_ *walk, err error) {
	v, key := e.Tables(n.Table.ID), n.Seek.Key
	chain, _ := v.Segments()
	if key.Index >= 0 {
		v.IndexHits(key.Index).Add(1)
	}
	w := &walk{node: n, size: n.Seek.FirstChunk, verifier: chain.NewVerifier(n.Fields), columns: make([]vector.Column, len(n.Fields))}
	w.Walker = v.NewWalker(key, n.Seek.Backward, table.Work{Context: e.ctx, Threads: e.threads, Memory: at.memory})
	for i, field := range n.Fields {
		w.columns[i] = chain.Column(field)
	}
	w.start, err = e.evaluate(n.Seek.Start)
	// A padded view reads the first row in the place of a missing one.
	return w, cmp.Or(err, w.verifier.Verify(vector.Identity(min(chain.Rows(), 1))))
}

// evaluate computes expressions that read no column. A nil one is NULL.
func (e *executor) evaluate(exprs []*expr.Expr) (_ []types.Value, err error) {
	values := make([]types.Value, len(exprs))
	for i := 0; i < len(exprs) && err == nil; i++ {
		if values[i] = types.Null; exprs[i] != nil {
			values[i], err = expr.Eval(exprs[i], e.Env)
		}
	}
	return values, err
}

// took ends a chunk, whose rows may then be viewed.
func (w *walk) took(positions []int32, stats *nodeStats) error {
	if w.read += len(positions); !w.node.Seek.Sorted {
		w.size = min(2*w.size, max(maxChunk, w.size))
	}
	stats.setNote(func() string { return fmt.Sprint("rows read: ", w.read) })
	return cmp.Or(w.Err(), w.verifier.Verify(positions))
}

func (w *walk) view(dst []*vector.Vector, positions []int32, padded bool) {
	for i, v := range dst {
		v.SetView(w.node.Cols[i].Type, w.columns[i], positions, padded)
	}
}

// A chunked source has one reader, itself, whose morsels are the chunks.
type chunked struct{ chunks int }

func (*chunked) Morsels() int { return 1 }

func (c *chunked) claimed() int {
	c.chunks++
	return c.chunks - 1
}

// A seeker is the source of a Scan that has a Seek.
type seeker struct {
	chunked
	*walk
	ranges    keyRanges
	stats     *nodeStats
	positions []int32
	sent      int
	batch     *vector.Batch
}

func (e *executor) openSeek(n *plan.Scan, at site) (stream, error) {
	w, err := e.newWalk(n, at)
	if err != nil {
		return nil, err
	}
	s := &seeker{walk: w, stats: at.stats, batch: vector.NewBatch(len(n.Cols))}
	if s.ranges, err = e.newKeyRanges(n.Seek, w.Walker); err != nil {
		return nil, err
	}
	if n.Seek.Sorted {
		w.Sorting()
	}
	// Every range is then sought from the start key on.
	w.Advance(table.Point{Values: w.start, After: n.Seek.Exclusive}, table.Beginning)
	rows := e.filtered(streamOf(at, s), at, n.Conds, n.Cols)
	if filters := e.filters[n]; filters != nil {
		rows = rows.then(at, sift(filters, func(scan.KeyFilter) bool { return true }))
	}
	return rows, nil
}

func (s *seeker) NewReader() vector.Reader { return s }

func (s *seeker) Claim() (int, error) {
	s.positions, s.sent = s.positions[:0], 0
	for len(s.positions) < s.size && s.Err() == nil && (!s.Done() || s.ranges.advance(s.Walker)) {
		s.positions = s.Walker.Next(s.positions, max(s.size-len(s.positions), s.size/2), s.node.Seek.Together)
	}
	if seek := s.node.Seek; seek.Sorted {
		s.positions = s.Sort(s.positions, seek.Together)
	}
	if err := s.took(s.positions, s.stats); err != nil || len(s.positions) == 0 {
		return -1, err
	}
	return s.claimed(), nil
}

func (s *seeker) Next() (*vector.Batch, error) {
	if s.batch.Len = min(len(s.positions)-s.sent, vector.BatchSize); s.batch.Len == 0 {
		return nil, nil
	}
	s.view(s.batch.Columns, s.positions[s.sent:][:s.batch.Len], false)
	s.sent += s.batch.Len
	return s.batch, nil
}

// keyRanges lists the stretches of a key that a Seek allows, in the order of the walk.
type keyRanges struct {
	points      [][]types.Value
	from, to    *table.Point // in the part after the points, if that is bounded
	next, count int
}

func (e *executor) newKeyRanges(seek *plan.Seek, w *table.Walker) (r keyRanges, _ error) {
	r.count = 1
	for part, list := range seek.Points {
		values, err := e.evaluate(list)
		if err != nil {
			return r, err
		}
		compare := func(a, b types.Value) int { return w.Compare(part, a, b) }
		slices.SortFunc(values, compare)
		values = slices.CompactFunc(values, func(a, b types.Value) bool { return compare(a, b) == 0 })
		r.points, r.count = append(r.points, values), r.count*len(values)
	}
	if seek.Lower.Value == nil && seek.Upper.Value == nil {
		return r, nil
	}
	first, last, part := seek.Lower, seek.Upper, w.Part(len(r.points))
	if part.Descending {
		first, last = last, first
	}
	ends, err := e.evaluate([]*expr.Expr{first.Value, last.Value})
	// An open end still stops short of the NULLs.
	if first.Value != nil || part.NullsFirst {
		r.from = &table.Point{Values: ends[:1], After: first.Strict || first.Value == nil}
	}
	if last.Value != nil || !part.NullsFirst {
		r.to = &table.Point{Values: ends[1:], After: !last.Strict && last.Value != nil}
	}
	return r, err
}

// advance moves the walker to the next range, and reports whether there was one.
func (r *keyRanges) advance(w *table.Walker) bool {
	if r.next == r.count {
		return false
	}
	prefix := make([]types.Value, len(r.points))
	for part, n := len(prefix)-1, r.next; part >= 0; part-- {
		prefix[part], n = r.points[part][n%len(r.points[part])], n/len(r.points[part])
	}
	within := func(end *table.Point, open table.Point) table.Point {
		end = cmp.Or(end, &open)
		return table.Point{Values: slices.Concat(prefix, end.Values), After: end.After}
	}
	w.Advance(within(r.from, table.Beginning), within(r.to, table.End))
	r.next++
	return true
}
