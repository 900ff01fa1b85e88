package httpapi

import (
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/arrow"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// arrowMagic starts Arrow's file format, in which the stream format follows it.
const arrowMagic = "ARROW1\x00\x00"

// withArrow reads Arrow's IPC format. The library panics on some damage.
func withArrow(f *os.File, use func(*ipc.Reader) error) (err error) {
	damaged := func(cause any) error {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "the body is not valid Arrow: %v", cause)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	start, magic := int64(0), make([]byte, len(arrowMagic))
	if _, _ = f.ReadAt(magic, 0); string(magic) == arrowMagic {
		start = int64(len(magic))
	}
	size := info.Size() - start
	r, err := ipc.NewReader(io.NewSectionReader(f, start, size), ipc.WithAllocator(boundedAllocator(max(size, maxBodyBytes))), ipc.WithMetadataSizeLimit(size), ipc.WithBodySizeLimit(size))
	if err != nil {
		return damaged(err)
	}
	defer r.Release()
	if err := use(r); err != nil || r.Err() == nil {
		return err
	}
	return damaged(r.Err())
}

// A boundedAllocator refuses a buffer of more bytes than itself, which a compressed
// body could claim to need.
type boundedAllocator int64

func (most boundedAllocator) Allocate(size int) []byte { return most.Reallocate(size, nil) }

func (most boundedAllocator) Reallocate(size int, old []byte) []byte {
	if int64(size) > int64(most) {
		panic("a buffer is too large once unpacked")
	}
	grown := make([]byte, size)
	copy(grown, old)
	return grown
}

func (boundedAllocator) Free([]byte) {}

func arrowColumns(f *os.File) (names []string, err error) {
	err = withArrow(f, func(r *ipc.Reader) error {
		for _, field := range r.Schema().Fields() {
			names = append(names, field.Name)
		}
		return nil
	})
	return names, err
}

func readArrow(f *os.File, request format.Request) (format.Table, error) {
	rows := vector.NewRows(format.Types(request.Target), nil)
	err := withArrow(f, func(r *ipc.Reader) (err error) {
		for err == nil && r.Next() {
			err = arrow.Append(rows, request.Target, r.RecordBatch(), request.Zone)
		}
		return err
	})
	return format.InMemory("body", request.Target, rows), err
}
