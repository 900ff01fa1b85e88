package files

import (
	"context"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A partitioned table has the columns of its files, and then those of their paths.
type partitioned struct {
	format.Table
	stored     int // how many fields the files have
	partitions []partition
}

// withPartitions leaves out those that the files hold themselves.
func withPartitions(t format.Table, partitions []partition) format.Table {
	names := format.Names(t.Fields())
	if partitions = slices.DeleteFunc(partitions, func(p partition) bool { return format.IndexOfName(names, p.Name) >= 0 }); len(partitions) == 0 {
		return t
	}
	return &partitioned{Table: t, stored: len(names), partitions: partitions}
}

func (t *partitioned) Fields() []format.Field {
	fields := slices.Clone(t.Table.Fields())
	for _, p := range t.partitions {
		fields = append(fields, p.Field)
	}
	return fields
}

func (t *partitioned) Stats() stats.Table { return partitionStats{t.Table.Stats(), t} }

type partitionStats struct {
	stats.Table
	of *partitioned
}

func (s partitionStats) Column(field int) stats.Column {
	if field < s.of.stored {
		return s.Table.Column(field)
	}
	return stats.Column{}
}

func (s partitionStats) Distinct(field int) float64 {
	if field < s.of.stored {
		return s.Table.Distinct(field)
	}
	distinct := map[types.Value]bool{}
	for _, v := range s.of.partitions[field-s.of.stored].values {
		distinct[v] = true
	}
	return float64(len(distinct))
}

func (s partitionStats) Sample(field int) vector.Column {
	if field < s.of.stored {
		return s.Table.Sample(field)
	}
	return nil
}

func (t *partitioned) Scan(ctx context.Context, options format.ScanOptions) (format.Scan, error) {
	inner := format.ScanOptions{Skipped: make([]bool, len(t.partitions[0].values))}
	for _, field := range options.Fields {
		if field < t.stored {
			inner.Fields = append(inner.Fields, field)
		}
	}
	for _, b := range options.Bounds {
		if b.Field < t.stored {
			inner.Bounds = append(inner.Bounds, b)
			continue
		}
		p := t.partitions[b.Field-t.stored]
		for file, v := range p.values {
			inner.Skipped[file] = inner.Skipped[file] || v.Null ||
				!b.Min.Null && types.Compare(p.Type, v, b.Min) < 0 || !b.Max.Null && types.Compare(p.Type, v, b.Max) > 0
		}
	}
	t.skipFailing(inner.Skipped, options)
	s, err := t.Table.Scan(ctx, inner)
	return &partitionedScan{Scan: s, table: t, fields: options.Fields}, err
}

// skipFailing tries on each file the conditions that read only its path.
func (t *partitioned) skipFailing(skipped []bool, options format.ScanOptions) {
	layout, row := expr.Layout{}, vector.NewBatch(len(options.Fields))
	for i, column := range options.Columns {
		if options.Fields[i] >= t.stored {
			layout[column.ID] = i
		}
	}
	readsRows := func(e *expr.Expr) bool {
		_, inPath := layout[e.Column]
		return e.Op == expr.OpColumn && !inPath
	}
	for _, condition := range options.Conditions {
		if condition.Volatile() || condition.Contains(readsRows) {
			continue
		}
		test := expr.Compile(condition, layout, options.Env)
		for file := range skipped {
			t.fill(row, options.Fields, file, 1)
			if answer, err := test.Eval(row); err == nil { // an error is the scan's to raise, if a row gets that far
				skipped[file] = skipped[file] || answer.Value(0).Null || answer.Value(0).Int == 0
			}
		}
	}
}

// fill sets the columns that a file's path gives.
func (t *partitioned) fill(b *vector.Batch, fields []int, file, rows int) {
	b.Len = rows
	for i, field := range fields {
		if field >= t.stored {
			p := &t.partitions[field-t.stored]
			b.Columns[i].SetConst(p.Type, p.values[file], rows)
		}
	}
}

type partitionedScan struct {
	format.Scan
	table  *partitioned
	fields []int
}

func (s *partitionedScan) NewReader() vector.Reader {
	return &partitionedReader{Reader: s.Scan.NewReader(), scan: s, batch: vector.NewBatch(len(s.fields))}
}

type partitionedReader struct {
	vector.Reader
	scan  *partitionedScan
	batch *vector.Batch
}

func (r *partitionedReader) Next() (*vector.Batch, error) {
	b, err := r.Reader.Next()
	if b == nil || err != nil {
		return nil, err
	}
	stored := b.Columns
	for i, field := range r.scan.fields {
		if field < r.scan.table.stored {
			r.batch.Columns[i], stored = stored[0], stored[1:]
		}
	}
	r.scan.table.fill(r.batch, r.scan.fields, r.Reader.(format.FileReader).File(), b.Len)
	return r.batch, nil
}
