package join

import (
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxListedRows is the most rows whose keys are worth looking up one by one.
const maxListedRows = 2 * vector.BatchSize

// Values implements Table.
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

// Values implements Table.
func (a *Arranged) Values(int) (values []types.Value, ok bool) {
	if a.keys.Bits == nil || a.keys.Distinct > maxListedRows {
		return nil, false
	}
	for i, word := range a.keys.Bits {
		for ; word != 0; word &= word - 1 {
			values = append(values, types.Value{Int: a.keys.Min + int64(i*64+bits.TrailingZeros64(word))})
		}
	}
	return values, true
}
