package spill

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs"
)

const filePrefix = "tenon-spill-"

// A Disk is where all queries of a database spill. It is safe for concurrent use.
type Disk struct {
	// Dir is the system's temporary directory if it is empty.
	Dir string
	// Limit bounds all files together; 0 is no bound.
	Limit int64

	used atomic.Int64
}

func (d *Disk) dir() string { return cmp.Or(d.Dir, os.TempDir()) }

// Used returns the size of all files.
func (d *Disk) Used() int64 { return d.used.Load() }

// take counts n more bytes, even if they pass the limit.
func (d *Disk) take(n int64) error {
	if used := d.used.Add(n); d.Limit > 0 && used > d.Limit {
		return sqlerr.New(sqlerr.ConfigurationLimitExceeded, "the temporary files of all queries and uploads exceed --temp-limit (%s)", memory.FormatSize(d.Limit))
	}
	return nil
}

// Sweep removes what a crash has left. A query's file loses its name as soon as it is
// made, so no process still needs one that has a name.
func (d *Disk) Sweep() error {
	entries, err := os.ReadDir(d.dir())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filePrefix) {
			_ = os.Remove(filepath.Join(d.dir(), entry.Name())) // it may be another user's
		}
		sweepStage(d.dir(), entry)
	}
	return vfs.Failure(err)
}

// A file is made when it is first written. Workers may write and read it together.
type file struct {
	space   *Space
	written *atomic.Int64

	mu   sync.Mutex
	os   *os.File
	size int64
}

// newFile returns a file that goes with the account, if not before.
func (w Work) newFile() *file {
	f := &file{space: w.Space, written: w.Written}
	w.Memory.OnClose(f.close)
	return f
}

// extend returns the place of n more bytes.
func (f *file) extend(n int64) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.space
	if f.os == nil {
		if f.os, err = os.CreateTemp(s.Disk.dir(), filePrefix); err != nil {
			return 0, fileFailure(err)
		}
		if err := os.Remove(f.os.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, fileFailure(err)
		}
	}
	offset, f.size = f.size, f.size+n
	if s.written.Add(n); f.written != nil {
		f.written.Add(n)
	}
	err = s.Disk.take(n)
	if used := s.used.Add(n); s.FileBytes > 0 && used > s.FileBytes {
		return 0, sqlerr.New(sqlerr.ConfigurationLimitExceeded, "the query's temporary files exceed temp_file_limit (%s)", memory.FormatSize(s.FileBytes))
	}
	return offset, err
}

func fileFailure(err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.From(vfs.Failure(err)).WithHint("The query does not fit in memory. --temp-dir says where it spills.")
}

func (f *file) append(data []byte) (offset int64, err error) {
	if offset, err = f.extend(int64(len(data))); err != nil {
		return 0, err
	}
	_, err = f.os.WriteAt(data, offset)
	return offset, fileFailure(err)
}

func (f *file) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.os != nil {
		_ = f.os.Close() // nothing in it is wanted
	}
	f.space.used.Add(-f.size)
	f.space.Disk.used.Add(-f.size)
	f.os, f.size = nil, 0
}

// Paged returns w with an account whose large buffers, once they do not fit, are mapped
// files. It is for rows that cannot be split, and that are read mostly in order. If a
// file cannot be had, the Space's Err says why.
func (w Work) Paged() Work { return w.pagedPast(math.MaxInt64) }

// pagedPast is Paged that holds no more than so many bytes, even if they fit.
func (w Work) pagedPast(bytes int64) Work {
	if w = w.Child(); w.Space == nil {
		return w
	}
	w.Memory.PageWith(func(size int) ([]byte, func()) {
		if w.Memory.Used()+int64(size) <= bytes && w.Fits(int64(size)) {
			return nil, nil
		}
		f := &file{space: w.Space, written: w.Written}
		pages, err := f.mapped(size)
		if err != nil {
			f.close()
			w.Space.failure.CompareAndSwap(nil, &err)
			return nil, nil
		}
		return pages, func() {
			_ = pages.Unmap() // it fails only for what is not mapped
			f.close()
		}
	})
	return w
}

func (f *file) mapped(size int) (pages mmap.MMap, err error) {
	if _, err = f.extend(int64(size)); err != nil {
		return nil, err
	}
	if err = allocate(f.os, int64(size)); err == nil {
		pages, err = mmap.MapRegion(f.os, size, mmap.RDWR, 0, 0)
	}
	if err != nil {
		return nil, fileFailure(&fs.PathError{Op: "map", Path: f.os.Name(), Err: err})
	}
	_ = f.os.Close() // the mapping outlasts it, and descriptors are scarce
	f.os = nil
	return pages, nil
}
