package parquet

import (
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A row group ends at the first flush after it has this much.
const (
	groupRows  = 100_000
	groupBytes = 64 << 20
)

type writer struct {
	out     io.Writer
	offset  int64
	codec   meta.CompressionCodec
	fields  []format.Field
	footer  meta.FileMetaData
	columns []writtenColumn
	pending []pages // the row group so far, by column
	rows    int64
}

// A writtenColumn is the one leaf of a field.
type writtenColumn struct {
	physical meta.Type
	path     []string
}

// pages are finished pages of one column, with their headers.
type pages struct {
	data              []byte
	entries, unpacked int64
	nulls             int64
	lo, hi            int64 // of integers; lo > hi if there are none
}

func noPages() pages { return pages{lo: math.MaxInt64, hi: math.MinInt64} }

func (p *pages) add(more pages) {
	p.data, p.lo, p.hi = append(p.data, more.data...), min(p.lo, more.lo), max(p.hi, more.hi)
	p.entries, p.unpacked, p.nulls = p.entries+more.entries, p.unpacked+more.unpacked, p.nulls+more.nulls
}

// NewWriter starts a file. Its one option is compression.
func NewWriter(out io.Writer, fields []format.Field, options []format.Option) (format.Writer, error) {
	w := &writer{out: out, codec: meta.Snappy, fields: fields}
	for _, option := range options {
		codec, known := writtenCodecs[strings.ToLower(strings.Join(option.Values, ","))]
		switch {
		case option.Name != "compression":
			return nil, sqlerr.New(sqlerr.SyntaxError, "option %q does not apply to Parquet", option.Name).At(option.Position - 1)
		case !known:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "compression must be one of %s",
				strings.Join(slices.Sorted(maps.Keys(writtenCodecs)), ", ")).At(option.Position - 1)
		}
		w.codec = codec
	}
	w.footer = meta.FileMetaData{Version: 1, CreatedBy: "Tenon", RowGroups: []meta.RowGroup{}}
	w.footer.Schema = []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	for _, field := range fields {
		var column writtenColumn
		for _, e := range schemaOf(field) {
			w.footer.Schema, column.path, column.physical = append(w.footer.Schema, e), append(column.path, e.Name), e.Type.V
		}
		w.columns, w.pending = append(w.columns, column), append(w.pending, noPages())
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, meta.ColumnOrder{Value: &meta.TypeDefinedOrder{}})
	}
	return w, w.write([]byte(Magic))
}

func (w *writer) write(b []byte) error {
	n, err := w.out.Write(b)
	w.offset += int64(n)
	return err
}

func (w *writer) endGroupIfFull() error {
	bytes := 0
	for _, p := range w.pending {
		bytes += len(p.data)
	}
	if w.rows < groupRows && bytes < groupBytes {
		return nil
	}
	return w.endGroup()
}

func (w *writer) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	group := meta.RowGroup{NumRows: w.rows, FileOffset: w.offset}
	for i, p := range w.pending {
		m := meta.ColumnMetaData{
			Type: w.columns[i].physical, PathInSchema: w.columns[i].path, Codec: w.codec,
			Encoding: []meta.Encoding{meta.Plain, meta.RLE}, NumValues: p.entries, DataPageOffset: w.offset,
			TotalUncompressedSize: p.unpacked, TotalCompressedSize: int64(len(p.data)),
		}
		if m.Statistics.NullCount = p.nulls; p.lo <= p.hi && w.fields[i].Type.ID != types.Array {
			m.Statistics.MinValue, m.Statistics.MaxValue = appendInt(nil, m.Type, p.lo), appendInt(nil, m.Type, p.hi)
		}
		group.Columns, group.TotalByteSize = append(group.Columns, meta.ColumnChunk{MetaData: m}), group.TotalByteSize+p.unpacked
		if err := w.write(p.data); err != nil {
			return err
		}
		w.pending[i] = noPages()
		w.pending[i].data = p.data[:0]
	}
	w.footer.RowGroups, w.footer.NumRows, w.rows = append(w.footer.RowGroups, group), w.footer.NumRows+w.rows, 0
	return nil
}

func (w *writer) Close() error {
	if err := w.endGroup(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), Magic...))
}
