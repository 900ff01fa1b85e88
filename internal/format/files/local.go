package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tenondb/tenon/internal/format/textio"
)

// A localDraft is written beside its path, and renamed. A pipe or device is written in place.
type localDraft struct {
	file *os.File
	path string // as the user wrote it
	// target is the path with its links followed; empty if file is at the path itself.
	target string
}

func createLocal(path string) (draft, error) {
	d := &localDraft{path: path, target: path}
	if err := d.open(); err != nil {
		d.Abort()
		return nil, d.failure(err)
	}
	return d, nil
}

func (d *localDraft) open() error {
	old, err := os.Stat(d.path)
	exists := err == nil
	if exists && old.IsDir() {
		return syscall.EISDIR
	}
	if exists {
		// A file that may not be written may not be replaced either.
		f, err := os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		if !old.Mode().IsRegular() || d.path == "/dev/stdout" || d.path == "/dev/stderr" {
			d.file, d.target = f, ""
			return nil
		}
		d.target, err = filepath.EvalSymlinks(d.path)
		if err := closeAfter(f, err); err != nil {
			return err
		}
	}
	d.file, err = os.OpenFile(filepath.Join(filepath.Dir(d.target), ".tenon-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil && exists {
		err = d.file.Chmod(old.Mode().Perm())
	}
	return err
}

func (d *localDraft) failure(err error) error {
	if err == nil {
		return nil
	}
	return textio.FileError("write", d.path, err)
}

func (d *localDraft) Write(b []byte) (int, error) {
	n, err := d.file.Write(b)
	return n, d.failure(err)
}

func (d *localDraft) Commit() error {
	err := d.file.Close()
	if err == nil && d.target != "" {
		err = os.Rename(d.file.Name(), d.target)
	}
	return d.failure(err)
}

func (d *localDraft) Abort() {
	if d.file == nil {
		return
	}
	if _ = d.file.Close(); d.target != "" {
		_ = os.Remove(d.file.Name()) // gone already if all went well
	}
}

// A localFolder makes the folders that its files need, and removes those that they leave empty.
type localFolder string

func (f localFolder) IsEmpty() (bool, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, textio.FileError("write", string(f), err)
	}
	return len(entries) == 0, nil
}

func (f localFolder) Path(name string) string { return filepath.Join(string(f), name) }

func (f localFolder) create(name string) (draft, error) {
	if err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o777); err != nil {
		return nil, textio.FileError("write", f.Path(name), err)
	}
	return createLocal(f.Path(name))
}

func (f localFolder) Remove(name string) error {
	err := os.Remove(f.Path(name))
	for dir := filepath.Dir(name); dir != "." && os.Remove(f.Path(dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
