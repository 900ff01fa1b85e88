package files

import (
	"context"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/vector"
)

// A converted is a table of typed columns, seen as the columns of COPY's target.
type converted struct {
	format.Table
	target  []format.Field
	sources []int        // the file's field for each of the target's
	casts   []*expr.Expr // each reads the column whose id is its position plus one
	env     *expr.Env
}

func convert(t format.Table, request format.Request) (format.Table, error) {
	c := &converted{Table: t, target: request.Target, env: &expr.Env{Zone: request.Zone}}
	if err := c.matchColumns(); err != nil {
		return nil, err
	}
	for i, field := range c.target {
		from := t.Fields()[c.sources[i]]
		cast, err := format.Conversion(expr.Column{ID: expr.ColumnID(i + 1), Name: from.Name, Type: from.Type}, field.Type, c.env)
		if err != nil {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "column %q is of type %s, but %q has it as %s", field.Name, field.Type, t.Name(), from.Type)
		}
		c.casts = append(c.casts, cast)
	}
	return c, nil
}

// matchColumns goes by name, or by position if the names that the two share agree with that.
func (c *converted) matchColumns() error {
	names := format.Names(c.Table.Fields())
	for _, field := range c.target {
		c.sources = append(c.sources, format.IndexOfName(names, field.Name))
	}
	missing := slices.Index(c.sources, -1)
	if missing < 0 {
		return nil
	}
	for i, source := range c.sources {
		if len(names) != len(c.target) || source >= 0 && source != i {
			return sqlerr.New(sqlerr.BadCopyFileFormat, "%q has no column %q", c.Name(), c.target[missing].Name).Suggest(c.target[missing].Name, names)
		}
		c.sources[i] = i
	}
	return nil
}

func (c *converted) Fields() []format.Field { return c.target }

func (c *converted) Stats() stats.Table { return stats.RowCount(c.Table.Stats().Rows()) }

func (c *converted) Scan(ctx context.Context, options format.ScanOptions) (format.Scan, error) {
	var sources []int
	for _, field := range options.Fields {
		sources = append(sources, c.sources[field])
	}
	s, err := c.Table.Scan(ctx, format.ScanOptions{Fields: sources})
	if err != nil {
		return nil, err
	}
	return &convertedScan{Scan: s, table: c, fields: options.Fields}, nil
}

type convertedScan struct {
	format.Scan
	table  *converted
	fields []int
}

func (s *convertedScan) NewReader() vector.Reader {
	r := &convertedReader{Reader: s.Scan.NewReader(), batch: vector.NewBatch(len(s.fields))}
	for i, field := range s.fields {
		r.casts = append(r.casts, expr.Compile(s.table.casts[field], expr.Layout{expr.ColumnID(field + 1): i}, s.table.env))
	}
	return r
}

type convertedReader struct {
	vector.Reader
	casts []expr.Evaluator
	batch *vector.Batch
}

func (r *convertedReader) Next() (*vector.Batch, error) {
	b, err := r.Reader.Next()
	if b == nil || err != nil {
		return nil, err
	}
	for i, cast := range r.casts {
		if r.batch.Columns[i], err = cast.Eval(b); err != nil {
			return nil, err
		}
	}
	r.batch.Len = b.Len
	return r.batch, nil
}
