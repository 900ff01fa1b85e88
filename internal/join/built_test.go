package join

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// colliding returns a key of two columns whose hash is the same for every a.
func colliding(a int64) [2]int64 {
	return [2]int64{a, int64(bits.RotateLeft64(kernel.Hash(uint64(a)), 29))}
}

func batchOf(keys [][2]int64) *vector.Batch {
	b := vector.NewBatch(2)
	b.Len = len(keys)
	for column, v := range b.Columns {
		for row := range v.ResetInts(types.Of(types.Int8), b.Len) {
			v.Ints()[row] = keys[row][column]
		}
	}
	return b
}

func TestKeysThatHashAlikeDoNotMatch(t *testing.T) {
	x, y, z, far := colliding(1), colliding(2), colliding(3), [2]int64{-1 << 62, 5}
	for _, c := range []struct {
		built   [][2]int64
		collide bool
	}{{[][2]int64{x, far}, false}, {[][2]int64{x, far, x, far}, false}, {[][2]int64{x, y, far, x, y}, true}} {
		rows := &vector.Rows{Len: len(c.built)}
		for _, v := range batchOf(c.built).Columns {
			column := vector.NewBuffer(v.Type(), nil)
			column.Append(v)
			rows.Columns = append(rows.Columns, column)
		}
		table := Build(rows, Options{Keys: []Key{{Column: 0}, {Column: 1}}, Threads: 1})
		if table.coder.form != hashedKey || table.checksFirsts == c.collide {
			t.Fatalf("%v: the form is %d, and checksFirsts is %t", c.built, table.coder.form, table.checksFirsts)
		}
		probes, matcher := [][2]int64{z, y, far, x}, table.NewMatcher()
		var got, want [][2]int32
		for i, probe := range probes {
			for row, key := range c.built {
				if key == probe {
					want = append(want, [2]int32{int32(i), int32(row)})
				}
			}
		}
		matcher.Probe(batchOf(probes))
		for left, right := matcher.Next(); len(left) > 0; left, right = matcher.Next() {
			for j := range left {
				got = append(got, [2]int32{left[j], right[j]})
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v: the pairs are %v, not %v", c.built, got, want)
		}
	}
}
