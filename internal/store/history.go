package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
)

// Old versions are kept for so long, and at most so many of a table, for queries that
// another node has planned on them. That node must Describe any that is older.
const (
	historyTime     = 10 * time.Second
	historyVersions = 512
)

// A history has the recent versions of each stored table, oldest first.
type history struct {
	mu     sync.Mutex
	tables map[catalog.TableID][]era
}

// An era is the positions of the log at which a table had one version.
type era struct {
	from, until int64
	ended       time.Time // zero for the latest, which has no until
	version     *table.Version
	def         *catalog.Table
}

func (h *history) restart() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tables = nil
}

func (h *history) note(state *State) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tables == nil {
		h.tables = map[catalog.TableID][]era{}
	}
	for id, eras := range h.tables {
		if last := &eras[len(eras)-1]; last.ended.IsZero() && last.version != state.Tables[id] {
			last.until, last.ended = state.position, time.Now()
		}
	}
	for id, v := range state.Tables {
		if eras, r := h.tables[id], state.relations[id]; !r.Temporary() && (len(eras) == 0 || eras[len(eras)-1].version != v) {
			h.tables[id] = append(slices.Delete(eras, 0, max(len(eras)-historyVersions, 0)), era{from: state.position, version: v, def: state.definition(id)})
		}
	}
}

func (h *history) forget(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, eras := range h.tables {
		if eras[0].ended.IsZero() || now.Sub(eras[0].ended) < historyTime {
			continue
		}
		if h.tables[id] = slices.DeleteFunc(eras, func(e era) bool { return !e.ended.IsZero() && now.Sub(e.ended) >= historyTime }); len(h.tables[id]) == 0 {
			delete(h.tables, id)
		}
	}
}

func (h *history) find(id catalog.TableID, test func(era) bool) (era, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range slices.Backward(h.tables[id]) {
		if test(e) {
			return e, true
		}
	}
	return era{}, false
}

// A Stamp names a version of a table to other nodes, by the first and last positions of the
// log at which the table is known to have had it. A node that has started from a checkpoint
// since knows only the later ones.
type Stamp struct{ First, Last int64 }

// Stamp reports false for a version that other nodes cannot have: if it is temporary, not
// committed or too old.
func (s *Store) Stamp(id catalog.TableID, v *table.Version) (_ Stamp, ok bool) {
	if s.shared == nil {
		return Stamp{}, false
	}
	now := s.Current().position // before the history, which is never behind it
	e, ok := s.shared.find(id, func(e era) bool { return e.version == v })
	if !e.ended.IsZero() {
		now = e.until - 1
	}
	return Stamp{First: e.from, Last: max(e.from, now)}, ok
}

// ErrForgotten says that a version of a table is too old.
var ErrForgotten = errors.New("that version of the table is no longer kept")

// VersionAt returns the version that another node has stamped. It has the same files as
// there, with the same rows deleted, and the same other rows on the heap.
func (s *Store) VersionAt(ctx context.Context, id catalog.TableID, stamp Stamp) (*table.Version, *catalog.Table, error) {
	if s.Current().position < stamp.First {
		if err := s.CatchUp(ctx); err != nil {
			return nil, nil, err
		}
	}
	reached := s.Current().position >= stamp.First
	e, ok := s.shared.find(id, func(e era) bool { return e.from <= stamp.Last && (e.ended.IsZero() || stamp.First < e.until) })
	if !ok || !reached {
		return nil, nil, ErrForgotten
	}
	return e.version, e.def, nil
}

// Committed reports whether a version is that of a stored table when the transaction began.
func (t *Transaction) Committed(id catalog.TableID, v *table.Version) bool {
	return v != nil && t.base.Tables[id] == v && !t.base.relations[id].Temporary()
}

// Describe returns a version that was once committed as an entry that has only its table: the
// names of its files, their deleted rows, and the rows on the heap.
func (s *Store) Describe(c catalog.Catalog, id catalog.TableID, v *table.Version) (_ []byte, err error) {
	r := new(record)
	if r.Catalog, err = c.Encode(); err != nil {
		return nil, err
	}
	if err := r.putTable(id, v.Parts(), nil); err != nil {
		return nil, err
	}
	return appendFrame(journalHead(), 0, []*record{r}, &s.ids)
}

// Rebuild undoes another node's Describe. It shares the files that the latest version still has.
func (s *Store) Rebuild(description []byte) (*table.Version, *catalog.Table, error) {
	const name = "a description of a table"
	frames, _, err := readJournal(name, bytes.Clone(description)) // which aligns it
	if err != nil {
		return nil, nil, err
	}
	if len(frames) != 1 || len(frames[0].Records) != 1 || len(frames[0].Records[0].Tables) != 1 {
		return nil, nil, segment.Damaged(name, "it is not of one table")
	}
	r, latest := frames[0].Records[0], s.Current()
	c, err := catalog.Decode(r.Catalog)
	if err != nil {
		return nil, nil, err
	}
	id, then := r.Tables[0].ID, &State{sizes: latest.sizes}
	if then.define(c); then.Tables[id] == nil {
		return nil, nil, segment.Damaged(name, "there is no table %d", id)
	}
	v, held := then.Tables[id], cmp.Or(latest.Tables[id], then.Tables[id])
	p, err := s.readPatch(name, v.With(held.Parts()), r, r.Tables[0])
	if err == nil {
		v, err = v.Patched(p)
	}
	return v, then.definition(id), err
}

func (s *State) definition(id catalog.TableID) *catalog.Table {
	defs := s.relations[id].Tables()
	return defs[slices.IndexFunc(defs, func(def *catalog.Table) bool { return def.ID == id })]
}
