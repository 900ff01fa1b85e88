package exec

import (
	"errors"
	"math"
	"sort"

	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// mergeRows is how many rows of each side a merge reads ahead, if they are not too wide.
const mergeRows = 1 << 14

// A mergeSide is one input of a merge, and the rows that were read of it but are in no slice yet.
type mergeSide struct {
	widening
	run
	reader   *worker
	claimed  bool // whether the reader is within a morsel
	ahead    join.Sorted
	maxBytes int64 // of those
}

func (s *mergeSide) open(m *merger, node plan.Node, by []plan.SortKey) (err error) {
	s.input, s.executor, s.target.stats, s.maxBytes = node.Columns(), m.executor, m.at.stats, math.MaxInt64
	if limit := m.Memory.Budget().Limit(); limit > 0 {
		s.maxBytes = limit / int64(16*(m.threads+1)) // each worker has a slice
	}
	s.ahead.Keys = s.orderKeys(by)
	s.ahead.Rows = vector.NewRows(s.types(), m.at.memory)
	s.reader = newWorker(&s.run, consumer{consume: func(_ int, b *vector.Batch) error { return appendRows(s.ahead.Rows, b) }})
	s.rest, err = m.openWidened(node, &s.widening, m.at)
	return err
}

func (s *mergeSide) ended() bool { return len(s.rest) == 0 }

// readAhead drives the input a batch at a time, as one morsel may be longer than memory allows.
func (s *mergeSide) readAhead() error {
	for !s.ended() && (s.ahead.Len == 0 || s.ahead.Len < mergeRows && s.ahead.Bytes() < s.maxBytes) {
		if err := s.step(&s.rest[0]); errors.Is(err, errEnough) {
			s.rest = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *mergeSide) step(l *leg) error {
	w := s.reader
	if l.stats != nil {
		w.clock.switchTo(l.stats)
		defer w.clock.switchTo(nil)
	}
	switch {
	case l.open != nil:
		legs, err := l.expand()
		s.rest = append(legs, s.rest[1:]...)
		return err
	case w.reader == nil:
		w.begin(l, l.source().NewReader())
	case !s.claimed:
		morsel, err := w.reader.Claim()
		if s.claimed = morsel >= 0; !s.claimed {
			closeAll(l.holds)
			s.rest, w.reader = s.rest[1:], nil
		}
		return err
	default:
		b, err := w.reader.Next()
		if s.claimed = b != nil; err != nil || b == nil {
			return err
		}
		if err := w.head()(b); err != nil {
			return err
		}
	}
	return w.check()
}

// before counts the rows ahead that come before a row of other, or with orEqual, not after it.
func (s *mergeSide) before(other join.Sorted, row int, orEqual bool) int {
	compare := s.ahead.Comparer(other)
	return sort.Search(s.ahead.Len, func(i int) bool {
		c := compare(i, row)
		return c > 0 || c == 0 && !orEqual
	})
}

// take hands over the first n rows ahead. The rest is copied.
func (s *mergeSide) take(n int, account *memory.Account) join.Sorted {
	taken := s.ahead
	s.ahead.Rows = vector.NewRows(s.types(), account)
	b := vector.NewBatch(len(taken.Columns))
	for start := n; start < taken.Len; start += vector.BatchSize {
		taken.Span(b, start, min(vector.BatchSize, taken.Len-start))
		s.ahead.Append(b)
	}
	taken.Len = n
	return taken
}
