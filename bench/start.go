package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// runStart times a new process until it has answered SELECT 1.
func runStart(s *settings) error {
	if len(s.peers) < 3 {
		fmt.Println("\nSkipped: the duckdb command is not on the PATH.")
		return nil
	}
	often := s.with([]program{s.peers[0], s.peers[2]})
	often.runs *= 20
	var entrants []entrant
	for _, p := range often.peers {
		entrants = append(entrants, entrant{p.name, func(run int) ([][]string, time.Duration, error) {
			return firstRow(slices.Concat(p.command, []string{"-c", fmt.Sprintf("SELECT %d AS n", run)}))
		}})
	}
	return often.newReport("From the start of the process to the first answer, ms").run("SELECT 1", entrants)
}

func firstRow(command []string) ([][]string, time.Duration, error) {
	cmd := exec.Command(command[0], command[1:]...)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, 0, err
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	records := csv.NewReader(out)
	_, headerErr := records.Read()
	row, err := records.Read()
	elapsed := time.Since(start)
	return [][]string{row}, elapsed, errors.Join(headerErr, err, cmd.Wait())
}
