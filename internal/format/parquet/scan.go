package parquet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/vector"
)

// A scan has a morsel for each row group that may hold wanted rows.
type scan struct {
	table   *table
	fields  []int
	morsels []morsel
	next    atomic.Int64
	rows    int64
	read    atomic.Int64

	mu   sync.Mutex
	flat []*flatReader // all that its readers have taken from spareReaders
}

// spareReaders keep their buffers, as fresh pages would cost a short scan a tenth of its time.
var spareReaders = sync.Pool{New: func() any { return new(flatReader) }}

func (s *scan) newFlatReader() *flatReader {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flat = append(s.flat, spareReaders.Get().(*flatReader))
	return s.flat[len(s.flat)-1]
}

type morsel struct {
	file  *file
	group int
}

func (t *table) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	s := &scan{table: t, fields: options.Fields}
	for _, f := range t.files {
		for group := range f.groups {
			rows := f.groups[group].NumRows
			if rows > 0 && !slices.ContainsFunc(options.Bounds, func(b format.Bound) bool { return t.excludes(f, group, b) }) {
				s.morsels, s.rows = append(s.morsels, morsel{file: f, group: group}), s.rows+rows
			}
		}
	}
	return s, nil
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) Progress() float64 { return float64(s.read.Load()+1) / float64(s.rows+1) }

func (s *scan) Close() error {
	for _, r := range s.flat {
		r.node, r.dictionary = nil, nil
		spareReaders.Put(r)
	}
	s.flat = nil
	return nil
}

func (s *scan) NewReader() vector.Reader {
	return &reader{scan: s, batch: vector.NewBatch(len(s.fields)), columns: make([]columnReader, len(s.fields))}
}

type reader struct {
	scan    *scan
	columns []columnReader
	batch   *vector.Batch
	morsel  morsel
	left    int64
}

func (r *reader) Claim() (int, error) {
	number := int(r.scan.next.Add(1) - 1)
	if number >= len(r.scan.morsels) {
		return -1, nil
	}
	r.morsel = r.scan.morsels[number]
	f, group := r.morsel.file, r.morsel.group
	r.left = f.groups[group].NumRows
	in, err := os.Open(f.path)
	if err != nil {
		return -1, failure(f.path, "", err)
	}
	err = r.eachColumn(func(i int, field *node) error {
		if _, flat := r.columns[i].(*flatReader); !field.isFlat() {
			r.columns[i] = new(nestedReader)
		} else if !flat {
			r.columns[i] = r.scan.newFlatReader()
		}
		return r.columns[i].open(in, f, field, group)
	})
	return number, errors.Join(err, in.Close())
}

func (r *reader) eachColumn(f func(i int, field *node) error) error {
	for i, number := range r.scan.fields {
		field := r.morsel.file.fields[number]
		if err := guard(func() error { return f(i, field) }); err != nil {
			return failure(r.morsel.file.path, fmt.Sprintf(", row group %d, column %q", r.morsel.group+1, field.name), err)
		}
	}
	return nil
}

// Next ends a batch where any column's page ends, so that no value is copied.
func (r *reader) Next() (*vector.Batch, error) {
	n := int(min(r.left, vector.BatchSize))
	if n == 0 {
		return nil, nil
	}
	err := r.eachColumn(func(i int, _ *node) error {
		ready, err := r.columns[i].ready()
		n = min(n, ready)
		return err
	})
	if err == nil {
		err = r.eachColumn(func(i int, _ *node) error { return r.columns[i].read(r.batch.Columns[i], n) })
	}
	r.batch.Len, r.left = n, r.left-int64(n)
	r.scan.read.Add(int64(n))
	return r.batch, err
}
