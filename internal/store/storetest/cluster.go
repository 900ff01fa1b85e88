// Package storetest has a cluster's log and files in memory, for tests that need no service.
package storetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// A Cluster is a store.Log and a store.Files. The zero Cluster is empty.
type Cluster struct {
	mu         sync.Mutex
	entries    []store.Entry
	checkpoint store.Entry
	counters   map[string]int64
	files      map[string][]byte
	lastFile   int
	fetched    int64
	away       bool
}

func (c *Cluster) locked(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counters == nil {
		c.counters, c.files = map[string]int64{}, map[string][]byte{}
	}
	if c.away {
		return sqlerr.New(sqlerr.ConnectionFailure, "the cluster is away")
	}
	return f()
}

// SetAway makes every call fail, or work again.
func (c *Cluster) SetAway(away bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.away = away
}

// Trim replaces the entries up to a checkpoint.
func (c *Cluster) Trim(checkpoint store.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checkpoint = checkpoint
}

// Fetched returns how many bytes of files all nodes have asked for.
func (c *Cluster) Fetched() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fetched
}

// Append implements store.Log.
func (c *Cluster) Append(_ context.Context, e store.Entry) error {
	return c.locked(func() error {
		if e.Position != int64(len(c.entries))+1 {
			return store.ErrBehind
		}
		c.entries = append(c.entries, e)
		return nil
	})
}

// AwaitTurn implements store.Log, and promises nothing: an append may always lose.
func (*Cluster) AwaitTurn(context.Context) error { return nil }

// EndTurn implements store.Log.
func (*Cluster) EndTurn() {}

// Since implements store.Log.
func (c *Cluster) Since(_ context.Context, position int64) (entries []store.Entry, _ error) {
	err := c.locked(func() error {
		if entries = slices.Clone(c.entries[position:min(int(position)+store.FullPage, len(c.entries))]); position < c.checkpoint.Position {
			entries = []store.Entry{c.checkpoint}
		}
		return nil
	})
	return entries, err
}

// Take implements store.Log.
func (c *Cluster) Take(_ context.Context, counter string, n int64) (first int64, _ error) {
	err := c.locked(func() error {
		first = c.counters[counter]
		c.counters[counter] += n
		return nil
	})
	return first, err
}

// Put implements store.Files.
func (c *Cluster) Put(fill func(io.Writer) error) (name string, _ error) {
	var data bytes.Buffer
	if err := fill(&data); err != nil {
		return "", err
	}
	err := c.locked(func() error {
		c.lastFile++
		name = fmt.Sprintf("%d.run", c.lastFile)
		c.files[name] = data.Bytes()
		return nil
	})
	return name, err
}

// Release implements store.Files.
func (c *Cluster) Release(names []string, unused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := 0; i < len(names) && unused; i++ {
		delete(c.files, names[i])
	}
}

// Map implements store.Files. Bytes that were not fetched are wrong, so that reading them shows.
func (c *Cluster) Map(name string) (data []byte, _ segment.Fetch, unmap func(), _ error) {
	var stored []byte
	err := c.locked(func() error {
		if stored = c.files[name]; stored == nil {
			return segment.Damaged(name, "it is missing")
		}
		return nil
	})
	data, present := bytes.Repeat([]byte{0xa5}, len(stored)), make([]bool, len(stored)/8)
	return data, func(start, end int) error {
		return c.locked(func() error {
			for word := start / 8; word < (end+7)/8; word++ {
				if !present[word] {
					present[word], c.fetched = true, c.fetched+int64(copy(data[8*word:][:8], stored[8*word:]))
				}
			}
			return nil
		})
	}, func() {}, err
}
