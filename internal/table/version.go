// Package table owns a table's rows: which runs of segments are live in each
// version, and which of their rows are deleted. Package store decides which
// version is current, and keeps it on disk.
//
// Every row has a hidden id after its columns. An update gives the row a new one,
// and compaction keeps it, so an id names one state of one row wherever it is.
package table

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
)

// A Version is a table's rows at one moment. It never changes, so a query that
// holds it needs no lock. Its runs stay mapped for as long as it is reachable.
type Version struct {
	*layout
	parts []Part
	// changes counts the commits that led here; compaction is not one.
	changes int64

	flatten   sync.Once
	chain     *segment.Chain
	deleted   [][]uint64
	mu        sync.Mutex
	summaries map[int]*summary
}

// A layout is what all versions of a table share.
type layout struct {
	types            []types.Type // the columns, then the id
	indexes          []catalog.Index
	bitmaps          []int // the field of each bitmap index
	order            []catalog.SortKey
	keys             []catalog.Key
	storedInKeyOrder bool // that of the primary key
	// partitioning may be nil. Its retention is not kept up to date.
	partitioning *catalog.Partitioning
	hashing      *catalog.Hashing // may be nil
	sizes        Sizes
	// The uses of each index since the database was opened.
	indexHits, bitmapHits []atomic.Int64
}

var idType = types.Of(types.Int8)

func (l *layout) idField() int { return len(l.types) - 1 }

// Empty returns a table with no rows.
func Empty(def *catalog.Table, sizes Sizes) *Version {
	l := &layout{
		types: append(def.Types(), idType), indexes: def.Indexes, order: def.Order(), partitioning: def.Partitioning, hashing: def.Hashing, sizes: sizes.withDefaults(),
		indexHits: make([]atomic.Int64, len(def.Indexes)), bitmapHits: make([]atomic.Int64, len(def.Bitmaps)),
	}
	l.keys, l.storedInKeyOrder = def.Keys(), def.StoresInOrderOf(def.RowKey())
	for _, index := range def.Bitmaps {
		l.bitmaps = append(l.bitmaps, index.Field)
	}
	return &Version{layout: l}
}

// IndexHits counts the joins and look-ups that have used a join index.
func (l *layout) IndexHits(index int) *atomic.Int64 { return &l.indexHits[index] }

// BitmapHits counts the scans that have used a bitmap index.
func (l *layout) BitmapHits(index int) *atomic.Int64 { return &l.bitmapHits[index] }

// IndexBytes returns the size of a join index.
func (v *Version) IndexBytes(index int) (n int) {
	for _, p := range v.parts {
		if index < p.Run.Indexes() {
			n += p.Run.Index(index).Bytes()
		}
	}
	return n
}

// BitmapBytes returns the size of a bitmap index.
func (v *Version) BitmapBytes(index int) (n int) {
	chain, _ := v.Segments()
	for _, s := range chain.Segments {
		n += s.Bitmaps()[index].Bytes()
	}
	return n
}

// With returns the version of the same table that has the given parts.
func (v *Version) With(parts []Part) *Version {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Live() == 0 })
	return &Version{layout: v.layout, parts: parts, changes: v.changes}
}

// Decode returns the run of this table that data holds: see segment.Decode.
func (v *Version) Decode(path string, data []byte) (*segment.Run, error) {
	return v.DecodeRemote(path, data, nil)
}

// DecodeRemote is Decode for a file whose bytes are fetched when they are first needed.
func (v *Version) DecodeRemote(path string, data []byte, fetch segment.Fetch) (*segment.Run, error) {
	run, err := segment.Decode(path, data, segment.Shape{Columns: v.types, Indexes: len(v.indexes), Bitmaps: len(v.bitmaps), Fetch: fetch})
	if err == nil && !v.mayLack(run.Indexes()) {
		return nil, segment.Damaged(path, "it lacks an index of its table")
	}
	if err == nil && v.hashing != nil && slices.ContainsFunc(run.Segments, func(s *segment.Segment) bool { return s.Bucket() >= v.hashing.Partitions }) {
		return nil, segment.Damaged(path, "it has a hash partition that its table lacks")
	}
	return run, err
}

// Parts returns the runs in the order they were added, not to be written.
func (v *Version) Parts() []Part { return v.parts }

// SameRows reports whether nothing but compaction leads from one version to the other.
func (v *Version) SameRows(other *Version) bool { return v.changes == other.changes }

// Segments returns all segments, whose rows' numbers are their positions, and the
// delete bitmap of each; nil for one with no deleted row.
func (v *Version) Segments() (*segment.Chain, [][]uint64) {
	v.flatten.Do(func() {
		var segments []*segment.Segment
		for _, p := range v.parts {
			for i, s := range p.Run.Segments {
				segments, v.deleted = append(segments, s), append(v.deleted, p.Deleted(i))
			}
		}
		v.chain = segment.NewChain(segments)
	})
	return v.chain, v.deleted
}

// HeapBytes returns the size of the runs that are not mapped from files.
func (v *Version) HeapBytes() (n int64) {
	for _, p := range v.parts {
		if p.Run.File == "" {
			n += int64(p.bytes)
		}
	}
	return n
}

func (v *Version) find(run *segment.Run) int {
	return slices.IndexFunc(v.parts, func(p Part) bool { return p.Run == run })
}
