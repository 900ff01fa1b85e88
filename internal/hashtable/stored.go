package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

// Stored is a Table as it is kept in a file. The arrays are the table's own memory.
type Stored struct {
	Header [7]uint64
	Arrays [6][]byte
}

// Store returns t's parts.
func (t *Table) Store() Stored {
	set := t.set
	if set == nil {
		set = new(KeySet)
	}
	return Stored{
		Header: [...]uint64{uint64(t.layout), uint64(t.rows), uint64(kernel.Bit(t.unique)), uint64(t.shift), uint64(set.Min), uint64(set.Max), uint64(set.Distinct)},
		Arrays: [...][]byte{
			memory.Cast[byte](set.Bits), memory.Cast[byte](t.ranks), memory.Cast[byte](t.slots),
			memory.Cast[byte](t.sorted), memory.Cast[byte](t.directory), memory.Cast[byte](t.entries),
		},
	}
}

// countedLayout is stored for keys that count up, which need no Table.
const countedLayout = 0

// Counted returns what is stored for keys that count up from first, a row each.
func Counted(first int64) Stored {
	return Stored{Header: [7]uint64{0: countedLayout, 4: uint64(first)}}
}

// Counted undoes the function of that name.
func (s Stored) Counted() (first int64, ok bool) {
	return int64(s.Header[4]), s.Header[0] == countedLayout
}

// Load returns the table whose parts these are. It reads none of the arrays.
func (s Stored) Load() *Table {
	h, a := s.Header, s.Arrays
	t := &Table{
		layout: Layout(h[0]), rows: int(h[1]), unique: h[2] != 0, shift: uint(h[3]),
		slots: memory.Cast[int32](a[2]), sorted: memory.Cast[int32](a[3]), directory: memory.Cast[uint64](a[4]), entries: memory.Cast[entry](a[5]),
	}
	if t.layout != Unchained {
		t.set = &KeySet{Min: int64(h[4]), Max: int64(h[5]), Distinct: int(h[6]), Bits: memory.Cast[uint64](a[0])}
	}
	if t.layout == Ranked {
		t.ranks = memory.Cast[int32](a[1])
	}
	return t
}

// Bytes returns the size of the arrays.
func (s Stored) Bytes() (n int) {
	for _, array := range s.Arrays {
		n += len(array)
	}
	return n
}
