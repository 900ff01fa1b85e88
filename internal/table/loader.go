package table

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// smallRows is the size below which a segment is merged with its neighbours.
const smallRows = segment.TargetRows / 8

// A Loader adds rows to a table, all or none. Workers fill it together, each
// through its own Appender. It ends with Commit or Abort.
type Loader struct {
	base    *Version
	notNull []bool
	onNull  func(field int) error

	mu       sync.Mutex
	pieces   []piece
	bytes    int64
	builders []*segment.Builder
}

type piece struct {
	morsel  int
	segment *segment.Segment
}

// NewLoader starts the version after v. onNull makes the error for a NULL in a
// field that notNull forbids.
func (v *Version) NewLoader(notNull []bool, onNull func(field int) error) *Loader {
	return &Loader{base: v, notNull: notNull, onNull: onNull}
}

// An Appender takes the rows of one worker.
type Appender struct {
	loader  *Loader
	builder *segment.Builder
}

// NewAppender returns the appender for one worker.
func (l *Loader) NewAppender() *Appender {
	l.mu.Lock()
	defer l.mu.Unlock()
	builder := segment.NewBuilder(l.base.types, l.base.budget)
	l.builders = append(l.builders, builder)
	return &Appender{loader: l, builder: builder}
}

// Append adds a batch of the given morsel. The table keeps morsels in order.
func (a *Appender) Append(morsel int, b *vector.Batch) error {
	for field, forbidden := range a.loader.notNull {
		if forbidden && vector.AnyNull(b.Columns[field].Nulls()) {
			return a.loader.onNull(field)
		}
	}
	if a.builder.Append(b); a.builder.Full() {
		return a.Flush(morsel)
	}
	return nil
}

// Flush ends a morsel.
func (a *Appender) Flush(morsel int) error {
	if a.builder.Rows() == 0 {
		return nil
	}
	s, err := a.builder.Finish()
	if err != nil {
		return err
	}
	l, bytes := a.loader, int64(s.Bytes())
	l.mu.Lock()
	l.pieces, l.bytes = append(l.pieces, piece{morsel: morsel, segment: s}), l.bytes+bytes
	l.mu.Unlock()
	l.base.budget.Add(bytes)
	return l.base.budget.Err()
}

// Abort drops what was loaded. After Commit it does nothing.
func (l *Loader) Abort() {
	for _, builder := range l.builders {
		builder.Close()
	}
	l.base.budget.Add(-l.bytes)
	l.pieces, l.builders, l.bytes = nil, nil, 0
}

// Commit returns the version with the old rows and then the new. It takes the
// old one's place in the budget.
func (l *Loader) Commit() *Version {
	defer l.Abort()
	slices.SortStableFunc(l.pieces, func(a, b piece) int { return cmp.Compare(a.morsel, b.morsel) })
	fresh := make([]*segment.Segment, len(l.pieces))
	for i, p := range l.pieces {
		fresh[i] = p.segment
	}
	next := l.base.with(l.compact(l.base.segments, fresh))
	l.base.budget.Add(next.bytes - l.base.bytes)
	return next
}

// compact merges runs of small segments. An old one joins a run only when the run
// is as large, so that many small inserts copy each row a few times at most.
func (l *Loader) compact(old, fresh []*segment.Segment) []*segment.Segment {
	out := slices.Clone(old)
	for len(fresh) > 0 {
		end, rows := 0, 0
		for end < len(fresh) && isSmall(fresh[end]) && rows < segment.TargetRows-smallRows {
			rows += fresh[end].Rows()
			end++
		}
		kept := len(out)
		for kept > 0 && isSmall(out[kept-1]) && out[kept-1].Rows() <= rows && rows < smallRows {
			kept--
			rows += out[kept].Rows()
		}
		end = max(end, 1)
		out = append(out[:kept:kept], l.merge(slices.Concat(out[kept:], fresh[:end]))...)
		fresh = fresh[end:]
	}
	return out
}

func isSmall(s *segment.Segment) bool { return s.Rows() < smallRows && s.Bytes() < 8<<20 }

func (l *Loader) merge(run []*segment.Segment) []*segment.Segment {
	if len(run) == 1 {
		return run
	}
	builder, batch := l.builders[0], vector.NewBatch(len(l.base.types))
	for _, s := range run {
		for start := 0; start < s.Rows(); start += vector.BatchSize {
			s.Span(batch, start, min(vector.BatchSize, s.Rows()-start))
			builder.Append(batch)
		}
	}
	merged, err := builder.Finish()
	if err != nil {
		return run // too large to merge, and as good unmerged
	}
	return []*segment.Segment{merged}
}
