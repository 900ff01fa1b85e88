package explain

import (
	"fmt"
	"time"

	"github.com/tenondb/tenon/internal/memory"
)

// Lines draws the plan as a tree. A node's time is its own, summed over all threads.
func (r *Report) Lines() []string {
	if r.Root == nil {
		return nil
	}
	lines := r.draw(nil, r.outline(), "", "")
	if r.Profile == nil {
		return lines
	}
	for _, note := range r.Advice {
		if lines = append(lines, "Note: "+note.Text); note.Statement != "" {
			lines = append(lines, "      "+note.Statement+";")
		}
	}
	return append(lines,
		fmt.Sprintf("Planning Time: %.3f ms", milliseconds(r.Planning)),
		fmt.Sprintf("Execution Time: %.3f ms", milliseconds(r.Execution)))
}

func (r *Report) draw(lines []string, s *step, first, rest string) []string {
	lines = append(lines, fmt.Sprintf("%s%s  (estimated rows=%.0f%s)", first, s.title, s.node.Info().EstimatedRows, r.actual(s)))
	bar := "│  "
	if len(s.inputs) == 0 {
		bar = "   "
	}
	for _, detail := range s.details {
		lines = append(lines, rest+bar+detail)
	}
	for i, input := range s.inputs {
		if i < len(s.inputs)-1 {
			lines = r.draw(lines, input, rest+"├─ ", rest+"│  ")
		} else {
			lines = r.draw(lines, input, rest+"└─ ", rest+"   ")
		}
	}
	return lines
}

func (r *Report) actual(s *step) string {
	switch f := s.figures; {
	case r.Profile == nil:
		return ""
	case f == nil:
		return ", never run"
	default:
		return fmt.Sprintf(", actual rows=%d, time=%.3f ms, memory=%s", f.Rows, milliseconds(time.Duration(f.Nanos)), memory.FormatSize(f.Peak))
	}
}
