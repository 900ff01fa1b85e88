package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
)

// A record is one transaction, or a whole state, as the journal holds it.
type record struct {
	// Catalog is there when it changed. A table that it lacks is gone.
	Catalog json.RawMessage `json:"catalog,omitempty"`
	Tables  []tableRecord   `json:"tables,omitempty"`
	Size    int             `json:"size"` // of data
	data    []byte
}

type tableRecord struct {
	ID      catalog.TableID `json:"id"`
	Runs    []runRecord     `json:"runs,omitempty"`
	Deleted extent          `json:"deleted,omitzero"` // row ids: see packIDs
	// The rest is only in a cluster's log: see table.Patch.
	Gone        []string          `json:"gone,omitempty"`
	DeletedFrom map[string]extent `json:"deletedFrom,omitempty"` // row numbers, packed like ids
	Moved       bool              `json:"moved,omitempty"`
}

type runRecord struct {
	File    string         `json:"file,omitempty"`
	Inline  extent         `json:"inline,omitzero"`
	Bitmaps map[int]extent `json:"bitmaps,omitempty"` // by segment
}

// An extent is the start and end of a stretch of a record's data.
type extent [2]int

func (r *record) put(b []byte) extent {
	if len(b) == 0 {
		return extent{}
	}
	r.data = append(r.data, b...) // always a multiple of 8 bytes
	r.Size = len(r.data)
	return extent{r.Size - len(b), r.Size}
}

func (r *record) get(e extent) ([]byte, error) {
	if e[0] < 0 || e[0] > e[1] || e[1] > len(r.data) || (e[0]|e[1])%8 != 0 {
		return nil, errors.New("a record points outside itself")
	}
	return r.data[e[0]:e[1]:e[1]], nil
}

func (r *record) putRun(p table.Part) (runRecord, error) {
	run := runRecord{File: p.Run.File, Bitmaps: map[int]extent{}}
	if run.File == "" {
		var encoded bytes.Buffer
		if err := p.Run.Encode(&encoded); err != nil {
			return run, err
		}
		run.Inline = r.put(encoded.Bytes())
	}
	for segment := range p.Run.Segments {
		if bitmap := p.Deleted(segment); bitmap != nil {
			run.Bitmaps[segment] = r.put(memory.Cast[byte](bitmap))
		}
	}
	return run, nil
}

// packIDs sorts ids, and writes n ids that each follow the one before as -n. The
// rows of a partition, or of one insert, then take next to no space.
func packIDs(ids []int64) (packed []int64) {
	slices.Sort(ids)
	for i, id := range ids {
		switch {
		case i == 0 || id != ids[i-1]+1:
			packed = append(packed, id)
		case packed[len(packed)-1] < 0:
			packed[len(packed)-1]--
		default:
			packed = append(packed, -1)
		}
	}
	return packed
}

// appendIDs undoes packIDs. The result may have no more than limit.
func appendIDs(ids, packed []int64, limit int) ([]int64, error) {
	for i, word := range packed {
		if word >= 0 {
			ids = append(ids, word)
		} else if i == 0 || word < int64(len(ids)-limit) {
			return nil, errors.New("a record deletes more rows than there are")
		}
		for ; word < 0; word++ {
			ids = append(ids, ids[len(ids)-1]+1)
		}
	}
	return ids, nil
}

func (r *record) putTable(id catalog.TableID, parts []table.Part, deleted []int64) error {
	t := tableRecord{ID: id, Deleted: r.put(memory.Cast[byte](packIDs(deleted)))}
	for _, p := range parts {
		run, err := r.putRun(p)
		if err != nil {
			return err
		}
		t.Runs = append(t.Runs, run)
	}
	r.Tables = append(r.Tables, t)
	return nil
}

// changedCatalog returns the stored form of a catalog, or nil if that is as it was.
func changedCatalog(before, after catalog.Catalog) ([]byte, error) {
	old, errOld := before.Encode()
	encoded, err := after.Encode()
	if err = errors.Join(errOld, err); err != nil || bytes.Equal(old, encoded) {
		return nil, err
	}
	return encoded, nil
}

// recordOf returns what a commit changes outside temporary tables; nil for nothing.
func recordOf(c *commit) (*record, error) {
	r := new(record)
	if c.redefines() {
		var err error
		if r.Catalog, err = changedCatalog(c.base.Catalog, c.view.Catalog); err != nil {
			return nil, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.changes)) {
		if c.view.relations[id].Temporary() {
			continue
		}
		var parts []table.Part
		for _, run := range c.changes[id].Added {
			parts = append(parts, table.NewPart(run, nil))
		}
		deleted, err := c.view.Tables[id].IDs(c.changes[id].Deleted)
		if err == nil {
			err = r.putTable(id, parts, deleted)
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

// recordOfState returns the record that makes a state from nothing.
func recordOfState(state *State) (r *record, err error) {
	r = new(record)
	if r.Catalog, err = state.Catalog.Encode(); err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(state.Tables)) {
		if !state.relations[id].Temporary() {
			if err := r.putTable(id, state.Tables[id].Parts(), nil); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}
