package plan

import (
	"fmt"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
)

// A Seek has a Scan walk one of its table's keys, and skip to the rows that its
// conditions may let pass. Its expressions read no column.
//
// It gives its rows in chunks, one morsel each, which follow each other in the key's
// order. The nodes above it that are Paced keep those chunks apart, up to a Sort that
// has then only to sort each by itself, and can stop as soon as a Limit is met.
type Seek struct {
	Key      catalog.Key
	Backward bool
	// Together is how many leading parts of the key never have one value in two
	// chunks. It is 0 if no order is wanted.
	Together int
	// Sorted instead has every row come in the order of those parts. Ties may span chunks.
	Sorted bool
	// FirstChunk is the size to start with, and Walked the rows expected in all.
	FirstChunk int
	Walked     float64

	// Points lists the values that each leading part may have; nil stands for NULL.
	// The part after those lies between Lower and Upper.
	Points       [][]*expr.Expr
	Lower, Upper RangeEnd
	// Start is the leading values of the key at which the walk starts, or if Exclusive,
	// after which. Under a SeekJoin they follow those that the join's keys give.
	Start     []*expr.Expr
	Exclusive bool
}

// A RangeEnd is open if its Value is nil.
type RangeEnd struct {
	Value  *expr.Expr
	Strict bool
}

func (s *Seek) describe(add func(label, text string)) {
	add("index", s.Key.Name+map[bool]string{true: ", backwards"}[s.Backward])
	if len(s.Start) > 0 {
		add("start key", fmt.Sprintf("%s (%s)", map[bool]string{true: "after", false: "at"}[s.Exclusive], lists.Commas(s.Start, (*expr.Expr).String)))
	}
	if ranges := s.Ranges(); len(s.Points) > 0 || s.Lower.Value != nil || s.Upper.Value != nil {
		add("key ranges", fmt.Sprint(ranges))
	}
}

// Ranges returns the number of separate stretches of the key.
func (s *Seek) Ranges() int {
	n := 1
	for _, values := range s.Points {
		n *= len(values)
	}
	return n
}
