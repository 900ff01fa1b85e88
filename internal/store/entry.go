package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
)

// An entry of a cluster's log is a journal of one frame. Each of its records is a
// table.Patch for every table that one step has changed.

// recordBetween returns the step from one state to the next; nil if it changes only
// temporary tables.
func recordBetween(before, after *State, moved bool) (r *record, err error) {
	r = new(record)
	if before.edition != after.edition {
		if r.Catalog, err = changedCatalog(before.Catalog, after.Catalog); err != nil {
			return nil, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(after.Tables)) {
		old, v := before.Tables[id], after.Tables[id]
		if old == v || after.relations[id].Temporary() {
			continue
		}
		if old == nil {
			old = v.With(nil)
		}
		p, err := v.PatchFrom(old)
		if p.Moved = moved; err == nil && !p.Empty() {
			err = r.putPatch(id, p)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.Catalog == nil && r.Tables == nil {
		return nil, nil
	}
	return r, nil
}

func (r *record) putPatch(id catalog.TableID, p table.Patch) error {
	if err := r.putTable(id, p.Added, p.IDs); err != nil {
		return err
	}
	t := &r.Tables[len(r.Tables)-1]
	t.Moved, t.DeletedFrom = p.Moved, map[string]extent{}
	for _, run := range p.Gone {
		t.Gone = append(t.Gone, run.File)
	}
	for _, d := range p.Deleted {
		rows := make([]int64, len(d.Rows))
		for i, row := range d.Rows {
			rows[i] = int64(row)
		}
		t.DeletedFrom[d.Run.File] = r.put(memory.Cast[byte](packIDs(rows)))
	}
	return nil
}

func (r *record) files() (names []string) {
	for _, t := range r.Tables {
		for _, run := range t.Runs {
			if run.File != "" {
				names = append(names, run.File)
			}
		}
	}
	return names
}

// apply publishes the state after an entry, unless that is old. It is called in the serial step.
func (s *Store) apply(e Entry) error {
	state := s.Current()
	if e.Position <= state.position {
		return nil
	}
	name := fmt.Sprintf("entry %d of the cluster's log", e.Position)
	frames, _, err := readJournal(name, bytes.Clone(e.Data)) // which aligns it
	if err != nil {
		return err
	}
	var steps []commit
	for _, r := range frames[0].Records {
		step := commit{before: state}
		if step.untidy, err = s.patched(name, state, r, e.Checkpoint); err == nil {
			step.after, err = s.tidied(state, step.untidy, r.moves() || e.Checkpoint)
		}
		if _, known := errors.AsType[*sqlerr.Error](err); err != nil && !known {
			err = segment.Damaged(name, "%v", err)
		}
		if err != nil {
			return err
		}
		if state = step.after; !r.moves() {
			steps = append(steps, step)
		}
	}
	if state = state.clone(); e.Checkpoint {
		s.shared.restart()
		s.overrunFeeds()
		steps = nil
	}
	state.position = e.Position
	s.noteGrowth(s.Current(), state)
	s.publish(state)
	for _, step := range steps {
		s.announce(step.before, step.untidy, step.after)
	}
	if _, leads := s.upkeepContext(); leads {
		s.startUpkeep()
	}
	return nil
}

func (r *record) moves() bool { return len(r.Tables) > 0 && r.Tables[0].Moved }

// patched returns the state after a record. One that is whole replaces all rows.
func (s *Store) patched(name string, state *State, r *record, whole bool) (*State, error) {
	next := state.clone()
	if r.Catalog != nil {
		c, err := catalog.Decode(r.Catalog)
		if err != nil {
			return nil, err
		}
		next.define(c.Succeeding(state.Catalog))
	}
	for _, t := range r.Tables {
		v := next.Tables[t.ID]
		if v == nil {
			return nil, fmt.Errorf("there is no table %d", t.ID)
		}
		p, err := s.readPatch(name, v, r, t)
		for i := 0; whole && i < len(v.Parts()); i++ {
			p.Gone = append(p.Gone, v.Parts()[i].Run)
		}
		if err == nil {
			next.Tables[t.ID], err = v.Patched(p)
		}
		if err != nil {
			return nil, err
		}
	}
	return next, nil
}

// fetchers is how many files are opened at once. Each takes a round trip or two.
const fetchers parallel.Threads = 16

func (s *Store) readPatch(name string, v *table.Version, r *record, t tableRecord) (p table.Patch, err error) {
	held := map[string]*segment.Run{}
	for _, part := range v.Parts() {
		if part.Run.File != "" {
			held[part.Run.File] = part.Run
		}
	}
	for _, file := range t.Gone {
		p.Gone = append(p.Gone, held[file])
	}
	for file, at := range t.DeletedFrom {
		d := table.Deletion{Run: held[file]}
		if d.Run == nil {
			return p, fmt.Errorf("its table has no file %q", file)
		}
		rows, err := r.unpack(at, d.Run.Rows())
		if err != nil || slices.ContainsFunc(rows, func(row int64) bool { return uint64(row) >= uint64(d.Run.Rows()) }) {
			return p, fmt.Errorf("the rows to delete from %q do not fit it", file)
		}
		for _, row := range rows {
			d.Rows = append(d.Rows, int32(row))
		}
		p.Deleted = append(p.Deleted, d)
	}
	if p.IDs, err = r.unpack(t.Deleted, int(v.Rows())); err != nil {
		return p, err
	}
	p.Moved, p.Added = t.Moved, make([]table.Part, len(t.Runs))
	failures := make([]error, len(t.Runs))
	fetchers.Each(len(t.Runs), func(i int) {
		p.Added[i], failures[i] = r.part(name, v, t.Runs[i], func(file string) (*segment.Run, error) {
			if held[file] != nil {
				return held[file], nil
			}
			return s.shared.mapRun(v, file)
		})
	})
	return p, errors.Join(failures...)
}

func (r *record) unpack(at extent, limit int) ([]int64, error) {
	packed, err := r.get(at)
	if err != nil {
		return nil, err
	}
	return appendIDs(nil, memory.Cast[int64](packed), limit)
}

func (h *shared) mapRun(v *table.Version, name string) (*segment.Run, error) {
	data, fetch, unmap, err := h.files.Map(name)
	if err != nil {
		return nil, err
	}
	run, err := v.DecodeRemote(name, data, fetch)
	if err != nil {
		unmap()
		return nil, err
	}
	run.File = name
	runtime.AddCleanup(run, func(unmap func()) { unmap() }, unmap)
	return run, nil
}

func (h *shared) persist(v *table.Version, run *segment.Run) (*segment.Run, error) {
	name, err := h.files.Put(run.EncodeBySegment)
	if err != nil {
		return nil, err
	}
	if run, err = h.mapRun(v, name); err != nil {
		h.files.Release([]string{name}, true)
	}
	return run, err
}

// Checkpoint returns the entry that makes a state from nothing.
func (s *Store) Checkpoint(state *State) (Entry, error) {
	whole, err := recordOfState(state)
	if err != nil {
		return Entry{}, err
	}
	data, err := appendFrame(journalHead(), 0, []*record{whole}, &s.ids)
	return Entry{Position: state.position, Data: data, Checkpoint: true, Files: whole.files()}, err
}
