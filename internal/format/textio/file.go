package textio

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Limits on input.
const (
	MaxRecord  = 64 << 20
	MaxColumns = 10000
	// maxPiped bounds what is kept of a pipe, which cannot be read twice.
	maxPiped = 1 << 30
)

// Storage says how text is kept in a file. What is zero is found from the file.
type Storage struct {
	Compression string // gzip, zstd or none
	Encoding    encoding.Encoding
}

// SetCompression takes the option compression.
func (s *Storage) SetCompression(o format.Option) error {
	switch name := strings.ToLower(strings.Join(o.Values, ",")); name {
	case "gzip", "zstd", "none":
		s.Compression = name
	case "auto":
	default:
		return o.Invalid("gzip, zstd, none or auto")
	}
	return nil
}

// A File is a text file whose storage is known. It holds nothing open. Offsets
// in it count the bytes of its text, after unpacking and decoding.
type File struct {
	format.File

	size        int64
	piped       []byte // all of a file that can be read only once
	compression string
	decoding    encoding.Encoding // nil if the bytes are used as they are
	bom         int64
	// mayBeWestern allows Windows-1252 in place of UTF-8, but not both.
	mayBeWestern        bool
	sawUTF8, sawWestern atomic.Bool
}

// Open finds how a file is stored.
func Open(ctx context.Context, file format.File, storage Storage) (*File, error) {
	size, regular, err := file.Stat()
	if err != nil {
		return nil, FileError("open", file.Path, err)
	}
	f := &File{File: file, size: size, compression: "none"}
	if !regular || size == 0 && file.Object == nil {
		if f.piped, err = drain(ctx, file.Path); err != nil {
			return nil, err
		}
		f.size = int64(len(f.piped))
	}
	return f.examine(storage)
}

// InMemory is Open for data that no file holds. Errors call it by the name.
func InMemory(name string, data []byte, storage Storage) (*File, error) {
	if data == nil {
		data = []byte{}
	}
	f := &File{File: format.File{Path: name}, size: int64(len(data)), piped: data, compression: "none"}
	return f.examine(storage)
}

func (f *File) examine(storage Storage) (*File, error) {
	path := f.Path
	start, err := f.peek()
	if err != nil {
		return nil, err
	}
	if f.compression = cmp.Or(storage.Compression, compressionOf(path, start)); f.compression != "none" {
		if start, err = f.peek(); err != nil {
			return nil, err
		}
	}
	if kind := binaryKind(start); kind != "" {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "%q is not text: it looks like %s", path, kind)
	}
	f.chooseEncoding(start, storage.Encoding)
	return f, nil
}

// drain reads all of a pipe or device, unless the statement ends first.
func drain(ctx context.Context, path string) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		file, err := os.Open(path)
		if err == nil {
			defer context.AfterFunc(ctx, func() { _ = file.Close() })()
			data, err = io.ReadAll(io.LimitReader(file, maxPiped+1))
			err = errors.Join(err, file.Close())
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, FileError("read", path, err)
		}
	}
	if len(data) > maxPiped {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "%q is not a regular file, and holds more than the limit of %s", path, memory.FormatSize(maxPiped)).
			WithHint("Save it to a file first.")
	}
	return data, nil
}

func compressionOf(path string, start []byte) string {
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return "gzip"
	// A zstd file may also begin with a frame that is to be skipped.
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")), ext == ".zst" && len(start) > 4 && string(start[1:4]) == "\x2a\x4d\x18":
		return "zstd"
	}
	return "none"
}

func binaryKind(start []byte) string {
	for magic, kind := range map[string]string{
		"PAR1\x15": "Parquet, which read_parquet reads", "PK\x03\x04": "a zip archive or a workbook", "\xd0\xcf\x11\xe0": "a workbook",
		"\xfd7zXZ": "xz, and only gzip and zstd are unpacked", "BZh91AY&SY": "bzip2, and only gzip and zstd are unpacked",
	} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return kind
		}
	}
	return ""
}

func (f *File) peek() ([]byte, error) {
	s, err := f.open(0)
	if err != nil {
		return nil, err
	}
	defer s.close()
	start := make([]byte, 512)
	n, _, err := s.fill(start)
	return start[:n], err
}

// seekable reports whether an offset in the text is one in the file.
func (f *File) seekable() bool { return f.compression == "none" && f.decoding == nil }

// textSize estimates the length of the text.
func (f *File) textSize() int64 {
	const usualRatio = 4
	if f.compression != "none" {
		return f.size * usualRatio
	}
	return f.size
}

// A stream reads a file's text.
type stream struct {
	file    *File
	raw     io.ReaderAt
	stored  *io.SectionReader // what text has read of raw
	text    io.Reader
	closers []func()
}

func (f *File) open(offset int64) (_ *stream, err error) {
	s := &stream{file: f, raw: bytes.NewReader(f.piped)}
	if f.Object != nil && !f.seekable() {
		s.raw = f.Object.InOrder()
	} else if f.piped == nil {
		raw, done, err := f.Open()
		if err != nil {
			return nil, FileError("open", f.Path, err)
		}
		s.raw, s.closers = raw, append(s.closers, done)
	}
	if f.seekable() {
		s.stored = io.NewSectionReader(s.raw, offset, math.MaxInt64-offset)
		s.text = s.stored
		return s, nil
	}
	s.stored = io.NewSectionReader(s.raw, 0, f.size)
	if err = s.unpack(); err == nil && offset > 0 {
		_, err = io.CopyN(io.Discard, s.text, offset)
	}
	if err != nil {
		s.close()
		return nil, f.readError(err)
	}
	return s, nil
}

func (s *stream) unpack() (err error) {
	s.text = bufio.NewReaderSize(s.stored, 32<<10)
	switch s.file.compression {
	case "gzip":
		s.text, err = gzip.NewReader(s.text)
	case "zstd":
		var unpacker *zstd.Decoder
		if unpacker, err = zstd.NewReader(s.text, zstd.WithDecoderConcurrency(1)); err == nil {
			s.text, s.closers = unpacker, append(s.closers, unpacker.Close)
		}
	}
	if s.file.decoding != nil {
		s.text = transform.NewReader(s.text, strictDecoder{s.file.decoding.NewDecoder()})
	}
	return err
}

// fill reads until buffer is full or the text ends. Unlike io.ReadFull, it tells
// the end of the text from an archive that was cut short.
func (s *stream) fill(buffer []byte) (n int, ended bool, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = s.text.Read(buffer[n:])
		n += more
	}
	if err == nil || err == io.EOF {
		return n, err != nil, nil
	}
	return n, true, s.file.readError(err)
}

// consumed returns how many stored bytes were read.
func (s *stream) consumed() int64 {
	at, _ := s.stored.Seek(0, io.SeekCurrent) // cannot fail
	return at
}

func (s *stream) close() {
	for _, release := range s.closers {
		release()
	}
}

func (f *File) readError(err error) error {
	var pathErr *fs.PathError
	switch {
	case errors.As(err, &pathErr), sqlerr.From(err).Code != sqlerr.InternalError:
		return FileError("read", f.Path, err)
	case errors.Is(err, errUndecodable):
		return sqlerr.New(sqlerr.CharacterNotInRepertoire, "%q has bytes that are not valid in %v", f.Path, f.decoding).WithHint(encodingHint)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return sqlerr.New(sqlerr.DataCorrupted, "%q is cut short: its data ends too soon", f.Path)
	}
	return sqlerr.New(sqlerr.DataCorrupted, "%q is damaged: %v", f.Path, err)
}

// linesBefore counts the line ends before an offset. Only errors need it, so
// scans keep no count.
func (f *File) linesBefore(offset int64) (lines int) {
	s, err := f.open(0)
	if err != nil {
		return 0
	}
	defer s.close()
	buffer, afterCR := make([]byte, min(offset, 1<<20)), false
	for ended := false; offset > 0 && !ended; {
		var n int
		if n, ended, _ = s.fill(buffer[:min(offset, int64(len(buffer)))]); n == 0 {
			break
		}
		if lines += countLines(memory.String(buffer[:n])); afterCR && buffer[0] == '\n' {
			lines--
		}
		offset, afterCR = offset-int64(n), buffer[n-1] == '\r'
	}
	return lines
}

func countLines(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}
