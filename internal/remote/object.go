package remote

import (
	"context"
	"errors"
	"io"
	"time"
)

// An Object is one version of a remote file. It holds nothing open, and is safe for
// concurrent use.
type Object struct {
	Size int64
	// Modified is known only in a bucket.
	Modified time.Time

	ctx     context.Context // of the statement, as io.ReaderAt takes none
	place   place
	version string
	start   []byte // what came with the reply that found it
}

// Name is its location, without secrets.
func (o *Object) Name() string { return o.place.String() }

// ReadAt makes one request, and more for what a reply leaves out. It fails if the object has changed.
func (o *Object) ReadAt(dst []byte, offset int64) (n int, err error) {
	wanted := dst[:max(min(int64(len(dst)), o.Size-offset), 0)]
	if offset < int64(len(o.start)) {
		n = copy(wanted, o.start[offset:])
	}
	if n < len(wanted) {
		err = persist(o.ctx, "read", o.place, func(ctx context.Context) error {
			body, err := o.place.get(ctx, o.version, offset+int64(n), int64(len(wanted)-n))
			if err != nil {
				return err
			}
			defer func() { _ = body.Close() }() // the count of bytes tells all
			more, err := io.ReadFull(body, wanted[n:])
			if n += more; err != nil && more > 0 {
				return errors.Join(errAdvanced, err)
			}
			return err
		})
	}
	if err == nil && n < len(dst) {
		err = io.EOF
	}
	return n, err
}

// InOrder returns a reader for one goroutine that makes small reads from the start on. It
// fetches further ahead each time.
func (o *Object) InOrder() io.ReaderAt { return &readAhead{object: o} }

const firstWindow, lastWindow = 32 << 10, 8 << 20

type readAhead struct {
	object *Object
	offset int64
	window []byte
}

func (r *readAhead) ReadAt(dst []byte, offset int64) (n int, _ error) {
	for ; n < len(dst); offset = r.offset + int64(len(r.window)) {
		if offset >= r.object.Size {
			return n, io.EOF
		}
		if offset < r.offset || offset >= r.offset+int64(len(r.window)) {
			size := min(int64(max(4*len(r.window), firstWindow)), lastWindow, r.object.Size-offset)
			if int64(cap(r.window)) < size {
				r.window = make([]byte, size)
			}
			got, err := r.object.ReadAt(r.window[:size], offset)
			if r.offset, r.window = offset, r.window[:got]; err != nil {
				return n, err
			}
		}
		n += copy(dst[n:], r.window[offset-r.offset:])
	}
	return n, nil
}
