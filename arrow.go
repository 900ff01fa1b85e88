package tenon

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tenondb/tenon/internal/engine"
	arrowformat "github.com/tenondb/tenon/internal/format/arrow"
	"github.com/tenondb/tenon/internal/vector"
)

// QueryArrow runs one statement as a transaction, and returns its result as it is
// computed. The caller releases the reader, which ends the statement if it has not
// ended. A batch that is retained stays valid, even after the database has closed.
func (db *DB) QueryArrow(ctx context.Context, query string, args ...any) (array.RecordReader, error) {
	s, err := db.newSession()
	if err != nil {
		return nil, err
	}
	r := &recordReader{session: s}
	if r.cursor, err = s.query(ctx, query, args); err == nil {
		r.first, err = r.cursor.Next()
	}
	if err != nil {
		_ = s.Close() // the first error says more
		return nil, exported(err)
	}
	r.schema = arrowformat.Schema(r.cursor.Fields)
	r.Retain()
	return r, nil
}

func (s *session) query(ctx context.Context, query string, args []any) (*engine.Cursor, error) {
	if len(args) == 0 {
		return s.OpenText(ctx, query), nil
	}
	p, err := s.Prepare(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	arguments, err := argumentsOf(p, args, s.Zone())
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, p, arguments), nil
}

type recordReader struct {
	references atomic.Int64
	session    *session // nil once the result has ended
	cursor     *engine.Cursor
	schema     *arrow.Schema
	first      *vector.Batch // until Next takes it
	record     arrow.RecordBatch
	err        error
}

func (r *recordReader) Schema() *arrow.Schema { return r.schema }

func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.record }

func (r *recordReader) Record() arrow.RecordBatch { return r.record }

func (r *recordReader) Err() error { return exported(r.err) }

func (r *recordReader) Next() bool {
	if r.dropRecord(); r.session == nil {
		return false
	}
	batch := r.first
	if r.first = nil; batch == nil {
		batch, r.err = r.cursor.Next()
	}
	if batch != nil {
		r.record, r.err = arrowformat.Record(r.schema, r.cursor.Fields, batch)
	}
	if r.record == nil {
		r.end()
	}
	return r.record != nil
}

func (r *recordReader) Retain() { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.dropRecord()
		r.end()
	}
}

func (r *recordReader) dropRecord() {
	if r.record != nil {
		r.record.Release()
		r.record = nil
	}
}

func (r *recordReader) end() {
	if r.session != nil {
		r.cursor.Close()
		_ = r.session.Close() // a failure to close the database does not spoil the result
		r.session = nil
	}
}
