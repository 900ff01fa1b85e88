package textio

import (
	"context"
	"sync"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/vector"
)

// A Decoder turns chunks into batches for one worker.
type Decoder interface {
	Start(c *Chunk)
	// Next returns the chunk's next batch, or nil at its end.
	Next() (*vector.Batch, error)
}

// A Table is a format.Table over text files.
type Table struct {
	*Input
	Columns []format.Field
	// Sampled says that the columns were found from a sample.
	Sampled bool
	// Rows is the number of rows, if they were all examined.
	Rows int64
	// NewDecoder returns a decoder whose batches have the given fields.
	NewDecoder func(fields []int) Decoder

	once    sync.Once
	summary *summary
}

// Fields implements format.Table.
func (t *Table) Fields() []format.Field { return t.Columns }

// Guessed implements format.Table.
func (t *Table) Guessed() bool { return t.Sampled }

// Misfit returns the error for a value that its column cannot hold. If the
// columns came from a sample, it asks for a thorough look.
func (t *Table) Misfit(c *Chunk, at int, column string, cause error) error {
	if t.Sampled {
		// This one is rarely seen, so the lines are not worth counting.
		e := sqlerr.New(sqlerr.From(cause).Code, "%s, column %q: %v", c.File.Path, column, sqlerr.From(cause).Message)
		e.Cause = format.ErrGuessFailed
		return e
	}
	return c.Place(at).InColumn(column, cause)
}

// Stats implements format.Table.
func (t *Table) Stats() stats.Table {
	t.once.Do(func() { t.summary = summarize(t) })
	return t.summary
}

// Scan implements format.Table.
func (t *Table) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	return &scan{splitter: newSplitter(t.Parts, options.Skipped, t.morselSize()), table: t, fields: options.Fields}, nil
}

type scan struct {
	*splitter
	table  *Table
	fields []int
}

func (s *scan) Morsels() int { return len(s.parts) + int(s.table.size()/int64(s.blockSize)) }

func (s *scan) NewReader() vector.Reader {
	return &reader{Decoder: s.table.NewDecoder(s.fields), splitter: s.splitter}
}

type reader struct {
	Decoder
	splitter *splitter
	buffer   []byte
	file     int
}

// File implements format.FileReader.
func (r *reader) File() int { return r.file }

func (r *reader) Claim() (int, error) {
	c, number, err := r.splitter.next(&r.buffer)
	if c == nil || err != nil {
		return -1, err
	}
	r.file = r.splitter.parts[c.Part].Number
	r.Start(c)
	return number, nil
}
