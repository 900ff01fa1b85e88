package spill

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/minio/minlz"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A block is one batch. Only the process that wrote it reads it, so it has no version.
//
//	column   = flags:1 [NULL flags as bytes] values
//	values   = integers | floats or wide values as bytes | lengths as integers, text as bytes
//	integers = width:1 least:8 and each one's distance from that, in so many bytes
//	bytes    = size:8, and that many; they are in MinLZ if its top bit is set

const (
	hasNulls = 1 << iota
	isWide

	compressed = 1 << 63
	// maxExpansion is the most that bytes may shrink by, so that a reader can bound them.
	maxExpansion = 1 << 12
)

type encoder struct {
	lengths []int64
	text    []byte
}

// encode appends b to dst, and returns also the bytes that it takes in a vector.Rows.
func (e *encoder) encode(dst []byte, b *vector.Batch) (_ []byte, held int64) {
	for _, v := range b.Columns {
		flags, nulls := len(dst), v.Nulls()
		dst, held = append(dst, 0), held+8*int64(b.Len)
		if vector.AnyNull(nulls) {
			dst[flags] |= hasNulls
			dst = appendBytes(dst, memory.Cast[byte](nulls[:b.Len]))
		}
		switch ints, narrow := v.Narrow(); {
		case narrow:
			dst = appendIntegers(dst, ints[:b.Len])
		case v.Type().Kind() == types.FloatKind:
			dst = appendBytes(dst, memory.Cast[byte](ints[:b.Len]))
		case v.Type().Kind() == types.WideKind:
			dst[flags] |= isWide
			dst, held = appendBytes(dst, memory.Cast[byte](v.Wides()[:b.Len])), held+8*int64(b.Len)
		default:
			e.lengths, e.text = vector.Sized(e.lengths, b.Len), e.text[:0]
			for i, s := range v.Strings()[:b.Len] {
				if nulls != nil && nulls[i] {
					s = ""
				}
				e.lengths[i], e.text = int64(len(s)), append(e.text, s...)
			}
			dst, held = appendBytes(appendIntegers(dst, e.lengths), e.text), held+int64(len(e.text))
		}
	}
	return dst, held
}

func appendIntegers(dst []byte, values []int64) []byte {
	lo, hi := kernel.MinMax(values)
	width := [...]int{0, 1, 2, 4, 4, 8, 8, 8, 8}[(bits.Len64(uint64(hi-lo))+7)/8]
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(width)), uint64(lo))
	dst = slices.Grow(dst, width*len(values))
	switch packed := dst[len(dst):][:width*len(values)]; width {
	case 1:
		kernel.Pack(packed, values, lo)
	case 2:
		kernel.Pack(memory.Cast[uint16](packed), values, lo)
	case 4:
		kernel.Pack(memory.Cast[uint32](packed), values, lo)
	case 8:
		kernel.Pack(memory.Cast[uint64](packed), values, lo)
	}
	return dst[:len(dst)+width*len(values)]
}

func appendBytes(dst, data []byte) []byte {
	if bound := minlz.MaxEncodedLen(len(data)); bound > 0 { // it takes up to 8 MiB
		dst = slices.Grow(dst, 8+bound)
		packed, err := minlz.Encode(dst[len(dst)+8:len(dst)+8+bound], data, minlz.LevelFastest)
		if n := len(packed); err == nil && n < len(data) && len(data) <= n*maxExpansion {
			return append(binary.LittleEndian.AppendUint64(dst, uint64(n)|compressed), packed...)
		}
	}
	return append(binary.LittleEndian.AppendUint64(dst, uint64(len(data))), data...)
}

func errDamaged() error {
	return sqlerr.New(sqlerr.DataCorrupted, "a temporary file does not hold what was written to it")
}

// A decoder's batch is valid until its next decode, while the data does not change.
type decoder struct {
	columns []types.Type
	batch   *vector.Batch
	text    [][]byte // by column
	flags   []byte
	lengths []int64

	data    []byte
	damaged bool
}

func newDecoder(columns []types.Type) *decoder {
	return &decoder{columns: columns, batch: vector.NewBatch(len(columns)), text: make([][]byte, len(columns))}
}

func (d *decoder) decode(data []byte, n int) (*vector.Batch, error) {
	d.data, d.damaged, d.batch.Len = data, false, n
	for i := 0; i < len(d.columns) && !d.damaged; i++ {
		d.column(i, n)
	}
	if d.damaged || len(d.data) > 0 {
		return nil, errDamaged()
	}
	return d.batch, nil
}

func (d *decoder) column(i, n int) {
	t, v, flags := d.columns[i], d.batch.Columns[i], d.number(1)
	var nulls []byte
	if flags&hasNulls != 0 {
		nulls = d.bytes(&d.flags)
		d.damaged = d.damaged || len(nulls) != n
	}
	switch {
	case t.Kind() == types.BytesKind:
		v.Reset(t, n)
		d.strings(v.Strings(), &d.text[i])
	case t.Kind() == types.FloatKind:
		d.fill(memory.Cast[byte](v.ResetInts(t, n)), &d.text[i])
	case t.Kind() == types.WideKind && flags&isWide != 0:
		v.Reset(t, n)
		d.fill(memory.Cast[byte](v.Wides()), &d.text[i])
	default:
		d.integers(v.ResetInts(t, n))
	}
	if nulls != nil && !d.damaged {
		for row, isNull := 0, v.WriteNulls(); row < n; row++ {
			isNull[row] = nulls[row] != 0
		}
	}
}

func (d *decoder) take(n uint64) (taken []byte) {
	if d.damaged = d.damaged || n > uint64(len(d.data)); !d.damaged {
		taken, d.data = d.data[:n], d.data[n:]
	}
	return taken
}

func (d *decoder) number(size uint64) uint64 {
	var word [8]byte
	copy(word[:], d.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (d *decoder) integers(dst []int64) {
	width, lo := d.number(1), int64(d.number(8))
	switch packed := d.take(width * uint64(len(dst))); {
	case d.damaged:
	case width == 0:
		vector.Fill(dst, lo)
	case width == 1:
		kernel.Unpack(dst, packed, lo)
	case width == 2:
		kernel.Unpack(dst, memory.Cast[uint16](packed), lo)
	case width == 4:
		kernel.Unpack(dst, memory.Cast[uint32](packed), lo)
	case width == 8:
		kernel.Unpack(dst, memory.Cast[uint64](packed), lo)
	default:
		d.damaged = true
	}
}

func (d *decoder) bytes(space *[]byte) []byte {
	size := d.number(8)
	data := d.take(size &^ compressed)
	if size&compressed == 0 {
		return data
	}
	n, err := minlz.DecodedLen(data)
	if d.damaged = d.damaged || err != nil || n > len(data)*maxExpansion; d.damaged {
		return nil
	}
	*space = slices.Grow((*space)[:0], n)
	data, err = minlz.Decode((*space)[:n], data)
	d.damaged = err != nil
	return data
}

func (d *decoder) fill(dst []byte, space *[]byte) {
	data := d.bytes(space)
	d.damaged = d.damaged || len(data) != len(dst)
	copy(dst, data)
}

func (d *decoder) strings(dst []string, space *[]byte) {
	d.lengths = vector.Sized(d.lengths, len(dst))
	d.integers(d.lengths)
	text := memory.String(d.bytes(space))
	for i, n := range d.lengths {
		if uint64(n) > uint64(len(text)) {
			d.damaged = true
			return
		}
		dst[i], text = text[:n], text[n:]
	}
}
