package textio

import (
	"io"

	"golang.org/x/text/encoding"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// flushSize is how much an encoder gathers before it asks to flush.
const flushSize = 1 << 20

// An AppendFunc appends the text of a batch. It serves one worker.
type AppendFunc func(dst []byte, b *vector.Batch) []byte

// A Writer is a format.Writer for a text format.
type Writer struct {
	Out io.Writer
	// Encoding is nil for UTF-8.
	Encoding  encoding.Encoding
	NewAppend func() AppendFunc
	// Opening is written before the first row, in place of its first Skip bytes.
	Opening, Closing string
	Skip             int

	opened bool
}

// NewEncoder implements format.Writer.
func (w *Writer) NewEncoder() format.Encoder { return &encoder{writer: w, appendBatch: w.NewAppend()} }

// Close implements format.Writer.
func (w *Writer) Close() error {
	if !w.opened {
		return w.write([]byte(w.Opening + w.Closing))
	}
	return w.write([]byte(w.Closing))
}

func (w *Writer) write(text []byte) (err error) {
	if w.Encoding != nil && w.Encoding != UTF8 {
		if text, err = w.Encoding.NewEncoder().Bytes(text); err != nil {
			return sqlerr.New(sqlerr.UntranslatableCharacter, "a character has no equivalent in the encoding %v", w.Encoding)
		}
	}
	_, err = w.Out.Write(text)
	return err
}

type encoder struct {
	writer      *Writer
	appendBatch AppendFunc
	text        []byte
}

func (e *encoder) Encode(b *vector.Batch) (bool, error) {
	e.text = e.appendBatch(e.text, b)
	return len(e.text) >= flushSize, nil
}

func (e *encoder) Flush() error {
	w, text := e.writer, e.text
	if e.text = text[:0]; len(text) == 0 {
		return nil
	}
	if !w.opened {
		w.opened, text = true, append([]byte(w.Opening), text[w.Skip:]...)
	}
	return w.write(text)
}
