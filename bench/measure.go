package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A result is one case's times in milliseconds, by program and then by run.
type result struct {
	name  string
	times [][]float64
	// first has each program's time in the round that warms up.
	first []float64
}

// without leaves out one program.
func (r result) without(program int) result {
	return result{name: r.name, times: slices.Delete(slices.Clone(r.times), program, program+1)}
}

func (s *settings) wants(name string) bool {
	matched, err := regexp.MatchString(s.only, name)
	return matched || err != nil
}

// An answerer answers one round of a case, and says how long that took.
type answerer func(run int) ([][]string, time.Duration, error)

type entrant struct {
	name   string
	answer answerer
}

// asking returns an entrant for each process, whose query may change with the round.
func (f field) asking(sql func(run int) string) (entrants []entrant) {
	for _, p := range f {
		entrants = append(entrants, entrant{p.name, func(run int) ([][]string, time.Duration, error) { return p.query(sql(run)) }})
	}
	return entrants
}

func (f field) askingAlways(sql string) []entrant { return f.asking(func(int) string { return sql }) }

// measure gives each entrant its turn, round by round, and checks every answer. The
// first round warms up and is not timed.
func (s *settings) measure(name string, entrants []entrant) (result, error) {
	r := result{name: name, times: make([][]float64, len(entrants))}
	for run := range s.runs + 1 {
		var first [][]string
		for i, e := range entrants {
			rows, elapsed, err := e.answer(run)
			if err != nil {
				return r, err
			}
			if i == 0 {
				first = rows
			} else if err := agree(first, rows); err != nil {
				return r, fmt.Errorf("%s: %s and %s disagree: %w", name, entrants[0].name, e.name, err)
			}
			if run > 0 {
				r.times[i] = append(r.times[i], elapsed.Seconds()*1000)
			} else {
				r.first = append(r.first, elapsed.Seconds()*1000)
			}
		}
	}
	return r, nil
}

// agree compares answers in order. Numbers with a fraction may differ by one part
// in 10⁹, as DuckDB's quotients are floats.
func agree(a, b [][]string) error {
	if len(a) != len(b) {
		return fmt.Errorf("%d rows against %d", len(a), len(b))
	}
	for i := range a {
		if !slices.EqualFunc(a[i], b[i], sameValue) {
			return fmt.Errorf("row %d is %q against %q", i+1, a[i], b[i])
		}
	}
	return nil
}

func sameValue(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return a == b || errA == nil && errB == nil && strings.Contains(a+b, ".") && math.Abs(x-y) <= 1e-9*math.Abs(x)
}

func median(xs []float64) float64 {
	sorted := slices.Sorted(slices.Values(xs))
	return (sorted[(len(xs)-1)/2] + sorted[len(xs)/2]) / 2
}

func geometricMean(xs []float64) float64 {
	sum := 0.0
	for _, x := range xs {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(xs)))
}

// ratio returns Tenon's median over that of the fastest peer, and the least and
// greatest ratio of one round.
func (r result) ratio() (ratio, lo, hi float64) {
	peer := slices.MinFunc(r.times[1:], func(a, b []float64) int { return cmp.Compare(median(a), median(b)) })
	lo = math.Inf(1)
	for run, t := range r.times[0] {
		lo, hi = min(lo, t/peer[run]), max(hi, t/peer[run])
	}
	return median(r.times[0]) / median(peer), lo, hi
}

// A report prints a Markdown table as its rows arrive.
type report struct {
	*settings
	results []result
}

// newReport starts a table with the given columns, or else one for each program.
func (s *settings) newReport(title string, columns ...string) *report {
	if columns == nil {
		columns = s.names()
	}
	fmt.Printf("\n### %s\n\n| Case | %s | Ratio | Spread |\n|---|%s\n", title, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)+2))
	return &report{settings: s}
}

func (s *settings) names() (names []string) {
	for _, p := range s.peers {
		names = append(names, p.name)
	}
	return names
}

// run measures a case, if it is wanted, and adds its row.
func (t *report) run(name string, entrants []entrant) error {
	if !t.wants(name) {
		return nil
	}
	r, err := t.measure(name, entrants)
	if err == nil {
		t.add(r)
	}
	return err
}

func (t *report) add(r result) {
	t.results = append(t.results, r)
	fmt.Printf("| %s |", r.name)
	for _, times := range r.times {
		fmt.Printf(" %.1f |", median(times))
	}
	ratio, lo, hi := r.ratio()
	fmt.Printf(" %.2f | %.2f–%.2f |\n", ratio, lo, hi)
}

func (t *report) summarise() {
	var ratios []float64
	for _, r := range t.results {
		ratio, _, _ := r.ratio()
		ratios = append(ratios, ratio)
	}
	if len(ratios) > 0 {
		fmt.Printf("\nGeometric mean of the ratios: %.2f. Worst: %.2f.\n", geometricMean(ratios), slices.Max(ratios))
	}
}
