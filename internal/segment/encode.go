package segment

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

// The layout of a run is in docs/storage.md.
const (
	magic         = "TENONRUN"
	formatVersion = 1
	headerBytes   = 16
	trailerBytes  = 16
)

// The encodings of a column.
const (
	intsEncoding = iota + 1
	widesEncoding
	plainTextEncoding
	codedTextEncoding
	compressedTextEncoding
)

// hugePageBytes is the size of each write. Linux can cache such a write, if it is
// aligned, as one page, which a reader then maps with one fault and one TLB entry.
const hugePageBytes = 2 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the CRC-32C that all stored data uses.
func Checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// An encoder writes arrays as they are in memory, and lists them in the footer.
type encoder struct {
	out    *bufio.Writer // keeps its first error for Flush
	offset int
	sums   []uint32 // by page
	footer []uint64
}

func (e *encoder) words(words ...uint64) { e.footer = append(e.footer, words...) }

var padding [7]byte

// write adds to the body.
func (e *encoder) write(b []byte) {
	for _, b := range [][]byte{b, padding[:-len(b)&7]} {
		for len(b) > 0 {
			if e.offset%pageBytes == 0 {
				e.sums = append(e.sums, 0)
			}
			n, sum := min(len(b), pageBytes-e.offset%pageBytes), &e.sums[len(e.sums)-1]
			_, _ = e.out.Write(b[:n]) // a longer piece would pass the buffer by, and misalign later writes
			*sum, b, e.offset = crc32.Update(*sum, castagnoli, b[:n]), b[n:], e.offset+n
		}
	}
}

func (e *encoder) array(b []byte) {
	e.words(uint64(len(b)))
	e.write(b)
}

// Encode writes the run with each column in one piece, so that a query maps few pages of
// those that it does not read. A run that was decoded is verified and copied as it is.
func (r *Run) Encode(w io.Writer) error { return r.encode(w, len(r.Segments)) }

// EncodeBySegment is Encode with each segment in one piece, for readers that fetch only some.
func (r *Run) EncodeBySegment(w io.Writer) error { return r.encode(w, 1) }

func (r *Run) encode(w io.Writer, stripe int) error {
	if r.Decoded() {
		err := cmp.Or(r.FetchAll(), r.VerifyAll())
		if err == nil {
			_, err = w.Write(r.encoded)
		}
		return err
	}
	e := &encoder{out: bufio.NewWriterSize(w, min(r.Bytes()+4096, hugePageBytes)), footer: []uint64{0}}
	e.write(binary.LittleEndian.AppendUint64([]byte(magic), formatVersion))
	e.words(uint64(len(r.Segments))|uint64(stripe-1)<<32, uint64(len(r.indexes)), uint64(len(r.sketches)), uint64(kernel.Bit(r.sample != nil)))
	for segments := range slices.Chunk(r.Segments, stripe) {
		e.stripe(segments)
	}
	for _, index := range r.indexes {
		index.encode(e)
	}
	for _, sketch := range r.sketches {
		e.array(sketch[:])
	}
	if r.sample != nil {
		e.stripe([]*Segment{r.sample})
	}
	e.footer[0] = uint64(e.offset)
	sums, footer := memory.Cast[byte](e.sums), memory.Cast[byte](e.footer)
	trailer := memory.Cast[byte]([]uint64{uint64(len(footer)), uint64(Checksum(footer))})
	for _, b := range [][]byte{sums, padding[:-len(sums)&7], footer, trailer} {
		_, _ = e.out.Write(b)
	}
	return e.out.Flush()
}

// stripe writes segments column by column.
func (e *encoder) stripe(segments []*Segment) {
	for _, s := range segments {
		e.words(uint64(s.rows), uint64(len(s.columns)), uint64(len(s.bitmaps))|uint64(s.bucket)<<32)
	}
	for field := range segments[0].columns {
		for _, s := range segments {
			s.columns[field].encode(e)
		}
	}
	for _, s := range segments {
		for _, b := range s.bitmaps {
			e.array(memory.Cast[byte](b.starts))
			e.array(memory.Cast[byte](b.words))
		}
	}
}

func (x JoinIndex) encode(e *encoder) {
	stored := hashtable.Counted(x.First)
	if x.Table != nil {
		stored = x.Table.Store()
	}
	e.words(stored.Header[:]...)
	for _, array := range stored.Arrays {
		e.array(array)
	}
	e.array(memory.Cast[byte](x.Order.rows))
}

func (c *Ints) encode(e *encoder) {
	e.words(intsEncoding, uint64(c.width()), uint64(c.all.lo), uint64(c.all.hi))
	e.array(c.stored())
	e.array(memory.Cast[byte](c.blocks))
	e.array(memory.Cast[byte](c.nullFlags))
}

func (c *wides) encode(e *encoder) {
	e.words(widesEncoding)
	e.array(memory.Cast[byte](c.values))
	e.array(memory.Cast[byte](c.nullFlags))
}

func (c *plainText) encode(e *encoder) {
	e.words(plainTextEncoding, uint64(c.ends.shift))
	e.array(memory.Cast[byte](c.ends.bases))
	e.array(memory.Cast[byte](c.ends.distances))
	e.array(memory.Bytes(c.data))
	e.array(memory.Cast[byte](c.nullFlags))
}

func (c *codedText) encode(e *encoder) {
	e.words(codedTextEncoding)
	c.dictionary.encode(e)
	c.codes.encode(e)
}

func (c *compressedText) encode(e *encoder) {
	e.words(compressedTextEncoding)
	c.codes.encode(e)
	e.array(c.storedSymbols())
	e.words(uint64(c.saved))
}
