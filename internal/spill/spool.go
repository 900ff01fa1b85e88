package spill

import (
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Spool keeps rows in their order: in memory while they fit, and otherwise in a file.
// It has one writer, and after Finish any number of readers.
type Spool struct {
	work    Work
	columns []types.Type
	rows    *vector.Rows
	blocks  *Blocks // nil until it has spilled
	out     blockWriter
	in      Push
}

// NewSpool returns an empty spool.
func NewSpool(w Work, columns []types.Type) *Spool {
	s := &Spool{work: w, columns: columns, rows: vector.NewRows(columns, w.Memory)}
	s.in = w.InBites(columns, s.add)
	return s
}

// Len returns the number of rows, once it is finished.
func (s *Spool) Len() int64 {
	if s.blocks != nil {
		return s.blocks.Rows
	}
	return int64(s.rows.Len)
}

// Append adds a batch.
func (s *Spool) Append(b *vector.Batch) error { return s.in(b) }

func (s *Spool) add(b *vector.Batch) error {
	switch s.rows.Append(b); {
	case s.blocks != nil && s.rows.Len < vector.BatchSize/2 && s.rows.Bytes() < s.work.biteBytes():
		return nil
	case s.blocks != nil:
		return s.write()
	case s.rows.Len <= vector.MaxRows && s.work.Fits(s.rows.Bytes()): // the buffers may double
		return nil
	case s.work.Space == nil:
		return TooManyRows()
	}
	defer s.rows.Free()
	return s.write()
}

func (s *Spool) write() error {
	if s.blocks == nil {
		s.out.file = s.work.newFile()
		s.blocks = &Blocks{columns: s.columns, file: s.out.file}
	}
	defer s.rows.Clear()
	return s.rows.Each(func(b *vector.Batch) error { return s.out.write(s.blocks, b) })
}

// Finish is called after the last Append.
func (s *Spool) Finish() error {
	if s.blocks == nil {
		return nil
	}
	_, err := s.Blocks()
	return err
}

// Blocks is Finish that puts the rows on disk even if they fit, and returns them.
func (s *Spool) Blocks() (*Blocks, error) {
	defer s.rows.Free()
	if err := s.write(); err != nil {
		return nil, err
	}
	return s.blocks, s.out.flush()
}

// Source streams the rows.
func (s *Spool) Source() vector.Source {
	if s.blocks != nil {
		return s.blocks.Source()
	}
	return s.rows.Source()
}

// Each calls f with every row in order, a batch at a time.
func (s *Spool) Each(f Push) error {
	for rows := (Cursor{Reader: s.Source().NewReader()}); ; {
		b, err := rows.Next()
		if b != nil {
			err = f(b)
		}
		if b == nil || err != nil {
			return err
		}
	}
}
