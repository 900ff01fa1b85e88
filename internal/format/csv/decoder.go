package csv

import (
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A table is a set of delimited files.
type table struct {
	textio.Table
	layouts []*layout // of each part
	// These have an element for each column.
	readings []guess.Reading
	nulls    []nullRule
}

func newTable(sizes textio.Sizes, threads int) *table {
	t := new(table)
	t.Input = &textio.Input{Sizes: sizes, Threads: threads}
	t.NewDecoder = func(fields []int) textio.Decoder {
		return &decoder{table: t, fields: fields, batch: vector.NewBatch(len(fields))}
	}
	return t
}

func (t *table) add(number int, s start) {
	t.Parts = append(t.Parts, textio.Part{File: s.file, Number: number, Start: s.offset, Cut: s.layout.cut})
	t.layouts = append(t.layouts, s.layout)
}

type decoder struct {
	table     *table
	fields    []int
	records   records
	converter guess.Converter
	batch     *vector.Batch
}

func (d *decoder) Start(c *textio.Chunk) { d.records.start(d.table.layouts[c.Part], c) }

func (d *decoder) Next() (*vector.Batch, error) {
	t, r := d.table, &d.records
	if err := r.next(); err != nil || r.count == 0 {
		return nil, err
	}
	for i, column := range d.fields {
		if r.layout.lacks(column) {
			d.batch.Columns[i].SetConst(t.Columns[column].Type, types.Null, r.count)
			continue
		}
		cells, nulls := r.column(column, &t.nulls[column])
		row, err := r.checkEscapes(cells)
		if err == nil {
			row, err = d.converter.Convert(d.batch.Columns[i], &t.readings[column], cells, nulls)
		}
		if err != nil {
			return nil, t.Misfit(r.chunk, r.position(row, column), t.Columns[column].Name, err)
		}
	}
	d.batch.Len = r.count
	return d.batch, nil
}
