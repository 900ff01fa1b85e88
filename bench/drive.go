package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	scenarioreport "github.com/tenondb/tenon/internal/scenario/report"
)

const (
	// A run at a fixed rate lasts so many seconds, and asks about so many queries in each.
	drivenSeconds, drivenQueries = 4, 200
	// treeQueriesPerMessage is what examples/tree.properties makes with queryRatio = 1.
	treeQueriesPerMessage = 0.64
)

// drivenTargets name the columns of the suite's tables.
var drivenTargets = []string{"Tenon", "Tenon, live views", "PostgreSQL"}

// runDrive streams the tree example to each target by turns, with every commit synced.
func runDrive(s *settings) error {
	durable := *s.atMost(3)
	durable.postgresOptions = " -c fsync=on -c autovacuum=on"
	s = &durable
	messages := fmt.Sprint("messageCount=", s.ingestedMessages())
	fmt.Printf("\n### tenon drive on the tree example\n\n| Case | %s |\n|---|--:|--:|--:|\n", strings.Join(drivenTargets, " | "))
	if s.wants("generator") {
		var rates []float64
		for range s.runs {
			r, err := s.drive("target=none", "rate=0", "queryRatio=.001", messages)
			if err != nil {
				return err
			}
			rates = append(rates, r.MessagesPerSecond)
		}
		fmt.Printf("| generator alone, messages a second | %.0f | | |\n", median(rates))
	}
	err := s.driveAll("catching up, messages a second", "%.0f", func(r *scenarioreport.Report) []float64 { return []float64{r.MessagesPerSecond} },
		"preload=true", "rate=0", "queryRatio=.001", messages)
	for _, rate := range []int{20_000, 100_000} {
		if err != nil {
			break
		}
		err = s.driveAll(fmt.Sprintf("at %d a second, latency p50 / p99, ms", rate), "%.1f", func(r *scenarioreport.Report) []float64 { return []float64{r.Latency.P50, r.Latency.P99} },
			fmt.Sprint("rate=", rate), fmt.Sprint("messageCount=", rate*drivenSeconds), fmt.Sprint("queryRatio=", drivenQueries/treeQueriesPerMessage/float64(rate)))
	}
	return err
}

// driveAll prints a row that has the median of each figure for each target.
func (s *settings) driveAll(name, format string, figures func(*scenarioreport.Report) []float64, keys ...string) error {
	if !s.wants(name) {
		return nil
	}
	seen := make([][][]float64, len(drivenTargets)) // by target, figure and run
	for range s.runs {
		for target := range seen {
			r, err := s.driveServer(target, keys)
			if err != nil {
				return fmt.Errorf("%s: %w", drivenTargets[target], err)
			}
			for i, figure := range figures(r) {
				if i == len(seen[target]) {
					seen[target] = append(seen[target], nil)
				}
				seen[target][i] = append(seen[target][i], figure)
			}
		}
	}
	fmt.Printf("| %s |", name)
	for _, target := range seen {
		var cell []string
		for _, runs := range target {
			cell = append(cell, fmt.Sprintf(format, median(runs)))
		}
		fmt.Printf(" %s |", strings.Join(cell, " / "))
	}
	fmt.Println()
	return nil
}

// driveServer gives a run a new server, in a process of its own.
func (s *settings) driveServer(target int, keys []string) (_ *scenarioreport.Report, err error) {
	folder, err := os.MkdirTemp(s.data, "driven")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	scheme, start := []string{"tenon", "tenon-views", "postgres"}[target], s.startTenon
	if scheme == "postgres" {
		start = s.startPostgres
	}
	started, err := start(folder)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, started.stop()) }()
	return s.drive(append([]string{"target=" + strings.Replace(started.dsn, "postgres", scheme, 1)}, keys...)...)
}

// drive fails if any answer is wrong.
func (s *settings) drive(keys ...string) (*scenarioreport.Report, error) {
	cmd := exec.Command(s.peers[0].command[0], "drive", "../examples/tree.properties", "--json", "-")
	for _, key := range keys {
		cmd.Args = append(cmd.Args, "--set", key)
	}
	cmd.Stderr = struct{ *os.File }{os.Stderr} // through a pipe, so that it draws no bar
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	r := new(scenarioreport.Report)
	return r, json.Unmarshal(out, r)
}
