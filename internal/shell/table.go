package shell

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// measuredRows is how many rows are held to find the columns' widths. Later
	// rows are printed as they come, so a result of any size fits in memory.
	measuredRows = 10_000
	// maxPaddedWidth keeps one huge value from widening every line.
	maxPaddedWidth = 200
)

// A tablePrinter prints aligned columns, for people.
type tablePrinter struct {
	printer
	held   [][]string
	widths []int // nil until the header is printed
	rows   int
	text   []byte
}

func (p *tablePrinter) Batch(b *vector.Batch) error {
	for row := range b.Len {
		cells := make([]string, len(p.fields))
		for i, field := range p.fields {
			cells[i] = "NULL"
			if value := b.Columns[i].Value(row); !value.Null {
				p.text = types.AppendText(p.text[:0], field.Type, value, p.zone)
				cells[i] = printable(string(p.text))
			}
		}
		p.held = append(p.held, cells)
	}
	if p.rows += b.Len; p.rows < measuredRows {
		return nil
	}
	return p.flush()
}

func (p *tablePrinter) Done(tag string) error {
	switch {
	case p.copying:
		return nil
	case !p.started:
		return p.write([]byte(tag + "\n"))
	}
	if err := p.flush(); err != nil {
		return err
	}
	if p.rows == 1 {
		return p.write([]byte("(1 row)\n"))
	}
	return p.write(fmt.Appendf(nil, "(%d rows)\n", p.rows))
}

func (p *tablePrinter) flush() error {
	p.text = p.text[:0]
	first := p.widths == nil
	if first {
		p.widths = make([]int, len(p.fields))
	}
	names := make([]string, len(p.fields))
	for i, field := range p.fields {
		names[i] = printable(field.Name)
	}
	for _, cells := range append(p.held, names) {
		for i, cell := range cells {
			p.widths[i] = max(p.widths[i], min(displayWidth(cell), maxPaddedWidth))
		}
	}
	if first {
		p.appendLine(names)
		rules := make([]string, len(p.widths))
		for i, width := range p.widths {
			rules[i] = strings.Repeat("-", width+2)
		}
		p.text = append(p.text, strings.Join(rules, "+")+"\n"...)
	}
	for _, cells := range p.held {
		p.appendLine(cells)
	}
	p.held = p.held[:0]
	return p.write(p.text)
}

var spaces = strings.Repeat(" ", maxPaddedWidth)

func (p *tablePrinter) appendLine(cells []string) {
	for i, cell := range cells {
		if i > 0 {
			p.text = append(p.text, " |"...)
		}
		padding := spaces[:max(0, p.widths[i]-displayWidth(cell))]
		p.text = append(p.text, ' ')
		if t := p.fields[i].Type; t.IsInteger() || t.ID == types.Numeric || t.Kind() == types.FloatKind {
			p.text = append(append(p.text, padding...), cell...)
		} else {
			p.text = append(append(p.text, cell...), padding...)
		}
	}
	p.text = append(bytes.TrimRight(p.text, " "), '\n')
}

func displayWidth(s string) int {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(s)
		}
	}
	return len(s)
}

// printable escapes the characters that would move a terminal's cursor, change
// its state or reorder the line.
func printable(s string) string {
	if !strings.ContainsFunc(s, isControl) && utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if isControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}
