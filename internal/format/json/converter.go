package json

import (
	"time"

	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A ColumnReader reads JSON values as one type, as COPY FROM does. It serves one worker.
type ColumnReader struct {
	column    column
	converter converter
}

// NewColumnReader returns a reader for a type.
func NewColumnReader(t types.Type, zone *time.Location) *ColumnReader {
	return &ColumnReader{column: exactColumn(t, zone)}
}

// Read makes dst the values, which are valid JSON or empty for NULL, and which it may go
// on pointing into. If one does not fit, Read returns its row.
func (r *ColumnReader) Read(dst *vector.Vector, values []string) (row int, err error) {
	return r.converter.convert(dst, &r.column, values)
}

// A converter is the space in which JSON values become vectors.
type converter struct {
	scalars guess.Converter
	cells   []string
	nulls   []bool
	array   []byte
}

func (d *converter) convert(dst *vector.Vector, c *column, values []string) (row int, err error) {
	if c.isArray {
		return d.convertArrays(dst, c, values)
	}
	return d.convertScalars(dst, c, values)
}

func isNull(value string) bool { return value == "" || value == null }

func (d *converter) convertScalars(dst *vector.Vector, c *column, values []string) (row int, err error) {
	d.cells, d.nulls = vector.Sized(d.cells, len(values)), vector.Sized(d.nulls, len(values))
	var nulls []bool
	for row, value := range values {
		if d.nulls[row] = isNull(value); d.nulls[row] {
			d.cells[row], nulls = "", d.nulls
		} else if d.cells[row], err = c.text(value); err != nil {
			return row, err
		}
	}
	return d.scalars.Convert(dst, &c.reading, d.cells, nulls)
}

func (d *converter) convertArrays(dst *vector.Vector, c *column, values []string) (row int, err error) {
	dst.Reset(c.sqlType(), len(values))
	for row, value := range values {
		if isNull(value) {
			dst.Set(row, types.Null)
			continue
		}
		if d.array, err = c.appendArray(d.array[:0], value); err != nil {
			return row, err
		}
		dst.Set(row, types.Value{Str: dst.Keep(d.array)})
	}
	return 0, nil
}
