package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/segment"
)

// A Patch leads from one version to another, in terms that hold for any process with the
// same files, however it has cut its write buffer. Applying it reads no file.
type Patch struct {
	// Gone are whole files, and Deleted rows of other files.
	Gone    []*segment.Run
	Deleted []Deletion
	// IDs are the rows that leave the runs on the heap.
	IDs   []int64
	Added []Part
	// Moved says that the rows are the same, so that Added stands in the place of the others.
	Moved bool
}

// Empty reports whether p does nothing.
func (p Patch) Empty() bool { return len(p.Gone)+len(p.Deleted)+len(p.IDs)+len(p.Added) == 0 }

// PatchFrom returns the way to v from an earlier version, which one step has made it of.
func (v *Version) PatchFrom(before *Version) (p Patch, err error) {
	var kept []Part
	for _, part := range before.parts {
		if part.Run.File != "" && v.find(part.Run) < 0 {
			p.Gone = append(p.Gone, part.Run)
		} else {
			kept = append(kept, part)
		}
	}
	var onHeap []Deletion
	for _, d := range v.Since(before.With(kept)).Deleted {
		switch {
		case before.find(d.Run) < 0: // its part has the bitmaps
		case d.Run.File != "":
			p.Deleted = append(p.Deleted, d)
		default:
			onHeap = append(onHeap, d)
		}
	}
	for _, part := range v.parts {
		if before.find(part.Run) < 0 {
			p.Added = append(p.Added, part)
		}
	}
	p.IDs, err = v.IDs(onHeap)
	return p, err
}

// Patched returns the version after a patch, or ErrRowChanged if that does not fit.
func (v *Version) Patched(p Patch) (*Version, error) {
	slices.Sort(p.IDs)
	parts, place, missing := make([]Part, 0, len(v.parts)+len(p.Added)), -1, len(p.IDs)
	for _, d := range p.Deleted {
		missing += len(d.Rows)
	}
	for _, part := range v.parts {
		var rows []int32
		if at := slices.IndexFunc(p.Deleted, func(d Deletion) bool { return d.Run == part.Run }); at >= 0 {
			rows = p.Deleted[at].Rows
		} else if part.Run.File == "" && len(p.IDs) > 0 {
			var err error
			if rows, err = v.locate(part.Run, p.IDs); err != nil {
				return nil, err
			}
		}
		found, gone := 0, slices.Contains(p.Gone, part.Run)
		if len(rows) > 0 {
			part, found = part.without(rows)
		}
		if missing -= found; place < 0 && (gone || found > 0) {
			place = len(parts)
		}
		if !gone {
			parts = append(parts, part)
		}
	}
	if missing > 0 {
		return nil, ErrRowChanged
	}
	if !p.Moved || place < 0 {
		place = len(parts)
	}
	next := v.With(slices.Insert(parts, place, p.Added...))
	if !p.Moved {
		next.changes++
	}
	return next, nil
}
