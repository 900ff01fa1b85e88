package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

var encodings = map[meta.Encoding]encoding.Encoding{
	meta.Plain: &plain.Encoding{}, meta.RLE: &rle.Encoding{BitWidth: 1}, meta.ByteStreamSplit: &bytestreamsplit.Encoding{},
	meta.DeltaBinaryPacked: &delta.BinaryPackedEncoding{}, meta.DeltaLengthByteArray: &delta.LengthByteArrayEncoding{},
	meta.DeltaByteArray: &delta.ByteArrayEncoding{},
}

var errTooFewValues = errors.New("a page has fewer values than it claims")

// A valueDecoder reuses its space, so what it decodes lasts until its next call.
type valueDecoder struct {
	int32s  []int32
	int64s  []int64
	bytes   []byte
	offsets []uint32
	strs    []string
}

// decode makes dst the n values of a page, none of which is NULL.
func (d *valueDecoder) decode(dst *vector.Vector, l *leaf, how meta.Encoding, data []byte, n int) (err error) {
	e := encodings[how]
	if e == nil {
		return sqlerr.Unsupported("encoding %d", how)
	}
	if n == 0 {
		dst.Reset(l.typ, 0)
		return nil
	}
	if err := checkCounts(how, data, n); err != nil {
		return err
	}
	if size := l.plainSize(); how == meta.Plain && size > 0 {
		data = data[:min(len(data), n*size)] // some writers pad the page
	}
	switch l.physical {
	case meta.Boolean:
		if d.bytes, err = e.DecodeBoolean(d.bytes[:0], data); err != nil || len(d.bytes)*8 < n {
			return orTooFew(err)
		}
		for i := range dst.ResetInts(l.typ, n) {
			dst.Ints()[i] = int64(d.bytes[i/8] >> (i % 8) & 1)
		}
		return nil
	case meta.Int32, meta.Float: // the encodings of floats treat them as bits
		if d.int32s, err = e.DecodeInt32(d.int32s[:0], data); err != nil || len(d.int32s) < n {
			return orTooFew(err)
		}
		return l.fromInt32s(dst, d.int32s[:n])
	case meta.Int64, meta.Double:
		if how == meta.Plain && !l.unsigned && len(data) == 8*n { // one copy, where the library makes two
			copy(memory.Cast[byte](dst.ResetInts(l.typ, n)), data)
			return l.adjust(dst.Ints())
		}
		if d.int64s, err = e.DecodeInt64(d.int64s[:0], data); err != nil || len(d.int64s) < n {
			return orTooFew(err)
		}
		return l.fromInt64s(dst, d.int64s[:n])
	}
	if err := d.decodeBytes(l, e, data, n); err != nil {
		return err
	}
	return l.fromBytes(dst, d.strs)
}

func orTooFew(err error) error {
	if err == nil {
		return errTooFewValues
	}
	return err
}

func (l *leaf) plainSize() int {
	switch l.physical {
	case meta.Int32, meta.Float:
		return 4
	case meta.Int64, meta.Double:
		return 8
	case meta.Int96, meta.FixedLenByteArray:
		return l.size
	default:
		return 0
	}
}

func (d *valueDecoder) decodeBytes(l *leaf, e encoding.Encoding, data []byte, n int) (err error) {
	switch {
	case l.physical != meta.ByteArray:
		if d.bytes, err = e.DecodeFixedLenByteArray(d.bytes[:0], data, l.size); err != nil || len(d.bytes)/l.size < n {
			return orTooFew(err)
		}
		d.strs = vector.Sized(d.strs, n)
		for i := range d.strs {
			d.strs[i] = memory.String(d.bytes[i*l.size:][:l.size])
		}
	case e.Encoding() == meta.Plain:
		return d.splitPlain(data, n)
	default:
		if d.bytes, d.offsets, err = e.DecodeByteArray(d.bytes[:0], data, d.offsets[:0]); err != nil || len(d.offsets) <= n {
			return orTooFew(err)
		}
		d.strs = vector.Sized(d.strs, n)
		for i := range d.strs {
			d.strs[i] = memory.String(d.bytes[d.offsets[i]:d.offsets[i+1]])
		}
	}
	return nil
}

// splitPlain finds the values in place, where the library would copy them.
func (d *valueDecoder) splitPlain(data []byte, n int) error {
	if n > len(data)/4 {
		return errTooFewValues
	}
	d.strs = vector.Sized(d.strs, n)
	for i := range d.strs {
		if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
			return fmt.Errorf("value %d of a page runs past its end", i+1)
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		d.strs[i], data = memory.String(data[4:end]), data[end:]
	}
	return nil
}
