package encode

import (
	"io"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// holdBytes is how much of a reply is held back. An error within it can still be
// sent as a proper error.
const holdBytes = 64 << 10

// A Stream is a reply on its way out, and the part of a Receiver that all replies share.
type Stream struct {
	Out    io.Writer
	Buffer []byte
}

// Spill sends the buffer if it is full. It waits for a slow client.
func (s *Stream) Spill() error {
	if len(s.Buffer) < holdBytes {
		return nil
	}
	return s.End("")
}

// End sends the buffer, and some last text.
func (s *Stream) End(text string) error {
	_, err := s.Out.Write(append(s.Buffer, text...))
	s.Buffer = s.Buffer[:0]
	return err
}

// CopyOut implements engine.Receiver.
func (*Stream) CopyOut() io.Writer { return noCopy{} }

type noCopy struct{}

func (noCopy) Write([]byte) (int, error) { return 0, sqlerr.Unsupported("COPY TO STDOUT over HTTP") }

// A Row prints the rows of batches as JSON objects or arrays.
type Row struct {
	style       Style
	before      []string // what precedes each value
	open, close byte
}

// NewRow returns a printer of objects that have the given keys, or else of arrays as long.
func NewRow(names []string, asObject bool, style Style) Row {
	r := Row{style: style, open: '[', close: ']'}
	if asObject {
		r.open, r.close = '{', '}'
	}
	for i, name := range names {
		text := Comma(nil, i)
		if asObject {
			text = append(AppendString(text, name), ':')
		}
		r.before = append(r.before, string(text))
	}
	return r
}

// Append prints one row of columns, which begin with one for each name.
func (r Row) Append(dst []byte, columns []*vector.Vector, row int) []byte {
	dst = append(dst, r.open)
	for i, before := range r.before {
		dst = r.style.AppendJSON(append(dst, before...), columns[i].Type(), columns[i].Value(row))
	}
	return append(dst, r.close)
}

// A Table is a Receiver that keeps a small result.
type Table struct {
	Stream
	Fields []format.Field
	Rows   [][]types.Value
}

// Columns implements engine.Receiver.
func (t *Table) Columns(fields []format.Field) error {
	t.Fields = fields
	return nil
}

// Batch implements engine.Receiver.
func (t *Table) Batch(b *vector.Batch) error {
	for i := range b.Len {
		row := make([]types.Value, len(b.Columns))
		for j, column := range b.Columns {
			row[j] = vector.Detach(column.Value(i))
		}
		t.Rows = append(t.Rows, row)
	}
	return nil
}

// Done implements engine.Receiver.
func (*Table) Done(string) error { return nil }
