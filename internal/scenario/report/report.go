// Package report owns a run's measurements, and prints them as a table, as JSON and as a page.
package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tenondb/tenon/internal/scenario/config"
)

// A Report is the outcome of a run.
type Report struct {
	Scenario string `json:"scenario"`
	// Target has no password. System says what it is, and is empty if nothing was checked.
	Target   string          `json:"target"`
	System   string          `json:"system"`
	Workload config.Workload `json:"workload"`
	Rate     float64         `json:"rate"`
	Preload  bool            `json:"preload"`

	Messages int64   `json:"messages"`
	Queries  int64   `json:"queries"`
	Wrong    int64   `json:"wrongAnswers"`
	Seconds  float64 `json:"seconds"`
	// MessagesPerSecond counts until the last message was visible.
	MessagesPerSecond float64 `json:"messagesPerSecond"`
	// Latency runs from when a query was due to its answer, and Service from when it was
	// sent. Freshness runs from when a message was due until it was seen to be visible.
	Latency   Times `json:"latencyMs"`
	Service   Times `json:"serviceMs"`
	Freshness Times `json:"freshnessMs"`

	// Differences are the first wrong answers.
	Differences     []Difference `json:"differences"`
	IntervalSeconds float64      `json:"intervalSeconds"`
	Timeline        []Interval   `json:"timeline"`
}

// Times are percentiles in milliseconds.
type Times struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P99   float64 `json:"p99"`
	P999  float64 `json:"p99.9"`
	Max   float64 `json:"max"`
	curve []float64
}

// A Difference is a wrong answer.
type Difference struct {
	Path     string `json:"path"`
	SQL      string `json:"sql"`
	Problem  string `json:"problem"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
}

// An Interval has the messages of one stretch of a run, and its longest times.
type Interval struct {
	Sent      int64   `json:"sent"`
	Visible   int64   `json:"visible"`
	Latency   float64 `json:"maxLatencyMs"`
	Freshness float64 `json:"maxFreshnessMs"`
}

// WriteJSON prints the whole report.
func (r *Report) WriteJSON(w io.Writer) error {
	text, err := json.Marshal(r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

// facts returns the lines of the summary.
func (r *Report) facts() [][2]string {
	facts := [][2]string{{"Scenario", r.Scenario}, {"Seed", strconv.FormatInt(r.Workload.RandomSeed, 10)}}
	if r.System != "" {
		facts = append(facts, [2]string{"Target", r.Target + " (" + r.System + ")"})
	}
	facts = append(facts, [][2]string{
		{"Messages", grouped(r.Messages)}, {"Messages a second", grouped(int64(r.MessagesPerSecond))},
		{"Queries", grouped(r.Queries)}, {"Seconds", fmt.Sprintf("%.2f", r.Seconds)},
	}...)
	if r.System != "" {
		facts = append(facts, [2]string{"Wrong answers", grouped(r.Wrong)})
	}
	return facts
}

// percentiles returns a table with its header, or nothing if nothing was timed.
func (r *Report) percentiles() (rows [][]string) {
	for i, t := range []Times{r.Latency, r.Freshness, r.Service} {
		if t.Count == 0 {
			continue
		}
		row := []string{timeNames[i]}
		for _, ms := range []float64{t.P50, t.P90, t.P99, t.P999, t.Max} {
			row = append(row, fmt.Sprintf("%.2f", ms))
		}
		rows = append(rows, row)
	}
	if rows == nil {
		return nil
	}
	return append([][]string{{"Milliseconds", "p50", "p90", "p99", "p99.9", "max"}}, rows...)
}

var timeNames = [...]string{"Query latency", "Freshness", "Service time"}

// WriteTable prints the wrong answers that were kept, and the summary.
func (r *Report) WriteTable(w io.Writer) error {
	var b strings.Builder
	for _, d := range r.Differences {
		fmt.Fprintf(&b, "Wrong answer for %s: %s\n  expected  %s\n  got       %s\n  seed      %d\n\n", d.Path, d.Problem, d.Expected, d.Got, r.Workload.RandomSeed)
	}
	for _, fact := range r.facts() {
		fmt.Fprintf(&b, "%-19s%s\n", fact[0], fact[1])
	}
	for i, row := range r.percentiles() {
		if i == 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "%-14s", row[0])
		for _, cell := range row[1:] {
			fmt.Fprintf(&b, " %9s", cell)
		}
		b.WriteByte('\n')
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// grouped writes a count with commas.
func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
