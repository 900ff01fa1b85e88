package shell

import (
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/vector"
)

// A csvPrinter prints as PostgreSQL's COPY does with FORMAT csv and HEADER.
type csvPrinter struct {
	printer
	encoder *csv.Encoder
	lines   []byte
}

func (p *csvPrinter) Columns(fields []format.Field) error {
	p.encoder = csv.NewEncoder(fields, p.zone)
	return p.write(p.encoder.AppendHeader(nil))
}

func (p *csvPrinter) Batch(b *vector.Batch) error {
	p.lines = p.encoder.AppendRows(p.lines[:0], b)
	return p.write(p.lines)
}
