package console

import (
	"context"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// maxCellBytes is where a value is cut for the page. A download has all of it.
	maxCellBytes = 32 << 10
	// maxGridRows is the most that one reply holds.
	maxGridRows = 5000
)

// A Column heads a grid.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Class is "number", "moment" or "other", by which the page aligns and charts.
	Class string `json:"class"`
}

// A Row holds each value as its text, so that no digit is lost, or nil for NULL.
type Row []*string

func isNumber(t types.Type) bool {
	return t.IsInteger() || t.ID == types.Numeric || t.ID == types.Float4 || t.ID == types.Float8
}

func columnsOf(fields []format.Field) []Column {
	columns := make([]Column, len(fields))
	for i, field := range fields {
		columns[i] = Column{field.Name, field.Type.String(), "other"}
		if isNumber(field.Type) {
			columns[i].Class = "number"
		} else if field.Type.IsMoment() {
			columns[i].Class = "moment"
		}
	}
	return columns
}

// textOf is PostgreSQL's text for a value that is not NULL, except that a boolean is a word.
func textOf(t types.Type, value types.Value, zone *time.Location) string {
	if t.ID == types.Bool {
		return strconv.FormatBool(value.Int != 0)
	}
	return string(types.AppendText(nil, t, value, zone))
}

func rowOf(fields []format.Field, b *vector.Batch, at int, zone *time.Location) Row {
	row := make(Row, len(fields))
	for i, field := range fields {
		if value := b.Columns[i].Value(at); !value.Null {
			row[i] = new(shortened(textOf(field.Type, value, zone)))
		}
	}
	return row
}

// shortened ends a text that it cuts with a NUL, which no value holds, and its whole length.
func shortened(text string) string {
	if len(text) <= maxCellBytes {
		return text
	}
	end := maxCellBytes
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "\x00" + strconv.Itoa(len(text))
}

// A Grid is a small result, whole.
type Grid struct {
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
}

type gridReceiver struct {
	engine.Discard
	grid   Grid
	fields []format.Field
	zone   *time.Location
}

func (r *gridReceiver) Columns(fields []format.Field) error {
	r.fields, r.grid = fields, Grid{columnsOf(fields), []Row{}}
	return nil
}

func (r *gridReceiver) Batch(b *vector.Batch) error {
	if len(r.grid.Rows)+b.Len > maxGridRows {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "there are more than %d rows to show", maxGridRows)
	}
	for at := range b.Len {
		r.grid.Rows = append(r.grid.Rows, rowOf(r.fields, b, at, r.zone))
	}
	return nil
}

// Read runs one of the page's own queries, in a new session that it makes read-only.
func Read(ctx context.Context, s *engine.Session, sql string) (Grid, error) {
	if err := s.Configure("default_transaction_read_only", "on"); err != nil {
		return Grid{}, err
	}
	out := &gridReceiver{zone: s.Zone()}
	err := s.Run(ctx, sql, out)
	return out.grid, err
}
