package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
)

// recover returns the state after the journal's last whole frame.
func (d *disk) recover(empty *State, into *ids, w table.Work) (*State, error) {
	names, err := d.dir.List()
	if err != nil {
		return nil, err
	}
	d.files = map[string]bool{}
	for _, name := range names {
		if m := runName.FindStringSubmatch(name); m != nil {
			number, _ := strconv.ParseInt(m[1], 10, 64) // one too long is clamped
			d.files[name], d.lastFile = true, max(d.lastFile, number)
		}
	}
	path := d.dir.Path(journalName)
	if !slices.Contains(names, journalName) {
		if len(d.files) > 0 {
			return nil, segment.Damaged(path, "it is missing")
		}
		_, err = d.checkpoint(empty, into, inPlace)
		return empty, err
	}
	journal, err := d.dir.ReadFile(journalName)
	if err != nil {
		return nil, err
	}
	frames, end, err := readJournal(path, journal)
	if err != nil {
		return nil, err
	}
	d.size, d.changed = int64(end), len(frames) > 1
	replayed := map[string]bool{}
	state, err := d.replay(empty.clone(), frames, into, replayed, w)
	var known *sqlerr.Error
	if err != nil && !errors.As(err, &known) {
		err = segment.Damaged(path, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	// Files that the replay did not read are from a transaction that never committed,
	// or a dropped table. They may go once the journal that says so is sure to last.
	// One whose rows are all deleted is read by every replay, until a checkpoint.
	garbage := slices.DeleteFunc(d.garbage(state), func(name string) bool { return replayed[name] })
	if len(garbage) > 0 && d.reopen() == nil {
		for _, name := range garbage {
			d.remove(name)
		}
	}
	return state, nil
}

// replay fills an empty state, and notes the files that it reads in replayed.
func (d *disk) replay(state *State, frames []frame, into *ids, replayed map[string]bool, w table.Work) (*State, error) {
	var records []*record
	for _, f := range frames {
		into.objects.Store(f.Objects)
		into.rows.Store(f.Rows)
		maps.Copy(into.counters, f.Counters)
		records = append(records, f.Records...)
	}
	// Only the last catalog counts: a table's id never outlives its definition.
	for _, r := range slices.Backward(records) {
		if r.Catalog != nil {
			c, err := catalog.Decode(r.Catalog)
			if err != nil {
				return nil, err
			}
			state.define(c)
			break
		}
	}
	parts, deleted := map[catalog.TableID][]table.Part{}, map[catalog.TableID][]int64{}
	rows := map[catalog.TableID]int{}
	for _, r := range records {
		for _, t := range r.Tables {
			if state.Tables[t.ID] == nil {
				continue
			}
			for _, run := range t.Runs {
				p, err := r.part(d.dir.Path(journalName), state.Tables[t.ID], run, func(name string) (*segment.Run, error) {
					if !d.files[name] {
						return nil, segment.Damaged(d.dir.Path(name), "it is missing")
					}
					return d.mapRun(state.Tables[t.ID], name)
				})
				if err != nil {
					return nil, err
				}
				parts[t.ID], replayed[run.File] = append(parts[t.ID], p), true
				rows[t.ID] += p.Live()
			}
			ids, err := r.get(t.Deleted)
			if err == nil {
				deleted[t.ID], err = appendIDs(deleted[t.ID], memory.Cast[int64](ids), rows[t.ID])
			}
			if err != nil {
				return nil, err
			}
		}
	}
	for id, empty := range state.Tables {
		v, err := empty.With(parts[id]).WithoutIDs(deleted[id])
		if err == nil && len(frames) > 1 {
			v, err = v.MergeSmall(w)
		}
		if err != nil {
			return nil, err
		}
		state.Tables[id] = v
	}
	return state, nil
}

// part returns a run that a record of the given file adds.
func (r *record) part(path string, v *table.Version, stored runRecord, open func(name string) (*segment.Run, error)) (_ table.Part, err error) {
	var run *segment.Run
	var data []byte
	if stored.File != "" {
		run, err = open(stored.File)
	} else if data, err = r.get(stored.Inline); err == nil {
		run, err = v.Decode(path, data)
	}
	if err != nil {
		return table.Part{}, err
	}
	deleted := make([][]uint64, len(run.Segments))
	for number, at := range stored.Bitmaps {
		if data, err = r.get(at); err != nil || number < 0 || number >= len(deleted) || len(data) != (run.Segments[number].Rows()+63)/64*8 {
			return table.Part{}, fmt.Errorf("the delete bitmap of segment %d does not fit it", number+1)
		}
		deleted[number] = memory.Cast[uint64](data)
	}
	return table.NewPart(run, deleted), nil
}
