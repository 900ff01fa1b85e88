// Package vfs owns all access to a data directory, so that tests can make any
// step fail, and can crash.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"syscall"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Dir is one directory of files, held by one process. It is safe for concurrent use.
//
// What is written survives a crash only after the file's Sync, and a name that
// was made, changed or removed only after the directory's.
type Dir interface {
	// Path returns how to name a file to a user.
	Path(name string) string
	List() ([]string, error)
	// Append opens a file, making it if need be, and cuts it to size.
	Append(name string, size int64) (File, error)
	ReadFile(name string) ([]byte, error)
	// Map returns a file's bytes, which stay valid until unmap even if it is removed.
	Map(name string) (data []byte, unmap func() error, err error)
	Rename(from, to string) error
	Remove(name string) error
	Sync() error
	Close() error
}

// A File is written from its end. One that is written after a Sync may end in extra
// zeros until it is closed, and so after a crash.
type File interface {
	io.WriteCloser
	Sync() error
}

// WriteFile makes a file and syncs it, though not its name. On failure it is gone.
func WriteFile(dir Dir, name string, fill func(io.Writer) error) error {
	f, err := dir.Append(name, 0)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = dir.Remove(name) // the next start sweeps up what is left
	}
	return err
}

// Failure gives an error of a Dir its SQLSTATE.
func Failure(err error) error {
	var known *sqlerr.Error
	code := sqlerr.IOError
	switch {
	case err == nil || errors.As(err, &known):
		return err
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		code = sqlerr.DiskFull
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	}
	return &sqlerr.Error{Code: code, Message: "could not " + err.Error(), Cause: err}
}
