package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/table"
)

// Old versions are kept for so long, and at most so many of a table, for queries that
// another node has planned on them.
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
			defs := r.Tables()
			def := defs[slices.IndexFunc(defs, func(def *catalog.Table) bool { return def.ID == id })]
			h.tables[id] = append(slices.Delete(eras, 0, max(len(eras)-historyVersions, 0)), era{from: state.position, version: v, def: def})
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

// Stamp returns a position of the log at which a table has the given version. It reports
// false for one that other nodes cannot have: if it is temporary, not committed or too old.
func (s *Store) Stamp(id catalog.TableID, v *table.Version) (position int64, ok bool) {
	if s.shared == nil {
		return 0, false
	}
	e, ok := s.shared.find(id, func(e era) bool { return e.version == v })
	return e.from, ok
}

// ErrForgotten says that a version of a table is too old.
var ErrForgotten = errors.New("that version of the table is no longer kept")

// VersionAt returns a table as it was at a position of the log. It has the same files as
// on any other node, with the same rows deleted, and the same other rows on the heap.
func (s *Store) VersionAt(ctx context.Context, id catalog.TableID, position int64) (*table.Version, *catalog.Table, error) {
	if s.Current().position < position {
		if err := s.CatchUp(ctx); err != nil {
			return nil, nil, err
		}
	}
	e, ok := s.shared.find(id, func(e era) bool { return e.from <= position && (e.ended.IsZero() || position < e.until) })
	if !ok || s.Current().position < position {
		return nil, nil, ErrForgotten
	}
	return e.version, e.def, nil
}
