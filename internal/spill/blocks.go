package spill

import (
	"errors"
	"hash/crc32"
	"slices"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type block struct {
	offset, size int64
	// first is the number of its first row, and held its size in memory.
	first, held int64
	rows        int32
	checksum    uint32
}

// Blocks are rows in a file, in the order in which they were written.
type Blocks struct {
	// Bytes is what the rows take in memory.
	Rows, Bytes int64

	columns []types.Type
	file    *file
	list    []block
}

func (b *Blocks) add(x block) {
	x.first = b.Rows
	b.list, b.Rows, b.Bytes = append(b.list, x), b.Rows+int64(x.rows), b.Bytes+x.held
}

func (b *Blocks) empty() *Blocks { return &Blocks{columns: b.columns, file: b.file} }

// Cut returns the first rows, as many as fit in so many bytes with overhead for each,
// and at least a block; and then the rest.
func (b *Blocks) Cut(bytes, overhead int64) (first, rest *Blocks) {
	first = b.empty()
	for _, x := range b.list {
		if bytes -= x.held + int64(x.rows)*overhead; bytes < 0 && first.Rows > 0 || first.Rows+int64(x.rows) > vector.MaxRows {
			break
		}
		first.add(x)
	}
	return first, &Blocks{Rows: b.Rows - first.Rows, Bytes: b.Bytes - first.Bytes, columns: b.columns, file: b.file, list: b.list[len(first.list):]}
}

// A blockWriter gathers one worker's blocks into large writes.
type blockWriter struct {
	encoder
	file    *file
	data    []byte
	pending []pendingBlock
}

type pendingBlock struct {
	block
	to *Blocks
}

const writeBytes = 256 << 10

// write adds a batch to blocks of the writer's file, at the latest with the next flush.
func (w *blockWriter) write(to *Blocks, b *vector.Batch) error {
	x := block{offset: int64(len(w.data)), rows: int32(b.Len)}
	w.data, x.held = w.encode(w.data, b)
	x.size, x.checksum = int64(len(w.data))-x.offset, crc32.Checksum(w.data[x.offset:], castagnoli)
	if w.pending = append(w.pending, pendingBlock{block: x, to: to}); len(w.data) < writeBytes {
		return nil
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	offset, err := w.file.append(w.data)
	if err != nil {
		return err
	}
	w.file.mu.Lock()
	defer w.file.mu.Unlock()
	for _, p := range w.pending {
		p.offset += offset
		p.to.add(p.block)
	}
	w.data, w.pending = w.data[:0], w.pending[:0]
	return nil
}

type blockReader struct {
	*decoder
	data []byte
}

func newBlockReader(columns []types.Type) *blockReader {
	return &blockReader{decoder: newDecoder(columns)}
}

func (r *blockReader) read(f *file, x block) (*vector.Batch, error) {
	r.data = slices.Grow(r.data[:0], int(x.size))[:x.size]
	if _, err := f.os.ReadAt(r.data, x.offset); err != nil {
		return nil, fileFailure(err)
	}
	if crc32.Checksum(r.data, castagnoli) != x.checksum {
		return nil, errDamaged()
	}
	return r.decode(r.data, int(x.rows))
}

// Source streams the rows, a block to a batch.
func (b *Blocks) Source() vector.Source { return b.source(false) }

// NumberedSource is Source with one more column: the number of the batch's first row.
func (b *Blocks) NumberedSource() vector.Source { return b.source(true) }

func (b *Blocks) source(numbered bool) vector.Source {
	return vector.Ranges(len(b.list)*vector.BatchSize, func() vector.RangeFunc {
		r := newBlockReader(b.columns)
		if numbered {
			r.batch.Columns = append(r.batch.Columns, new(vector.Vector))
		}
		return func(start, _ int) (*vector.Batch, error) {
			x := b.list[start/vector.BatchSize]
			if numbered {
				r.batch.Columns[len(b.columns)].SetConst(types.Of(types.Int8), types.Value{Int: x.first}, int(x.rows))
			}
			return r.read(b.file, x)
		}
	})
}

// Load reads the rows into w's memory, in order.
func (b *Blocks) Load(w Work) (*vector.Rows, error) {
	threads := w.Threads.For(int(b.Rows) / 8)
	parts, failures := make([]*vector.Rows, threads), make([]error, threads)
	threads.Split(len(b.list), func(share, start, end int) {
		parts[share] = vector.NewRows(b.columns, w.Memory)
		failures[share] = b.readInto(w, parts[share], b.list[start:end])
	})
	return concat(parts, w.Threads), errors.Join(failures...)
}

func (b *Blocks) readInto(w Work, rows *vector.Rows, list []block) error {
	r := newBlockReader(b.columns)
	for i, x := range list {
		batch, err := r.read(b.file, x)
		if err != nil {
			return err
		}
		if rows.Append(batch); i == 0 {
			var n, held int64
			for _, other := range list {
				n, held = n+int64(other.rows), held+other.held
			}
			// The first rows may be far wider than the rest.
			reserveLike(rows, rows, int(n), min(float64(n)/float64(x.rows), float64(held)/float64(max(x.held, 1))))
		}
		if err := w.Check(); err != nil {
			return err
		}
	}
	return nil
}

// A Push takes one batch, which is valid only during the call.
type Push = func(*vector.Batch) error

// Drain sends a source's rows to a Push for each thread. One thread gets them in order.
func (w Work) Drain(source vector.Source, newPush func() Push) error {
	pushes := make([]Push, max(min(int(w.Threads), source.Morsels()), 1))
	for i := range pushes {
		pushes[i] = newPush()
	}
	var failure atomic.Pointer[error]
	w.Threads.Each(len(pushes), func(i int) {
		for rows := (Cursor{Reader: source.NewReader()}); failure.Load() == nil; {
			b, err := rows.Next()
			if b != nil {
				if err = pushes[i](b); err == nil {
					err = w.Check()
				}
			}
			if err != nil {
				first := err
				failure.CompareAndSwap(nil, &first)
			} else if b == nil {
				return
			}
		}
	})
	if first := failure.Load(); first != nil {
		return *first
	}
	return nil
}

// A Cursor reads on from one morsel to the next.
type Cursor struct {
	Reader  vector.Reader
	claimed bool
}

// Next returns a batch that is valid until the next call, or nil at the end.
func (c *Cursor) Next() (*vector.Batch, error) {
	for {
		if c.claimed {
			if b, err := c.Reader.Next(); b != nil || err != nil {
				return b, err
			}
		}
		morsel, err := c.Reader.Claim()
		if c.claimed = morsel >= 0 && err == nil; !c.claimed {
			return nil, err
		}
	}
}
