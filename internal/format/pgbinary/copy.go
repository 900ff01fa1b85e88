package pgbinary

import (
	"bytes"
	"context"
	"io"
	"math"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	signature = "PGCOPY\n\xff\r\n\x00"
	// opening has no flags and no extension.
	opening = signature + "\x00\x00\x00\x00\x00\x00\x00\x00"
	closing = "\xff\xff"
	// morselRows is how many rows a worker takes at a time.
	morselRows = 32 * vector.BatchSize
)

// NewWriter writes as COPY TO does in binary format, which takes no options.
func NewWriter(out io.Writer, fields []format.Field, options []format.Option) (format.Writer, error) {
	appendRows := func(dst []byte, b *vector.Batch) []byte {
		for row := range b.Len {
			dst = be.AppendUint16(dst, uint16(len(fields)))
			for i, field := range fields {
				dst = AppendField(dst, field.Type, b.Columns[i].Value(row))
			}
		}
		return dst
	}
	w := &textio.Writer{Out: out, Opening: opening, Closing: closing, NewAppend: func() textio.AppendFunc { return appendRows }}
	return w, format.Setters{}.Apply(options, nil)
}

// RowEnd returns where the first row ends in something that a Writer wrote.
func RowEnd(written []byte) int {
	rest, _ := cutRow(bytes.TrimPrefix(written, []byte(opening)))
	return len(written) - len(rest)
}

// cutRow returns what follows a row, or the closing.
func cutRow(data []byte) (rest []byte, ok bool) {
	if len(data) < 2 {
		return nil, false
	}
	rest, ok = data[2:], true
	for n := int16(be.Uint16(data)); n > 0 && ok; n-- {
		_, rest, ok = cutField(rest)
	}
	return rest, ok
}

func badCopy(cause string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, cause, args...)
}

func cutShort() error { return badCopy("unexpected EOF in COPY data") }

func wrongFieldCount(got, want int) error {
	return badCopy("row field count is %d, expected %d", got, want)
}

// CutHeader returns what follows the header of a binary COPY.
func CutHeader(data []byte) (rows []byte, _ error) {
	data, signed := bytes.CutPrefix(data, []byte(signature))
	if !signed || len(data) < 4 {
		return nil, badCopy("COPY file signature not recognized")
	}
	if be.Uint32(data) > math.MaxUint16 {
		return nil, badCopy("unrecognized critical flags in COPY file header")
	}
	extension, data, ok := cutField(data[4:])
	if !ok || extension == nil {
		return nil, badCopy("invalid COPY file header (wrong length)")
	}
	return data, nil
}

// IsClosing reports whether data is what follows the last row.
func IsClosing(data []byte) bool { return string(data) == closing }

// A table is rows whose lengths have been checked.
type table struct {
	fields  []format.Field
	rows    int
	morsels [][]byte // each from its first row to the end
}

// Open reads the Data of a request as its Target.
func Open(request format.Request) (format.Table, error) {
	if err := (format.Setters{}).Apply(request.Options, nil); err != nil {
		return nil, err
	}
	data, err := CutHeader(request.Data)
	if err != nil {
		return nil, err
	}
	t := &table{fields: request.Target}
	for ; len(data) > 0 && !IsClosing(data); t.rows++ {
		rest, ok := cutRow(data)
		switch {
		case !ok:
			return nil, cutShort()
		case bytes.HasPrefix(data, []byte(closing)):
			return nil, badCopy("received copy data after EOF marker")
		case int(int16(be.Uint16(data))) != len(t.fields):
			return nil, wrongFieldCount(int(int16(be.Uint16(data))), len(t.fields))
		case t.rows%morselRows == 0:
			t.morsels = append(t.morsels, data)
		}
		data = rest
	}
	return t, nil
}

func (t *table) Name() string { return format.Stdin }

func (t *table) Fields() []format.Field { return t.fields }

func (t *table) Stats() stats.Table { return stats.RowCount(t.rows) }

func (t *table) Guessed() bool { return false }

func (t *table) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	return &scan{table: t, wanted: options.Fields}, nil
}

type scan struct {
	*table
	wanted  []int
	claimed atomic.Int64
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) Progress() float64 {
	return min(float64(s.claimed.Load())/float64(len(s.morsels)+1), 1)
}

func (s *scan) Close() error { return nil }

func (s *scan) NewReader() vector.Reader { return &reader{scan: s, decoder: NewDecoder(s.fields)} }

type reader struct {
	*scan
	data     []byte
	row, end int
	decoder  *Decoder
	batch    vector.Batch
}

func (r *reader) Claim() (int, error) {
	morsel := int(r.claimed.Add(1) - 1)
	if morsel >= len(r.morsels) {
		return -1, nil
	}
	r.data, r.row, r.end = r.morsels[morsel], morsel*morselRows, min((morsel+1)*morselRows, r.rows)
	return morsel, nil
}

func (r *reader) Next() (*vector.Batch, error) {
	if r.batch.Len = min(r.end-r.row, vector.BatchSize); r.batch.Len == 0 {
		return nil, nil
	}
	all, rest, err := r.decoder.Decode(r.data, r.batch.Len, r.row+1)
	if err != nil {
		return nil, err
	}
	r.data, r.row, r.batch.Columns = rest, r.row+all.Len, r.batch.Columns[:0]
	for _, field := range r.wanted {
		r.batch.Columns = append(r.batch.Columns, all.Columns[field])
	}
	return &r.batch, nil
}
