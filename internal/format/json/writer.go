package json

import (
	"io"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// NewWriter writes an object on each line. Its one option, array, puts them in one.
func NewWriter(out io.Writer, fields []format.Field, options []format.Option, zone *time.Location) (format.Writer, error) {
	var array bool
	if err := (format.Setters{"array": format.SetBool(&array)}).Apply(options, nil); err != nil {
		return nil, err
	}
	w, before, after := &textio.Writer{Out: out}, "", "\n"
	if array {
		w.Opening, w.Skip, w.Closing, before, after = "[", len(","), "\n]\n", ",\n", ""
	}
	// A reader keeps only one of the members that share a key.
	named := slices.Clone(fields)
	for i, name := range textio.UniqueNames(format.Names(fields)) {
		named[i].Name = name
	}
	e := NewEncoder(named, zone)
	w.NewAppend = func() textio.AppendFunc {
		return func(dst []byte, b *vector.Batch) []byte {
			for row := range b.Len {
				dst = append(e.AppendObject(append(dst, before...), b, row), after...)
			}
			return dst
		}
	}
	return w, nil
}

// An Encoder prints rows as objects. It is safe for concurrent use.
type Encoder struct {
	fields []format.Field
	keys   [][]byte // what comes before each value
	zone   *time.Location
}

// NewEncoder returns an encoder whose keys are the names of the fields.
func NewEncoder(fields []format.Field, zone *time.Location) *Encoder {
	e := &Encoder{fields: fields, zone: zone}
	for i, field := range fields {
		var key []byte
		if i > 0 {
			key = append(key, ',')
		}
		e.keys = append(e.keys, append(jsonb.AppendQuoted(key, field.Name), ':'))
	}
	return e
}

// AppendObject appends a row, with no line end in it.
func (e *Encoder) AppendObject(dst []byte, b *vector.Batch, row int) []byte {
	dst = append(dst, '{')
	for i, field := range e.fields {
		dst = append(dst, e.keys[i]...)
		value, start := b.Columns[i].Value(row), len(dst)
		if value.Null {
			dst = append(dst, null...)
			continue
		}
		if dst = types.AppendJSON(dst, field.Type, value, e.zone); field.Type.ID != types.JSON && field.Type.Elem != types.JSON {
			continue
		}
		// A json value keeps its own spacing, in which a line end is only a space.
		for at := start; at < len(dst); at++ {
			if dst[at] == '\n' || dst[at] == '\r' {
				dst[at] = ' '
			}
		}
	}
	return append(dst, '}')
}
