// Package cache owns a node's copies of the runs in the bucket. Each is a sparse file that is
// mapped whole, and filled in as its parts are asked for.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"

	"github.com/tenondb/tenon/internal/cluster/bucket"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vfs"
)

// Folder is where runs lie in the bucket.
const Folder = "runs"

const (
	filePrefix = "cached-"
	// A file is fetched in chunks, of which one request takes at most maxChunks.
	chunkBytes = 128 << 10
	maxChunks  = 64
)

// A Name is that of a run: the session of the node that wrote it, and its number there.
type Name struct{ Session, Number int64 }

func (n Name) String() string { return fmt.Sprintf("%d-%d.run", n.Session, n.Number) }

// ParseName undoes Name.String.
func ParseName(text string) (n Name, ok bool) {
	_, err := fmt.Sscanf(text, "%d-%d.run", &n.Session, &n.Number)
	return n, err == nil && n.String() == text
}

// A Cache is a store.Files.
type Cache struct {
	ctx     context.Context
	dir     string
	bucket  bucket.Bucket
	session func() int64
	bytes   atomic.Int64

	mu   sync.Mutex
	last int64
	// pending are the files that were put and not yet released, with those not yet mapped.
	pending map[Name]*localCopy
}

// Open empties a directory of earlier copies. New runs are named after what session returns.
func Open(ctx context.Context, dir string, b bucket.Bucket, session func() int64) (*Cache, error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filePrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return &Cache{ctx: ctx, dir: dir, bucket: b, session: session, pending: map[Name]*localCopy{}}, vfs.Failure(err)
}

// Bytes returns the size of all that is present.
func (c *Cache) Bytes() int64 { return c.bytes.Load() }

// FirstPending returns a number below which every file of this process has been released.
func (c *Cache) FirstPending() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.last + 1
	for name := range c.pending {
		first = min(first, name.Number)
	}
	return first
}

// A localCopy has no name in the directory, so its space is freed with its mapping.
type localCopy struct {
	*Cache
	object  string
	file    *os.File
	size    int
	present []atomic.Bool // by chunk
}

func (c *Cache) newCopy(name string) (*localCopy, error) {
	f, err := os.CreateTemp(c.dir, filePrefix)
	if err != nil {
		return nil, vfs.Failure(err)
	}
	_ = os.Remove(f.Name()) // or else the next start does
	return &localCopy{Cache: c, object: path.Join(Folder, name), file: f}, nil
}

func (f *localCopy) setSize(size int64) {
	f.size, f.present = int(size), make([]atomic.Bool, (size+chunkBytes-1)/chunkBytes)
}

func (f *localCopy) note(chunk int, present bool) {
	if bytes := int64(min(chunkBytes, f.size-chunk*chunkBytes)); f.present[chunk].CompareAndSwap(!present, present) {
		if !present {
			bytes = -bytes
		}
		f.bytes.Add(bytes)
	}
}

func (f *localCopy) close() {
	_ = f.file.Close() // the bucket has all that it held
	for chunk := range f.present {
		f.note(chunk, false)
	}
}

// Put implements store.Files.
func (c *Cache) Put(fill func(io.Writer) error) (_ string, err error) {
	c.mu.Lock()
	c.last++
	name := Name{Session: c.session(), Number: c.last}
	c.pending[name] = nil
	c.mu.Unlock()
	f, err := c.newCopy(name.String())
	if err == nil {
		err = f.upload(fill)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[name] = f; err != nil {
		delete(c.pending, name)
	}
	return name.String(), err
}

func (f *localCopy) upload(fill func(io.Writer) error) error {
	err := fill(f.file)
	size, failure := f.file.Seek(0, io.SeekCurrent)
	if err = vfs.Failure(errors.Join(err, failure)); err == nil {
		err = f.bucket.Put(f.ctx, f.object, f.file, size)
	}
	if f.setSize(size); err != nil {
		f.close()
		return err
	}
	for chunk := range f.present {
		f.note(chunk, true)
	}
	return nil
}

// Release implements store.Files. The coordinator removes what is unused.
func (c *Cache) Release(names []string, _ bool) {
	for _, text := range names {
		if f := c.take(text, true); f != nil {
			f.close()
		}
	}
}

// take returns the copy that Put made, the first time that it is asked.
func (c *Cache) take(text string, release bool) *localCopy {
	name, _ := ParseName(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	f, pending := c.pending[name]
	if delete(c.pending, name); pending && !release {
		c.pending[name] = nil
	}
	return f
}

// Map implements store.Files.
func (c *Cache) Map(name string) (data []byte, _ segment.Fetch, unmap func(), err error) {
	f := c.take(name, false)
	if f == nil {
		if f, err = c.emptyCopy(name); err != nil {
			return nil, nil, nil, err
		}
	}
	mapped, err := mmap.MapRegion(f.file, f.size, mmap.RDONLY, 0, 0)
	if err != nil {
		f.close()
		return nil, nil, nil, vfs.Failure(fmt.Errorf("map the copy of %s: %w", name, err))
	}
	return mapped, f.fetch, func() {
		_ = mapped.Unmap() // it fails only on what is not mapped
		f.close()
	}, nil
}

func (c *Cache) emptyCopy(name string) (*localCopy, error) {
	if _, ok := ParseName(name); !ok {
		return nil, segment.Damaged(name, "that is not the name of a run")
	}
	f, err := c.newCopy(name)
	if err != nil {
		return nil, err
	}
	size, err := c.bucket.Size(c.ctx, f.object)
	if f.setSize(size); err == nil {
		err = vfs.Failure(f.file.Truncate(size))
	}
	if err != nil {
		f.close()
	}
	return f, err
}

// fetch does not keep two workers from getting the same chunk: both write the same bytes.
func (f *localCopy) fetch(start, end int) error {
	var space []byte
	for first, last := start/chunkBytes, (end+chunkBytes-1)/chunkBytes; first < last; first++ {
		if f.present[first].Load() {
			continue
		}
		stop := first + 1
		for stop < min(last, first+maxChunks) && !f.present[stop].Load() {
			stop++
		}
		n := min(stop*chunkBytes, f.size) - first*chunkBytes
		if len(space) < n {
			space = make([]byte, n)
		}
		if err := f.bucket.Read(f.ctx, f.object, int64(first)*chunkBytes, space[:n]); err != nil {
			return err
		}
		if _, err := f.file.WriteAt(space[:n], int64(first)*chunkBytes); err != nil {
			return vfs.Failure(err)
		}
		for chunk := first; chunk < stop; chunk++ {
			f.note(chunk, true)
		}
	}
	return nil
}
