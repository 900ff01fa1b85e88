package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/edsrzf/mmap-go"
	"github.com/gofrs/flock"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// LockName is the file that holds a directory's lock, and its owner's process id.
const LockName = "lock"

type osDir struct {
	path string
	lock *flock.Flock
}

// Open takes a directory, making it if need be.
func Open(path string) (Dir, error) {
	if err := makeDurably(path); err != nil {
		return nil, Failure(err)
	}
	d := &osDir{path: path, lock: flock.New(filepath.Join(path, LockName))}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, Failure(err)
	}
	if !locked {
		owner, _ := os.ReadFile(d.lock.Path()) // it only improves the message
		return nil, sqlerr.New(sqlerr.ObjectInUse, "the data directory %q is in use by process %s", path, strings.TrimSpace(string(owner))).
			WithHint("One process at a time may open it. If that one is tenon serve, use psql or its console.")
	}
	// On a full disk the data must still open, so this may fail.
	_ = os.WriteFile(d.lock.Path(), fmt.Appendln(nil, os.Getpid()), 0o600)
	return d, nil
}

// OpenEmpty is Open for a directory that must hold nothing yet. It leaves any other
// untouched.
func OpenEmpty(path string) (Dir, error) {
	if entries, _ := os.ReadDir(path); len(entries) > 0 { // Open reports any other fault
		return nil, sqlerr.New(sqlerr.DuplicateFile, "the directory %q is not empty", path)
	}
	return Open(path)
}

func makeDurably(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(path))
	if err := makeDurably(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return (&osDir{path: parent}).Sync()
}

func (d *osDir) Path(name string) string { return filepath.Join(d.path, name) }

func (d *osDir) List() (names []string, err error) {
	entries, err := os.ReadDir(d.path)
	for _, entry := range entries {
		if entry.Name() != LockName {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (d *osDir) Append(name string, size int64) (File, error) {
	f, err := os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := f.Truncate(size); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &osFile{file: f, size: size}, nil
}

func (d *osDir) ReadFile(name string) ([]byte, error) { return os.ReadFile(d.Path(name)) }

func (d *osDir) Map(name string) ([]byte, func() error, error) {
	f, err := os.Open(d.Path(name))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = f.Close() }() // the mapping outlives it
	if info, err := f.Stat(); err != nil || info.Size() == 0 {
		return nil, func() error { return nil }, err
	}
	data, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "map", Path: f.Name(), Err: err}
	}
	return data, data.Unmap, nil
}

func (d *osDir) Rename(from, to string) error { return os.Rename(d.Path(from), d.Path(to)) }

func (d *osDir) Remove(name string) error { return os.Remove(d.Path(name)) }

func (d *osDir) Sync() error {
	f, err := os.Open(d.path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (d *osDir) Close() error { return d.lock.Close() }
