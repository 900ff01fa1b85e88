// Package join owns what can stand on the looked-up side of a join. The operator
// that drives it, in package exec, knows only these interfaces.
package join

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Joinable is rows that can be found by key. All workers share it.
type Joinable interface {
	// Len returns the number of rows; their ids count from 0.
	Len() int
	// Column returns a column, to be viewed by row id.
	Column(i int) vector.Column
	// Unique is true only if no key finds two rows.
	Unique() bool
	NewMatcher() Matcher
	// Matched returns a bit for each row, set if any Matcher marked it. It is
	// called after they have all finished, and forgets their marks.
	Matched() []uint64
	// Describe says how keys are found, for EXPLAIN.
	Describe() string
}

// A Table is a Joinable that was made from a query's rows.
type Table interface {
	Joinable
	// Filter returns the filter for key i, or nil if it has none.
	Filter(i int, worth FilterWorth) *Filter
	// Values returns the distinct values of key i, which last as long as the table.
	// It reports false if there are too many rows, or if NULL may match.
	Values(i int) (values []types.Value, ok bool)
	// Share returns the same table for one more query, whose marks and filters are
	// its own and are counted in the given account.
	Share(*memory.Account, parallel.Threads) Table
}

// A Matcher serves one worker and allocates nothing per batch.
type Matcher interface {
	// Probe starts on keys, held like the Joinable's. They must not change until
	// the last pair is out.
	Probe(keys *vector.Batch)
	// Next returns up to a batch of pairs of a key's position and a row id, or none
	// at the end. One key's pairs may span calls. The
	// slices are valid until the next call, and not to be written. If the Joinable
	// is Unique, the first call returns all pairs, in the order of the keys.
	Next() (left, right []int32)
	// NextUnsettled is Next for a caller that needs one good pair for each key. It
	// soon stops giving pairs for the keys that the caller marks in settled. A
	// key's rows come in the same order every time.
	NextUnsettled(settled []bool) (left, right []int32)
	// Mark records rows as matched. Next never does, because the residual
	// condition may still reject a pair.
	Mark(right []int32)
	// Err says why the pairs ended early, if they did.
	Err() error
}
