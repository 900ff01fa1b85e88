package vector

import (
	"bytes"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
)

// A Buffer is a Column that grows by appending. It copies what it is given into
// counted, pointer-free memory. Appending invalidates what was read from it.
type Buffer struct {
	typ     types.Type
	kind    types.Kind
	account *memory.Account
	n       int
	repeats bool

	ints  []int64 // also wide values, until one does not fit
	wides []types.Int128
	ends  []int64 // value i is bytes[ends[i]:ends[i+1]]
	bytes []byte
	nulls []bool
}

// NewBuffer returns an empty buffer.
func NewBuffer(t types.Type, account *memory.Account) *Buffer {
	return &Buffer{typ: t, kind: t.Kind(), account: account}
}

// Type returns the SQL type of the values.
func (b *Buffer) Type() types.Type { return b.typ }

// Len implements Column.
func (b *Buffer) Len() int { return b.n }

// HasNulls implements Column.
func (b *Buffer) HasNulls() bool { return b.nulls != nil }

// ServeAsDictionary declares that b is complete and that its rows will be viewed
// many times each, so that its row numbers are worth using as codes.
func (b *Buffer) ServeAsDictionary() { b.repeats = true }

// Ints returns the values of IntKind, or the bits of those of FloatKind.
func (b *Buffer) Ints() []int64 { return b.ints }

// Nulls returns which rows are NULL; nil if none is.
func (b *Buffer) Nulls() []bool { return b.nulls }

// String returns value i of BytesKind.
func (b *Buffer) String(i int) string { return memory.String(b.bytes[b.ends[i]:b.ends[i+1]]) }

// Wide returns value i of WideKind.
func (b *Buffer) Wide(i int) types.Int128 {
	if b.wides == nil {
		return types.Widen(b.ints[i])
	}
	return b.wides[i]
}

// Value returns row i.
func (b *Buffer) Value(i int) types.Value {
	switch {
	case b.nulls != nil && b.nulls[i]:
		return types.Null
	case b.kind == types.IntKind:
		return types.Value{Int: b.ints[i]}
	case b.kind == types.FloatKind:
		return types.Value{Float: memory.Cast[float64](b.ints)[i]}
	case b.kind == types.WideKind:
		return types.Value{Wide: b.Wide(i)}
	}
	return types.Value{Str: b.String(i)}
}

func appendTo[T any](account *memory.Account, s, more []T) []T {
	old := len(s)
	s = memory.Extend(account, s, old+len(more))
	copy(s[old:], more)
	return s
}

// Append adds the rows of v.
func (b *Buffer) Append(v *Vector) {
	if v.n == 0 {
		return
	}
	ints, narrow := v.Narrow()
	switch {
	case b.kind == types.BytesKind:
		b.appendStrings(v.strs, v.nulls)
	case b.kind != types.WideKind || narrow && b.wides == nil:
		b.ints = appendTo(b.account, b.ints, ints)
	default:
		b.appendWides(v.Wides())
	}
	b.appendNulls(v.nulls, v.n)
}

// AppendString adds one value of BytesKind.
func (b *Buffer) AppendString(s string) {
	b.ends = memory.ExtendZeroed(b.account, b.ends, b.n+2)
	b.bytes = appendTo(b.account, b.bytes, memory.Bytes(s))
	b.ends[b.n+1] = int64(len(b.bytes))
	b.appendNulls(nil, 1)
}

func (b *Buffer) appendStrings(strs []string, nulls []bool) {
	b.ends = memory.Extend(b.account, b.ends, b.n+1+len(strs))
	ends, at := b.ends[b.n:], len(b.bytes)
	ends[0] = int64(at)
	for i, s := range strs {
		if nulls == nil || !nulls[i] {
			at += len(s)
		}
		ends[i+1] = int64(at)
	}
	b.bytes = memory.Extend(b.account, b.bytes, at)
	for i, s := range strs {
		copy(b.bytes[ends[i]:ends[i+1]], s)
	}
}

func (b *Buffer) appendWides(wides []types.Int128) {
	if b.wides == nil {
		b.wides = memory.Alloc[types.Int128](b.account, b.n+len(wides))[:b.n]
		for i, x := range b.ints {
			b.wides[i] = types.Widen(x)
		}
		memory.Free(b.account, b.ints)
		b.ints = nil
	}
	b.wides = appendTo(b.account, b.wides, wides)
}

func (b *Buffer) appendNulls(nulls []bool, n int) {
	if b.nulls != nil || AnyNull(nulls) {
		b.nulls = memory.ExtendZeroed(b.account, b.nulls, b.n+n)
		copy(b.nulls[b.n:], nulls)
	}
	b.n += n
}

// AnyNull reports whether any flag is set.
func AnyNull(nulls []bool) bool { return bytes.IndexByte(memory.Cast[byte](nulls), 1) >= 0 }

// Absorb moves the rows of other to the end of b.
func (b *Buffer) Absorb(other *Buffer) {
	if b.kind == types.BytesKind && other.n > 0 {
		base := int64(len(b.bytes))
		b.ends = memory.Extend(b.account, b.ends, b.n+1+other.n)
		for i, end := range other.ends {
			b.ends[b.n+i] = base + end
		}
		b.bytes = appendTo(b.account, b.bytes, other.bytes)
		b.appendNulls(other.nulls, other.n)
	} else {
		var all Vector
		all.SetSpan(b.typ, other, 0, other.n)
		b.Append(&all)
	}
	other.Free()
}

// Clear empties b and keeps its space.
func (b *Buffer) Clear() {
	memory.Free(b.account, b.nulls)
	memory.Free(b.account, b.wides)
	b.n, b.nulls, b.wides = 0, nil, nil
	b.ints, b.ends, b.bytes = b.ints[:0], b.ends[:0], b.bytes[:0]
}

// Free empties b and returns its space.
func (b *Buffer) Free() {
	b.Clear()
	memory.Free(b.account, b.ints)
	memory.Free(b.account, b.ends)
	memory.Free(b.account, b.bytes)
	b.ints, b.ends, b.bytes = nil, nil, nil
}

// Read implements Column.
func (b *Buffer) Read(dst *Vector, start, n int) {
	if b.kind == types.BytesKind {
		dst.Reset(dst.typ, n)
		for i := range dst.strs {
			dst.strs[i] = b.String(start + i)
		}
	} else {
		dst.begin(dst.typ, n)
		dst.flat = true
		if b.wides != nil {
			dst.wides = b.wides[start : start+n]
		} else {
			dst.ints, dst.narrow = b.ints[start:start+n], b.kind == types.WideKind
		}
	}
	if b.nulls != nil {
		dst.nulls = b.nulls[start : start+n]
	}
}

// Gather implements Column.
func (b *Buffer) Gather(dst *Vector, rows []int32) {
	switch {
	case b.kind == types.BytesKind:
		dst.Reset(dst.typ, len(rows))
		strs := dst.strs[:len(rows)]
		kernel.Prefetch(b.ends, rows)
		for i, row := range rows {
			strs[i] = b.String(int(row))
		}
		if kernel.Uncached(b.bytes) {
			kernel.PrefetchStrings(strs)
		}
	case b.wides != nil:
		dst.Reset(dst.typ, len(rows))
		Gather(dst.wides, b.wides, rows)
	default:
		Gather(dst.ResetInts(dst.typ, len(rows)), b.ints, rows)
	}
	if b.nulls != nil {
		Gather(dst.WriteNulls(), b.nulls, rows)
	}
}

// HoldsWords reports whether every value is in Ints, as wide values that fit are.
func (b *Buffer) HoldsWords() bool { return b.kind != types.BytesKind && b.wides == nil }

// Text returns the values of BytesKind: value i is data[ends[i]:ends[i+1]].
func (b *Buffer) Text() (ends []int64, data []byte) { return b.ends, b.bytes }

// Kind returns the form in which the values are held.
func (b *Buffer) Kind() types.Kind { return b.kind }

// Bytes returns the size of the values, without spare space.
func (b *Buffer) Bytes() int64 {
	return int64(8*(len(b.ints)+len(b.ends)) + 16*len(b.wides) + len(b.bytes) + len(b.nulls))
}

// Reserve makes room for so many rows, and bytes of text, in all.
func (b *Buffer) Reserve(rows, text int) {
	switch {
	case b.kind == types.BytesKind:
		b.ends, b.bytes = memory.Reserve(b.account, b.ends, rows+1), memory.Reserve(b.account, b.bytes, text)
	case b.wides != nil:
		b.wides = memory.Reserve(b.account, b.wides, rows)
	default:
		b.ints = memory.Reserve(b.account, b.ints, rows)
	}
}
