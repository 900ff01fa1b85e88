package explain

import (
	"encoding/json"
	"math"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/explain/advice"
	"github.com/tenondb/tenon/internal/plan"
)

// The names are PostgreSQL's, where it has the same thing.
type (
	jsonReport struct {
		Plan      *jsonNode `json:",omitempty"`
		Planning  *float64  `json:"Planning Time,omitempty"`
		Execution *float64  `json:"Execution Time,omitempty"`
		Advice    []jsonNote
	}
	jsonNode struct {
		ID        int    `json:"Id"`
		Type      string `json:"Node Type"`
		Title     string
		JoinType  string   `json:"Join Type,omitempty"`
		Strategy  string   `json:",omitempty"`
		Details   []string `json:",omitempty"`
		Estimated float64  `json:"Plan Rows"`
		*jsonFigures
		Plans []*jsonNode `json:",omitempty"`
	}
	jsonFigures struct {
		Rows   int64   `json:"Actual Rows"`
		Time   float64 `json:"Own Time"`
		Memory int64
	}
	jsonNote struct {
		Node      int
		Kind      advice.Kind
		Text      string
		Statement string `json:",omitempty"`
	}
)

// JSON returns the report as a list of one object.
func (r *Report) JSON() (string, error) {
	out, ids := jsonReport{Advice: []jsonNote{}}, map[plan.Node]int{}
	if r.Root != nil {
		out.Plan = numbered(r.outline(), ids)
	}
	if r.Root != nil && r.Profile != nil {
		out.Planning, out.Execution = new(milliseconds(r.Planning)), new(milliseconds(r.Execution))
	}
	for _, note := range r.Advice {
		out.Advice = append(out.Advice, jsonNote{max(ids[note.Node], 1), note.Kind, note.Text, note.Statement})
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode([]jsonReport{out})
	return strings.TrimSuffix(text.String(), "\n"), err
}

func numbered(s *step, ids map[plan.Node]int) *jsonNode {
	n := &jsonNode{ID: len(ids) + 1, Title: s.title, Details: s.details}
	ids[s.node] = n.ID
	n.Type, _, _ = strings.Cut(s.title, " ")
	if estimate := s.node.Info().EstimatedRows; estimate > 0 {
		n.Estimated = math.Round(min(estimate, math.MaxFloat64))
	}
	if n.Type == "Join" {
		n.JoinType, n.Strategy, _ = strings.Cut(strings.TrimPrefix(s.title, "Join "), ", ")
	}
	if f := s.figures; f != nil {
		n.jsonFigures = &jsonFigures{f.Rows, milliseconds(time.Duration(f.Nanos)), f.Peak}
	}
	for _, input := range s.inputs {
		n.Plans = append(n.Plans, numbered(input, ids))
	}
	return n
}
