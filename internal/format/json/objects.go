// Package json reads and writes files of JSON objects, one for each row.
package json

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const spaces = " \t\r\n"

func skipSpace(text string, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t') {
		at++
	}
	return at
}

// cutStream implements textio.Part.Cut for objects that follow one another. No
// string holds a line end, and nested objects have commas between them, so a line
// end between } and { is certain to part two rows.
func cutStream(text string) int {
	for end := textio.LastLineEnd(text); end > 0; {
		before := strings.TrimRight(text[:end], spaces)
		if next := skipSpace(text, end); strings.HasSuffix(before, "}") && next < len(text) && text[next] == '{' {
			return end
		}
		end = textio.LastLineEnd(before)
	}
	return cutByDepth(text)
}

// cutByDepth implements textio.Part.Cut by counting brackets. It leaves the one
// that closes an array of rows for the last chunk.
func cutByDepth(text string) (end int) {
	for at, depth := 0, 0; at < len(text) && depth >= 0; at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				switch text[at] {
				case '\\':
					at++
				case '\n': // damage, which the decoder will place
					return at + 1
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				end = at + 1
			}
		}
	}
	return end
}

// objects yields the rows of a chunk, checked.
type objects struct {
	chunk   *textio.Chunk
	inArray bool
	first   bool // whether the next would be the first of its file
	start   int  // of the latest
	at      int

	input   bytes.Buffer
	decoder jsontext.Decoder
}

func (o *objects) begin(c *textio.Chunk, inArray bool) {
	o.chunk, o.inArray, o.first, o.at = c, inArray, c.First, 0
}

func (o *objects) invalid(at int, cause string) *sqlerr.Error {
	return o.chunk.Errorf(at, sqlerr.InvalidTextRepresentation, "invalid JSON: %s", cause)
}

// next returns the next object, or nothing at the end of the chunk.
func (o *objects) next() (string, error) {
	text := o.chunk.Text
	o.at = skipSpace(text, o.at)
	if o.inArray {
		if more, err := o.passComma(); !more {
			return "", err
		}
	} else if o.at == len(text) {
		return "", nil
	}
	// The decoder reads a bytes.Buffer in place.
	o.input = *bytes.NewBuffer(memory.Bytes(text[o.at:]))
	o.decoder.Reset(&o.input, jsontext.AllowDuplicateNames(true))
	value, err := o.decoder.ReadValue()
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "", o.invalid(o.at, "the text ends inside a value")
	case errors.As(err, &syntax):
		return "", o.invalid(min(o.at+int(syntax.ByteOffset), len(text)), syntax.Err.Error())
	case err != nil:
		return "", o.invalid(o.at, err.Error())
	case value[0] != '{':
		return "", o.chunk.Errorf(o.at, sqlerr.BadCopyFileFormat, "a row must be a JSON object, not %.40s", value)
	}
	o.start, o.at, o.first = o.at, o.at+len(value), false
	return text[o.start:o.at], nil
}

// passComma passes what stands between two rows of an array, or ends it.
func (o *objects) passComma() (more bool, err error) {
	switch text := o.chunk.Text; {
	case o.at == len(text) && o.chunk.Last:
		return false, o.invalid(o.at, "the array is not closed")
	case o.at == len(text):
		return false, nil
	case text[o.at] == ']':
		if rest := skipSpace(text, o.at+1); rest < len(text) {
			return false, o.invalid(rest, "text follows the array of rows")
		}
		o.at, o.inArray = len(text), false
		return false, nil
	case o.first:
		return true, nil
	case text[o.at] == ',':
		o.at = skipSpace(text, o.at+1)
		return true, nil
	}
	return false, o.invalid(o.at, "a comma or ] must follow a row")
}

// A keyIndex numbers keys. Rows mostly have the same keys in the same order, so it
// first tries the one after the last that it found.
type keyIndex struct {
	keys    []string
	numbers map[string]int
	guess   int
}

func (x *keyIndex) find(key string) (number int, ok bool) {
	if x.guess >= len(x.keys) {
		x.guess = 0
	}
	if number, ok = x.guess, true; len(x.keys) == 0 || x.keys[number] != key {
		number, ok = x.numbers[key]
	}
	x.guess = number + 1
	return number, ok
}

func (x *keyIndex) add(key string) int {
	if x.numbers == nil {
		x.numbers = map[string]int{}
	}
	key = strings.Clone(key)
	x.numbers[key], x.keys = len(x.keys), append(x.keys, key)
	return len(x.keys) - 1
}
