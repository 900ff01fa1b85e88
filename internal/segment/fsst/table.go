// Package fsst compresses short strings one by one, by replacing frequent
// sequences of up to 8 bytes with codes of one byte.
//
// It follows Boncz, Neumann and Leis, "FSST: Fast Random Access String
// Compression", VLDB 2020, but has no escape: every byte that occurs has a code of
// its own. So decoding has no branch, and any codes are valid.
package fsst

import (
	"slices"
	"unsafe"
)

const (
	codeCount   = 256
	symbolBytes = 8
	// TableBytes is the size of a Table.
	TableBytes = int(unsafe.Sizeof(Table{}))
)

// A Table says what each code stands for. It is stored as it is.
type Table struct {
	symbols [codeCount]uint64 // the first byte is the lowest
	extra   [codeCount]uint8  // the length, less one
}

// chunkCodes is how many codes are decoded at once; their text stays in the
// first-level cache.
const chunkCodes = 2048

// Decode appends the text of several strings to dst. String i ends at
// codes[ends[i]], and Decode changes ends[i] to where it ends in the result.
func (t *Table) Decode(dst, codes []byte, ends []int) []byte {
	var starts [chunkCodes + 1]uint16
	for done := 0; len(ends) > 0; done += chunkCodes {
		chunk := codes[done:min(done+chunkCodes, len(codes))]
		first := len(dst)
		dst = slices.Grow(dst, (len(chunk)+1)*symbolBytes)
		dst = dst[:first+t.expand(unsafe.Pointer(&dst[:first+1][first]), chunk, &starts)]
		for ; len(ends) > 0 && ends[0] <= done+len(chunk); ends = ends[1:] {
			ends[0] = first + int(starts[ends[0]-done])
		}
	}
	return dst
}

// expand writes a whole word for each code, and notes where each one's text starts.
// Inlined, its loop would run out of registers.
//
//go:noinline
func (t *Table) expand(out unsafe.Pointer, codes []byte, starts *[chunkCodes + 1]uint16) (n int) {
	at := starts[:len(codes)]
	for i, code := range codes {
		at[i] = uint16(n)
		*(*[symbolBytes]byte)(unsafe.Add(out, n)) = *(*[symbolBytes]byte)(unsafe.Pointer(&t.symbols[code]))
		n += int(t.extra[code]%symbolBytes) + 1
	}
	starts[len(codes)] = uint16(n)
	return n
}
