package hashtable

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// The keys spread as the batches go on, and NULLs come late, so that each table
// passes through several layouts.
func TestGroupsNumberKeysAsAMapDoes(t *testing.T) {
	all := []types.Type{types.Of(types.Int8), types.Of(types.Text), types.Of(types.Float8), types.Decimal(30, 0)}
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		keyTypes := make([]types.Type, 1+r.IntN(3))
		for i := range keyTypes {
			keyTypes[i] = all[r.IntN(6)%len(all)]
		}
		groups, want, growth := NewGroups(keyTypes, 0, nil), map[[3]types.Value]int32{}, 1+r.IntN(4)
		rising, risingBatches := int64(-5), int(seed%4*4)
		batches := 12
		if seed%15 == 0 { // enough to leave the cache
			batches = 100
		}
		for batch := range batches {
			n := 1 + r.IntN(vector.BatchSize)
			rows, keys := make([][3]types.Value, n), vector.NewBatch(len(keyTypes)).Columns
			for i, key := range keys {
				key.Reset(keyTypes[i], n)
				for row := range rows {
					rows[row][i] = valueOf(keyTypes[i], r.Int64N(2<<min(batch*growth, 17+int(seed%2)*30))-int64(batch))
					if batch < risingBatches {
						rising += r.Int64N(3) << (seed % 3 * 8)
						rows[row][i] = valueOf(keyTypes[i], rising)
					}
					if batch > 3*i+2 && seed%5 > 1 && r.IntN(20) == 0 {
						rows[row][i] = types.Null
					}
					key.Set(row, rows[row][i])
				}
			}
			found, got := make([]int32, n), make([]int32, n)
			groups.Find(found, keys, new(GroupScratch))
			before := int32(groups.Len())
			groups.Insert(got, keys)
			for i, key := range keys {
				groups.ReadKey(key, i, got)
			}
			for row, key := range rows {
				if _, ok := want[key]; !ok {
					want[key] = int32(len(want))
				}
				wantFound := want[key]
				if wantFound >= before {
					wantFound = -1
				}
				if got[row] != want[key] || found[row] != wantFound {
					t.Fatalf("seed %d: %v is group %d, found as %d; want %d and %d", seed, key, got[row], found[row], want[key], wantFound)
				}
				for i := range keys {
					if keys[i].Value(row) != key[i] {
						t.Fatalf("seed %d: %v reads back as %v", seed, key[i], keys[i].Value(row))
					}
				}
			}
		}
	}
}

func valueOf(t types.Type, n int64) types.Value {
	switch t.Kind() {
	case types.BytesKind:
		return types.Value{Str: strconv.FormatInt(n, 10)}
	case types.FloatKind:
		return types.Value{Float: float64(n) / 4}
	case types.WideKind:
		return types.Value{Wide: types.Int128{Lo: uint64(n / 3), Hi: n % 3}}
	default:
		return types.Value{Int: n}
	}
}

type narrowColumn struct {
	*vector.Buffer
	distances []uint8
	base      int64
}

func (c narrowColumn) Distances() ([]uint8, int64) { return c.distances, c.base }

// Columns with different bases give one value different distances.
func TestGroupsOfNarrowColumns(t *testing.T) {
	r, typ := rand.New(rand.NewPCG(1, 0)), types.Of(types.Int8)
	groups, want := NewGroups([]types.Type{typ}, 0, nil), map[int64]int32{}
	for _, base := range []int64{0, 0, -7, 100, 0} {
		column, span := narrowColumn{Buffer: vector.NewBuffer(typ, nil), base: base}, 1+r.IntN(256)
		for range 2 * vector.BatchSize {
			column.distances = append(column.distances, uint8(r.IntN(span)))
			column.Append(vector.New(typ, types.Value{Int: base + int64(column.distances[column.Len()])}))
		}
		for batch := range 20 {
			key, got := new(vector.Vector), make([]int32, vector.BatchSize-batch)
			rows := make([]int32, len(got))
			for i := range rows {
				rows[i] = r.Int32N(int32(column.Len()))
			}
			if key.SetView(typ, column, rows, false); batch%2 == 0 {
				key.SetSpan(typ, column, r.IntN(vector.BatchSize), len(got))
			}
			before := len(want)
			groups.Insert(got, []*vector.Vector{key})
			for row, value := range key.Ints() {
				if _, ok := want[value]; !ok {
					want[value] = int32(len(want))
				}
				if got[row] != want[value] {
					t.Fatalf("%d is group %d, want %d", value, got[row], want[value])
				}
			}
			if len(groups.Added()) != len(want)-before {
				t.Fatalf("%d rows began a group, want %d", len(groups.Added()), len(want)-before)
			}
		}
	}
}
