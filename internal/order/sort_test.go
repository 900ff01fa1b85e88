package order

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

var columnTypes = []types.Type{types.Of(types.Int8), types.Of(types.Float8), types.Of(types.Bytea), types.Decimal(38, 0), types.Of(types.Int8), types.Of(types.Int8)}

// randomValue favours ties, and texts that are prefixes of each other.
func randomValue(r *rand.Rand, spread int64) types.Value {
	n := r.Int64N(spread) - spread/2
	return types.Value{
		Null:  r.IntN(30) == 0,
		Int:   n,
		Float: []float64{float64(n), math.NaN(), math.Copysign(0, -1), math.Inf(-1)}[max(r.IntN(12)-8, 0)],
		Str:   strings.Repeat("\x00", r.IntN(3)*r.IntN(80)) + strings.Repeat("\xff", int(n&3)),
		Wide:  types.Int128{Hi: n % 2, Lo: uint64(n)},
	}
}

func TestSortAndTopAgreeWithAStableSort(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		var keys []Key
		for _, column := range r.Perm(len(columnTypes))[:1+r.IntN(4)] {
			keys = append(keys, Key{Column: column, Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
		}
		if seed%4 == 0 { // integers that share a word, and then the others
			keys = append([]Key{{Column: 4, Descending: seed%8 == 0, NullsFirst: seed%3 == 0}, {Column: 5, NullsFirst: seed%5 == 0}}, keys...)
		}
		rows, b, spread := vector.NewRows(columnTypes, nil), vector.NewBatch(len(columnTypes)), int64(1)<<r.IntN(62)
		top := &Top{Rows: vector.NewRows(columnTypes, nil), Keys: keys, N: 1 + r.IntN(300)}
		for range []int{1, 3, 40}[seed%3] {
			b.Len = 1 + r.IntN(vector.BatchSize)
			for i, v := range b.Columns {
				v.Reset(columnTypes[i], b.Len)
				for row := range b.Len {
					v.Set(row, randomValue(r, spread))
				}
			}
			rows.Append(b)
			top.Add(b)
		}
		want := Sort(rows, nil, 1, nil)
		slices.SortStableFunc(want, func(a, b int32) int { return Compare(rows, keys, a, b) })
		if !slices.Equal(Sort(rows, keys, 3, nil), want) {
			t.Fatalf("seed %d: the order by %v differs", seed, keys)
		}
		kept := Sort(top.Rows, keys, 1, nil)
		for i := range min(top.N, rows.Len) {
			for _, key := range keys {
				if key.CompareAcross(top.Rows.Columns[key.Column], kept[i], rows.Columns[key.Column], want[i]) != 0 {
					t.Fatalf("seed %d: row %d of the top by %v differs", seed, i, keys)
				}
			}
		}
	}
}
