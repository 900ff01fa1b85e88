package join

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
func (b *Built) WithSearch() Table { return b }

// Searches reports whether a table makes the search that it was built with.
func Searches(j Joinable) bool {
	_, searches := j.(interface{ searches() })
	return searches
}
