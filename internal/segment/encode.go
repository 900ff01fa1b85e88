package segment

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"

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
)

// A segment smaller than this is sketched when it is needed, and not ahead.
const minSketchedRows = 2 * BlockRows

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the CRC-32C that all stored data uses.
func Checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// An encoder writes arrays as they are in memory, and lists them in the footer.
type encoder struct {
	out    *bufio.Writer // keeps its first error for Flush
	offset int
	footer []uint64
}

func (e *encoder) words(words ...uint64) { e.footer = append(e.footer, words...) }

func (e *encoder) write(b []byte) {
	var padding [7]byte
	_, _ = e.out.Write(b)
	_, _ = e.out.Write(padding[:-len(b)&7])
	e.offset += (len(b) + 7) &^ 7
}

func (e *encoder) array(b []byte) {
	e.words(uint64(e.offset), uint64(len(b)), uint64(Checksum(b)))
	e.write(b)
}

// Encode writes the run. One that was decoded is verified first, so that damage
// never gets a new checksum.
func (r *Run) Encode(w io.Writer) error {
	if err := r.VerifyAll(); err != nil {
		return err
	}
	e := &encoder{out: bufio.NewWriterSize(w, min(r.Bytes()+4096, 1<<20))}
	e.write(binary.LittleEndian.AppendUint64([]byte(magic), formatVersion))
	e.words(uint64(len(r.Segments)), uint64(len(r.indexes)))
	for _, s := range r.Segments {
		e.words(uint64(s.rows), uint64(len(s.columns)))
		for field, c := range s.columns {
			if c.encode(e); s.rows < minSketchedRows {
				e.array(nil)
			} else {
				e.array(s.Sketch(field)[:])
			}
		}
	}
	for _, index := range r.indexes {
		stored := index.Store()
		e.words(stored.Header[:]...)
		for _, array := range stored.Arrays {
			e.array(array)
		}
	}
	footer := memory.Cast[byte](e.footer)
	e.write(footer)
	e.write(memory.Cast[byte]([]uint64{uint64(len(footer)), uint64(Checksum(footer))}))
	return e.out.Flush()
}

func (c *Ints) encode(e *encoder) {
	e.words(intsEncoding, uint64(c.width()*kernel.Bit(!c.counts)), uint64(c.all.lo), uint64(c.all.hi))
	e.array(c.stored()[:c.n*c.width()*kernel.Bit(!c.counts)])
	e.array(memory.Cast[byte](c.blocks))
	e.array(memory.Cast[byte](c.nullFlags))
}

func (c *wides) encode(e *encoder) {
	e.words(widesEncoding)
	e.array(memory.Cast[byte](c.values))
	e.array(memory.Cast[byte](c.nullFlags))
}

func (c *plainText) encode(e *encoder) {
	e.words(plainTextEncoding)
	e.array(memory.Cast[byte](c.ends))
	e.array(memory.Bytes(c.data))
	e.array(memory.Cast[byte](c.nullFlags))
}

func (c *codedText) encode(e *encoder) {
	e.words(codedTextEncoding)
	c.dictionary.encode(e)
	c.codes.encode(e)
}
