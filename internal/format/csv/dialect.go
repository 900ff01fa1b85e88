// Package csv reads and writes delimited text: CSV as people save it, and the csv
// and text formats of PostgreSQL's COPY.
package csv

import (
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/memory"
)

// A syntax says where quoting may stand.
type syntax uint8

const (
	// A quote counts only around a whole field, as in RFC 4180.
	commonCSV syntax = iota
	// A quote opens a quoted stretch anywhere in a field.
	postgresCSV
	// Nothing is quoted. The dialect's quote is a backslash, which protects a byte.
	postgresText
)

// none stands for no delimiter or no quote. Text never holds it.
const none = 0

// endMarker, alone on a line, ends data in PostgreSQL's text format.
const endMarker = `\.`

type dialect struct {
	syntax                   syntax
	delimiter, quote, escape byte
	// spaced says that a space after a delimiter is not part of the field.
	spaced bool
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (d *dialect) endsField(c byte) bool { return c == d.delimiter || isLineEnd(c) }

// startsField reports whether a field begins at a position outside quotes.
func (d *dialect) startsField(text string, at int) bool {
	if d.spaced && at > 1 && text[at-1] == ' ' && text[at-2] == d.delimiter {
		return true
	}
	return at == 0 || d.endsField(text[at-1])
}

// skipQuoted returns the position after what the quote at a position protects, or
// -1 if the text ends first.
func (d *dialect) skipQuoted(text string, at int) int {
	if d.syntax == postgresText {
		return min(at+2, len(text))
	}
	for at++; at < len(text); at++ {
		if d.escape == d.quote {
			next := strings.IndexByte(text[at:], d.quote)
			if next < 0 {
				break
			}
			at += next
		}
		if d.isEscape(text, at) {
			at++
		} else if text[at] == d.quote {
			return at + 1
		}
	}
	return -1
}

func (d *dialect) isEscape(text string, at int) bool {
	return text[at] == d.escape && at+1 < len(text) && (text[at+1] == d.quote || text[at+1] == d.escape)
}

// cut implements textio.Part.Cut.
func (d *dialect) cut(text string) int {
	const usualRecord = 4 << 10
	text = strings.TrimSuffix(text, "\r") // an LF may follow
	end := d.lastEndAfter(text, len(text)-usualRecord)
	if end == 0 {
		end = d.lastEndAfter(text, 0)
	}
	if d.syntax == postgresText && strings.HasSuffix(strings.TrimRight(text[:end], "\r\n"), endMarker) {
		// The marker stays with what follows, so that a reader sees both.
		return d.lastEndAfter(text[:strings.LastIndex(text[:end], endMarker)], 0)
	}
	return end
}

// lastEndAfter hops from quote to quote, and looks for line ends only past from.
func (d *dialect) lastEndAfter(text string, from int) (end int) {
	for at := 0; at >= 0 && at < len(text); {
		quote := len(text)
		if next := strings.IndexByte(text[at:], d.quote); next >= 0 && d.quote != none {
			quote = at + next
		}
		if quote > from {
			if n := textio.LastLineEnd(text[at:quote]); n > 0 {
				end = at + n
			}
		}
		if at = quote + 1; quote < len(text) && (d.syntax != commonCSV || d.startsField(text, quote)) {
			at = d.skipQuoted(text, quote)
		}
	}
	return end
}

// unquote returns the text of a field that has quotes or escapes. If that is not
// a part of the field, it is appended to scratch.
func (d *dialect) unquote(field string, scratch []byte) (text string, _ []byte) {
	if d.syntax == commonCSV {
		field = strings.TrimRight(field, " ")
	}
	if last := len(field) - 1; d.syntax != postgresText && last > 0 && field[0] == d.quote && field[last] == d.quote {
		if text = field[1:last]; strings.IndexByte(text, d.quote) < 0 && (d.escape == d.quote || strings.IndexByte(text, d.escape) < 0) {
			return text, scratch
		}
	}
	start, quoted := len(scratch), false
	for at := 0; at < len(field); at++ {
		switch c := field[at]; {
		case d.syntax == postgresText && c == '\\':
			if at+1 < len(field) {
				c, n := unescape(field[at+1:])
				scratch, at = append(scratch, c), at+n
			}
		case quoted && d.isEscape(field, at):
			at++
			scratch = append(scratch, field[at])
		case c == d.quote:
			quoted = !quoted
		default:
			scratch = append(scratch, c)
		}
	}
	return memory.String(scratch[start:]), scratch
}

// The letters that follow a backslash in the text format, and what they stand for.
const (
	escapeLetters = "bfnrtv"
	escapedBytes  = "\b\f\n\r\t\v"
)

// unescape reads what follows a backslash, and returns how many bytes it took.
func unescape(s string) (byte, int) {
	if i := strings.IndexByte(escapeLetters, s[0]); i >= 0 {
		return escapedBytes[i], 1
	}
	first, base, digits := 0, 8, "01234567"
	if s[0] == 'x' {
		first, base, digits = 1, 16, "0123456789abcdefABCDEF"
	}
	end := first
	for end < min(len(s), 3) && strings.IndexByte(digits, s[end]) >= 0 {
		end++
	}
	value, err := strconv.ParseUint(s[first:end], base, 16)
	if err != nil {
		return s[0], 1
	}
	return byte(value), end
}
