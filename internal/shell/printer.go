package shell

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
)

// A Format is a way to print results. It can be the value of a flag.
type Format string

// The formats.
const (
	Table     Format = "table"
	CSV       Format = "csv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's values.
func (*Format) Type() string { return "table|csv|json|jsonl" }

// Set reads the name of a format.
func (f *Format) Set(name string) error {
	if !slices.Contains(strings.Split(f.Type(), "|"), name) {
		return fmt.Errorf("it must be one of %s", f.Type())
	}
	*f = Format(name)
	return nil
}

// A printer holds what the receivers of all formats share. Each serves one statement.
type printer struct {
	out     *bufio.Writer
	zone    *time.Location
	fields  []format.Field
	started bool // whether the statement has a result set
	copying bool
}

func (r *Runner) newPrinter() engine.Receiver {
	base := printer{out: r.out, zone: r.session.Zone()}
	switch r.options.Format {
	case CSV:
		return &csvPrinter{printer: base}
	case JSON, JSONLines:
		return &jsonPrinter{printer: base, array: r.options.Format == JSON}
	}
	return &tablePrinter{printer: base}
}

func (p *printer) Columns(fields []format.Field) error {
	p.fields, p.started = fields, true
	return nil
}

func (p *printer) CopyOut() io.Writer {
	p.copying = true
	return p.out
}

func (*printer) Done(string) error { return nil }

func (p *printer) write(text []byte) error {
	if _, err := p.out.Write(text); err != nil {
		return ioError("write the result", err)
	}
	return nil
}
