package tenon

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	arrowformat "github.com/tenondb/tenon/internal/format/arrow"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// An Appender gathers rows for a table, and adds them at each [Appender.Flush].
// Until then they are on the Go heap, outside the memory budget. It holds nothing
// else, and needs no closing. It serves one goroutine.
type Appender struct {
	db      *DB
	target  engine.Target
	fields  []format.Field
	builder *format.Builder
	row     []types.Value
}

// NewAppender returns an appender for some columns of a table, or for all if none
// is named. The others take their defaults. Names are exact, as if quoted, and an
// empty schema is public.
func (db *DB) NewAppender(ctx context.Context, schema, table string, columns ...string) (*Appender, error) {
	s, err := db.newSession()
	if err != nil {
		return nil, err
	}
	fields, err := s.TargetFields(ctx, engine.Target{Schema: schema, Table: table, Columns: columns})
	if err := cmp.Or(exported(err), s.Close()); err != nil {
		return nil, err
	}
	return &Appender{
		db: db, target: engine.Target{Schema: schema, Table: table, Columns: format.Names(fields)},
		fields: fields, builder: format.NewBuilder(fields, nil), row: make([]types.Value, len(fields)),
	}, nil
}

// AppendRow copies a row, whose values are converted as the arguments of a query
// are. If it fails, the earlier rows stay and this one is left out.
func (a *Appender) AppendRow(values ...any) (err error) {
	if len(values) != len(a.fields) {
		return exported(sqlerr.New(sqlerr.BadCopyFileFormat, "the row has %d values, and %d are expected", len(values), len(a.fields)))
	}
	for i, x := range values {
		if a.row[i], err = sqlValue(a.fields[i].Type, x, time.UTC); err != nil {
			return exported(sqlerr.From(err).WithDetail("The column is %q.", a.fields[i].Name))
		}
	}
	a.builder.Add(a.row...)
	return nil
}

// AppendArrow copies a record batch that has the appender's columns, by name and
// in any order. If it fails, the earlier rows stay and the whole batch is left out.
func (a *Appender) AppendArrow(batch arrow.RecordBatch) error {
	return exported(arrowformat.Append(a.builder.Rows(), a.fields, batch, time.UTC))
}

// Flush adds the gathered rows in one transaction: all of them or, with an error,
// none. Keys and NOT NULL are checked here. Either way the appender is then empty.
func (a *Appender) Flush(ctx context.Context) error {
	rows := a.builder.Rows()
	if rows.Len == 0 {
		return nil
	}
	defer rows.Clear()
	s, err := a.db.newSession()
	if err != nil {
		return err
	}
	err = s.Load(ctx, a.target, func(request format.Request) (format.Table, error) {
		if !slices.Equal(request.Target, a.fields) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "the columns of %q have changed type since the appender was made", a.target.Table)
		}
		return format.InMemory("appender", a.fields, rows), nil
	})
	return cmp.Or(exported(err), s.Close())
}
