package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

// Trace shows allow each part of a stored table's arrays that a Cursor would read
// for the keys, before it reads that part itself. It stops at the first refusal.
func (t *Table) Trace(keys []int64, allow func(read []byte) bool) {
	trace := t.traceDense
	if t.layout == Unchained {
		trace = t.traceUnchained
	}
	for i := 0; i < len(keys) && trace(keys[i], allow); {
		i++
	}
}

func (t *Table) traceUnchained(key int64, allow func([]byte) bool) bool {
	pair := t.directory[kernel.Hash(uint64(key))>>t.shift:][:2]
	return allow(memory.Cast[byte](pair)) && allow(memory.Cast[byte](t.entries[pair[0]>>tagBits:pair[1]>>tagBits]))
}

func (t *Table) traceDense(key int64, allow func([]byte) bool) bool {
	offset := uint64(key - t.set.Min)
	if t.layout == Direct && t.unique {
		return allow(memory.Cast[byte](t.slots[min(offset, uint64(len(t.slots)-1)):][:1]))
	}
	offset = min(offset, uint64(len(t.set.Bits)*64-1))
	word := t.set.Bits[offset/64:][:1]
	if !allow(memory.Cast[byte](word)) {
		return false
	}
	if word[0]>>(offset%64)&1 == 0 {
		return true
	}
	if t.ranks != nil && !allow(memory.Cast[byte](t.ranks[offset/64:][:1])) {
		return false
	}
	pair := t.slots[t.slot(key):][:2]
	return allow(memory.Cast[byte](pair)) && (t.unique || allow(memory.Cast[byte](t.sorted[pair[0]:pair[1]])))
}
