// Package explain owns what EXPLAIN prints, as text or JSON. Package advice finds
// the notes on joins that go with it.
package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/explain/advice"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
)

// A Report is all that is known of one statement.
type Report struct {
	Root plan.Node // nil if the statement has no plan
	// The rest is set only if the statement ran.
	Profile             *exec.Profile
	Planning, Execution time.Duration
	Advice              []advice.Note
}

// A step is a node as it is shown.
type step struct {
	node    plan.Node
	title   string
	details []string
	figures *exec.Figures // nil if it never ran
	inputs  []*step
}

type outliner struct {
	profile *exec.Profile
	shown   []*plan.Shared
}

func (r *Report) outline() *step { return (&outliner{profile: r.Profile}).step(r.Root) }

func (o *outliner) step(node plan.Node) *step {
	s := &step{node: node}
	s.title, s.details = plan.Describe(node)
	if o.profile != nil {
		s.figures = o.profile.Figures(node)
		s.details = append(s.details, remarks(node, s.figures)...)
	}
	inputs := node.Inputs()
	if join, ok := node.(*plan.Join); ok && join.ProbesRight() {
		inputs = inputs[:1] // the table is not scanned
	}
	if scan, ok := node.(*plan.SharedScan); ok && !slices.Contains(o.shown, scan.Shared) {
		o.shown, inputs = append(o.shown, scan.Shared), append(inputs, &scan.Shared.Plan)
	}
	for _, input := range inputs {
		s.inputs = append(s.inputs, o.step(skipPicks(*input)))
	}
	return s
}

// skipPicks leaves out projections that compute nothing.
func skipPicks(node plan.Node) plan.Node {
	if p, ok := node.(*plan.Project); ok && p.OnlyPicks() {
		return skipPicks(p.Input)
	}
	return node
}

func remarks(node plan.Node, f *exec.Figures) (lines []string) {
	if f == nil {
		return nil
	}
	if f.Note != "" {
		lines = append(lines, f.Note)
	}
	if _, moves := node.(*plan.Exchange); moves {
		lines = append(lines, "moved: "+memory.FormatSize(f.Moved))
	}
	if f.Spilled > 0 {
		lines = append(lines, "spilled to disk: "+memory.FormatSize(f.Spilled))
	}
	if f.SkippedBlocks > 0 {
		lines = append(lines, fmt.Sprintf("blocks skipped: %d", f.SkippedBlocks))
	}
	return lines
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
