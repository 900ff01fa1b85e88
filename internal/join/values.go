package join

import (
	"slices"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxListedRows is the most rows whose keys are worth looking up one by one.
const maxListedRows = 2 * vector.BatchSize

// Values returns the distinct values of key i, which last as long as b. It reports
// false if there are too many rows, or if NULL may match.
func (b *Built) Values(i int) (values []types.Value, ok bool) {
	key := b.coder.keys[i]
	if key.NullsMatch || b.Len() > maxListedRows {
		return nil, false
	}
	column := b.rows.Columns[key.Column]
	for row := range b.Len() {
		if value := column.Value(row); !value.Null {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(x, y types.Value) int { return types.Compare(column.Type(), x, y) })
	return slices.Compact(values), true
}
