// Package vfstest has a directory in memory that can fail and crash.
package vfstest

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"

	"github.com/tenondb/tenon/internal/vfs"
)

// A Dir is a vfs.Dir. The zero Dir is empty.
type Dir struct {
	// Fail, if set, is asked before each change, numbered from 0. A write that
	// fails writes half.
	Fail func(step int) bool

	mu            sync.Mutex
	steps         int
	names, synced map[string]*file
}

type file struct {
	dir           *Dir
	name          string
	data, durable []byte
}

// Steps returns how many changes have been tried.
func (d *Dir) Steps() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.steps
}

// change calls f, unless the step is to fail.
func (d *Dir) change(op, name string, f func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.steps++; d.Fail != nil && d.Fail(d.steps-1) {
		return &fs.PathError{Op: op, Path: name, Err: syscall.ENOSPC}
	}
	f()
	return nil
}

// Crash returns what a power cut might leave. With a nil r that is only what was
// synced; otherwise some of the rest may be there too.
func (d *Dir) Crash(r *rand.Rand) *Dir {
	d.mu.Lock()
	defer d.mu.Unlock()
	names, left := d.synced, &Dir{names: map[string]*file{}}
	if r != nil && r.IntN(2) == 0 {
		names = d.names
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		f := names[name]
		data := f.durable
		if extra := len(f.data) - len(data); r != nil && extra > 0 {
			data = f.data[:len(data)+min(r.IntN(2*extra), extra)]
		}
		data = slices.Clone(data)
		left.names[name] = &file{dir: left, name: name, data: data, durable: data}
	}
	left.synced = maps.Clone(left.names)
	return left
}

// Flip changes one bit of a file, behind the back of its readers.
func (d *Dir) Flip(name string, at int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names[name].data[at] ^= 1 << (at % 8)
}

// Path implements vfs.Dir.
func (d *Dir) Path(name string) string { return name }

// List implements vfs.Dir.
func (d *Dir) List() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.names)), nil
}

// Append implements vfs.Dir.
func (d *Dir) Append(name string, size int64) (vfs.File, error) {
	var f *file
	err := d.change("open", name, func() {
		if d.names == nil {
			d.names = map[string]*file{}
		}
		if d.names[name] == nil {
			d.names[name] = &file{dir: d, name: name}
		}
		f = d.names[name]
		f.data = f.data[:size:size]
	})
	return f, err
}

// ReadFile implements vfs.Dir.
func (d *Dir) ReadFile(name string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if f := d.names[name]; f != nil {
		return slices.Clone(f.data), nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// Map implements vfs.Dir.
func (d *Dir) Map(name string) ([]byte, func() error, error) {
	data, err := d.ReadFile(name)
	return data, func() error { return nil }, err
}

// Rename implements vfs.Dir.
func (d *Dir) Rename(from, to string) error {
	return d.change("rename", from, func() {
		d.names[to] = d.names[from]
		delete(d.names, from)
	})
}

// Remove implements vfs.Dir.
func (d *Dir) Remove(name string) error {
	return d.change("remove", name, func() { delete(d.names, name) })
}

// Sync implements vfs.Dir.
func (d *Dir) Sync() error { return d.change("sync", ".", func() { d.synced = maps.Clone(d.names) }) }

// Close implements vfs.Dir.
func (d *Dir) Close() error { return nil }

func (f *file) Write(b []byte) (int, error) {
	half := len(b) / 2
	f.dir.mu.Lock()
	f.data = append(f.data, b[:half]...)
	f.dir.mu.Unlock()
	if err := f.dir.change("write", f.name, func() { f.data = append(f.data, b[half:]...) }); err != nil {
		return half, err
	}
	return len(b), nil
}

func (f *file) Sync() error { return f.dir.change("sync", f.name, func() { f.durable = f.data }) }

func (f *file) Close() error { return nil }
