package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// An Upload is a file that appears whole or not at all. Until then it waits on a local disk,
// from which any part can be sent again.
type Upload struct {
	ctx   context.Context
	place place
	spool *os.File
	size  int64
}

// Create starts a file at a location. It waits in tempDir, or if that is empty in the system's place.
func Create(ctx context.Context, location, tempDir string) (*Upload, error) {
	p, err := parse(location)
	if err != nil {
		return nil, err
	}
	return create(ctx, p, tempDir)
}

func create(ctx context.Context, p place, tempDir string) (*Upload, error) {
	spool, err := os.CreateTemp(tempDir, ".tenon-upload-")
	if err != nil {
		return nil, failure("write", p, err)
	}
	if err := os.Remove(spool.Name()); err != nil { // so that it goes with the process
		return nil, failure("write", p, errors.Join(err, spool.Close()))
	}
	return &Upload{ctx: ctx, place: p, spool: spool}, nil
}

// Name is its location, without secrets.
func (u *Upload) Name() string { return u.place.String() }

func (u *Upload) Write(b []byte) (int, error) {
	n, err := u.spool.Write(b)
	if u.size += int64(n); err != nil {
		return n, failure("write", u.place, err)
	}
	return n, nil
}

// Commit sends the file.
func (u *Upload) Commit() error {
	defer u.Abort()
	return persist(u.ctx, "write", u.place, func(ctx context.Context) error {
		return u.place.put(ctx, io.NewSectionReader(u.spool, 0, u.size))
	})
}

// Abort drops what was written, unless it was sent.
func (u *Upload) Abort() { _ = u.spool.Close() }

// A Folder is a location under which files are written.
type Folder struct {
	ctx     context.Context
	place   place
	tempDir string
}

// OpenFolder takes what Create does.
func OpenFolder(ctx context.Context, location, tempDir string) (*Folder, error) {
	p, err := parse(location)
	return &Folder{ctx: ctx, place: p, tempDir: tempDir}, err
}

// Path returns how to name a file to a user.
func (f *Folder) Path(name string) string { return f.place.child(name).String() }

// IsEmpty reports whether it holds no file, at any depth.
func (f *Folder) IsEmpty() (empty bool, _ error) {
	err := persist(f.ctx, "list", f.place, func(ctx context.Context) (err error) {
		empty, err = f.place.isEmpty(ctx)
		return err
	})
	return empty, err
}

// Create starts a file in it.
func (f *Folder) Create(name string) (*Upload, error) {
	return create(f.ctx, f.place.child(name), f.tempDir)
}

// Remove tidies up after a failure, even if that was the end of the statement.
func (f *Folder) Remove(name string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.ctx), 2*time.Second)
	defer cancel()
	p := f.place.child(name)
	return persist(ctx, "remove", p, p.remove)
}
