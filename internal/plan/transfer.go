package plan

import (
	"strings"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
)

// Transfer thins the scans below it, by each other's join keys, before it runs its
// input. That gives the same rows with any of its Passes left out.
type Transfer struct {
	Estimate
	Input  Node
	Passes []Pass
}

// A Pass reads the rows of a stored table that meet its conditions and the filters of
// earlier passes, and makes a filter of each of some columns.
type Pass struct {
	Scan *Scan
	Keys []PassedKey
}

// A PassedKey says that rows may be dropped from other scans unless their column has
// one of the values of this one.
type PassedKey struct {
	Column int // in the Pass's Scan.Cols
	To     []Origin
}

// Columns implements Node.
func (n *Transfer) Columns() []expr.Column { return n.Input.Columns() }

// Inputs implements Node.
func (n *Transfer) Inputs() []*Node { return []*Node{&n.Input} }

func (n *Transfer) describe(add func(label, text string)) {
	for _, pass := range n.Passes {
		var keys []string
		for _, key := range pass.Keys {
			keys = append(keys, pass.Scan.Cols[key.Column].Name+" to "+lists.Commas(key.To, func(to Origin) string { return to.Scan.Cols[to.Column].Name }))
		}
		add("from "+pass.Scan.Name(), strings.Join(keys, "; "))
	}
}
