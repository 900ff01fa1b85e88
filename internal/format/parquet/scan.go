package parquet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/remote"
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
}

// spareReaders keep their buffers, as fresh pages would cost a short scan a tenth of its time.
var spareReaders = sync.Pool{New: func() any { return new(flatReader) }}

type morsel struct {
	file          *file
	number, group int
}

func (t *table) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	s := &scan{table: t, fields: options.Fields}
	files, err := t.wantedFiles(options.Skipped)
	if err != nil {
		return nil, err
	}
	for number, f := range files {
		for group := 0; f != nil && group < len(f.groups); group++ {
			rows := f.groups[group].NumRows
			if rows > 0 && !slices.ContainsFunc(options.Bounds, func(b format.Bound) bool { return t.excludes(f, group, b) }) {
				s.morsels, s.rows = append(s.morsels, morsel{f, number, group}), s.rows+rows
			}
		}
	}
	return s, nil
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) Progress() float64 { return float64(s.read.Load()+1) / float64(s.rows+1) }

func (s *scan) Close() error { return nil }

func (s *scan) NewReader() vector.Reader {
	n := len(s.fields)
	return &reader{scan: s, batch: vector.NewBatch(n), columns: make([]columnReader, n), flat: make([]*flatReader, n)}
}

type reader struct {
	scan    *scan
	columns []columnReader
	flat    []*flatReader // taken from spareReaders
	batch   *vector.Batch
	morsel  morsel
	left    int64
}

func (r *reader) Claim() (int, error) {
	number := int(r.scan.next.Add(1) - 1)
	if number >= len(r.scan.morsels) {
		r.release()
		return -1, nil
	}
	r.morsel = r.scan.morsels[number]
	f, group := r.morsel.file, r.morsel.group
	r.left = f.groups[group].NumRows
	in, done, err := f.Open()
	if err != nil {
		return -1, failure(f.Path, "", err)
	}
	defer done()
	threads, failures := 1, make([]error, len(r.columns))
	if f.Object != nil {
		threads = remote.Concurrency
	}
	parallel.Threads(threads).Each(len(r.columns), func(i int) {
		failures[i] = r.inColumn(i, func(i int) error { return r.openColumn(i, in, f, group) })
	})
	return number, cmp.Or(failures...)
}

func (r *reader) openColumn(i int, in io.ReaderAt, f *file, group int) (err error) {
	field, typ := f.fields[r.scan.fields[i]], r.scan.table.fields[r.scan.fields[i]].Type
	switch {
	case field.isBlank():
		r.columns[i] = nullReader{typ}
	case !field.isFlat():
		r.columns[i] = new(nestedReader)
	default:
		if r.flat[i] == nil {
			r.flat[i] = spareReaders.Get().(*flatReader)
		}
		r.columns[i] = r.flat[i]
	}
	if !field.isBlank() && field.sqlType() != typ {
		if r.columns[i], err = newCastReader(r.columns[i], field.sqlType(), typ, &expr.Env{Zone: r.scan.table.request.Zone}); err != nil {
			return err
		}
	}
	return r.columns[i].open(in, f, field, group)
}

// File implements format.FileReader.
func (r *reader) File() int { return r.morsel.number }

// release gives up the buffers. It does not wait for Close, which comes only at the end of a
// query that may have many scans.
func (r *reader) release() {
	for _, flat := range r.flat {
		if flat != nil {
			flat.node, flat.dictionary = nil, nil
			spareReaders.Put(flat)
		}
	}
	clear(r.flat)
	clear(r.columns)
}

func (r *reader) inColumn(i int, f func(i int) error) error {
	if err := guard(func() error { return f(i) }); err != nil {
		return failure(r.morsel.file.Path, fmt.Sprintf(", row group %d, column %q", r.morsel.group+1, r.scan.table.fields[r.scan.fields[i]].Name), err)
	}
	return nil
}

func (r *reader) eachColumn(f func(i int) error) (err error) {
	for i := 0; i < len(r.columns) && err == nil; i++ {
		err = r.inColumn(i, f)
	}
	return err
}

// Next ends a batch where any column's page ends, so that no value is copied.
func (r *reader) Next() (*vector.Batch, error) {
	n := int(min(r.left, vector.BatchSize))
	if n == 0 {
		return nil, nil
	}
	err := r.eachColumn(func(i int) error {
		ready, err := r.columns[i].ready()
		n = min(n, ready)
		return err
	})
	if err == nil {
		err = r.eachColumn(func(i int) error { return r.columns[i].read(r.batch.Columns[i], n) })
	}
	r.batch.Len, r.left = n, r.left-int64(n)
	r.scan.read.Add(int64(n))
	return r.batch, err
}
