package join

import (
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A keyForm is how a key becomes the one word that a hash table holds.
type keyForm uint8

const (
	plainKey  keyForm = iota // one integer or float, as it is
	packedKey                // integers, as digits in the ranges of the build side
	hashedKey                // a hash, so that each match must be checked
)

type keyCoder struct {
	form   keyForm
	keys   []Key
	digits []digit
}

type digit struct {
	lo, hi int64
}

func newKeyCoder(rows *vector.Rows, keys []Key) keyCoder {
	c := keyCoder{form: packedKey, keys: slices.Clone(keys)}
	for i, key := range keys {
		column := rows.Columns[key.Column]
		// With no NULL to find, a null-safe key is an ordinary one.
		c.keys[i].NullsMatch = key.NullsMatch && column.HasNulls()
		if c.keys[i].NullsMatch || !column.HoldsWords() || len(keys) > 1 && column.Type().Kind() == types.FloatKind {
			c.form = hashedKey
		}
	}
	if c.form == hashedKey {
		return c
	}
	if len(keys) == 1 {
		c.form = plainKey
		return c
	}
	cells := uint64(1)
	for _, key := range keys {
		column := rows.Columns[key.Column]
		lo, hi, count := hashtable.Input{Keys: column.Ints(), Skip: column.Nulls()}.Bounds()
		if count == 0 {
			lo, hi = 0, 0
		}
		var overflow uint64
		if overflow, cells = bits.Mul64(cells, uint64(hi-lo)+1); overflow != 0 || cells == 0 || cells >= 1<<63 {
			c.form = hashedKey
			return c
		}
		c.digits = append(c.digits, digit{lo: lo, hi: hi})
	}
	return c
}

// A keyEncoder is a keyCoder with one worker's space.
type keyEncoder struct {
	keyCoder
	words, column []int64
	skip          []bool
	skipping      bool
}

// encode returns each key's word, and which keys can match nothing; nil if all can.
func (e *keyEncoder) encode(keys *vector.Batch) (words []int64, skip []bool) {
	e.words, e.skipping = vector.Sized(e.words, keys.Len), false
	words = e.words
	for i, key := range keys.Columns {
		if !e.keys[i].NullsMatch && vector.AnyNull(key.Nulls()) {
			skip := e.skipped()
			for row, null := range key.Nulls() {
				skip[row] = skip[row] || null
			}
		}
		switch e.form {
		case plainKey:
			words = e.integers(key)
		case packedKey:
			e.pack(e.integers(key), e.digits[i], i == 0)
		}
	}
	if e.form == hashedKey {
		e.column = vector.Sized(e.column, keys.Len)
		hashtable.HashKeys(words, e.column, keys.Columns)
	}
	if e.skipping {
		return words, e.skip
	}
	return words, nil
}

func (e *keyEncoder) skipped() []bool {
	if !e.skipping {
		e.skip, e.skipping = vector.Sized(e.skip, len(e.words)), true
		clear(e.skip)
	}
	return e.skip
}

// integers returns a key column as words. A value too wide for one is skipped,
// since the build side has none such.
func (e *keyEncoder) integers(key *vector.Vector) []int64 {
	if ints, ok := key.Narrow(); ok {
		return ints
	}
	e.column = vector.Sized(e.column, key.Len())
	if key.Type().Kind() == types.FloatKind {
		kernel.OrderFloats(e.column, key.Ints())
		return e.column
	}
	for row, wide := range key.Wides() {
		var fits bool
		if e.column[row], fits = wide.Int64(); !fits {
			e.skipped()[row] = true
		}
	}
	return e.column
}

func (e *keyEncoder) pack(values []int64, d digit, first bool) {
	if lo, hi := kernel.MinMax(values); lo < d.lo || hi > d.hi {
		skip := e.skipped()
		for row, x := range values {
			skip[row] = kernel.Bit(skip[row])|kernel.Bit(uint64(x-d.lo) > uint64(d.hi-d.lo)) != 0
		}
	}
	if first {
		kernel.MulAdd(e.words, values, 1, -d.lo)
		return
	}
	kernel.MulAdd(e.words, e.words, d.hi-d.lo+1, -d.lo)
	kernel.Add(e.words, e.words, values)
}
