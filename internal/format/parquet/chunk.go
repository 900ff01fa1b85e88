package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// maxPageEntries bounds what a few bytes of run lengths may expand to.
const maxPageEntries = 1 << 27

// olderDictionary is PLAIN_DICTIONARY, which is deprecated but still in many files.
const olderDictionary meta.Encoding = 2

// A chunk reads the pages of one column in one row group.
type chunk struct {
	node       *node
	codec      meta.CompressionCodec
	raw, rest  []byte
	unpacked   []byte
	decoder    valueDecoder
	dictionary *vector.Buffer

	// The current page. Levels are empty where they can only be 0.
	entries                  int
	definitions, repetitions []uint8
	present                  int
	coded                    bool
	codes                    []int32
	values                   vector.Vector
}

func (c *chunk) open(in io.ReaderAt, size int64, n *node, column *columnChunk) error {
	m := &column.MetaData
	start := m.DataPageOffset
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < start || start == 0) {
		start = m.DictionaryPageOffset
	}
	switch {
	case n.leaf.refusal != nil:
		return n.leaf.refusal
	case column.FilePath != "":
		return sqlerr.Unsupported("a column kept in another file")
	case start < 0 || m.TotalCompressedSize < 0 || m.TotalCompressedSize > size-start:
		return errors.New("the column lies outside the file")
	}
	c.node, c.codec, c.dictionary, c.entries = n, m.Codec, nil, 0
	c.raw = vector.Sized(c.raw, int(m.TotalCompressedSize))
	c.rest = c.raw
	_, err := in.ReadAt(c.raw, start)
	return err
}

// nextPage decodes the next data page; io.EOF if there is none.
func (c *chunk) nextPage() error {
	for len(c.rest) > 0 {
		var h meta.PageHeader
		in := new(thrift.CompactProtocol).NewReaderFromBytes(c.rest)
		if err := thrift.NewDecoder(in).Decode(&h); err != nil {
			return errors.New("damaged page header: " + err.Error())
		}
		c.rest = c.rest[in.BytesRead():]
		if h.CompressedPageSize < 0 || int(h.CompressedPageSize) > len(c.rest) || h.UncompressedPageSize < 0 {
			return errors.New("a page runs past the end of its column")
		}
		body := c.rest[:h.CompressedPageSize]
		c.rest = c.rest[len(body):]
		if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(body) {
			return errors.New("a page fails its checksum")
		}
		switch h.Type {
		case meta.DataPage:
			return c.readPage(&h, body)
		case meta.DataPageV2:
			return c.readPageV2(&h, body)
		case meta.DictionaryPage:
			if err := c.readDictionary(&h, body); err != nil {
				return err
			}
		}
	}
	return io.EOF
}

func (c *chunk) unpack(body []byte, size int) ([]byte, error) {
	if c.codec == meta.Uncompressed {
		return body, nil
	}
	if size <= 0 {
		return nil, nil
	}
	if err := checkUnpackedSize(c.codec, len(body), size); err != nil {
		return nil, err
	}
	c.unpacked = vector.Sized(c.unpacked, size)
	return c.unpacked, decompress(c.codec, c.unpacked, body)
}

func (c *chunk) readDictionary(h *meta.PageHeader, body []byte) error {
	data, err := c.unpack(body, int(h.UncompressedPageSize))
	if err == nil {
		err = c.decoder.decode(&c.values, c.node.leaf, meta.Plain, data, max(int(h.DictionaryPageHeader.V.NumValues), 0))
	}
	if err == nil {
		c.dictionary = vector.NewBuffer(c.node.leaf.typ, nil)
		c.dictionary.Append(&c.values)
		c.dictionary.ServeAsDictionary()
	}
	return err
}

func (c *chunk) readPage(h *meta.PageHeader, body []byte) error {
	page := &h.DataPageHeader.V
	data, err := c.unpack(body, int(h.UncompressedPageSize))
	cut := func(highest uint8, how meta.Encoding) (levels []byte) {
		switch {
		case highest == 0 || err != nil:
		case how != meta.RLE:
			err = sqlerr.Unsupported("the level encoding %s", how)
		case len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4):
			err = errors.New("levels run past the end of their page")
		default:
			end := 4 + int(binary.LittleEndian.Uint32(data))
			levels, data = data[4:end], data[end:]
		}
		return levels
	}
	repetitions := cut(c.node.repetition, page.RepetitionLevelEncoding)
	definitions := cut(c.node.definition, page.DefinitionLevelEncoding)
	if err != nil {
		return err
	}
	return c.decodePage(int(page.NumValues), repetitions, definitions, page.Encoding, data)
}

func (c *chunk) readPageV2(h *meta.PageHeader, body []byte) (err error) {
	page := &h.DataPageHeaderV2.V
	middle := int(page.RepetitionLevelsByteLength)
	end := middle + int(page.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > len(body) {
		return errors.New("levels run past the end of their page")
	}
	data := body[end:]
	if page.IsCompressed.V || !page.IsCompressed.Valid {
		if data, err = c.unpack(data, int(h.UncompressedPageSize)-end); err != nil {
			return err
		}
	}
	return c.decodePage(int(page.NumValues), body[:middle], body[middle:end], page.Encoding, data)
}

func decodeLevels(dst []uint8, data []byte, highest uint8, n int) ([]uint8, error) {
	if highest == 0 {
		return dst[:0], nil
	}
	width := bits.Len8(highest)
	data, err := takeRuns(data, width, n)
	if err != nil {
		return nil, err
	}
	dst, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(dst[:0], data)
	if len(dst) < n {
		return nil, orTooFew(err)
	}
	return dst[:n], nil
}

func (c *chunk) decodePage(entries int, repetitions, definitions []byte, how meta.Encoding, data []byte) (err error) {
	if entries < 0 || entries > maxPageEntries {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a page claims %d values, and the limit is %d", entries, maxPageEntries)
	}
	if c.repetitions, err = decodeLevels(c.repetitions, repetitions, c.node.repetition, entries); err != nil {
		return err
	}
	if c.definitions, err = decodeLevels(c.definitions, definitions, c.node.definition, entries); err != nil {
		return err
	}
	if c.entries, c.present = entries, entries; c.node.definition > 0 {
		c.present = bytes.Count(c.definitions, []byte{c.node.definition})
	}
	if c.coded = (how == meta.RLEDictionary || how == olderDictionary) && c.present > 0; !c.coded {
		if c.present == 0 {
			how = meta.Plain
		}
		return c.decoder.decode(&c.values, c.node.leaf, how, data, c.present)
	}
	if c.dictionary == nil {
		return errors.New("a page refers to a dictionary that is missing")
	}
	if len(data) == 0 {
		return errTooFewValues
	}
	runs, err := takeRuns(data[1:], int(data[0]), c.present) // the first byte is the width
	if err != nil {
		return err
	}
	if c.codes, err = new(rle.DictionaryEncoding).DecodeInt32(c.codes[:0], data[:1+len(runs)]); len(c.codes) < c.present {
		return orTooFew(err)
	}
	c.codes = c.codes[:c.present]
	if !allBelow(memory.Cast[uint32](c.codes), c.dictionary.Len()) {
		return errors.New("a value is outside its dictionary")
	}
	return nil
}

func allBelow(codes []uint32, limit int) bool {
	var space [vector.BatchSize / 64]uint64
	for part := range slices.Chunk(codes, vector.BatchSize) {
		mask := kernel.FillMask(space[:], len(part))
		if kernel.MaskRange(mask, part, 0, uint32(limit-1)); limit == 0 || kernel.CountMask(mask) < len(part) {
			return false
		}
	}
	return true
}
