package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
)

// Explain draws a plan as a tree, with what each node did if there is a profile.
// A node's time is its own, summed over all threads.
func Explain(root plan.Node, profile *Profile) []string {
	x := &explainer{profile: profile}
	x.draw(root, "", "")
	return x.lines
}

type explainer struct {
	profile *Profile
	lines   []string
	drawn   []*plan.Shared
}

func (x *explainer) draw(node plan.Node, first, rest string) {
	var inputs []plan.Node
	for _, input := range node.Inputs() {
		inputs = append(inputs, skipPicks(*input))
	}
	if join, ok := node.(*plan.Join); ok && join.ProbesRight() {
		inputs = inputs[:1] // the table is not scanned
	}
	if scan, ok := node.(*plan.SharedScan); ok && !slices.Contains(x.drawn, scan.Shared) {
		x.drawn, inputs = append(x.drawn, scan.Shared), append(inputs, skipPicks(scan.Shared.Plan))
	}
	title, details := plan.Describe(node)
	figures, notes := x.figures(node)
	x.lines = append(x.lines, fmt.Sprintf("%s%s  (%s)", first, title, figures))
	bar := "│  "
	if len(inputs) == 0 {
		bar = "   "
	}
	for _, detail := range append(details, notes...) {
		x.lines = append(x.lines, rest+bar+detail)
	}
	for i, input := range inputs {
		if i < len(inputs)-1 {
			x.draw(input, rest+"├─ ", rest+"│  ")
		} else {
			x.draw(input, rest+"└─ ", rest+"   ")
		}
	}
}

// skipPicks leaves out projections that compute nothing.
func skipPicks(node plan.Node) plan.Node {
	if p, ok := node.(*plan.Project); ok && p.OnlyPicks() {
		return skipPicks(p.Input)
	}
	return node
}

func (x *explainer) figures(node plan.Node) (figures string, notes []string) {
	parts := []string{fmt.Sprintf("estimated rows=%.0f", node.Info().EstimatedRows)}
	if x.profile == nil {
		return parts[0], nil
	}
	s := x.profile.nodes[node]
	if s == nil {
		return parts[0] + ", never run", nil
	}
	parts = append(parts, fmt.Sprintf("actual rows=%d", s.rows.Load()),
		fmt.Sprintf("time=%.3f ms", float64(s.nanos.Load())/1e6), "memory="+memory.FormatSize(s.peak()))
	if s.note != "" {
		notes = append(notes, s.note)
	}
	if _, moves := node.(*plan.Exchange); moves {
		notes = append(notes, "moved: "+memory.FormatSize(s.moved.Load()))
	}
	if spilled := s.spilled.Load(); spilled > 0 {
		notes = append(notes, "spilled to disk: "+memory.FormatSize(spilled))
	}
	if skipped := s.skippedBlocks.Load(); skipped > 0 {
		notes = append(notes, fmt.Sprintf("blocks skipped: %d", skipped))
	}
	return strings.Join(parts, ", "), notes
}
