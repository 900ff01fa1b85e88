package exchange

import (
	"errors"
	"io"
	"strconv"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// schemaOf returns the Arrow types that hold values as vectors do, whatever their SQL types.
func schemaOf(columns []types.Type) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, t := range columns {
		fields[i] = arrow.Field{Name: strconv.Itoa(i), Nullable: true, Type: arrow.PrimitiveTypes.Int64}
		switch t.Kind() {
		case types.FloatKind:
			fields[i].Type = arrow.PrimitiveTypes.Float64
		case types.WideKind:
			fields[i].Type = &arrow.FixedSizeBinaryType{ByteWidth: 16}
		case types.BytesKind:
			fields[i].Type = arrow.BinaryTypes.LargeBinary
		}
	}
	return arrow.NewSchema(fields, nil)
}

// A batchWriter sends batches as Arrow record batches.
type batchWriter struct {
	*flight.Writer
	schema  *arrow.Schema
	scratch []columnScratch
}

type columnScratch struct {
	valid, text []byte
	offsets     []int64
}

func newBatchWriter(out flight.DataStreamWriter, columns []types.Type) *batchWriter {
	schema := schemaOf(columns)
	return &batchWriter{Writer: flight.NewRecordWriter(out, ipc.WithSchema(schema)), schema: schema, scratch: make([]columnScratch, len(columns))}
}

func (w *batchWriter) write(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	columns := make([]arrow.Array, len(b.Columns))
	for i, v := range b.Columns {
		columns[i] = w.scratch[i].array(w.schema.Field(i).Type, v, b.Len)
	}
	return w.Write(array.NewRecordBatch(w.schema, columns, int64(b.Len)))
}

func (s *columnScratch) array(t arrow.DataType, v *vector.Vector, n int) arrow.Array {
	buffers, nulls, nullCount := make([]*arrowmemory.Buffer, 1, 3), v.Nulls(), 0
	add := func(data []byte) { buffers = append(buffers, arrowmemory.NewBufferBytes(data)) }
	if vector.AnyNull(nulls) {
		s.valid = vector.Sized(s.valid, (n+7)/8)
		for row, null := range nulls[:n] {
			bitutil.SetBitTo(s.valid, row, !null)
		}
		buffers[0], nullCount = arrowmemory.NewBufferBytes(s.valid), n-bitutil.CountSetBits(s.valid, 0, n)
	}
	switch v.Type().Kind() {
	case types.WideKind:
		add(memory.Cast[byte](v.Wides()[:n]))
	case types.BytesKind:
		s.offsets, s.text = append(s.offsets[:0], 0), s.text[:0]
		for row, text := range v.Strings()[:n] {
			if nulls == nil || !nulls[row] {
				s.text = append(s.text, text...)
			}
			s.offsets = append(s.offsets, int64(len(s.text)))
		}
		add(memory.Cast[byte](s.offsets))
		add(s.text)
	default:
		add(memory.Cast[byte](v.Ints()[:n]))
	}
	return array.MakeFromData(array.NewData(t, n, buffers, nil, nullCount, 0))
}

// A batchReader takes the batches of one DoGet.
type batchReader struct {
	replies *replies[flight.FlightData]
	columns []types.Type
	moved   *atomic.Int64
	// onMessage is called for heartbeats too.
	onMessage func()

	records *flight.Reader
	batch   *vector.Batch
	// err is kept, as Arrow's reader wraps it or takes it for the end.
	err error
}

// Recv implements flight.DataStreamReader.
func (r *batchReader) Recv() (*flight.FlightData, error) {
	for {
		data, err := r.replies.Recv()
		r.onMessage()
		switch r.err = err; string(data.GetAppMetadata()) {
		case heartbeat:
			continue
		case lastRow:
			data, r.err = nil, io.EOF
		}
		r.moved.Add(int64(len(data.GetDataHeader()) + len(data.GetDataBody())))
		return data, r.err
	}
}

// next returns nil after the last batch.
func (r *batchReader) next() (_ *vector.Batch, err error) {
	if r.records == nil {
		r.batch = vector.NewBatch(len(r.columns))
		if r.records, err = flight.NewRecordReader(r, ipc.WithSchema(schemaOf(r.columns))); err != nil {
			return nil, r.failure(err)
		}
	}
	if !r.records.Next() {
		if errors.Is(r.err, io.EOF) {
			return nil, nil
		}
		return nil, r.failure(r.records.Err())
	}
	record := r.records.RecordBatch()
	if r.batch.Len = int(record.NumRows()); r.batch.Len < 1 || r.batch.Len > vector.BatchSize {
		return nil, lost(r.replies.peer, "sent a batch of %d rows", r.batch.Len)
	}
	for i, v := range r.batch.Columns {
		fill(v, r.columns[i], record.Column(i), r.batch.Len)
	}
	return r.batch, nil
}

func (r *batchReader) failure(err error) error {
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		return r.err
	}
	return lost(r.replies.peer, "sent rows that cannot be read: %v", err)
}

func fill(v *vector.Vector, t types.Type, column arrow.Array, n int) {
	switch v.Reset(t, n); t.Kind() {
	case types.WideKind:
		copy(memory.Cast[byte](v.Wides()), column.Data().Buffers()[1].Bytes())
	case types.BytesKind:
		texts, strings := column.(*array.LargeBinary), v.Strings()
		for row := range strings {
			strings[row] = texts.ValueString(row)
		}
	default:
		copy(memory.Cast[byte](v.Ints()), column.Data().Buffers()[1].Bytes())
	}
	if column.NullN() > 0 {
		nulls, valid := v.WriteNulls(), column.NullBitmapBytes()
		for row := range nulls {
			nulls[row] = bitutil.BitIsNotSet(valid, row)
		}
	}
}
