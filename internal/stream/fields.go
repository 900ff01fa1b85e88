package stream

import (
	"context"
	"sync"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/vector"
)

// readers keeps the columnReaders of one table, which are costly to make for a small batch.
type readers struct {
	relation *catalog.Relation
	isCSV    bool
	fields   []format.Field

	mu   sync.Mutex
	all  []*columnReader
	used int
}

func newReaders(r *catalog.Relation, isCSV bool) *readers {
	return &readers{relation: r, isCSV: isCSV, fields: bind.FeedFields(r)}
}

func (r *readers) take() *columnReader {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.used++; r.used > len(r.all) {
		r.all = append(r.all, newColumnReader(r.relation, r.isCSV))
	}
	return r.all[r.used-1]
}

// release is called once no worker reads.
func (r *readers) release() { r.used = 0 }

// A fieldTable is messages as a table's bind.FeedFields, less those that it rejects.
type fieldTable struct {
	messageTable
	*readers
	batch *batch
}

func (t *fieldTable) Fields() []format.Field { return t.fields }

func (t *fieldTable) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	return messageScan{vector.Ranges(len(t.numbers), func() vector.RangeFunc {
		reader, out := t.take(), &vector.Batch{Columns: make([]*vector.Vector, len(options.Fields))}
		return func(start, n int) (*vector.Batch, error) {
			all := reader.read(t.batch, t.numbers[start:start+n])
			for i, field := range options.Fields {
				out.Columns[i] = all.Columns[field]
			}
			out.Len = all.Len
			return out, nil
		}
	})}, nil
}
