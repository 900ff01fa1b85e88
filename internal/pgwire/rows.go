package pgwire

import (
	"math"
	"time"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxRowBytes is the largest message that PostgreSQL's clients take.
const maxRowBytes = 1 << 30

// An encoding is a way to write a column's values. The common ones need no types.Value.
type encoding uint8

const (
	anyText encoding = iota
	anyBinary
	heldBytes
	integerText
	binary32
	binary64
	// These are of the other types that are held in 64 bits.
	narrowText
	narrowBinary
)

func encodingOf(t types.Type, binary bool) encoding {
	switch {
	case t.ID == types.Text || t.ID == types.Varchar || t.ID == types.JSON:
		return heldBytes
	case !binary && t.IsInteger():
		return integerText
	case !binary && (t.Kind() == types.IntKind || t.ID == types.Float8):
		return narrowText
	case !binary:
		return anyText
	case t.ID == types.Int4:
		return binary32
	case t.ID == types.Int8 || t.ID == types.Float8:
		return binary64
	case t.Kind() == types.IntKind:
		return narrowBinary
	}
	return anyBinary
}

type column struct {
	typ      types.Type
	encoding encoding
	// These are of the batch at hand.
	values *vector.Vector
	nulls  []bool
	ints   []int64
	strs   []string
}

// A rowWriter makes DataRow messages in the stream's own buffer.
type rowWriter struct {
	stream  *stream
	zone    *time.Location
	columns []column
}

func (w *rowWriter) start(fields []format.Field, f formats, zone *time.Location) {
	w.zone, w.columns = zone, w.columns[:0]
	for i, field := range fields {
		w.columns = append(w.columns, column{typ: field.Type, encoding: encodingOf(field.Type, f.binary(i))})
	}
}

// write sends a batch's rows from start up to end.
func (w *rowWriter) write(b *vector.Batch, start, end int) error {
	defer w.forgetBatch()
	for i := range w.columns {
		c, v := &w.columns[i], b.Columns[i]
		c.values, c.nulls, c.ints, c.strs = v, v.Nulls(), v.Ints(), v.Strings()
	}
	for s, row := w.stream, start; row < end; row++ {
		out := w.appendRow(s.out, row)
		if len(out)-len(s.out) > maxRowBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a row of more than 1 GiB cannot be sent")
		}
		s.out = out // only now, so that a panic leaves no half message
		if err := s.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// forgetBatch keeps an idle connection from holding on to a table's memory.
func (w *rowWriter) forgetBatch() {
	for i, c := range w.columns {
		w.columns[i] = column{typ: c.typ, encoding: c.encoding}
	}
}

func (w *rowWriter) appendRow(out []byte, row int) []byte {
	header := len(out) + 1
	out = be.AppendUint16(append(out, 'D', 0, 0, 0, 0), uint16(len(w.columns)))
	for i := range w.columns {
		c := &w.columns[i]
		switch {
		case c.nulls != nil && c.nulls[row]:
			out = be.AppendUint32(out, math.MaxUint32)
			continue
		case c.encoding == binary32:
			out = be.AppendUint64(out, 4<<32|uint64(uint32(c.ints[row])))
			continue
		}
		out = be.AppendUint32(out, 0)
		start := len(out)
		switch c.encoding {
		case heldBytes:
			out = append(out, c.strs[row]...)
		case integerText:
			out = types.AppendInt(out, c.ints[row])
		case binary64:
			out = be.AppendUint64(out, uint64(c.ints[row]))
		case narrowText:
			out = types.AppendNarrowText(out, c.typ, c.ints[row], w.zone)
		case narrowBinary:
			out = pgbinary.AppendNarrow(out, c.typ, c.ints[row])
		case anyBinary:
			out = pgbinary.Append(out, c.typ, c.values.Value(row))
		case anyText:
			out = types.AppendText(out, c.typ, c.values.Value(row), w.zone)
		}
		be.PutUint32(out[start-4:], uint32(len(out)-start))
	}
	be.PutUint32(out[header:], uint32(len(out)-header))
	return out
}
