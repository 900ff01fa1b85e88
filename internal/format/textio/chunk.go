package textio

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Part is the records of one file.
type Part struct {
	File *File
	// Number is the file's position in the request.
	Number int
	// Start is the offset of the first record.
	Start int64
	// Cut returns the length of the whole records at the start of text, which is
	// not the end of the file.
	Cut func(text string) int
}

// A Chunk is a run of whole records, in valid UTF-8.
type Chunk struct {
	File *File
	Part int // which of the input's
	Text string
	// First and Last say whether the chunk begins and ends its part.
	First, Last bool
	// Adrift marks a sample that starts at a line which may be inside a record.
	Adrift bool

	offset  int64
	widened bool // whether each character of Text was one byte in the file
}

// Offset returns where in the file a position in the text is.
func (c *Chunk) Offset(at int) int64 {
	if c.widened {
		at = utf8.RuneCountInString(c.Text[:at])
	}
	return c.offset + int64(at)
}

// A Place is a position in a file that outlives its chunk.
type Place struct {
	file   *File
	offset int64
}

// Place returns the place of a position in the text.
func (c *Chunk) Place(at int) Place { return Place{c.File, c.Offset(at)} }

// Errorf returns an error that names the file and the line.
func (p Place) Errorf(code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(code, "%s, line %d: %s", p.file.Path, p.file.linesBefore(p.offset)+1, fmt.Sprintf(format, args...))
}

// InColumn adds the file, the line and a column to an error about a value.
func (p Place) InColumn(column string, cause error) *sqlerr.Error {
	e := *sqlerr.From(cause)
	e.Message = p.Errorf(e.Code, "column %q: %s", column, e.Message).Message
	return &e
}

// Errorf returns an error about a position in the text.
func (c *Chunk) Errorf(at int, code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	if c.Adrift { // nobody sees it, so the lines are not worth counting
		return sqlerr.New(code, format, args...)
	}
	return c.Place(at).Errorf(code, format, args...)
}

// LastLineEnd returns the position after the last LF or CR in text, or 0.
func LastLineEnd(text string) int {
	end := len(text)
	for end > 0 && text[end-1] != '\n' && text[end-1] != '\r' {
		end--
	}
	return end
}

// AfterLine returns the position after the line that holds a position.
func AfterLine(text string, at int) int {
	end := strings.IndexAny(text[at:], "\r\n")
	switch {
	case end < 0:
		return len(text)
	case strings.HasPrefix(text[at+end:], "\r\n"):
		return at + end + 2
	}
	return at + end + 1
}

// Head returns the start of the file: about size bytes, or more if enough does not
// accept them. The chunk ends with a character, and may end inside a record.
func (f *File) Head(size int, enough func(*Chunk) bool) (*Chunk, error) {
	for ; ; size *= 4 {
		c, _, err := f.read(f.bom, size)
		if err != nil {
			return nil, err
		}
		for trimmed := 0; !c.Last && c.Text != "" && c.Text[len(c.Text)-1] >= utf8.RuneSelf && trimmed < utf8.UTFMax; trimmed++ {
			last := c.Text[len(c.Text)-1]
			if c.Text = c.Text[:len(c.Text)-1]; utf8.RuneStart(last) {
				break
			}
		}
		if err := c.decode(); err != nil {
			return nil, err
		}
		if enough(c) || c.Last {
			return c, nil
		}
		if size >= MaxRecord {
			return nil, c.tooLong()
		}
	}
}

// read returns up to size bytes, not yet cut or decoded, and an estimate of the
// length of the whole text.
func (f *File) read(offset int64, size int) (c *Chunk, total int64, err error) {
	s, err := f.open(offset)
	if err != nil {
		return nil, 0, err
	}
	defer s.close()
	if f.seekable() {
		size = int(min(int64(size), max(f.size-offset, 0)+1))
	}
	buffer := make([]byte, size)
	n, ended, err := s.fill(buffer)
	if total = f.size; !f.seekable() {
		total = int64(float64(f.size) * float64(offset+int64(n)) / float64(max(s.consumed(), 1)))
	}
	return &Chunk{File: f, Text: memory.String(buffer[:n]), Last: ended, offset: offset}, total, err
}

func (c *Chunk) tooLong() error {
	return c.Errorf(0, sqlerr.ProgramLimitExceeded, "the record is longer than the limit of %s", memory.FormatSize(MaxRecord)).
		WithHint("A quote or a bracket may have been left open.")
}
