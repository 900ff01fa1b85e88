package join

import (
	"math"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// An axis turns a Bound on a column of any type into word <= limit, on 64-bit integers.
// Values that are too wide for that are replaced by their ranks.
type axis struct {
	Bound
	// operand is the place of the probing value, after the keys.
	operand int
	column  *vector.Buffer
	// distinct has a row for each value, in order, if byRank. Value i has the word 2i+1,
	// which leaves the even words for probing values that lie between.
	byRank   bool
	distinct []int32
}

// flip reverses the order of words, when they are XORed with it.
func (a *axis) flip() int64 { return -int64(kernel.Bit(a.Above)) }

// newAxis also returns each row's word, before flip, and a way to free them.
func newAxis(b *Built, operand int) (a *axis, words []int64, free func()) {
	bound, account := b.options.Search.Bounds[operand], b.options.Memory
	a = &axis{Bound: bound, operand: operand, column: b.rows.Columns[bound.Column]}
	if kind := a.column.Kind(); kind == types.IntKind || kind == types.WideKind && leavesRoom(a.column) {
		return a, a.column.Ints(), func() {}
	}
	if words = memory.Alloc[int64](account, b.Len()); a.column.Kind() == types.FloatKind {
		kernel.OrderFloats(words, a.column.Ints())
	} else {
		a.rank(b, words)
	}
	return a, words, func() { memory.Free(account, words) }
}

// leavesRoom reports whether wide values fit in words, with one to spare at each end for
// probing values that do not.
func leavesRoom(column *vector.Buffer) bool {
	if !column.HoldsWords() {
		return false
	}
	lo, hi := kernel.MinMax(column.Ints())
	return lo > math.MinInt64 && hi < math.MaxInt64
}

func (a *axis) rank(b *Built, words []int64) {
	key, nulls := order.Key{Column: a.Column}, a.column.Nulls()
	sorted := order.Sort(b.rows, []order.Key{key}, b.options.Threads, b.options.Memory)
	a.byRank, a.distinct = true, sorted[:0]
	for _, row := range sorted {
		if nulls != nil && nulls[row] {
			break
		}
		if n := len(a.distinct); n == 0 || key.CompareAcross(a.column, a.distinct[n-1], a.column, row) != 0 {
			a.distinct = append(a.distinct, row)
		}
		words[row] = 2*int64(len(a.distinct)) - 1
	}
}

// limits sets the limit of each probing value, and marks in hopeless those that no word meets.
func (a *axis) limits(dst []int64, hopeless []bool, v *vector.Vector) {
	a.words(dst, v)
	for i, null := range v.Nulls() {
		hopeless[i] = hopeless[i] || null
	}
	if a.Slack != 0 {
		lo, hi := math.MinInt64-min(a.Slack, 0), math.MaxInt64-max(a.Slack, 0)
		for i, word := range dst {
			dst[i] = min(max(word, lo), hi) + a.Slack
		}
	}
	flip, strict := a.flip(), int64(kernel.Bit(a.Strict))
	for i, word := range dst {
		if word ^= flip; word-strict > word {
			hopeless[i] = true
		}
		dst[i] = word - strict
	}
}

func (a *axis) words(dst []int64, v *vector.Vector) {
	switch kind := a.column.Kind(); {
	case kind == types.FloatKind:
		kernel.OrderFloats(dst, v.Ints())
	case kind == types.BytesKind:
		placeAmong(dst, v.Strings(), v.Nulls(), a.distinct, func(row int32, s string) int { return strings.Compare(a.column.String(int(row)), s) })
	case a.byRank:
		placeAmong(dst, v.Wides(), v.Nulls(), a.distinct, func(row int32, x types.Int128) int { return a.column.Wide(int(row)).Cmp(x) })
	default:
		if ints, narrow := v.Narrow(); narrow {
			copy(dst, ints)
			return
		}
		for i, x := range v.Wides() {
			var fits bool
			if dst[i], fits = x.Int64(); !fits {
				dst[i] = math.MaxInt64 ^ x.Hi>>63
			}
		}
	}
}

func placeAmong[T string | types.Int128](dst []int64, values []T, nulls []bool, distinct []int32, compare func(int32, T) int) {
	for i, value := range values {
		if nulls == nil || !nulls[i] {
			at, found := slices.BinarySearchFunc(distinct, value, compare)
			dst[i] = int64(2*at + kernel.Bit(found))
		}
	}
}
