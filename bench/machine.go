package main

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

const (
	machineRows = 40_000_000
	// machineKeys makes tables far larger than any cache.
	machineKeys = 8_000_000
)

// fastest returns the least seconds that f takes on all threads at once.
func (s *settings) fastest(f func(thread int)) float64 {
	var times []float64
	for range s.runs + 1 {
		var threads sync.WaitGroup
		start := time.Now()
		for thread := range s.threads {
			threads.Go(func() { f(thread) })
		}
		threads.Wait()
		times = append(times, time.Since(start).Seconds())
	}
	return slices.Min(times)
}

// streamed returns the bytes a second that the threads can read in order, from huge pages.
func (s *settings) streamed(size int) float64 {
	account := memory.NewBudget(int64(2 * size))
	defer account.Close()
	data, share := memory.Alloc[byte](account, size), size/s.threads
	for i := range data {
		data[i] = 1
	}
	return float64(size) / s.fastest(func(thread int) {
		if bytes.IndexByte(data[thread*share:][:share], 0) >= 0 {
			panic("found a byte that is not there")
		}
	})
}

// scattered returns the reads a second, none of which waits for another, in a table of huge pages.
func (s *settings) scattered(size int) float64 {
	account := memory.NewBudget(int64(2 * size))
	defer account.Close()
	table, sums := memory.Alloc[int64](account, size/8), make([]int64, s.threads)
	for i := range table {
		table[i] = 1
	}
	reads := func(thread int) {
		var sum int64
		for i, at := 0, uint32(thread)<<30; i < machineRows/s.threads; i++ {
			at += 2654435761
			sum += table[uint64(at)*uint64(len(table))>>32]
		}
		sums[thread] = sum
	}
	prefetches := func(thread int) {
		places, sum := make([]int32, 1000), int64(0)
		for done, at := 0, uint32(thread)<<30; done < machineRows/s.threads; done += len(places) {
			for i := range places {
				at += 2654435761
				places[i] = int32(uint64(at) * uint64(len(table)) >> 32)
			}
			kernel.Prefetch(table, places)
			for _, place := range places { // a prefetch alone may be dropped
				sum += table[place]
			}
		}
		sums[thread] = sum
	}
	return machineRows / min(s.fastest(reads), s.fastest(prefetches))
}

// runMachine holds the three basic steps of a join to what this machine's memory allows. The
// time of a step is that of a query on all rows, less that of one on the first half.
func runMachine(s *settings) error {
	dense, sparse := keyKinds[0], keyKinds[1]
	const wide = "i * 2654435761 * 101 AS w"
	steps := []struct {
		name, unit, sql string
		tables          []string
		perRow, limit   float64
	}{
		{"Scan: a range test on 8 bytes a row", "MB", "SELECT count(*) FROM f WHERE k BETWEEN 1000 AND 500000000000", []string{
			"CREATE TABLE f AS " + numbered(sparse.columns, "i", machineKeys, machineRows)}, 8, s.streamed(8 * machineRows)},
		{"Probe: sparse keys, one read a row in 256 MB", "M reads", "SELECT count(*) FROM f JOIN d USING (k) WHERE true", []string{
			"CREATE TABLE d AS " + numbered(sparse.columns, wide, machineKeys, machineKeys)}, 1, s.scattered(32 * machineKeys)},
		{"Gather: by a link, one read a row in 64 MB", "M reads", "SELECT max(w - i) FROM f JOIN d USING (k) WHERE true", []string{
			"SET join_cache = on", "DROP TABLE f, d", "CREATE TABLE d (k int PRIMARY KEY, w bigint)", "INSERT INTO d " + numbered(dense.columns, wide, machineKeys, machineKeys),
			"CREATE TABLE f AS " + numbered(dense.columns, "i", machineKeys, machineRows)}, 1, s.scattered(8 * machineKeys)},
	}
	fmt.Printf("\n### Shares of the machine's limits, %d threads\n\n| Step | A second | Tenon | Limit | Share |\n|---|---|--:|--:|--:|\n", s.threads)
	_, err := s.with(s.peers[:1]).withField(func(tenon field) error {
		for _, step := range steps {
			if err := tenon.exec(step.tables...); err != nil {
				return err
			}
			var millis [2]float64
			for i, rows := range []int{machineRows, machineRows / 2} {
				r, err := s.measure(step.name, tenon.askingAlways(fmt.Sprint(step.sql, " AND i <= ", rows)))
				if err != nil {
					return err
				}
				millis[i] = slices.Min(r.times[0])
			}
			rate := step.perRow * machineRows / 2 / (millis[0] - millis[1]) * 1000
			fmt.Printf("| %s | %s | %.0f | %.0f | %.0f%% |\n", step.name, step.unit, rate/1e6, step.limit/1e6, 100*rate/step.limit)
		}
		return nil
	})
	return err
}
