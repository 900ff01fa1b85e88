package json

import (
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

type decoder struct {
	table   *table
	fields  []int
	objects objects
	keys    keyIndex
	batch   *vector.Batch

	// values holds the batch's JSON for each wanted column, and is empty where the key is missing.
	values [][]string
	starts []int // of the batch's rows

	converter converter
}

func (t *table) newDecoder(fields []int) textio.Decoder {
	d := &decoder{table: t, fields: fields, keys: t.keys, batch: vector.NewBatch(len(fields)), values: make([][]string, len(t.columns))}
	for _, field := range fields {
		d.values[field] = []string{}
	}
	return d
}

func (d *decoder) Start(c *textio.Chunk) { d.objects.begin(c, d.table.inArray[c.Part]) }

func (d *decoder) Next() (*vector.Batch, error) {
	if err := d.readRows(); err != nil || len(d.starts) == 0 {
		return nil, err
	}
	for i, field := range d.fields {
		if row, err := d.converter.convert(d.batch.Columns[i], &d.table.columns[field], d.values[field]); err != nil {
			return nil, d.table.Misfit(d.objects.chunk, d.starts[row], d.table.Columns[field].Name, err)
		}
	}
	d.batch.Len = len(d.starts)
	return d.batch, nil
}

func (d *decoder) readRows() error {
	for d.starts = d.starts[:0]; len(d.starts) < vector.BatchSize; {
		object, err := d.objects.next()
		if object == "" {
			return err
		}
		row := len(d.starts)
		d.starts = append(d.starts, d.objects.start)
		for _, field := range d.fields {
			d.values[field] = append(d.values[field][:row], "")
		}
		for key, value := range jsonb.Members(object) {
			field, err := d.fieldOf(key)
			if err != nil {
				return d.table.Misfit(d.objects.chunk, d.objects.start, key, err)
			}
			if d.values[field] != nil {
				d.values[field][row] = value
			}
		}
	}
	return nil
}

func (d *decoder) fieldOf(key string) (int, error) {
	if field, ok := d.keys.find(key); ok {
		return field, nil
	}
	if field := format.IndexOfName(d.keys.keys, key); field >= 0 && d.table.foldsCase {
		return field, nil
	}
	return 0, sqlerr.New(sqlerr.BadCopyFileFormat, "this key is not among the columns being read").
		WithHint("To load only some keys, use INSERT INTO … SELECT … FROM read_json(…).")
}
