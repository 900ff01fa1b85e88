// Package advice owns the notes on joins under EXPLAIN ANALYZE. Those on keys come from
// queries of its own: the explained one drops most unmatched rows before they reach a
// join, and cannot tell a missing row from one that its WHERE left out.
package advice

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A Kind says what a note is about.
type Kind string

// The kinds of note.
const (
	Unmatched  Kind = "unmatched"
	Multiplies Kind = "multiplies"
	NearKeys   Kind = "near keys"
	Index      Kind = "index"
	Broadcast  Kind = "broadcast"
	Unchecked  Kind = "unchecked"
)

// A Note is one finding.
type Note struct {
	Node      plan.Node // the join in the plan that ran; nil if the planner did without it
	Kind      Kind
	Text      string
	Statement string // that would help; may be empty
}

// A Standing is what a table is to the user who asks.
type Standing struct {
	// Name is SQL that means the table in the user's session.
	Name  string
	Right catalog.Right
	// View says that the table holds the rows of a materialized view.
	View bool
}

// An Advisor looks into one statement.
type Advisor struct {
	// Written is a copy of the query as it was bound, and Planned is what ran.
	Written, Planned plan.Node
	IDs              *plan.IDs
	Options          optimize.Options
	// Standing says what a table is to the user.
	Standing func(*catalog.Table) Standing
	// Run plans and runs a query on the statement's snapshot. Once time is up, its error
	// is context.DeadlineExceeded.
	Run func(query plan.Node, emit func(*vector.Batch) error) error

	notes []Note
}

// Notes returns what there is to say. A check that fails becomes a note too.
func (a *Advisor) Notes() []Note {
	pairs := pairsOf(optimize.Normalize(a.Written, a.IDs, a.Options.Env))
	for i, p := range pairs {
		if err := a.check(p); errors.Is(err, context.DeadlineExceeded) {
			a.note(p, Unchecked, "There was no time to check the keys of %s. EXPLAIN (ANALYZE, ADVICE) takes as long as that needs.", counted(int64(len(pairs)-i), "join"))
			break
		} else if err != nil {
			a.note(p, Unchecked, "%s could not be checked against %s: %s.", p.sides[0], p.sides[1], sqlerr.From(err).Message)
		}
	}
	plan.Walk(a.Planned, func(node plan.Node) {
		if n, ok := node.(*plan.Join); ok {
			a.suggestIndex(n)
			a.suggestBroadcast(n)
		}
	})
	return a.notes
}

func (a *Advisor) check(p *pair) error {
	a.checkTypes(p)
	for _, s := range p.sides {
		if s.scan.Table != nil && !a.mayRead(s.scan.Table) {
			return nil
		}
	}
	if err := a.checkUnmatched(p); err != nil {
		return err
	}
	return a.checkRepeats(p)
}

// mayRead reports whether the user may see a table's values, which a view could hide.
func (a *Advisor) mayRead(t *catalog.Table) bool { return a.Standing(t).Right >= catalog.SelectRight }

func (a *Advisor) note(p *pair, kind Kind, format string, args ...any) {
	a.add(Note{Node: p.joinIn(a.Planned), Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// add takes a note once, though several joins may give rise to it.
func (a *Advisor) add(note Note) {
	for _, earlier := range a.notes {
		if earlier.Text == note.Text || note.Statement != "" && earlier.Statement == note.Statement {
			return
		}
	}
	a.notes = append(a.notes, note)
}

func (a *Advisor) env() *expr.Env { return a.Options.Env }
