package scan

import (
	"fmt"
	"strings"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
)

// A report tallies the partitions and indexes that one scan uses.
type report struct {
	version *table.Version

	mu         sync.Mutex
	partitions map[int64]bool // all that have rows, and whether each was read
	read       int
	lookedUp   map[int]bool // by bitmap index
}

func (r *report) notePartition(s *segment.Segment, read bool) {
	start, ok := r.version.Partition(s)
	if !ok {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.partitions[start] {
		if r.partitions[start] = read; read {
			r.read++
		}
	}
}

func (r *report) noteLookup(index int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.lookedUp[index] {
		r.lookedUp[index] = true
		r.version.BitmapHits(index).Add(1)
	}
}

// Describe says which partitions and indexes have been used so far, for EXPLAIN.
func (t *Table) Describe(def *catalog.Table) string {
	r := &t.report
	r.mu.Lock()
	defer r.mu.Unlock()
	var notes []string
	if len(r.partitions) > 0 {
		notes = append(notes, fmt.Sprintf("partitions read: %d of %d", r.read, len(r.partitions)))
	}
	for i, index := range def.Bitmaps {
		if r.lookedUp[i] {
			notes = append(notes, "bitmap index: "+index.Name)
		}
	}
	return strings.Join(notes, ", ")
}
