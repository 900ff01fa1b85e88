package engine

import (
	"context"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/vector"
)

// A Scroll is a statement whose rows can be read in any order, and more than once. It
// computes them only as they are wanted, and keeps those in a temporary file.
type Scroll struct {
	*Cursor
	// Rows holds those so far. It is nil until a result set has begun.
	Rows *spill.Tape

	work    spill.Work
	failure error
}

// OpenScroll returns a scroll that will Run a statement. The caller closes it.
func (s *Session) OpenScroll(sql string) *Scroll {
	space := &spill.Space{Disk: &s.db.disk, FileBytes: s.settings.fileBytes}
	return &Scroll{Cursor: s.OpenText(context.Background(), sql), work: spill.Work{Space: space, Memory: memory.Temporary(s.db.budget)}}
}

// Len returns the number of rows so far.
func (s *Scroll) Len() int64 {
	if s.Rows == nil {
		return 0
	}
	return s.Rows.Len()
}

// Whole reports whether the statement has ended well, so that there are no more rows.
func (s *Scroll) Whole() bool { return s.ended && s.failure == nil }

// Reach runs the statement on until it has given so many rows, or has ended. If ctx
// ends meanwhile, so does the statement. The rows before a failure can still be read.
func (s *Scroll) Reach(ctx context.Context, rows int64) error {
	for s.Len() < rows && !s.Whole() {
		if s.failure != nil {
			return s.failure
		}
		stop := context.AfterFunc(ctx, s.cancel)
		if ctx.Err() != nil {
			s.cancel() // at once, so that a statement that is yet to start never does
		}
		s.failure = s.step()
		stop()
	}
	return nil
}

func (s *Scroll) step() error {
	b, err := s.Next()
	if s.Rows == nil && (b != nil || s.Fields != nil) {
		s.Rows = spill.NewTape(s.work, format.Types(s.Fields))
	}
	if b == nil {
		return err
	}
	if err = s.Rows.Append(&vector.Batch{Len: b.Len, Columns: b.Columns[:len(s.Fields)]}); err != nil {
		s.Cursor.Close()
	}
	return s.session.settle(err)
}

// Close ends the statement, and removes the file.
func (s *Scroll) Close() {
	s.Cursor.Close()
	s.work.Memory.Close()
}
