package spill

import (
	"hash/crc32"
	"sort"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Tape keeps rows in order, and can be read anywhere while it grows. All but its
// last writeBytes are in a file. It and its readers serve one goroutine at a time.
type Tape struct {
	encoder
	blocks  Blocks
	written int64  // the size of the file
	tail    []byte // the blocks after those
}

// NewTape returns an empty tape.
func NewTape(w Work, columns []types.Type) *Tape {
	return &Tape{blocks: Blocks{columns: columns, file: w.newFile()}}
}

// Len returns the number of rows.
func (t *Tape) Len() int64 { return t.blocks.Rows }

// Append adds a batch. After an error the tape can still be read, but not added to.
func (t *Tape) Append(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	start := len(t.tail)
	x := block{offset: t.written + int64(start), rows: int32(b.Len)}
	t.tail, x.held = t.encode(t.tail, b)
	x.size, x.checksum = int64(len(t.tail)-start), crc32.Checksum(t.tail[start:], castagnoli)
	if t.blocks.add(x); len(t.tail) < writeBytes {
		return nil
	}
	if _, err := t.blocks.file.append(t.tail); err != nil {
		return err
	}
	t.written, t.tail = t.written+int64(len(t.tail)), t.tail[:0]
	return nil
}

// A TapeReader decodes one batch at a time.
type TapeReader struct {
	tape *Tape
	in   *blockReader
}

// NewReader returns a reader with buffers of its own.
func (t *Tape) NewReader() *TapeReader { return &TapeReader{t, newBlockReader(t.blocks.columns)} }

// BatchOf returns the batch that holds a row, and the number of its first. The batch is
// valid until the next call, whatever becomes of the tape.
func (r *TapeReader) BatchOf(row int64) (_ *vector.Batch, first int64, _ error) {
	t := r.tape
	x := t.blocks.list[sort.Search(len(t.blocks.list), func(i int) bool { return t.blocks.list[i].first > row })-1]
	if x.offset < t.written {
		b, err := r.in.read(t.blocks.file, x)
		return b, x.first, err
	}
	r.in.data = append(r.in.data[:0], t.tail[x.offset-t.written:][:x.size]...)
	b, err := r.in.decode(r.in.data, int(x.rows))
	return b, x.first, err
}
