package store

import (
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/table"
)

// A Step is what one commit did to the tables of a Feed.
type Step map[catalog.TableID]table.Change

// A Feed collects the changes to some tables, once they are durable.
type Feed struct {
	store  *Store
	tables []catalog.TableID
	limit  int
	wake   chan struct{}

	mu      sync.Mutex
	steps   []Step
	latest  *State
	backlog int
	overrun bool
}

// Follow returns the latest state, and a feed of what comes after it. The feed gives up
// if a commit finds more than limit rows not yet taken; 0 is no limit.
func (s *Store) Follow(tables []catalog.TableID, limit int) (*Feed, *State) {
	s.serial.Lock()
	defer s.serial.Unlock()
	f := &Feed{store: s, tables: slices.Compact(slices.Sorted(slices.Values(tables))), limit: limit, wake: make(chan struct{}, 1), latest: s.Current()}
	s.feedLock.Lock()
	defer s.feedLock.Unlock()
	s.feeds = append(slices.Clip(s.feeds), f)
	return f, f.latest
}

// Close ends the feed.
func (f *Feed) Close() {
	s := f.store
	s.feedLock.Lock()
	defer s.feedLock.Unlock()
	s.feeds = slices.DeleteFunc(slices.Clone(s.feeds), func(other *Feed) bool { return other == f })
}

// Ready gives a value when there may be a step or a new catalog to take.
func (f *Feed) Ready() <-chan struct{} { return f.wake }

// Backlog returns about how many changed rows wait to be taken.
func (f *Feed) Backlog() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.backlog
}

// Take returns the steps since the last call, and the state after them. It reports
// false once the feed has given up.
func (f *Feed) Take() (_ []Step, _ *State, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	steps := f.steps
	f.steps, f.backlog = nil, 0
	return steps, f.latest, !f.overrun
}

// stepRows is what a step counts as beside its rows, as it may keep a small run alive.
const stepRows = 100

func (f *Feed) add(before, after, published *State) {
	step, rows := Step{}, stepRows
	for _, id := range f.tables {
		if old, v := before.Tables[id], after.Tables[id]; old != nil && v != nil && old != v {
			if c := v.Since(old); !c.Empty() {
				step[id], rows = c, rows+c.Rows()
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch f.latest = published; {
	case len(step) == 0 && before.edition == after.edition:
		return
	case f.overrun || f.limit > 0 && f.backlog > f.limit:
		f.steps, f.overrun = nil, true
	case len(step) > 0:
		f.steps, f.backlog = append(f.steps, step), f.backlog+rows
	}
	f.signal()
}

func (f *Feed) signal() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// announce is called in the serial step, with the states around a durable change: after
// has no run compacted, and published may have.
func (s *Store) announce(before, after, published *State) {
	s.feedLock.Lock()
	feeds := s.feeds
	s.feedLock.Unlock()
	for _, f := range feeds {
		f.add(before, after, published)
	}
}

// overrunFeeds is called in the serial step when some changes have been skipped.
func (s *Store) overrunFeeds() {
	s.feedLock.Lock()
	defer s.feedLock.Unlock()
	for _, f := range s.feeds {
		f.mu.Lock()
		f.steps, f.overrun = nil, true
		f.mu.Unlock()
		f.signal()
	}
}
