package remote

import (
	"context"
	"errors"
	"io"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs"
)

// A writeOnlyDir takes a backup. A file is sent when the next is begun, or at Sync. Until
// then it can be renamed, which an object cannot.
type writeOnlyDir struct {
	*Folder
	name    string
	pending *Upload
}

// OpenEmpty returns a directory for one goroutine, whose files are written once and not read.
func OpenEmpty(ctx context.Context, location, tempDir string) (vfs.Dir, error) {
	folder, err := OpenFolder(ctx, location, tempDir)
	if err != nil {
		return nil, err
	}
	empty, err := folder.IsEmpty()
	if err == nil && !empty {
		err = sqlerr.New(sqlerr.DuplicateFile, "the folder %q is not empty", folder.place)
	}
	return &writeOnlyDir{Folder: folder}, err
}

// List gives what was there when it was opened.
func (d *writeOnlyDir) List() ([]string, error) { return nil, nil }

func (d *writeOnlyDir) Append(name string, size int64) (_ vfs.File, err error) {
	if size > 0 {
		return nil, errors.ErrUnsupported
	}
	if err := d.Sync(); err != nil {
		return nil, err
	}
	d.name = name
	d.pending, err = d.Create(name)
	return unsentFile{d.pending}, err
}

type unsentFile struct{ io.Writer }

func (unsentFile) Sync() error  { return nil }
func (unsentFile) Close() error { return nil }

func (d *writeOnlyDir) ReadFile(string) ([]byte, error) { return nil, errors.ErrUnsupported }

func (d *writeOnlyDir) Map(string) ([]byte, func() error, error) {
	return nil, nil, errors.ErrUnsupported
}

func (d *writeOnlyDir) Rename(from, to string) error {
	if d.pending == nil || d.name != from {
		return errors.ErrUnsupported
	}
	d.name, d.pending.place = to, d.place.child(to)
	return nil
}

func (d *writeOnlyDir) Remove(name string) error {
	if d.pending != nil && d.name == name {
		return d.Close()
	}
	return d.Folder.Remove(name)
}

func (d *writeOnlyDir) Sync() error {
	upload := d.pending
	if d.pending = nil; upload == nil {
		return nil
	}
	return upload.Commit()
}

func (d *writeOnlyDir) Close() error {
	if d.pending != nil {
		d.pending.Abort()
	}
	d.pending = nil
	return nil
}
