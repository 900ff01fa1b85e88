// Package joincache owns what joins keep between queries: built tables and links.
//
// All of it is derived data. It counts against the memory budget, and whatever no
// query is using may be dropped at any moment.
package joincache

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
)

const (
	// defaultCapacity applies when the budget has no limit.
	defaultCapacity = 4 << 30
	maxEntries      = 1024
	// sweptEntries is how many of the entries that it did not use a query checks for age.
	sweptEntries = 4
)

// A Cache is safe for concurrent use.
type Cache struct {
	// all is above each entry's account, whether it is kept or not.
	all      *memory.Account
	capacity int64
	current  func(catalog.TableID) *table.Version

	mu      sync.Mutex
	entries map[string]*entry
	// seen holds the hashes of filtered tables that were asked for once.
	seen  map[uint64]struct{}
	clock int64
}

// An entry is one built table, or one table's slots with the links to them.
type entry struct {
	content
	key      string
	account  *memory.Account
	users    int
	lastUsed int64
	dropped  bool
}

type content interface {
	// refresh forgets what belongs to old versions, and reports whether any is left.
	refresh(current func(catalog.TableID) *table.Version) bool
}

// New returns an empty cache, which takes at most half of the budget, and gives it
// back when the budget is overdrawn. current returns a table's latest version, or nil.
func New(budget *memory.Account, current func(catalog.TableID) *table.Version) *Cache {
	c := &Cache{all: memory.Temporary(budget), capacity: cmp.Or(budget.Limit()/2, defaultCapacity), current: current, entries: map[string]*entry{}, seen: map[uint64]struct{}{}}
	budget.OnOverdraft(func(downTo int64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.evictWhile(func() bool { return budget.Used() > downTo })
	})
	return c
}

// Capacity returns the most bytes that are kept between queries.
func (c *Cache) Capacity() int64 { return c.capacity }

// Refresh drops what was made from versions that are no longer the latest.
func (c *Cache) Refresh() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		c.dropIfStale(e)
	}
}

// sweep is Refresh for a few entries, which differ from call to call as a map's order does.
func (c *Cache) sweep() {
	left := sweptEntries
	for _, e := range c.entries {
		c.dropIfStale(e)
		if left--; left == 0 {
			return
		}
	}
}

func (c *Cache) dropIfStale(e *entry) {
	if !e.dropped && !e.refresh(c.current) {
		c.drop(e.key)
	}
}

// keep puts an entry in the cache, in place of any other under its key.
func (c *Cache) keep(key string, e *entry) {
	c.drop(key)
	e.key, e.dropped, c.entries[key] = key, false, e
}

func (c *Cache) drop(key string) {
	if e := c.entries[key]; e != nil {
		delete(c.entries, key)
		if e.dropped = true; e.users == 0 {
			e.account.Close()
		}
	}
}

// evictWhile drops the entries that no query holds, least recently used first.
func (c *Cache) evictWhile(tooMuch func() bool) {
	if !tooMuch() {
		return
	}
	byAge := func(a, b string) int { return cmp.Compare(c.entries[a].lastUsed, c.entries[b].lastUsed) }
	for _, key := range slices.SortedFunc(maps.Keys(c.entries), byAge) {
		if c.entries[key].users == 0 && tooMuch() {
			c.drop(key)
		}
	}
}

func (c *Cache) overfull() bool {
	return c.all.Used() > c.capacity && c.bytes() > c.capacity || len(c.entries) > maxEntries
}

func (c *Cache) bytes() (n int64) {
	for _, e := range c.entries {
		n += e.account.Used()
	}
	return n
}

// Bytes returns the size of all that is kept.
func (c *Cache) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes()
}

// A Lease holds what one query uses, until Release.
type Lease struct {
	cache *Cache
	// keep is false for a query that may neither read the cache nor add to it.
	keep  bool
	held  []*entry
	slots map[string]*Slots
}

// NewLease returns an empty lease. Unless keep is set, what it makes is its own.
func (c *Cache) NewLease(keep bool) *Lease { return &Lease{cache: c, keep: keep} }

func (l *Lease) hold(e *entry) {
	l.cache.clock++
	e.users, e.lastUsed, l.held = e.users+1, l.cache.clock, append(l.held, e)
}

// add holds a new entry, which replaces any other under its key.
func (l *Lease) add(key string, made content, account *memory.Account) *entry {
	e := &entry{content: made, account: account, dropped: true}
	if l.hold(e); l.keep {
		l.cache.keep(key, e)
	}
	return e
}

// Release is called when nothing reads what the lease gave out any more. Its cost does
// not grow with the cache.
func (l *Lease) Release() {
	if len(l.held) == 0 {
		return
	}
	c := l.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range l.held {
		c.dropIfStale(e)
		if e.users--; e.users == 0 && e.dropped {
			e.account.Close()
		}
	}
	l.held, l.slots = nil, nil
	c.sweep()
	c.evictWhile(c.overfull)
}
