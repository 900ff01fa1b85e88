package plan

import (
	"fmt"

	"github.com/tenondb/tenon/internal/lists"
)

// A MergeOrder is the order in which both sides of a Merge join come.
type MergeOrder struct {
	// By has the directions of the join's first Keys, which are then columns. It names those of Left.
	By []SortKey
	// SortsLeft and SortsRight say, for EXPLAIN, whether a Sort was added for the join's sake.
	SortsLeft, SortsRight bool
}

func (m MergeOrder) describe(add func(label, text string)) {
	if len(m.By) > 0 {
		how := map[bool]string{true: "sorted first", false: "in order already"}
		add("merged by", fmt.Sprintf("%s; left %s, right %s", lists.Commas(m.By, SortKey.String), how[m.SortsLeft], how[m.SortsRight]))
	}
}
