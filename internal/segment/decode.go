package segment

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment/fsst"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
)

// Damaged returns the error for a file whose contents are wrong.
func Damaged(path, cause string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the file %q is damaged: %s", path, fmt.Sprintf(cause, args...)).
		WithHint("Restore the data directory from a backup.")
}

// CheckHeader checks the first 16 bytes of a file: its kind and its format version.
func CheckHeader(path string, data []byte, kind string, newest uint64) error {
	if len(data) < headerBytes || string(data[:8]) != kind {
		return Damaged(path, "it does not start with %s", kind)
	}
	if version := binary.LittleEndian.Uint64(data[8:]); version == 0 || version > newest {
		return sqlerr.New(sqlerr.FeatureNotSupported, "the file %q has format version %d, and this Tenon reads up to %d", path, version, newest).
			WithHint("It is from a later release, or is damaged.")
	}
	return nil
}

// A decoder follows the footer. After a fault it gives zeros, and sets bad.
type decoder struct {
	pages  *pages
	offset int // of the next array
	footer []uint64
	bad    bool
}

func (d *decoder) require(holds bool) bool {
	d.bad = d.bad || !holds
	return !d.bad
}

func (d *decoder) word() (word uint64) {
	if d.require(len(d.footer) > 0) {
		word, d.footer = d.footer[0], d.footer[1:]
	}
	return word
}

// array returns nil for an empty one.
func (d *decoder) array() (b []byte) {
	if length := d.word(); d.require(length <= uint64(len(d.pages.body)-d.offset)) && length > 0 {
		b = d.pages.body[d.offset:][:length:length]
		d.offset += (len(b) + 7) &^ 7
	}
	return b
}

// cover makes e the arrays that were read since start.
func (d *decoder) cover(e *extent, start int) *extent {
	e.pages, e.bytes = d.pages, d.pages.body[start:d.offset]
	return e
}

// A Shape is what a run must hold to be one of a table.
type Shape struct {
	Columns          []types.Type
	Indexes, Bitmaps int
	// Fetch is set for a file that is not all present.
	Fetch Fetch
}

func newDecoder(path string, data []byte) (*decoder, error) {
	if err := CheckHeader(path, data, magic, formatVersion); err != nil {
		return nil, err
	}
	end := len(data) - trailerBytes
	if end < headerBytes || len(data)%8 != 0 {
		return nil, Damaged(path, "it is cut short")
	}
	trailer := memory.Cast[uint64](data[end:])
	start := end - int(trailer[0])
	if trailer[0] > uint64(end) || start%8 != 0 || uint64(Checksum(data[start:end])) != trailer[1] {
		return nil, Damaged(path, "its footer fails its checksum")
	}
	d := &decoder{offset: headerBytes, footer: memory.Cast[uint64](data[start:end])}
	body := d.word()
	count := (body + pageBytes - 1) / pageBytes
	if body < headerBytes || body > uint64(start) || body+(count+1)/2*8 != uint64(start) {
		return nil, Damaged(path, "its size is not what its footer says")
	}
	d.pages = &pages{path: path, body: data[:body], sums: memory.Cast[uint32](data[body:start]), verified: make([]atomic.Uint32, count/32+1)}
	return d, nil
}

// Decode returns the run in data, which is aligned to 8 bytes and which the run
// goes on reading. It reads only the footer.
func Decode(path string, data []byte, shape Shape) (*Run, error) {
	if shape.Fetch != nil {
		if err := shape.Fetch.fetchEnds(data); err != nil {
			return nil, err
		}
	}
	d, err := newDecoder(path, data)
	if err != nil {
		return nil, err
	}
	d.pages.fetch = shape.Fetch
	first, indexes, sketches, samples := d.word(), d.word(), d.word(), d.word()
	count, stripe := uint64(uint32(first)), first>>32+1
	d.require(count > 0 && indexes <= uint64(shape.Indexes) && (sketches == 0 || sketches == uint64(len(shape.Columns))))
	var segments []*Segment
	rows := 0
	for uint64(len(segments)) < count && !d.bad {
		for _, s := range d.stripe(min(stripe, count-uint64(len(segments))), shape.Columns, shape.Bitmaps) {
			segments, rows = append(segments, s), rows+s.rows
		}
	}
	run := &Run{encoded: data, pages: d.pages}
	for range min(indexes, uint64(shape.Indexes)) {
		run.indexes = append(run.indexes, d.index(rows))
	}
	for uint64(len(run.sketches)) < sketches && !d.bad {
		if sketch := d.array(); d.require(len(sketch) == len(stats.Sketch{})) {
			run.sketches = append(run.sketches, (*stats.Sketch)(sketch))
		}
	}
	if samples > 0 {
		for _, s := range d.stripe(1, shape.Columns, 0) {
			run.sample = s
		}
	}
	if !d.require(len(d.footer) == 0) {
		return nil, Damaged(path, "it does not fit its table")
	}
	run.Chain = NewChain(segments)
	return run, nil
}

func (d *decoder) index(rows int) JoinIndex {
	var stored hashtable.Stored
	for i := range stored.Header {
		stored.Header[i] = d.word()
	}
	start := d.offset
	for i := range stored.Arrays {
		stored.Arrays[i] = d.array()
	}
	var x JoinIndex
	var counted bool
	if x.First, counted = stored.Counted(); !counted {
		x = JoinIndex{Table: stored.Load(), extent: d.cover(new(extent), start)}
	}
	start = d.offset
	if order := d.array(); order != nil && d.require(len(order) == 4*rows) {
		x.Order = Order{rows: memory.Cast[int32](order), extent: d.cover(new(extent), start)}
	}
	return x
}

// stripe returns the given number of segments, or after a fault perhaps none.
func (d *decoder) stripe(count uint64, columnTypes []types.Type, bitmaps int) (segments []*Segment) {
	for range count {
		rows, columns, last := int(d.word()), d.word(), d.word()
		if !d.require(rows > 0 && rows <= MaxRows && columns == uint64(len(columnTypes)) && uint32(last) == uint32(bitmaps)) {
			return nil
		}
		s := newSegment(rows, columnTypes, make([]column, len(columnTypes)))
		s.extents, s.bucket, segments = make([]extent, len(columnTypes)), int(last>>32), append(segments, s)
	}
	for field, t := range columnTypes {
		for _, s := range segments {
			start := d.offset
			s.columns[field] = d.column(t.Kind(), s.rows)
			d.cover(&s.extents[field], start)
		}
	}
	for _, s := range segments {
		for range bitmaps {
			start := d.offset
			b := &Bitmap{starts: memory.Cast[uint32](d.array()), words: memory.Cast[uint32](d.array()), maskWords: maskWords(s.rows)}
			d.require(len(b.starts) > 1)
			b.extent, s.bitmaps = d.cover(new(extent), start), append(s.bitmaps, b)
		}
	}
	return segments
}

func (d *decoder) column(kind types.Kind, rows int) column {
	switch encoding := d.word(); {
	case encoding == intsEncoding && kind != types.BytesKind:
		return d.ints(rows)
	case encoding == widesEncoding && kind == types.WideKind:
		c := &wides{values: memory.Cast[types.Int128](d.array()), nullFlags: d.nulls(rows)}
		d.require(len(c.values) == rows)
		return c
	case encoding == plainTextEncoding && kind == types.BytesKind:
		c := d.text(rows)
		d.require(c.Len() == rows)
		return c
	case encoding == codedTextEncoding && kind == types.BytesKind && d.word() == plainTextEncoding:
		c := &codedText{dictionary: d.text(rows)}
		d.require(d.word() == intsEncoding)
		c.codes = d.ints(rows)
		return c
	case encoding == compressedTextEncoding && kind == types.BytesKind && d.word() == plainTextEncoding:
		if codes, symbols := d.text(rows), d.array(); codes.Len() == rows && len(symbols) == fsst.TableBytes {
			return &compressedText{codes: codes, symbols: &memory.Cast[fsst.Table](symbols)[0], saved: int(uint32(d.word()))}
		}
	}
	d.bad = true
	return nil
}

func (d *decoder) nulls(rows int) nullFlags {
	flags := d.array()
	if !d.require(flags == nil || len(flags) == rows) || flags == nil {
		return nil
	}
	return memory.Cast[bool](flags)
}

func (d *decoder) text(rows int) *plainText {
	ends := offsets{shift: uint(d.word()), bases: memory.Cast[uint32](d.array()), distances: memory.Cast[uint16](d.array())}
	d.require(ends.shift <= maxOffsetShift && len(ends.distances) > 0 && len(ends.bases) == (len(ends.distances)-1)>>ends.shift+1)
	return &plainText{ends: ends, data: memory.String(d.array()), nullFlags: d.nulls(rows)}
}

func (d *decoder) ints(rows int) *Ints {
	width := d.word()
	c := &Ints{n: rows, all: bounds{lo: int64(d.word()), hi: int64(d.word())}}
	stored := d.array()
	c.blocks, c.nullFlags = memory.Cast[bounds](d.array()), d.nulls(rows)
	padding := kernel.TriplesPadding * kernel.Bit(width == 3)
	d.require(uint64(len(stored)) == width*uint64(rows)+uint64(padding) && len(c.blocks) == (rows+BlockRows-1)/BlockRows)
	switch width {
	case 0:
		c.packed = counting{}
	case 1:
		c.packed = packedAs[uint8](stored)
	case 2:
		c.packed = packedAs[uint16](memory.Cast[uint16](stored))
	case 3:
		c.packed = triples{stored}
	case 4:
		c.packed = packedAs[uint32](memory.Cast[uint32](stored))
	default:
		c.packed = packedAs[uint64](memory.Cast[uint64](stored))
		d.require(width == 8)
	}
	return c
}
