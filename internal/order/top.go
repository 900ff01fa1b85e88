package order

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Top keeps, of one worker's rows, not many more than the first N in order.
type Top struct {
	// Rows holds those that may be among the first, in no order.
	Rows   *vector.Rows
	Keys   []Key
	N      int
	Memory *memory.Account

	trimmed  bool // then the first N of Rows are sorted
	spare    *vector.Rows
	kept     []int32
	words    []int64
	selector vector.Selector
}

// Add offers a batch.
func (t *Top) Add(b *vector.Batch) {
	if t.trimmed {
		b = t.selector.Keep(b, t.candidates(b.Columns[t.Keys[0].Column]))
	}
	if t.Rows.Append(b); t.Rows.Len >= 2*t.N+vector.BatchSize/2 {
		t.trim()
	}
}

// candidates returns rows among which are all that do not come after the Nth.
func (t *Top) candidates(v *vector.Vector) []int32 {
	key, column := t.Keys[0], t.Rows.Columns[t.Keys[0].Column]
	last, nulls := column.Value(t.N-1), v.Nulls()
	t.kept = vector.Sized(t.kept, v.Len())
	words, narrow := v.Narrow()
	if nulls == nil && !last.Null && column.HoldsWords() && (narrow || column.Kind() == types.FloatKind) {
		bound := column.Ints()[t.N-1]
		if !narrow {
			t.words = vector.Sized(t.words, v.Len())
			kernel.OrderFloats(t.words, words)
			words, bound = t.words, kernel.OrderFloat(bound)
		}
		if key.Descending {
			return kernel.SelectRange(t.kept, words, bound, math.MaxInt64)
		}
		return kernel.SelectRange(t.kept, words, math.MinInt64, bound)
	}
	n := 0
	if nulls == nil && !last.Null && column.Kind() == types.BytesKind {
		for i, s := range v.Strings() {
			t.kept[n] = int32(i)
			n += kernel.Bit(key.Descending && s >= last.Str || !key.Descending && s <= last.Str)
		}
		return t.kept[:n]
	}
	for i := range v.Len() {
		value, keep := v.Value(i), !key.NullsFirst
		if value.Null {
			keep = last.Null || key.NullsFirst
		} else if !last.Null {
			c := types.Compare(column.Type(), value, last)
			keep = c == 0 || c > 0 == key.Descending
		}
		t.kept[n] = int32(i)
		n += kernel.Bit(keep)
	}
	return t.kept[:n]
}

func (t *Top) trim() {
	if t.spare == nil {
		t.spare = &vector.Rows{}
		for _, column := range t.Rows.Columns {
			t.spare.Columns = append(t.spare.Columns, vector.NewBuffer(column.Type(), t.Memory))
		}
	}
	sorted, b := Sort(t.Rows, t.Keys, 1, t.Memory), vector.NewBatch(len(t.Rows.Columns))
	defer memory.Free(t.Memory, sorted)
	for start := 0; start < t.N; start += vector.BatchSize {
		t.Rows.View(b, sorted[start:min(start+vector.BatchSize, t.N)])
		t.spare.Append(b)
	}
	*t.Rows, *t.spare = *t.spare, *t.Rows
	t.spare.Clear()
	t.trimmed = true
}
