package joincache

import (
	"context"
	"hash/maphash"
	"maps"
	"weak"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
)

// A TableKey says which built table a query wants.
type TableKey struct {
	// Signature is equal only for plans that give the same rows and keys from the
	// same versions.
	Signature string
	Inputs    map[catalog.TableID]*table.Version
	// Filtered tables are kept only when asked for a second time, since most are
	// made for one query's constants.
	Filtered bool
}

type keptTable struct {
	// inputs are weak, so that the cache keeps no file mapped.
	inputs map[catalog.TableID]weak.Pointer[table.Version]
	ready  chan struct{}
	table  join.Table // nil if the build failed
	hits   int64
}

func (t *keptTable) madeFrom(version func(catalog.TableID) *table.Version) bool {
	for id, input := range t.inputs {
		if v := version(id); v == nil || input.Value() != v {
			return false
		}
	}
	return true
}

func (t *keptTable) refresh(current func(catalog.TableID) *table.Version) bool {
	finished, built := t.state()
	return (built || !finished) && t.madeFrom(current)
}

func (t *keptTable) state() (finished, built bool) {
	select {
	case <-t.ready:
		return true, t.table != nil
	default:
		return false, false
	}
}

func (k TableKey) input(id catalog.TableID) *table.Version { return k.Inputs[id] }

func (k TableKey) name() string { return "table " + k.Signature }

func (k TableKey) newTable() *keptTable {
	t := &keptTable{inputs: map[catalog.TableID]weak.Pointer[table.Version]{}, ready: make(chan struct{})}
	for id, v := range k.Inputs {
		t.inputs[id] = weak.Make(v)
	}
	return t
}

// Keeps reports whether the lease reads the cache and adds to it.
func (l *Lease) Keeps() bool { return l != nil && l.keep }

// Find returns the table if it is kept, having waited for a query that is building
// it; else nil.
func (l *Lease) Find(ctx context.Context, key TableKey) (join.Table, error) {
	l.cache.mu.Lock()
	t := l.find(key)
	l.cache.mu.Unlock()
	return t.await(ctx)
}

func (l *Lease) find(key TableKey) *keptTable {
	e := l.cache.entries[key.name()]
	if e == nil || !e.content.(*keptTable).madeFrom(key.input) {
		return nil
	}
	l.hold(e)
	e.content.(*keptTable).hits++
	return e.content.(*keptTable)
}

func (t *keptTable) await(ctx context.Context) (join.Table, error) {
	if t == nil {
		return nil, nil
	}
	select {
	case <-t.ready:
		return t.table, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var seed = maphash.MakeSeed()

// admits reports whether a later query is likely to want the table.
func (c *Cache) admits(key TableKey) bool {
	for id, v := range key.Inputs {
		if c.current(id) != v {
			return false
		}
	}
	hash := maphash.String(seed, key.Signature)
	if _, again := c.seen[hash]; again || !key.Filtered {
		return true
	}
	if len(c.seen) >= maxEntries {
		maps.DeleteFunc(c.seen, func(other uint64, _ struct{}) bool { return (other^hash)>>(c.clock%64)&1 == 0 })
	}
	c.seen[hash] = struct{}{}
	return false
}

// Table is Find that builds a missing table, in the account that it gives to build,
// while other queries that want it wait. It returns nil, having built nothing, if
// the table is not worth keeping, and also if build does.
func (l *Lease) Table(ctx context.Context, key TableKey, build func(*memory.Account) (join.Table, error)) (_ join.Table, hit bool, err error) {
	c := l.cache
	c.mu.Lock()
	if t := l.find(key); t != nil || !c.admits(key) {
		c.mu.Unlock()
		found, err := t.await(ctx)
		return found, found != nil, err
	}
	t := key.newTable()
	e := l.add(key.name(), t, memory.Temporary(c.all))
	c.mu.Unlock()
	defer close(t.ready)
	built, err := build(e.account)
	if err == nil {
		t.table = built
	}
	return t.table, false, err
}

// NewAccount returns an account for a table that may be offered. It closes with
// the lease, unless the table is kept.
func (l *Lease) NewAccount() *memory.Account {
	l.cache.mu.Lock()
	defer l.cache.mu.Unlock()
	e := &entry{account: memory.Temporary(l.cache.all), dropped: true}
	l.hold(e)
	return e.account
}

// Offer keeps a table that was built in one of the lease's accounts, if that is
// worth it.
func (l *Lease) Offer(key TableKey, built join.Table, account *memory.Account) {
	c := l.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range l.held {
		if e.account == account && c.admits(key) {
			t := key.newTable()
			t.table, e.content = built, t
			close(t.ready)
			c.keep(key.name(), e)
		}
	}
}
