package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const pageBytes = 128 << 10

// The definition levels of an array.
const (
	nullArray = iota
	emptyArray
	nullElement
)

// An encoder compresses one worker's rows into pages, for the writer to line up.
type encoder struct {
	writer  *writer
	columns []columnEncoder
	rows    int64
}

type columnEncoder struct {
	writtenColumn
	field                    format.Field
	definitions, repetitions []uint8
	values                   []byte
	present                  int
	items                    []types.Value
	done                     pages
}

func (w *writer) NewEncoder() format.Encoder {
	e := &encoder{writer: w}
	for i, field := range w.fields {
		e.columns = append(e.columns, columnEncoder{writtenColumn: w.columns[i], field: field, done: noPages()})
	}
	return e
}

func (e *encoder) Encode(b *vector.Batch) (full bool, err error) {
	bytes := 0
	for i := range e.columns {
		c := &e.columns[i]
		for row := 0; row < b.Len && err == nil; row++ {
			if err = c.add(b.Columns[i].Value(row)); err == nil && len(c.values) >= pageBytes {
				err = c.endPage(e.writer.codec)
			}
		}
		bytes += len(c.done.data)
	}
	e.rows += int64(b.Len)
	return e.rows >= 2*groupRows || bytes >= groupBytes, err
}

func (e *encoder) Flush() error {
	for i := range e.columns {
		c := &e.columns[i]
		if err := c.endPage(e.writer.codec); err != nil {
			return err
		}
		e.writer.pending[i].add(c.done)
		c.done = noPages()
	}
	e.writer.rows, e.rows = e.writer.rows+e.rows, 0
	return e.writer.endGroupIfFull()
}

func (c *columnEncoder) add(v types.Value) error {
	t := c.field.Type
	if t.ID != types.Array {
		return c.addEntry(t, v, 1)
	}
	if c.repetitions = append(c.repetitions, 0); v.Null {
		return c.addEntry(t, v, nullArray+1)
	}
	if c.items = types.Elements(c.items[:0], t.Element(), v); len(c.items) == 0 {
		return c.addEntry(t, types.Null, emptyArray+1)
	}
	for i, item := range c.items {
		if i > 0 {
			c.repetitions = append(c.repetitions, 1)
		}
		if err := c.addEntry(t.Element(), item, nullElement+1); err != nil {
			return err
		}
	}
	return nil
}

func appendInt(dst []byte, physical meta.Type, x int64) []byte {
	if physical == meta.Int32 {
		return binary.LittleEndian.AppendUint32(dst, uint32(x))
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(x))
}

// addEntry adds a value at a level, or NULL at the level below.
func (c *columnEncoder) addEntry(t types.Type, v types.Value, level uint8) error {
	if v.Null {
		c.definitions = append(c.definitions, level-1)
		c.done.nulls++
		return nil
	}
	le, be := binary.LittleEndian, binary.BigEndian
	c.definitions = append(c.definitions, level)
	switch {
	case c.physical == meta.Boolean:
		if c.present%8 == 0 {
			c.values = append(c.values, 0)
		}
		c.values[c.present/8] |= byte(v.Int) << (c.present % 8)
	case t.Kind() == types.IntKind:
		c.values, c.done.lo, c.done.hi = appendInt(c.values, c.physical, v.Int), min(c.done.lo, v.Int), max(c.done.hi, v.Int)
	case c.physical == meta.Float:
		c.values = le.AppendUint32(c.values, math.Float32bits(float32(v.Float)))
	case c.physical == meta.Double:
		c.values = le.AppendUint64(c.values, math.Float64bits(v.Float))
	case t.ID == types.Numeric:
		c.values = be.AppendUint64(be.AppendUint64(c.values, uint64(v.Wide.Hi)), v.Wide.Lo)
	case t.ID == types.UUID:
		bytes := types.UUIDBytes(v)
		c.values = append(c.values, bytes[:]...)
	case t.ID == types.Interval:
		months, days, micros := int32(v.Wide.Hi>>32), int32(v.Wide.Hi), v.Wide.Lo
		if months < 0 || days < 0 || micros%1000 != 0 || micros/1000 > math.MaxUint32 {
			return sqlerr.New(sqlerr.IntervalFieldOverflow, "Parquet cannot hold the interval %q of column %q", types.AppendText(nil, t, v, nil), c.field.Name).
				WithHint("Its intervals are whole milliseconds and not negative. Cast the column to text.")
		}
		c.values = le.AppendUint32(le.AppendUint32(le.AppendUint32(c.values, uint32(months)), uint32(days)), uint32(micros/1000))
	default:
		c.values = append(le.AppendUint32(c.values, uint32(len(v.Str))), v.Str...)
	}
	c.present++
	return nil
}

func (c *columnEncoder) endPage(codec meta.CompressionCodec) error {
	if len(c.definitions) == 0 {
		return nil
	}
	sections := [][]uint8{c.definitions}
	if len(c.repetitions) > 0 {
		sections = [][]uint8{c.repetitions, c.definitions}
	}
	var body []byte
	for i, levels := range sections { // an array's definitions take two bits
		encoded, err := (&rle.Encoding{BitWidth: i + 1}).EncodeLevels(nil, levels)
		if err != nil {
			return err
		}
		body = append(binary.LittleEndian.AppendUint32(body, uint32(len(encoded))), encoded...)
	}
	body = append(body, c.values...)
	packed, err := compress(codec, body)
	if err != nil {
		return err
	}
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &meta.PageHeader{
		Type: meta.DataPage, UncompressedPageSize: int32(len(body)), CompressedPageSize: int32(len(packed)), CRC: int32(crc32.ChecksumIEEE(packed)),
		DataPageHeader: thrift.New(meta.DataPageHeader{
			NumValues: int32(len(c.definitions)), Encoding: meta.Plain, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
		}),
	})
	c.done.data = append(append(c.done.data, header...), packed...)
	c.done.entries, c.done.unpacked = c.done.entries+int64(len(c.definitions)), c.done.unpacked+int64(len(header)+len(body))
	c.definitions, c.repetitions, c.values, c.present = c.definitions[:0], c.repetitions[:0], c.values[:0], 0
	return err
}
