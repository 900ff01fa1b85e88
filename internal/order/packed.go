package order

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// minPackedRows is how many rows make it worth finding the ranges of their keys.
const minPackedRows = 256

// A field is the bits that an integer key takes in a word that it shares with others.
type field struct {
	Key
	column *vector.Buffer
	lo     int64
	// span is the greatest distance from lo. With NULLs there is one code more.
	span  uint64
	width int
}

// leadingFields returns the first keys, for as long as they are integers that fit one word.
func (s sorter) leadingFields() (fields []field) {
	free := 64
	for _, key := range s.keys {
		column := s.rows.Columns[key.Column]
		if !column.HoldsWords() || column.Kind() == types.FloatKind {
			break
		}
		lo, hi := kernel.MinMax(column.Ints())
		f := field{Key: key, column: column, lo: lo, span: uint64(hi - lo)}
		if f.width = bits.Len64(f.span + uint64(kernel.Bit(column.HasNulls()))); f.span>>62 != 0 || f.width > free {
			break
		}
		fields, free = append(fields, f), free-f.width
	}
	return fields
}

// sortPacked sorts all rows by several integer keys at once, if the keys begin with those.
func (s sorter) sortPacked(entries, spare []entry) (done bool) {
	if len(s.keys) < 2 || len(entries) < minPackedRows {
		return false
	}
	fields := s.leadingFields()
	if len(fields) < 2 {
		return false
	}
	s.threads = s.threads.For(len(entries))
	s.threads.Split(len(entries), func(_, start, end int) {
		for i := start; i < end; i++ {
			entries[i].word = 0
		}
		for _, f := range fields {
			f.appendTo(entries[start:end], start)
		}
	})
	// The last of them stands for all: rows that tie go on to the key after it.
	if sortWords(entries, spare, s.threads); len(fields) < len(s.keys) {
		s.keys = s.keys[len(fields)-1:]
		s.sortTies(entries, spare, fields[len(fields)-1].column, 0)
	}
	return true
}

// appendTo shifts the field into the words of the rows from start on.
func (f field) appendTo(entries []entry, start int) {
	nulls, least, null := f.column.Nulls(), uint64(0), f.span+1
	if nulls != nil && f.NullsFirst {
		least, null = 1, 0
	}
	for i, value := range f.column.Ints()[start:][:len(entries)] {
		code := uint64(value - f.lo)
		if f.Descending {
			code = f.span - code
		}
		if code += least; nulls != nil && nulls[start+i] {
			code = null
		}
		entries[i].word = entries[i].word<<f.width | code
	}
}
