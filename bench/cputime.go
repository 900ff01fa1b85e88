package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// cpuMillis returns the time for which each node's threads have run. It needs Linux.
func cpuMillis(nodes []*node) ([]float64, error) {
	times := make([]float64, len(nodes))
	for i, n := range nodes {
		paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", n.process.Pid))
		if len(paths) == 0 {
			return nil, errors.New("a process's CPU time cannot be read from /proc")
		}
		for _, path := range paths {
			text, _ := os.ReadFile(path) // a thread may have ended
			nanos, _, _ := strings.Cut(string(text), " ")
			ran, _ := strconv.ParseFloat(nanos, 64)
			times[i] += ran / 1e6
		}
	}
	return times, nil
}

// settle waits until the nodes have fetched and compacted, as shown by their being idle.
func settle(nodes []*node) error {
	const step = 500 * time.Millisecond
	for last := 0.0; ; time.Sleep(step) {
		times, err := cpuMillis(nodes)
		if err != nil || sum(times)-last < float64(step.Milliseconds())/20 {
			return err
		}
		last = sum(times)
	}
}

func sum(xs []float64) (total float64) {
	for _, x := range xs {
		total += x
	}
	return total
}
