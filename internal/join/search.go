package join

import "github.com/tenondb/tenon/internal/vector"

// A Search narrows the rows that a table's keys find. A table that makes one is probed
// with the keys and then a column for each Key or Bound here. At most one list is set.
type Search struct {
	// AnyOf finds the rows that match on all keys of some list, each once.
	AnyOf [][]Key
	// Lenient are keys in which a NULL on either side matches anything. With AnyWillDo,
	// one row stands for all that match and are NULL in the same keys.
	Lenient   []Key
	AnyWillDo bool
	// Bounds are one or two. With Nearest there is one, and only the row that comes
	// closest to it is found.
	Bounds  []Bound
	Nearest bool
}

// A Bound holds a column to at most the probing value plus Slack, or if Above to at least that.
type Bound struct {
	Column        int
	Above, Strict bool
	Slack         int64
}

// WithSearch returns a table that makes the search in b's options, or b itself if its
// keys leave so few rows that testing them all is quicker.
func (b *Built) WithSearch() Table {
	s := b.options.Search
	switch {
	case len(s.Bounds)+len(s.AnyOf)+len(s.Lenient) == 0:
		return b
	case !s.Nearest && len(b.options.Keys) > 0 && b.isSparse():
		return b
	case len(s.AnyOf) > 0:
		return newAnyOf(b)
	case len(s.Lenient) > 0:
		return newLenient(b)
	}
	return &ranged{searcher: searcher{b}, index: newRangeIndex(b)}
}

// The rows of a key are tested sooner than searched, if they are usually few and never many.
const (
	fewCandidates  = 8
	manyCandidates = 64
)

func (b *Built) isSparse() bool {
	most, usual := b.table.Crowding()
	return usual <= fewCandidates && most <= manyCandidates
}

// A searcher is the Built under a table that searches, which keeps its rows and marks.
type searcher struct{ *Built }

func (searcher) searches() {}

// Unique implements Joinable.
func (s searcher) Unique() bool { return s.options.Search.Nearest }

// A firstFinder finds, for one worker, the one row that stands for each key.
type firstFinder struct {
	matcher Matcher
	settled []bool
	rows    []int32
}

// find returns the first row of each key, or -1.
func (f *firstFinder) find(keys *vector.Batch) []int32 {
	f.settled, f.rows = vector.Sized(f.settled, keys.Len), vector.Sized(f.rows, keys.Len)
	clear(f.settled)
	vector.Fill(f.rows, -1)
	f.matcher.Probe(keys)
	for found := 0; found < keys.Len; {
		left, right := f.matcher.NextUnsettled(f.settled)
		if len(left) == 0 {
			break
		}
		for j, i := range left {
			if !f.settled[i] {
				f.settled[i], f.rows[i] = true, right[j]
				found++
			}
		}
	}
	return f.rows
}

// Searches reports whether a table makes the search that it was built with.
func Searches(j Joinable) bool {
	_, searches := j.(interface{ searches() })
	return searches
}
