package shell

import (
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/vector"
)

// A jsonPrinter prints each row as an object on a line, in an array or not.
type jsonPrinter struct {
	printer
	array   bool
	encoder *json.Encoder
	rows    int
	lines   []byte
}

func (p *jsonPrinter) Columns(fields []format.Field) error {
	p.encoder = json.NewEncoder(fields, p.zone)
	return p.printer.Columns(fields)
}

func (p *jsonPrinter) Batch(b *vector.Batch) error {
	p.lines = p.lines[:0]
	for row := range b.Len {
		if p.rows++; p.array && p.rows == 1 {
			p.lines = append(p.lines, '[')
		} else if p.array {
			p.lines = append(p.lines, ",\n "...)
		}
		p.lines = p.encoder.AppendObject(p.lines, b, row)
		if !p.array {
			p.lines = append(p.lines, '\n')
		}
	}
	return p.write(p.lines)
}

func (p *jsonPrinter) Done(string) error {
	switch {
	case !p.array || !p.started:
		return nil
	case p.rows == 0:
		return p.write([]byte("[]\n"))
	}
	return p.write([]byte("]\n"))
}
