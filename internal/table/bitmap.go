package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// withBitmaps gives a segment on the heap the table's bitmap indexes.
func (l *layout) withBitmaps(s *segment.Segment, budget *memory.Account) *segment.Segment {
	if len(s.Bitmaps()) == len(l.bitmaps) {
		return s
	}
	bitmaps := make([]*segment.Bitmap, len(l.bitmaps))
	for i, field := range l.bitmaps {
		bitmaps[i] = bitmapOf(rankRows(s, field, l.types[field], budget))
	}
	return s.WithBitmaps(bitmaps)
}

// rankRows is rank for a segment's column. Of coded text it sorts only the dictionary.
func rankRows(s *segment.Segment, field int, t types.Type, budget *memory.Account) []int32 {
	coded, ok := s.Column(field).(vector.CodedColumn)
	if !ok {
		return rank(s.Column(field), t, budget)
	}
	byCode, ranks := append([]int32{0}, rank(coded.Dictionary(), t, budget)...), make([]int32, s.Rows())
	coded.ReadCodes(ranks, 0)
	for row, code := range ranks {
		ranks[row] = byCode[code+1]
	}
	return ranks
}

// rank numbers the distinct values from 1 in ascending order, and NULL as 0.
func rank(values vector.Column, t types.Type, budget *memory.Account) []int32 {
	account := memory.Temporary(budget)
	defer account.Close()
	held, form, b := vector.NewRows([]types.Type{keyTypeOf(t)}, account), new(keyForm), vector.NewBatch(1)
	for start := 0; start < values.Len(); start += vector.BatchSize {
		b.Len = min(vector.BatchSize, values.Len()-start)
		b.Columns[0].SetSpan(t, values, start, b.Len)
		held.Append(&vector.Batch{Len: b.Len, Columns: form.of(b)})
	}
	keys, nulls := []order.Key{{NullsFirst: true}}, held.Columns[0].Nulls()
	ranks, last := make([]int32, values.Len()), int32(0)
	sorted := order.Sort(held, keys, 1, account)
	for i, row := range sorted {
		if (nulls == nil || !nulls[row]) && (i == 0 || order.Compare(held, keys, sorted[i-1], row) != 0) {
			last++
		}
		ranks[row] = last
	}
	return ranks
}

// bitmapOf sorts the rows by rank, by counting.
func bitmapOf(ranks []int32) *segment.Bitmap {
	next := make([]int32, slices.Max(ranks)+2) // a list's start while it is filled, and then its end
	for _, rank := range ranks {
		next[rank+1]++
	}
	for rank := range next[1:] {
		next[rank+1] += next[rank]
	}
	rows := make([]int32, len(ranks))
	for row, rank := range ranks {
		rows[next[rank]] = int32(row)
		next[rank]++
	}
	b, start := segment.NewBitmap(len(ranks)), int32(0)
	for rank, end := range next {
		if rank == 0 || end > start {
			b.Add(rows[start:end])
		}
		start = end
	}
	return b
}
