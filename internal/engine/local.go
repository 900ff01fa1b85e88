package engine

import (
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/vfs"
)

// OpenPath returns the database in a directory, or with no path one in memory.
// Its statements may read and write any file that the process may. Unless the options
// say otherwise, it may use most of the memory, and spills to its directory.
func OpenPath(path string, options Options) (*Database, error) {
	if err := options.ForProcess(); err != nil {
		return nil, err
	}
	if path == "" {
		return New(options), nil
	}
	dir, err := vfs.Open(path)
	if err != nil {
		return nil, err
	}
	if options.TempDir == "" {
		options.TempDir = path
		_ = (&spill.Disk{Dir: path}).Sweep() // Open reports a directory that cannot be read
	}
	return Open(dir, options)
}

// ForProcess gives the options the files, memory and temporary directory of the process.
func (o *Options) ForProcess() error {
	o.Files = Files{Open: files.Open, OpenDir: vfs.OpenEmpty, Write: files.Write, NewWriter: files.NewWriter}
	if o.Memory == 0 {
		o.Memory = memory.DefaultLimit()
	}
	if o.TempDir == "" {
		return nil
	}
	return (&spill.Disk{Dir: o.TempDir}).Sweep()
}
