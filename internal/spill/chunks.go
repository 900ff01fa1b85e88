package spill

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	maxChunkRows  = 64 * vector.BatchSize
	maxChunkBytes = 16 << 20
)

// A holder keeps the rows of several workers in memory. It keeps them in chunks, so that
// its size never leaps as that of one growing buffer does.
type holder struct {
	Work
	columns []types.Type
	// overhead is the bytes for each row that using the rows will take.
	overhead int64
	held     atomic.Int64 // rows

	mu     sync.Mutex
	shares []*share
}

// A share is one worker's chunks, in order.
type share struct {
	chunks []*vector.Rows
	rows   int64
	full   bool // whether the last chunk is
}

func (s *share) bytes() (n int64) {
	for _, chunk := range s.chunks {
		n += chunk.Bytes()
	}
	return n
}

func (h *holder) init(w Work, columns []types.Type, overhead int64) {
	h.Work, h.columns, h.overhead = w, columns, overhead
}

func (h *holder) chunkBytes() int64 { return min(h.Allowance()/int64(8*h.Threads), maxChunkBytes) }

func (h *holder) newShare() *share {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := new(share)
	h.shares = append(h.shares, s)
	return s
}

func (h *holder) add(s *share, b *vector.Batch) {
	if len(s.chunks) == 0 || s.full {
		next := vector.NewRows(h.columns, h.Memory)
		if s.full {
			last := s.chunks[len(s.chunks)-1]
			reserveLike(next, last, last.Len, 1)
		}
		s.chunks = append(s.chunks, next)
	}
	last := s.chunks[len(s.chunks)-1]
	last.Append(b)
	s.rows, s.full = s.rows+int64(b.Len), last.Len > maxChunkRows-vector.BatchSize || last.Bytes() >= h.chunkBytes()
	h.held.Add(int64(b.Len))
}

// fits reports whether the rows in memory can stay, with so many bytes beside each.
func (h *holder) fits(overhead int64) bool {
	rows := h.held.Load()
	return h.Space == nil || rows <= vector.MaxRows && h.Fits(rows*overhead)
}

// take removes the chunks of the shares, and returns their rows as one.
func (h *holder) take(shares []*share, threads parallel.Threads) (*vector.Rows, error) {
	var chunks []*vector.Rows
	var rows int64
	for _, s := range shares {
		chunks, rows = append(chunks, s.chunks...), rows+s.rows
		*s = share{}
	}
	switch h.held.Add(-rows); {
	case rows > vector.MaxRows:
		return nil, TooManyRows()
	case len(chunks) == 0:
		return vector.NewRows(h.columns, h.Memory), nil
	}
	return concat(chunks, threads), nil
}

// TooManyRows is the error for more than vector.MaxRows that cannot be split.
func TooManyRows() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "one step of the query must hold more than %d rows", vector.MaxRows)
}

// reserveLike makes room for n rows, and for so many times the text of the pattern.
func reserveLike(rows, pattern *vector.Rows, n int, times float64) {
	for i, column := range rows.Columns {
		_, text := pattern.Columns[i].Text()
		column.Reserve(n, int(1.1*float64(len(text))*times))
	}
}

// concat moves the rows of all parts to the first, a column at a time.
func concat(parts []*vector.Rows, threads parallel.Threads) *vector.Rows {
	all, rest := parts[0], slices.DeleteFunc(parts[1:], func(part *vector.Rows) bool { return part.Len == 0 })
	if len(rest) == 0 {
		return all
	}
	for _, part := range rest {
		all.Len += part.Len
	}
	threads.For(all.Len).Each(len(all.Columns), func(i int) {
		_, text := all.Columns[i].Text()
		size := len(text)
		for _, part := range rest {
			_, text = part.Columns[i].Text()
			size += len(text)
		}
		all.Columns[i].Reserve(all.Len, size)
		for _, part := range rest {
			all.Columns[i].Absorb(part.Columns[i])
		}
	})
	return all
}
