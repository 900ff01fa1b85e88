package encode

import (
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Format is a layout of a SQL result.
type Format struct {
	ContentType         string
	objects, lines, csv bool
}

// Formats holds the formats by their names in lower case.
var Formats = map[string]Format{
	"object":      {ContentType: "application/json", objects: true},
	"array":       {ContentType: "application/json"},
	"objectlines": {ContentType: "text/plain; charset=utf-8", objects: true, lines: true},
	"arraylines":  {ContentType: "text/plain; charset=utf-8", lines: true},
	"csv":         {ContentType: "text/csv; charset=utf-8", lines: true, csv: true},
}

// Headers says which rows go before a result.
type Headers struct{ Names, Types, SQLTypes bool }

// A Result is a Receiver that writes a SQL result.
type Result struct {
	Stream
	Format  Format
	Headers Headers
	Style   Style

	row  Row
	rows int
}

// Columns implements engine.Receiver.
func (r *Result) Columns(fields []format.Field) error {
	names := format.Names(fields)
	r.row = NewRow(names, r.Format.objects, r.Style)
	var native, sql []string
	for _, field := range fields {
		t := catalog.DruidTypeOf(field.Type)
		native, sql = append(native, t.Native), append(sql, t.SQL)
	}
	switch {
	case !r.Headers.Names:
	case r.Format.objects:
		r.objectHeader(native, sql)
	default:
		r.textRow(names)
		if r.Headers.Types {
			r.textRow(native)
		}
		if r.Headers.SQLTypes {
			r.textRow(sql)
		}
	}
	return nil
}

func (r *Result) objectHeader(native, sql []string) {
	r.beginRow()
	b := append(r.Buffer, '{')
	for i, key := range r.row.before {
		switch b = append(b, key...); {
		case r.Headers.Types && r.Headers.SQLTypes:
			b = append(b, `{"type":"`+native[i]+`","sqlType":"`+sql[i]+`"}`...)
		case r.Headers.Types:
			b = append(b, `{"type":"`+native[i]+`"}`...)
		case r.Headers.SQLTypes:
			b = append(b, `{"sqlType":"`+sql[i]+`"}`...)
		default:
			b = append(b, "null"...)
		}
	}
	r.Buffer = append(b, '}')
}

func (r *Result) textRow(texts []string) {
	var columns []*vector.Vector
	for _, text := range texts {
		columns = append(columns, vector.New(types.Of(types.Text), types.Value{Str: text}))
	}
	r.addRow(columns, 0)
}

func (r *Result) beginRow() {
	switch r.rows++; {
	case r.rows > 1 && r.Format.lines:
		r.Buffer = append(r.Buffer, '\n')
	case r.rows > 1:
		r.Buffer = append(r.Buffer, ',')
	case !r.Format.lines:
		r.Buffer = append(r.Buffer, '[')
	}
}

func (r *Result) addRow(columns []*vector.Vector, row int) {
	if r.beginRow(); !r.Format.csv {
		r.Buffer = r.row.Append(r.Buffer, columns, row)
		return
	}
	start := len(r.Buffer)
	for i, column := range columns {
		r.Buffer = r.Style.appendCSV(Comma(r.Buffer, i), column.Type(), column.Value(row))
	}
	if len(r.Buffer) == start { // a blank line would end the result
		r.Buffer = append(r.Buffer, `""`...)
	}
}

// Batch implements engine.Receiver.
func (r *Result) Batch(b *vector.Batch) (err error) {
	for row := 0; row < b.Len && err == nil; row++ {
		r.addRow(b.Columns, row)
		err = r.Spill()
	}
	return err
}

// Done implements engine.Receiver.
func (r *Result) Done(string) error {
	switch {
	case r.Format.lines && r.rows == 0:
		return r.End("\n")
	case r.Format.lines:
		return r.End("\n\n")
	case r.rows == 0:
		return r.End("[]\n")
	}
	return r.End("]\n")
}
