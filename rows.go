package tenon

import (
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// rows is a result as database/sql sees it.
type rows struct {
	cursor *engine.Cursor
	zone   *time.Location
	batch  *vector.Batch // nil at the end
	next   int
	text   []byte
}

// newRows runs a statement as far as its first rows, so that an early error is the query's own.
func newRows(s *session, cursor *engine.Cursor) (driver.Rows, error) {
	batch, err := cursor.Next()
	if err != nil {
		return nil, exported(err)
	}
	return &rows{cursor: cursor, zone: s.Zone(), batch: batch}, nil
}

func (r *rows) Close() error {
	r.cursor.Close()
	r.batch = nil
	return nil
}

func (r *rows) Next(dest []driver.Value) (err error) {
	if r.batch != nil && r.next == r.batch.Len {
		if r.batch, err = r.cursor.Next(); err != nil {
			return exported(err)
		}
		r.next = 0
	}
	if r.batch == nil {
		return io.EOF
	}
	for i := range dest {
		dest[i] = r.goValue(r.cursor.Fields[i].Type, r.batch.Columns[i].Value(r.next))
	}
	r.next++
	return nil
}

// goValue copies a value out of its batch.
func (r *rows) goValue(t types.Type, v types.Value) driver.Value {
	if v.Null {
		return nil
	}
	switch t.ID {
	case types.Bool:
		return v.Int != 0
	case types.Int2, types.Int4, types.Int8:
		return v.Int
	case types.Float4, types.Float8:
		return v.Float
	case types.Text, types.Varchar:
		return strings.Clone(v.Str)
	case types.Bytea, types.JSON, types.JSONB:
		return []byte(v.Str)
	case types.Date, types.Timestamp, types.Timestamptz:
		switch {
		case t.IsInfinite(v.Int):
		case t.ID == types.Date:
			return time.Unix(v.Int*(types.Day/types.Second), 0).UTC()
		case t.ID == types.Timestamp:
			return time.UnixMicro(v.Int).UTC()
		default:
			return time.UnixMicro(v.Int).In(r.zone)
		}
	}
	r.text = types.AppendText(r.text[:0], t, v, r.zone)
	return string(r.text)
}

func (r *rows) Columns() []string { return format.Names(r.cursor.Fields) }

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	return reflect.TypeOf(r.goValue(r.cursor.Fields[i].Type, types.Value{}))
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.cursor.Fields[i].Type.CatalogName())
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	switch t := r.cursor.Fields[i].Type; {
	case !t.IsText() && t.ID != types.Bytea:
		return 0, false
	case t.Length > 0:
		return int64(t.Length), true
	}
	return math.MaxInt64, true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if t := r.cursor.Fields[i].Type; t.ID == types.Numeric && !t.Loose {
		return int64(t.Precision), int64(t.Scale), true
	}
	return 0, 0, false
}
