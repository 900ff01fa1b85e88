package table

import (
	"errors"
	"slices"
	"sort"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// A Change is what a statement or a transaction does to one table.
type Change struct {
	Added []*segment.Run
	// Deleted may name rows of Added, and of runs that compaction has since replaced.
	Deleted []Deletion
}

// Empty reports whether c does nothing.
func (c Change) Empty() bool { return len(c.Added)+len(c.Deleted) == 0 }

// Rows returns how many rows c adds or deletes.
func (c Change) Rows() (n int) {
	for _, run := range c.Added {
		n += run.Rows()
	}
	for _, d := range c.Deleted {
		n += len(d.Rows)
	}
	return n
}

// A Deletion is rows of one run, none of them twice.
type Deletion struct {
	Run  *segment.Run
	Rows []int32
}

// ErrRowChanged says that a Change deletes a row that is gone already.
var ErrRowChanged = errors.New("the row has been changed")

// Deletions names the rows at the given positions, none of them twice.
func (v *Version) Deletions(positions []int64) (deletions []Deletion) {
	slices.Sort(positions)
	first := int64(0)
	for _, p := range v.parts {
		end := first + int64(p.Run.Rows())
		var rows []int32
		for ; len(positions) > 0 && positions[0] < end; positions = positions[1:] {
			rows = append(rows, int32(positions[0]-first))
		}
		if first = end; rows != nil {
			deletions = append(deletions, Deletion{Run: p.Run, Rows: rows})
		}
	}
	return deletions
}

// Since returns the change that leads to v from an earlier version, none of whose
// runs has been compacted on the way.
func (v *Version) Since(base *Version) (c Change) {
	note := func(run *segment.Run, rows []int32) {
		if len(rows) > 0 {
			c.Deleted = append(c.Deleted, Deletion{Run: run, Rows: rows})
		}
	}
	for _, before := range base.parts {
		if at := v.find(before.Run); at >= 0 {
			note(before.Run, v.parts[at].deletedSince(before))
		} else {
			note(before.Run, before.appendLive(nil, 0))
		}
	}
	for _, p := range v.parts {
		if base.find(p.Run) < 0 {
			c.Added = append(c.Added, p.Run)
			note(p.Run, p.deletedSince(Part{}))
		}
	}
	return c
}

// Apply returns the version after a change. It fails with ErrRowChanged or a
// *DuplicateKey if the change does not fit.
func (v *Version) Apply(c Change) (*Version, error) {
	next := &Version{layout: v.layout, parts: slices.Clone(v.parts), changes: v.changes + 1}
	for _, run := range c.Added {
		next.parts = append(next.parts, NewPart(run, nil))
	}
	var moved []Deletion
	for _, d := range c.Deleted {
		found := 0
		if at := next.find(d.Run); at < 0 {
			moved = append(moved, d)
		} else if next.parts[at], found = next.parts[at].without(d.Rows); found < len(d.Rows) {
			return nil, ErrRowChanged
		}
	}
	ids, err := v.IDs(moved)
	if err == nil {
		next, err = next.WithoutIDs(ids)
	}
	if err != nil {
		return nil, err
	}
	return next, next.checkUnique(c.Added)
}

// IDs returns the ids of the rows.
func (v *Version) IDs(deletions []Deletion) (ids []int64, _ error) {
	for _, d := range deletions {
		r, err := v.newReader(d.Run.Chain, []int{v.idField()})
		if err != nil {
			return nil, err
		}
		for rows := range slices.Chunk(d.Rows, vector.BatchSize) {
			ids = append(ids, r.read(rows).Columns[0].Ints()...)
		}
	}
	return ids, nil
}

// WithoutIDs returns v less the rows with the given ids, which it sorts. It fails
// with ErrRowChanged unless v has them all.
func (v *Version) WithoutIDs(ids []int64) (*Version, error) {
	slices.Sort(ids)
	parts, total := slices.Clone(v.parts), 0
	for i := 0; i < len(parts) && total < len(ids); i++ {
		rows, err := v.locate(parts[i].Run, ids)
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			var found int
			parts[i], found = parts[i].without(rows)
			total += found
		}
	}
	if total < len(ids) {
		return nil, ErrRowChanged
	}
	return v.With(parts), nil
}

// locate returns the rows of a run that have one of the sorted ids.
func (l *layout) locate(run *segment.Run, ids []int64) (rows []int32, _ error) {
	var block vector.Vector
	for i, s := range run.Segments {
		column := s.Ints(l.idField())
		lo, hi := column.Bounds()
		first, _ := slices.BinarySearch(ids, lo)
		near := ids[first:][:sort.Search(len(ids)-first, func(i int) bool { return ids[first+i] > hi })]
		if len(near) == 0 {
			continue
		}
		if err := s.Verify(l.idField()); err != nil {
			return nil, err
		}
		for start := 0; start < s.Rows(); start += segment.BlockRows {
			if !column.BlockMayHold(start, near[0], near[len(near)-1]) {
				continue
			}
			block.SetSpan(idType, column, start, min(segment.BlockRows, s.Rows()-start))
			for at, id := range block.Ints() {
				if _, wanted := slices.BinarySearch(near, id); wanted {
					rows = append(rows, int32(run.Start(i)+start+at))
				}
			}
		}
	}
	return rows, nil
}
