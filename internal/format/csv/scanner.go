package csv

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// window is how many bytes the scanner marks at a time, one bit each.
const window = 64

// A scanner finds the fields of a chunk's records. It gives a record as bounds:
// field i lies between bounds[i] and bounds[i+1], neither included.
type scanner struct {
	dialect
	chunk *textio.Chunk
	text  string
	at    int // where the next record starts

	base  int    // where the window starts
	marks uint64 // the bytes in it, not yet passed, that may end a field or be a quote
	// inner is set when a quote is met that does not start its field.
	inner bool
	// stray is set when a quote is met that is an ordinary character.
	stray bool
}

func (s *scanner) start(d dialect, c *textio.Chunk, at int) {
	*s = scanner{dialect: d, chunk: c, text: c.Text, at: at, base: at}
	s.marks = s.mark(at)
}

func (s *scanner) more() bool { return s.at < len(s.text) }

// mark tests a word at a time for the delimiter, the quote and the controls up to CR.
func (s *scanner) mark(base int) (marks uint64) {
	const (
		ones   = 0x0101010101010101
		lows   = 0x7f * ones
		gather = 0x0102040810204080 // moves the low bit of each byte into the top byte
	)
	rest := memory.Bytes(s.text)[base:]
	if len(rest) < window {
		for i, c := range rest {
			if c == s.delimiter || c == s.quote || c <= '\r' {
				marks |= 1 << i
			}
		}
		return marks
	}
	delimiters, quotes, block := uint64(s.delimiter)*ones, uint64(s.quote)*ones, (*[window]byte)(rest)
	word := func(b []byte) uint64 {
		w := binary.LittleEndian.Uint64(b)
		low := w & lows
		plain := ((low ^ delimiters) + lows) & ((low ^ quotes) + lows) & (low + (0x7f-'\r')*ones)
		return (^(plain | w) >> 7 & ones) * gather >> 56
	}
	return word(block[0:]) | word(block[8:])<<8 | word(block[16:])<<16 | word(block[24:])<<24 |
		word(block[32:])<<32 | word(block[40:])<<40 | word(block[48:])<<48 | word(block[56:])<<56
}

// seek drops the marks before a position.
func (s *scanner) seek(at int) {
	if passed := uint(at - s.base); passed < window {
		s.marks &= ^uint64(0) << passed
	} else {
		s.base, s.marks = at, s.mark(at)
	}
}

// record appends the bounds of the next record.
func (s *scanner) record(bounds []int32) ([]int32, error) {
	bounds = append(bounds, int32(s.at-1))
	for {
		var at int
		if bounds, at = s.delimiters(bounds); at == len(s.text) {
			s.at = at
			return append(bounds, int32(at)), nil
		}
		switch c := s.text[at]; {
		case isLineEnd(c):
			if s.at = at + 1; c == '\r' && s.more() && s.text[s.at] == '\n' {
				s.at++
				s.seek(s.at)
			}
			return append(bounds, int32(at)), nil
		case c == s.quote:
			if err := s.passQuote(at, at == int(bounds[len(bounds)-1])+1); err != nil {
				return bounds, err
			}
		}
	}
}

// delimiters appends those that come before the next other mark, and returns where that is.
func (s *scanner) delimiters(bounds []int32) ([]int32, int) {
	text, delimiter, base, marks := s.text, s.delimiter, s.base, s.marks
	for {
		for marks != 0 {
			at := base + bits.TrailingZeros64(marks)
			if marks &= marks - 1; text[at] != delimiter {
				s.base, s.marks = base, marks
				return bounds, at
			}
			bounds = append(bounds, int32(at))
		}
		if base += window; base >= len(text) {
			s.marks = 0
			return bounds, len(text)
		}
		marks = s.mark(base)
	}
}

const quoteHint = `If quotes in this file are ordinary characters, give quote => ''. If a backslash protects them, give escape => '\'.`

func (s *scanner) passQuote(at int, first bool) error {
	if s.syntax == commonCSV && !s.startsField(s.text, at) {
		s.stray = true
		return nil
	}
	s.inner = s.inner || !first
	end := s.skipQuoted(s.text, at)
	if end < 0 {
		return s.quoteError(at, "unterminated CSV quoted field")
	}
	if s.syntax == commonCSV {
		if rest := strings.TrimLeft(s.text[end:], " "); rest != "" && !s.endsField(rest[0]) {
			return s.quoteError(at, "text follows the closing quote of a field")
		}
	}
	s.seek(end)
	return nil
}

func (s *scanner) quoteError(at int, cause string) error {
	e := s.chunk.Errorf(at, sqlerr.BadCopyFileFormat, "%s", cause).WithDetail("The field begins: %s", excerpt(s.text, at))
	if s.syntax == commonCSV {
		return e.WithHint("%s", quoteHint)
	}
	return e
}

// excerpt returns the start of what is left of a line.
func excerpt(text string, at int) string {
	return fmt.Sprintf("%.80s", strings.TrimRight(text[at:textio.AfterLine(text, at)], "\r\n"))
}

// isBlank reports whether a record has only delimiters and spaces.
func (s *scanner) isBlank(bounds []int32) bool {
	for _, c := range []byte(s.text[bounds[0]+1 : bounds[len(bounds)-1]]) {
		if c != s.delimiter && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}
