package textio

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// headroom is kept before each block, for the unfinished record of the last one.
const headroom = 16 << 10

// A splitter cuts parts into chunks for several workers. Each reads a block, at
// the same time as the others if the file allows. Only finding the last record's
// end is done in turn, since it depends on where the first record starts.
type splitter struct {
	parts     []Part
	skipped   []bool // by a part's Number; may be nil
	blockSize int
	total     int64
	done      atomic.Int64 // of total, in stored bytes

	mu      sync.Mutex
	claimed int
	part    int
	stream  *stream // of the part, if it was begun
	offset  int64
	last    chan leftover // from the latest block of the part
}

// A leftover is what a block hands to the next.
type leftover struct {
	text []byte
	err  error
}

// A block is a stretch of a part that one worker has claimed.
type block struct {
	number, part int
	stream       *stream
	offset       int64
	data         []byte
	last         bool
	in, out      chan leftover // in is nil for the first
}

func newSplitter(parts []Part, skipped []bool, blockSize int) *splitter {
	s := &splitter{parts: parts, skipped: skipped, blockSize: blockSize}
	for _, p := range parts {
		if !s.skips(p) {
			s.total += p.File.size
		}
	}
	return s
}

func (s *splitter) skips(p Part) bool { return s.skipped != nil && s.skipped[p.Number] }

// next returns the next chunk, which may be empty, and its number. The chunk is
// nil at the end. Its text lies in buffer, which next may replace.
func (s *splitter) next(buffer *[]byte) (*Chunk, int, error) {
	b, err := s.claim(buffer)
	if b == nil {
		return nil, -1, err
	}
	c, err := s.complete(b, *buffer, err)
	if err == nil {
		err = c.decode()
	}
	return c, b.number, err
}

func (s *splitter) claim(buffer *[]byte) (_ *block, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.part < len(s.parts) && s.skips(s.parts[s.part]) {
		s.part++
	}
	if s.part == len(s.parts) {
		return nil, nil
	}
	p := s.parts[s.part]
	if s.stream == nil {
		if s.stream, err = p.File.open(p.Start); err != nil {
			return nil, err
		}
		s.offset, s.last = p.Start, nil
	}
	b := &block{number: s.claimed, part: s.part, stream: s.stream, offset: s.offset, in: s.last, out: make(chan leftover, 1)}
	size := s.blockSize
	if left := max(p.File.size-s.offset, 0); p.File.seekable() && left <= int64(size) {
		size, b.last = int(left), true
	}
	if len(*buffer) < headroom+size {
		*buffer = make([]byte, headroom+size)
	}
	if b.data = (*buffer)[headroom : headroom+size]; p.File.seekable() {
		s.done.Add(int64(size))
	} else {
		before := s.stream.consumed()
		size, b.last, err = s.stream.fill(b.data)
		b.data = b.data[:size]
		s.done.Add(s.stream.consumed() - before)
	}
	s.claimed, s.offset, s.last = s.claimed+1, s.offset+int64(size), b.out
	if b.last {
		s.part, s.stream = s.part+1, nil
	}
	return b, err
}

// complete joins a block to what the one before left over, and cuts it. Whatever
// happens, the block after it hears from it.
func (s *splitter) complete(b *block, buffer []byte, err error) (*Chunk, error) {
	p := s.parts[b.part]
	var before, after leftover
	defer func() { b.out <- after }()
	if p.File.seekable() && len(b.data) > 0 {
		if _, err = b.stream.raw.ReadAt(b.data, b.offset); errors.Is(err, io.EOF) {
			err = sqlerr.New(sqlerr.IOError, "%q changed while it was being read", p.File.Path)
		} else if err != nil {
			err = FileError("read", p.File.Path, err)
		}
	}
	if b.in != nil {
		before = <-b.in
	}
	if b.last { // every earlier block has been read by now
		b.stream.close()
	}
	if after.err = cmp.Or(before.err, err); after.err != nil {
		return nil, after.err
	}
	var text []byte
	if start := headroom - len(before.text); start >= 0 {
		text = buffer[start : headroom+len(b.data)]
		copy(text, before.text)
	} else {
		text = append(before.text, b.data...)
	}
	c := &Chunk{File: p.File, Part: b.part, Text: memory.String(text), Last: b.last, offset: b.offset - int64(len(before.text))}
	c.First = c.offset == p.Start
	if len(text) > MaxRecord && p.Cut(c.Text[:MaxRecord]) == 0 {
		after.err = c.tooLong()
		return nil, after.err
	}
	if !b.last {
		c.Text = c.Text[:p.Cut(c.Text)]
		after.text = bytes.Clone(text[len(c.Text):])
	}
	return c, nil
}

// Progress implements format.Scan.
func (s *splitter) Progress() float64 { return float64(s.done.Load()) / float64(max(s.total, 1)) }

// Close implements format.Scan.
func (s *splitter) Close() error {
	if s.stream != nil {
		s.stream.close()
		s.stream = nil
	}
	return nil
}
