package join

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Filter says which values of one key may have a match, so that a scan can drop
// the others before they reach the join. NULL never passes. Workers share it.
type Filter struct {
	// Set is there for keys of IntKind. With Bits it is exact.
	Set   *hashtable.KeySet
	bloom *hashtable.Bloom
}

// FilterWorth says what the scans would repay, beyond the keys' range and a dense bitmap.
type FilterWorth struct {
	Bloom bool   // which is about as dear to test as the table itself
	Bits  uint64 // of a bitmap, however sparse
}

// Filter implements Table.
func (b *Built) Filter(i int, worth FilterWorth) *Filter {
	key := b.coder.keys[i]
	if key.NullsMatch {
		return nil
	}
	column := b.rows.Columns[key.Column]
	in := hashtable.Input{Memory: b.options.Memory, Threads: b.options.Threads, SpareBits: worth.Bits}
	f := new(Filter)
	if column.Type().Kind() == types.IntKind {
		in.Keys, in.Skip = column.Ints(), column.Nulls()
		if f.Set = b.table.KeySet(); b.coder.form != plainKey || f.Set.Bits == nil && uint64(f.Set.Max-f.Set.Min) < worth.Bits {
			f.Set = hashtable.NewKeySet(in)
		}
		if f.Set.Bits != nil || !worth.Bloom {
			return f
		}
	} else if worth.Bloom {
		in.Keys, in.Skip = b.encodeRows(keyCoder{form: hashedKey, keys: []Key{key}})
	} else {
		return nil
	}
	f.bloom = hashtable.NewBloom(in)
	return f
}

// HasBloom reports whether Select can drop more than Set says.
func (f *Filter) HasBloom() bool { return f.bloom != nil }

// FilterScratch is one worker's space for Select.
type FilterScratch struct {
	rows  []int32
	words []int64
}

// Select returns the positions of the values that may have a match.
func (f *Filter) Select(v *vector.Vector, s *FilterScratch) []int32 {
	s.rows = vector.Sized(s.rows, v.Len())
	var rows []int32
	switch {
	case f.bloom != nil:
		s.words = vector.Sized(s.words, v.Len())
		hashtable.HashColumn(s.words, v)
		rows = f.bloom.Select(s.rows, s.words)
	case f.Set.Bits != nil:
		rows = kernel.SelectBitmap(s.rows, v.Ints(), f.Set.Min, f.Set.Bits)
	default:
		rows = kernel.SelectRange(s.rows, v.Ints(), f.Set.Min, f.Set.Max)
	}
	nulls := v.Nulls()
	if nulls == nil {
		return rows
	}
	n := 0
	for _, row := range rows {
		rows[n] = row
		n += kernel.Bit(!nulls[row])
	}
	return rows[:n]
}
