package shell

import (
	"bytes"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A csvPrinter prints as PostgreSQL's COPY does with FORMAT csv and HEADER.
type csvPrinter struct {
	printer
	lines, cell []byte
}

func (p *csvPrinter) Columns(fields []format.Field) error {
	p.fields = fields
	for i, field := range fields {
		if i > 0 {
			p.lines = append(p.lines, ',')
		}
		p.appendCell([]byte(field.Name))
	}
	return p.write(append(p.lines, '\n'))
}

func (p *csvPrinter) Batch(b *vector.Batch) error {
	p.lines = p.lines[:0]
	for row := range b.Len {
		for i, field := range p.fields {
			if i > 0 {
				p.lines = append(p.lines, ',')
			}
			if value := b.Columns[i].Value(row); !value.Null {
				p.cell = types.AppendText(p.cell[:0], field.Type, value, p.zone)
				p.appendCell(p.cell)
			}
		}
		p.lines = append(p.lines, '\n')
	}
	return p.write(p.lines)
}

func (p *csvPrinter) appendCell(text []byte) {
	// Unquoted, an empty cell is NULL, and a line of \. ends the data.
	if len(text) > 0 && !bytes.ContainsAny(text, ",\"\r\n") && (len(p.fields) > 1 || string(text) != `\.`) {
		p.lines = append(p.lines, text...)
		return
	}
	p.lines = append(p.lines, '"')
	for _, c := range text {
		if p.lines = append(p.lines, c); c == '"' {
			p.lines = append(p.lines, c)
		}
	}
	p.lines = append(p.lines, '"')
}
