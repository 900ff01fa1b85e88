package csv

import (
	"io"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// NewWriter writes as PostgreSQL's COPY TO does. The format is csv or text.
func NewWriter(out io.Writer, formatName string, fields []format.Field, options []format.Option, zone *time.Location) (format.Writer, error) {
	o, err := readCopyOptions(formatName, copyTo, fields, options)
	if err != nil {
		return nil, err
	}
	w := &textio.Writer{Out: out, Encoding: o.storage.Encoding}
	w.NewAppend = func() textio.AppendFunc { return o.newEncoder(zone).AppendRows }
	if o.header {
		w.Opening = string(o.newEncoder(zone).AppendHeader(nil))
	}
	return w, nil
}

// An Encoder prints rows for one worker.
type Encoder struct {
	*copyOptions
	zone    *time.Location
	special [256]bool // the bytes that need quotes or a backslash
	cell    []byte
}

// NewEncoder returns the encoder of COPY's csv format with no options.
func NewEncoder(fields []format.Field, zone *time.Location) *Encoder {
	return defaultCopyOptions("csv", fields).newEncoder(zone)
}

func (o *copyOptions) newEncoder(zone *time.Location) *Encoder {
	e := &Encoder{copyOptions: o, zone: zone}
	special := []byte{o.delimiter, o.quote, '\n', '\r'}
	if o.syntax == postgresText {
		special = append(special, escapedBytes...)
	}
	for _, c := range special {
		e.special[c] = true
	}
	return e
}

// AppendHeader appends the line of column names.
func (e *Encoder) AppendHeader(dst []byte) []byte {
	for i, name := range e.names {
		if i > 0 {
			dst = append(dst, e.delimiter)
		}
		dst = e.appendField(dst, name, false)
	}
	return append(dst, '\n')
}

// AppendRows appends a line for each row.
func (e *Encoder) AppendRows(dst []byte, b *vector.Batch) []byte {
	for row := range b.Len {
		for i, v := range b.Columns[:len(e.names)] {
			if i > 0 {
				dst = append(dst, e.delimiter)
			}
			if value := v.Value(row); value.Null {
				dst = append(dst, e.null...)
			} else {
				e.cell = types.AppendText(e.cell[:0], e.fields[i].Type, value, e.zone)
				dst = e.appendField(dst, memory.String(e.cell), e.forceQuote[i])
			}
		}
		dst = append(dst, '\n')
	}
	return dst
}

func (e *Encoder) appendField(dst []byte, text string, forceQuote bool) []byte {
	plain := 0
	for plain < len(text) && !e.special[text[plain]] {
		plain++
	}
	switch {
	case e.syntax == postgresText:
		return e.appendEscaped(append(dst, text[:plain]...), text[plain:])
	// Unquoted, the one would be NULL, and the other would end the data for older readers.
	case plain == len(text) && !forceQuote && text != e.null && (text != endMarker || len(e.names) > 1):
		return append(dst, text...)
	}
	dst = append(dst, e.quote)
	for _, c := range []byte(text) {
		if c == e.quote || c == e.escape {
			dst = append(dst, e.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, e.quote)
}

func (e *Encoder) appendEscaped(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if e.special[c] {
			if i := strings.IndexByte(escapedBytes, c); i >= 0 {
				c = escapeLetters[i]
			}
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}
