package segment

import (
	"github.com/tenondb/tenon/internal/hashtable"
)

// A Run is segments that were written together, with the join indexes of all their
// rows. It is what one file holds, and never changes.
type Run struct {
	*Chain
	// File is the name of the file that the run is mapped from; empty if it is on
	// the heap.
	File string

	indexes     []*hashtable.Table
	indexChecks []*check // nil unless the run was decoded
}

// NewRun returns a run on the heap.
func NewRun(chain *Chain, indexes []*hashtable.Table) *Run {
	return &Run{Chain: chain, indexes: indexes}
}

// Index returns a join index, having checked it against its checksums once.
func (r *Run) Index(i int) (*hashtable.Table, error) {
	if r.indexChecks == nil {
		return r.indexes[i], nil
	}
	return r.indexes[i], r.indexChecks[i].run()
}

// IndexBytes returns the size of a join index.
func (r *Run) IndexBytes(i int) int { return r.indexes[i].Store().Bytes() }

// Bytes returns the size of the columns and indexes.
func (r *Run) Bytes() (n int) {
	for _, s := range r.Segments {
		n += s.Bytes()
	}
	for i := range r.indexes {
		n += r.IndexBytes(i)
	}
	return n
}

// VerifyAll checks every checksum.
func (r *Run) VerifyAll() error {
	checks := r.indexChecks[:len(r.indexChecks):len(r.indexChecks)]
	for _, s := range r.Segments {
		checks = append(checks, s.checks...)
	}
	for _, c := range checks {
		if err := c.run(); err != nil {
			return err
		}
	}
	return nil
}

// Decoded reports whether the run reads bytes that it does not own.
func (r *Run) Decoded() bool { return r.indexChecks != nil }
