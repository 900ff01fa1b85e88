// Package store owns the database's current state: its catalog and the version of
// each table. It orders commits, keeps them in a data directory if there is one,
// and compacts in the background. docs/storage.md describes the files.
package store

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

// A State is the whole database at one moment. It never changes.
type State struct {
	Catalog catalog.Catalog
	Tables  map[catalog.TableID]*table.Version
	// edition counts the changes to the catalog.
	edition  int64
	position int64 // in a cluster's log
	sizes    table.Sizes
	// relations finds each table's relation.
	relations map[catalog.TableID]*catalog.Relation
	live      []*catalog.Relation // the materialized views
}

func (s *State) clone() *State {
	next := *s
	next.Tables = maps.Clone(s.Tables)
	return &next
}

// define sets the catalog of a state that no one else has yet. Tables that it adds
// are empty, and those that it lacks go.
func (s *State) define(c catalog.Catalog) {
	tables := map[catalog.TableID]*table.Version{}
	s.Catalog, s.edition, s.relations = c, s.edition+1, map[catalog.TableID]*catalog.Relation{}
	for _, r := range c.All() {
		for _, def := range r.Tables() {
			if s.relations[def.ID] = r; s.Tables[def.ID] == nil {
				tables[def.ID] = table.Empty(def, s.sizes)
			} else {
				tables[def.ID] = s.Tables[def.ID].WithIndexesOf(def)
			}
		}
	}
	s.Tables, s.live = tables, c.LiveViews()
}

// IsDerived reports whether a table holds the rows of a materialized view.
func (s *State) IsDerived(id catalog.TableID) bool {
	return len(s.live) > 0 && s.relations[id] != nil && s.relations[id].Live() != nil
}

// A Store is safe for concurrent use.
type Store struct {
	budget  *memory.Account
	deriver Deriver
	// At most one of these is set. With neither, all is in memory.
	disk    *disk
	shared  *shared
	current atomic.Pointer[State]
	ids     ids
	open    atomic.Int64 // transactions

	// checkpointing is held by whoever may replace the journal, and is taken before serial.
	checkpointing sync.Mutex
	// serial is held by whoever changes the current state or the journal.
	serial    sync.Mutex
	heapBytes int64
	closed    bool
	queueLock sync.Mutex
	queue     []*commit

	feedLock sync.Mutex
	feeds    []*Feed // copied before it is changed

	upkeep upkeep
}

// ids hands out numbers. None is given twice to anything that was committed.
type ids struct {
	objects, rows atomic.Int64
	mu            sync.Mutex
	counters      map[int64]int64
}

// InMemory returns an empty store that keeps nothing when it closes.
func InMemory(budget *memory.Account, sizes table.Sizes, deriver Deriver) *Store {
	s := &Store{budget: budget, deriver: deriver}
	s.ids.counters, s.upkeep.failed, s.upkeep.grown = map[int64]int64{}, map[catalog.TableID]time.Time{}, map[catalog.TableID]time.Time{}
	s.upkeep.ctx, s.upkeep.stop = context.WithCancel(context.Background())
	s.publish(&State{sizes: sizes})
	return s
}

// Open returns the store in a directory, which it starts if the directory is
// empty. The store owns the directory from then on, even if it fails to open.
func Open(dir vfs.Dir, budget *memory.Account, sizes table.Sizes, deriver Deriver) (*Store, error) {
	s := InMemory(budget, sizes, deriver)
	s.disk = &disk{dir: dir, pending: map[string]bool{}, mappings: map[string]mapping{}}
	state, err := s.disk.recover(s.Current(), &s.ids, s.work(1))
	if err != nil {
		return nil, vfs.Failure(errors.Join(err, dir.Close()))
	}
	s.publish(state)
	s.checkRetention()
	return s, nil
}

// Current returns the latest state.
func (s *Store) Current() *State { return s.current.Load() }

func (s *Store) publish(state *State) {
	var bytes int64
	for _, v := range state.Tables {
		bytes += v.HeapBytes()
	}
	s.budget.Add(bytes - s.heapBytes)
	s.heapBytes = bytes
	if s.shared != nil {
		s.shared.note(state)
	}
	s.current.Store(state)
}

// NewID returns a number for a new table or counter.
func (s *Store) NewID() int64 {
	if s.shared != nil {
		return s.take(objectCounter, 1) + 1
	}
	return s.ids.objects.Add(1)
}

// Count takes the next n values of a counter, which starts at 0, and returns the
// first. They stay taken even if the transaction fails.
func (s *Store) Count(counter int64, n int) int64 {
	if s.shared != nil {
		return s.take(identityCounter(counter), int64(n))
	}
	s.ids.mu.Lock()
	defer s.ids.mu.Unlock()
	s.ids.counters[counter] += int64(n)
	return s.ids.counters[counter] - int64(n)
}

// release ends the pending of files, and removes them if no record names them.
func (s *Store) release(names []string, unused bool) {
	if s.shared != nil && len(names) > 0 {
		s.shared.files.Release(names, unused)
	} else if s.disk != nil {
		s.disk.release(names, unused)
	}
}

// Close leaves the directory quick to open. It waits for the compactions that are
// due, or a directory that only brief processes use would never have any.
func (s *Store) Close() error {
	defer s.upkeep.stop()
	if s.disk == nil {
		s.upkeep.stop()
	}
	s.serial.Lock()
	wasClosed := s.closed
	s.closed = true
	s.finishUpkeep()
	s.serial.Unlock()
	s.upkeep.running.Wait()
	if wasClosed || s.disk == nil {
		return nil
	}
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if s.disk.changed {
		// All is in the journal already, so a failure loses nothing.
		_, _ = s.disk.checkpoint(s.Current(), &s.ids, inPlace)
	}
	return vfs.Failure(s.disk.close())
}
