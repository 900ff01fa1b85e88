// Package table owns a table's rows: which segments are live in each version.
package table

import (
	"sync"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
)

// A Version is a table's rows at one moment. It never changes, so a query that
// holds it needs no lock.
type Version struct {
	types    []types.Type
	budget   *memory.Account
	segments []*segment.Segment
	rows     int
	bytes    int64

	mu        sync.Mutex
	summaries map[int]*summary
}

// Empty returns a table with no rows, whose later versions count against budget.
func Empty(columns []types.Type, budget *memory.Account) *Version {
	return &Version{types: columns, budget: budget}
}

func (v *Version) with(segments []*segment.Segment) *Version {
	next := &Version{types: v.types, budget: v.budget, segments: segments}
	for _, s := range segments {
		next.rows += s.Rows()
		next.bytes += int64(s.Bytes())
	}
	return next
}

// Segments returns the rows in the order they were added, not to be written.
func (v *Version) Segments() []*segment.Segment { return v.segments }

// Release takes the last version of a dropped table off the budget.
func (v *Version) Release() { v.budget.Add(-v.bytes) }
