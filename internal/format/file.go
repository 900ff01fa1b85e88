package format

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/remote"
)

// A File is a path of this machine, or else a remote object and its name.
type File struct {
	Path   string
	Object *remote.Object
}

// Files returns those of a request whose paths are not globs.
func (r Request) Files() []File {
	files := slices.Clone(r.Found)
	for i := 0; i < len(r.Paths) && r.Found == nil; i++ {
		files = append(files, File{Path: r.Paths[i]})
	}
	return files
}

// Stat returns the size, and whether the file can be read at any offset, as a pipe cannot.
func (f File) Stat() (size int64, regular bool, err error) {
	if f.Object != nil {
		return f.Object.Size, true, nil
	}
	var info fs.FileInfo
	if info, err = os.Stat(f.Path); err != nil {
		return 0, false, err
	}
	return info.Size(), info.Mode().IsRegular(), nil
}

// Open returns the bytes of a regular file, and what to call after the last read.
func (f File) Open() (_ io.ReaderAt, done func(), _ error) {
	if f.Object != nil {
		return f.Object, func() {}, nil
	}
	file, err := os.Open(f.Path)
	return file, func() { _ = file.Close() }, err // nothing was written
}

// EachFile calls f on several files at once, and returns its results or its earliest error.
func EachFile[T any](files []File, threads int, f func(File) (T, error)) ([]T, error) {
	if slices.ContainsFunc(files, func(f File) bool { return f.Object != nil }) {
		threads = max(threads, remote.Concurrency)
	}
	results, failures := make([]T, len(files)), make([]error, len(files))
	var failed atomic.Bool
	parallel.Threads(threads).Each(len(files), func(i int) {
		if failed.Load() {
			return
		}
		if results[i], failures[i] = f(files[i]); failures[i] != nil {
			failed.Store(true)
		}
	})
	return results, cmp.Or(failures...)
}

// A FileReader reads a Table of several files.
type FileReader interface {
	// File returns the position, among the request's files, of the one whose morsel was claimed.
	File() int
}
