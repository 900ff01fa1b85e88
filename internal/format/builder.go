package format

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Types returns the type of each field.
func Types(fields []Field) []types.Type {
	out := make([]types.Type, len(fields))
	for i, field := range fields {
		out[i] = field.Type
	}
	return out
}

// A Builder gathers rows that come one at a time.
type Builder struct {
	rows  *vector.Rows
	batch *vector.Batch // the rows that are not yet in rows
}

// NewBuilder returns a builder whose rows are counted in account.
func NewBuilder(fields []Field, account *memory.Account) *Builder {
	return &Builder{rows: vector.NewRows(Types(fields), account), batch: vector.NewBatch(len(fields))}
}

// Add copies a row, which has a value for each field.
func (b *Builder) Add(row ...types.Value) {
	for i, v := range b.batch.Columns {
		if b.batch.Len == 0 {
			v.Reset(b.rows.Columns[i].Type(), vector.BatchSize)
		}
		value := row[i]
		if value.Str != "" {
			value.Str = v.Keep(memory.Bytes(value.Str))
		}
		v.Set(b.batch.Len, value)
	}
	if b.batch.Len++; b.batch.Len == vector.BatchSize {
		b.Rows()
	}
}

// Rows returns all the rows so far. The caller may add to them, or clear them.
func (b *Builder) Rows() *vector.Rows {
	if b.batch.Len > 0 {
		for _, v := range b.batch.Columns {
			v.Truncate(b.batch.Len)
		}
		b.rows.Append(b.batch)
		b.batch.Len = 0
	}
	return b.rows
}
