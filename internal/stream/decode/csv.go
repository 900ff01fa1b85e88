package decode

import (
	"cmp"
	"strings"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// csvFormat reads one record as COPY does: an empty field is NULL unless it is quoted.
type csvFormat struct {
	keys      []string // each quoted, with its colon
	delimiter byte
	quoteless bool // a quote is a character like any other
	cell      []byte
}

func newCSVFormat(columns []string, delimiter string) *csvFormat {
	f := &csvFormat{delimiter: cmp.Or(delimiter, ",")[0]}
	for _, name := range columns {
		f.keys = append(f.keys, string(jsonb.AppendQuoted(nil, name))+":")
	}
	return f
}

// appendObject appends a record, which is valid text, as an object of strings.
func (f *csvFormat) appendObject(dst []byte, record string) ([]byte, error) {
	record = strings.TrimSuffix(strings.TrimSuffix(record, "\n"), "\r")
	separator, start := byte('{'), 0
	for _, key := range f.keys {
		if start > len(record) {
			return dst, malformed("the record has fewer than %d fields", len(f.keys))
		}
		length, err := f.readCell(record[start:])
		if err != nil {
			return dst, err
		}
		if dst = append(append(dst, separator), key...); length == 0 {
			dst = append(dst, "null"...)
		} else {
			dst = jsonb.AppendQuoted(dst, memory.String(f.cell))
		}
		separator, start = ',', start+length+1
	}
	if start <= len(record) {
		return dst, malformed("the record has more than %d fields", len(f.keys))
	}
	return append(dst, '}'), nil
}

// readCell sets the cell to the first field of text, and returns how long that is as written.
func (f *csvFormat) readCell(text string) (length int, _ error) {
	f.cell = f.cell[:0]
	quoted := false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"' && quoted && has(text, at+1, '"'):
			f.cell = append(f.cell, c)
			at++
		case c == '"' && !f.quoteless:
			quoted = !quoted
		case c == f.delimiter && !quoted:
			return at, nil
		case (c == '\n' || c == '\r') && !quoted:
			return 0, malformed("a message must hold one record")
		default:
			f.cell = append(f.cell, c)
		}
	}
	if quoted {
		return 0, malformed("unterminated CSV quoted field")
	}
	return len(text), nil
}
