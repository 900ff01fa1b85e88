package engine

import (
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/vfs"
)

// OpenPath returns the database in a directory, or with no path one in memory.
// Its statements may read and write any file that the process may.
func OpenPath(path string, options Options) (*Database, error) {
	options.Files = Files{Open: files.Open, OpenDir: vfs.OpenEmpty, Write: files.Write, NewWriter: files.NewWriter}
	if path == "" {
		return New(options), nil
	}
	dir, err := vfs.Open(path)
	if err != nil {
		return nil, err
	}
	return Open(dir, options)
}
