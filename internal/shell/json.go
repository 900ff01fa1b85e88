package shell

import (
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A jsonPrinter prints each row as an object on a line, in an array or not.
type jsonPrinter struct {
	printer
	array bool
	keys  [][]byte // what comes before each value
	rows  int
	lines []byte
}

func (p *jsonPrinter) Columns(fields []format.Field) error {
	for i, field := range fields {
		var key []byte
		if i > 0 {
			key = append(key, ',')
		}
		key = types.AppendJSON(key, types.Of(types.Text), types.Value{Str: field.Name}, p.zone)
		p.keys = append(p.keys, append(key, ':'))
	}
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
		p.appendObject(b, row)
		if !p.array {
			p.lines = append(p.lines, '\n')
		}
	}
	return p.write(p.lines)
}

func (p *jsonPrinter) appendObject(b *vector.Batch, row int) {
	start := len(p.lines)
	p.lines = append(p.lines, '{')
	for i, field := range p.fields {
		p.lines = append(p.lines, p.keys[i]...)
		if value := b.Columns[i].Value(row); value.Null {
			p.lines = append(p.lines, "null"...)
		} else {
			p.lines = types.AppendJSON(p.lines, field.Type, value, p.zone)
		}
	}
	p.lines = append(p.lines, '}')
	// A json value keeps its own spacing, in which a line end is only a space.
	for i := start; i < len(p.lines); i++ {
		if p.lines[i] == '\n' || p.lines[i] == '\r' {
			p.lines[i] = ' '
		}
	}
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
