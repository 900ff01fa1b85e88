// Package order owns sorting kept rows.
package order

import (
	"cmp"
	"strings"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Key orders rows by one column, whose type may not NeedsKey.
type Key struct {
	Column     int
	Descending bool
	NullsFirst bool
}

// Compare orders rows a and b by the keys.
func Compare(rows *vector.Rows, keys []Key, a, b int32) int {
	for _, key := range keys {
		if c := key.CompareAcross(rows.Columns[key.Column], a, rows.Columns[key.Column], b); c != 0 {
			return c
		}
	}
	return 0
}

// CompareAcross orders row a of one column and row b of another that is held alike.
func (k Key) CompareAcross(x *vector.Buffer, a int32, y *vector.Buffer, b int32) (c int) {
	if nullA, nullB := x.HasNulls() && x.Nulls()[a], y.HasNulls() && y.Nulls()[b]; nullA || nullB {
		if c = kernel.Bit(nullA) - kernel.Bit(nullB); k.NullsFirst {
			return -c
		}
		return c
	}
	switch x.Kind() {
	case types.IntKind:
		c = cmp.Compare(x.Ints()[a], y.Ints()[b])
	case types.FloatKind:
		c = cmp.Compare(kernel.OrderFloat(x.Ints()[a]), kernel.OrderFloat(y.Ints()[b]))
	case types.WideKind:
		c = x.Wide(int(a)).Cmp(y.Wide(int(b)))
	case types.BytesKind:
		c = strings.Compare(x.String(int(a)), y.String(int(b)))
	}
	if k.Descending {
		return -c
	}
	return c
}
