package format

import (
	"context"

	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/vector"
)

// InMemory returns a Table of rows that have the fields' types. They must not
// change while it is in use.
func InMemory(name string, fields []Field, rows *vector.Rows) Table {
	return &memoryTable{name: name, fields: fields, rows: rows}
}

type memoryTable struct {
	name   string
	fields []Field
	rows   *vector.Rows
}

func (t *memoryTable) Name() string { return t.name }

func (t *memoryTable) Fields() []Field { return t.fields }

func (t *memoryTable) Stats() stats.Table { return stats.RowCount(t.rows.Len) }

func (t *memoryTable) Guessed() bool { return false }

func (t *memoryTable) Scan(_ context.Context, options ScanOptions) (Scan, error) {
	chosen := &vector.Rows{Len: t.rows.Len}
	for _, field := range options.Fields {
		chosen.Columns = append(chosen.Columns, t.rows.Columns[field])
	}
	return memoryScan{chosen.Source()}, nil
}

type memoryScan struct{ vector.Source }

func (memoryScan) Progress() float64 { return 1 }

func (memoryScan) Close() error { return nil }
