package segment

import (
	"encoding/binary"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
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

// A check holds the checksums of one column or index.
type check struct {
	path, what string
	arrays     [][]byte
	sums       []uint32
	once       sync.Once
	err        error
}

func (c *check) run() error {
	c.once.Do(func() {
		// Reading a mapping faults if the file has been cut short, or the disk fails.
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			if recover() != nil {
				c.err = Damaged(c.path, "%s cannot be read", c.what)
			}
		}()
		for i, array := range c.arrays {
			if Checksum(array) != c.sums[i] {
				c.err = Damaged(c.path, "%s fails its checksum", c.what)
			}
		}
	})
	return c.err
}

// A decoder follows the footer. After a fault it gives zeros, and sets bad.
type decoder struct {
	path   string
	data   []byte
	footer []uint64
	check  *check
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
	offset, length, sum := d.word(), d.word(), d.word()
	if d.require(offset%8 == 0 && offset <= uint64(len(d.data)) && length <= uint64(len(d.data))-offset) && length > 0 {
		b = d.data[offset : offset+length : offset+length]
		d.check.arrays, d.check.sums = append(d.check.arrays, b), append(d.check.sums, uint32(sum))
	}
	return b
}

// Decode returns the run in data, which is aligned to 8 bytes and which the run
// goes on reading. It reads only the footer.
func Decode(path string, data []byte, columns []types.Type, indexes int) (*Run, error) {
	if err := CheckHeader(path, data, magic, formatVersion); err != nil {
		return nil, err
	}
	end := len(data) - trailerBytes
	if end < headerBytes || len(data)%8 != 0 {
		return nil, Damaged(path, "it is cut short")
	}
	trailer := memory.Cast[uint64](data[end:])
	if trailer[0] > uint64(end) || trailer[0]%8 != 0 || uint64(Checksum(data[end-int(trailer[0]):end])) != trailer[1] {
		return nil, Damaged(path, "its footer fails its checksum")
	}
	d := &decoder{path: path, data: data, footer: memory.Cast[uint64](data[end-int(trailer[0]) : end])}
	count := d.word()
	d.require(d.word() == uint64(indexes))
	var segments []*Segment
	for uint64(len(segments)) < count && !d.bad {
		segments = append(segments, d.segment(len(segments), columns))
	}
	run := &Run{indexChecks: []*check{}}
	for i := range indexes {
		var stored hashtable.Stored
		d.check = &check{path: path, what: fmt.Sprint("index ", i+1)}
		for i := range stored.Header {
			stored.Header[i] = d.word()
		}
		for i := range stored.Arrays {
			stored.Arrays[i] = d.array()
		}
		run.indexes, run.indexChecks = append(run.indexes, stored.Load()), append(run.indexChecks, d.check)
	}
	if !d.require(len(d.footer) == 0) {
		return nil, Damaged(path, "it does not fit its table")
	}
	run.Chain = NewChain(segments)
	return run, nil
}

func (d *decoder) segment(number int, columnTypes []types.Type) *Segment {
	rows := int(d.word())
	if !d.require(rows > 0 && rows <= MaxRows && d.word() == uint64(len(columnTypes))) {
		return nil
	}
	s := newSegment(rows, columnTypes, make([]column, len(columnTypes)))
	for field, t := range columnTypes {
		d.check = &check{path: d.path, what: fmt.Sprintf("column %d of segment %d", field+1, number+1)}
		s.columns[field], s.checks = d.column(t.Kind(), rows), append(s.checks, d.check)
		if sketch := d.array(); len(sketch) == len(stats.Sketch{}) {
			s.sketches[field] = func() *stats.Sketch { return (*stats.Sketch)(sketch) }
		}
	}
	return s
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
	return &plainText{ends: memory.Cast[uint32](d.array()), data: memory.String(d.array()), nullFlags: d.nulls(rows)}
}

func (d *decoder) ints(rows int) *Ints {
	width := d.word()
	c := &Ints{n: rows, all: bounds{lo: int64(d.word()), hi: int64(d.word())}}
	stored := d.array()
	c.blocks, c.nullFlags = memory.Cast[bounds](d.array()), d.nulls(rows)
	d.require(uint64(len(stored)) == width*uint64(rows) && len(c.blocks) == (rows+BlockRows-1)/BlockRows)
	switch width {
	case 0:
		c.counts, c.packed = true, counting()[:rows]
	case 1:
		c.packed = packedAs[uint8](stored)
	case 2:
		c.packed = packedAs[uint16](memory.Cast[uint16](stored))
	case 4:
		c.packed = packedAs[uint32](memory.Cast[uint32](stored))
	default:
		c.packed = packedAs[uint64](memory.Cast[uint64](stored))
		d.require(width == 8)
	}
	return c
}
