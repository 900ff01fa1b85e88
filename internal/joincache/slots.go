package joincache

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Slots numbers the keys of one table, and those that other tables use to refer to
// it. A key keeps its slot whatever happens to its row, and gets one even if it has
// no row yet. So two rows join exactly when their slots are equal, in any snapshot.
type Slots struct {
	// Serial tells this numbering from one made after it was dropped.
	Serial int64

	table   catalog.TableID
	fields  []int
	account *memory.Account

	keysMu sync.RWMutex
	keys   *hashtable.Groups
	// count is keys.Len(), for the holder of Cache.mu, who may not wait for keysMu.
	count atomic.Int64

	mu    sync.Mutex
	links map[string]*Link
}

var lastSerial atomic.Int64

// Slots returns the numbering of a table's key, the same for the whole lease.
func (l *Lease) Slots(of *catalog.Table, fields []int) *Slots {
	c, name := l.cache, fmt.Sprint("slots ", of.ID, fields)
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := l.slots[name]; s != nil {
		return s
	}
	e := c.entries[name]
	if e != nil && l.keep {
		l.hold(e)
	} else {
		s := &Slots{Serial: lastSerial.Add(1), table: of.ID, fields: fields, account: memory.Temporary(c.all), links: map[string]*Link{}}
		s.keys = hashtable.NewGroups(fieldTypes(of, fields), 0, s.account)
		e = l.add(name, s, s.account)
	}
	if l.slots == nil {
		l.slots = map[string]*Slots{}
	}
	l.slots[name] = e.content.(*Slots)
	return l.slots[name]
}

func fieldTypes(t *catalog.Table, fields []int) []types.Type {
	out := make([]types.Type, len(fields))
	for i, field := range fields {
		out[i] = t.Columns[field].Type
	}
	return out
}

// number sets each key's slot, giving one to those that are new.
func (s *Slots) number(slots []int32, keys []*vector.Vector, scratch *hashtable.GroupScratch) error {
	s.keysMu.RLock()
	s.keys.Find(slots, keys, scratch)
	s.keysMu.RUnlock()
	if slices.Min(slots) >= 0 {
		return nil
	}
	s.keysMu.Lock()
	defer s.keysMu.Unlock()
	if s.keys.Len() > vector.MaxRows {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a link cannot number more than %d keys", vector.MaxRows).WithHint("SET join_cache = off joins without links.")
	}
	s.keys.Insert(slots, keys)
	s.count.Store(int64(s.keys.Len()))
	return s.account.Err()
}

// Link returns the link from some columns of a table, which are held like the key.
// It counts a hit.
func (s *Slots) Link(from *catalog.Table, fields []int) *Link {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := fmt.Sprint(from.ID, fields)
	if s.links[name] == nil {
		s.links[name] = &Link{slots: s, table: from.ID, fields: fields, types: fieldTypes(from, fields), parts: map[segmentRef]*part{}}
	} else {
		s.links[name].hits++
	}
	return s.links[name]
}

// spareSlots is so many that a numbering of no more is never worth starting again.
const spareSlots = 1 << 14

// refresh gives up a numbering that is mostly of keys that have come and gone, or
// tables of a steady size would make it grow for ever.
func (s *Slots) refresh(current func(catalog.TableID) *table.Version) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows := 0
	for name, link := range s.links {
		v := current(link.table)
		if link.keepOnly(v); v == nil {
			delete(s.links, name)
		} else {
			chain, _ := v.Segments()
			rows += chain.Rows()
		}
	}
	return current(s.table) != nil && s.count.Load() <= spareSlots+2*int64(rows)
}
