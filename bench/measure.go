package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A result is one case's times in milliseconds, by program and then by run.
type result struct {
	name  string
	times [][]float64
}

func (s *settings) wants(name string) bool {
	matched, err := regexp.MatchString(s.only, name)
	return matched || err != nil
}

// measure runs a query on each program in turn, and checks every answer. The first
// round warms up and is not timed.
func (s *settings) measure(f field, name, sql string) (result, error) {
	r := result{name: name, times: make([][]float64, len(f))}
	for run := range s.runs + 1 {
		var first [][]string
		for i, p := range f {
			rows, elapsed, err := p.query(sql)
			if err != nil {
				return r, err
			}
			if i == 0 {
				first = rows
			} else if err := agree(first, rows); err != nil {
				return r, fmt.Errorf("%s: %s and %s disagree: %w", name, f[0].name, p.name, err)
			}
			if run > 0 {
				r.times[i] = append(r.times[i], elapsed.Seconds()*1000)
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
type report struct{ results []result }

func (s *settings) newReport(title string) *report {
	fmt.Printf("\n### %s\n\n| Case |", title)
	for _, p := range s.peers {
		fmt.Printf(" %s |", p.name)
	}
	fmt.Printf(" Ratio | Spread |\n|---|%s\n", strings.Repeat("--:|", len(s.peers)+2))
	return new(report)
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
