// Package textio owns what the text formats share below their syntax: opening,
// unpacking and decoding files, and cutting them into chunks of whole records.
package textio

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// FileError reports a failure of the operating system to do something to a file.
// An error that has its SQLSTATE already stays as it is.
func FileError(verb, path string, err error) *sqlerr.Error {
	if known := sqlerr.From(err); known.Code != sqlerr.InternalError {
		return known
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	case errors.Is(err, syscall.ENOSPC):
		code = sqlerr.DiskFull
	case errors.Is(err, syscall.EISDIR):
		code = sqlerr.WrongObjectType
	}
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	} else if errors.As(err, &linkErr) {
		err = linkErr.Err
	}
	e := sqlerr.New(code, "could not %s file %q: %v", verb, path, err)
	e.Cause = err
	return e
}
