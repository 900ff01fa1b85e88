package segment

import (
	"sync"
	"unsafe"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment/fsst"
	"github.com/tenondb/tenon/internal/vector"
)

// compressedText holds the codes of each value. Unlike those of any other column,
// its strings are made when they are read, and last only as long as their vector's.
type compressedText struct {
	codes   *plainText
	symbols *fsst.Table
	saved   int // bytes
}

// Text is compressed only where that saves much, since it costs every reader.
const (
	minCompressedBytes  = 4 * fsst.TableBytes
	minCompressedLength = 16 // of the average value
	minCompression      = 2
	sampleBytes         = 48 << 10
	maxSampledLength    = 512
)

// compressed returns c in the form that it takes in a file.
func (c *plainText) compressed() column {
	if len(c.data) < max(minCompressedBytes, minCompressedLength*c.Len()) {
		return c
	}
	var sample []string
	for row := 0; row < c.Len(); row += 1 + min(len(c.data), maxSampledLength*c.Len())/sampleBytes {
		value := c.value(row)
		sample = append(sample, value[:min(len(value), maxSampledLength)])
	}
	encoder, ends := fsst.Train(c.data, sample), make([]int64, c.Len()+1)
	codes := make([]byte, 0, len(c.data)/minCompression)
	for row := range c.Len() {
		codes = encoder.Append(codes, c.value(row))
		ends[row+1] = int64(len(codes))
		if done := c.ends.at(row + 1); len(codes)*minCompression > done && (done > sampleBytes || done == len(c.data)) {
			return c
		}
	}
	return &compressedText{symbols: encoder.Table(), saved: len(c.data) - len(codes), codes: &plainText{nullFlags: c.nullFlags, ends: encodeOffsets(ends), data: memory.String(codes)}}
}

func (c *compressedText) Len() int { return c.codes.Len() }

func (c *compressedText) HasNulls() bool { return c.codes.HasNulls() }

func (c *compressedText) bytes() int { return c.codes.bytes() + fsst.TableBytes }

func (c *compressedText) storedSymbols() []byte { return memory.Cast[byte](unsafe.Slice(c.symbols, 1)) }

func (c *compressedText) verifyRow(p *pages, row int) error {
	if err := p.verify(c.storedSymbols()); err != nil {
		return err
	}
	return c.codes.verifyRow(p, row)
}

type decodeSpace struct {
	codes, text []byte
	ends        []int
}

var decodeSpaces = sync.Pool{New: func() any { return new(decodeSpace) }}

func (c *compressedText) Read(dst *vector.Vector, start, n int) {
	space := decodeSpaces.Get().(*decodeSpace)
	defer decodeSpaces.Put(space)
	space.ends = vector.Sized(space.ends, n)
	first := c.codes.ends.at(start)
	for i := range space.ends {
		space.ends[i] = c.codes.ends.at(start+i+1) - first
	}
	c.decode(dst, memory.Bytes(c.codes.data[first:c.codes.ends.at(start+n)]), space)
	c.codes.read(dst, start)
}

func (c *compressedText) Gather(dst *vector.Vector, rows []int32) {
	space := decodeSpaces.Get().(*decodeSpace)
	defer decodeSpaces.Put(space)
	space.ends, space.codes = vector.Sized(space.ends, len(rows)), space.codes[:0]
	for i, row := range rows {
		space.codes = append(space.codes, c.codes.value(int(row))...)
		space.ends[i] = len(space.codes)
	}
	c.decode(dst, space.codes, space)
	c.codes.gather(dst, rows)
}

func (c *compressedText) decode(dst *vector.Vector, codes []byte, space *decodeSpace) {
	space.text = c.symbols.Decode(space.text[:0], codes, space.ends)
	dst.Reset(dst.Type(), len(space.ends))
	text, strs, from := dst.Keep(space.text), dst.Strings(), 0
	for i, end := range space.ends {
		strs[i], from = text[from:end], end
	}
}
