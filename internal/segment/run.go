package segment

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/parallel"
)

// A Run is segments that were written together, with the join indexes of all their
// rows. It is what one file holds, and never changes.
type Run struct {
	*Chain
	// File is the name of the file that the run is mapped from; empty if it is on
	// the heap.
	File string

	indexes []JoinIndex
	byID    lazyOrder
	summary
	// These are nil unless the run was decoded.
	encoded []byte
	pages   *pages
}

// A JoinIndex finds the rows of a run by key.
type JoinIndex struct {
	// Table is nil if the keys count up, so that a row's key is First plus its number.
	Table  *hashtable.Table
	First  int64
	extent *extent
	// Order is set for a primary key or an ordered index.
	Order Order
}

// NewRun returns a run on the heap.
func NewRun(chain *Chain, indexes []JoinIndex) *Run { return &Run{Chain: chain, indexes: indexes} }

// Index returns a join index, which must be verified before it is probed.
func (r *Run) Index(i int) JoinIndex { return r.indexes[i] }

// Unique is true only if no key gives two rows.
func (x JoinIndex) Unique() bool { return x.Table == nil || x.Table.Unique() }

// Verify checks the whole index against its checksums, once.
func (x JoinIndex) Verify() error { return x.extent.verify() }

// VerifyKeys checks what a probe for the keys would read.
func (x JoinIndex) VerifyKeys(keys []int64, threads parallel.Threads) error {
	if x.extent.worthVerifying(len(keys)) {
		return x.Verify()
	}
	return inShares(threads, keys, func(keys []int64) (err error) {
		x.Table.Trace(keys, func(read []byte) bool {
			err = x.extent.pages.verify(read)
			return err == nil
		})
		return err
	})
}

// Bytes returns the size of the index.
func (x JoinIndex) Bytes() int {
	if x.Table == nil {
		return 4 * len(x.Order.rows)
	}
	return x.Table.Store().Bytes() + 4*len(x.Order.rows)
}

// Bytes returns the size of the columns and indexes.
func (r *Run) Bytes() (n int) {
	for _, s := range r.Segments {
		n += s.Bytes()
	}
	for _, index := range r.indexes {
		n += index.Bytes()
	}
	return n
}

// PlainBytes is Bytes with no text compressed: what a copy takes on the heap.
func (r *Run) PlainBytes() int {
	n := r.Bytes()
	for _, s := range r.Segments {
		for _, c := range s.columns {
			if text, ok := c.(*compressedText); ok {
				n += text.saved
			}
		}
	}
	return n
}

// VerifyAll checks every checksum.
func (r *Run) VerifyAll() error {
	if !r.Decoded() {
		return nil
	}
	return r.pages.verify(r.pages.body)
}

// Decoded reports whether the run reads bytes that it does not own.
func (r *Run) Decoded() bool { return r.pages != nil }
