package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
)

// costs are what each program pays beside its queries' times.
type costs struct {
	names                 []string
	seconds, sizes, peaks []float64
}

// loadEach loads and compacts each program's database in a process of its own.
func (s *settings) loadEach(statements func(program) []string) (c costs, _ error) {
	for _, p := range s.peers {
		_, err := s.with([]program{p}).withField(func(one field) error {
			elapsed, err := one[0].exec(append(statements(p), p.dialect.compaction()...))
			c.seconds = append(c.seconds, elapsed.Seconds())
			return err
		})
		if err != nil {
			return c, err
		}
		size, err := sizeOf(p.place())
		if err != nil {
			return c, err
		}
		c.names, c.sizes = append(c.names, p.name), append(c.sizes, size)
	}
	return c, nil
}

// sizeOf returns the bytes of a file, or of all in a folder.
func sizeOf(path string) (bytes float64, _ error) {
	err := filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			bytes += float64(info.Size())
		}
		return err
	})
	return bytes, err
}

// print also sums each query's first round, in which nothing is cached or linked yet.
func (c costs) print(title string, results []result) {
	fmt.Printf("\n### The cost of building ahead, %s\n\n| | %s |\n|---|%s\n", title, strings.Join(c.names, " | "), strings.Repeat("--:|", len(c.names)))
	first, later := make([]float64, len(c.names)), make([]float64, len(c.names))
	for _, r := range results {
		for i := range c.names {
			first[i], later[i] = first[i]+r.first[i], later[i]+median(r.times[i])
		}
	}
	row := func(name string, values []float64, unit float64) {
		fmt.Printf("| %s |", name)
		for _, value := range values {
			fmt.Printf(" %.0f |", value/unit)
		}
		fmt.Println()
	}
	row("Load, s", c.seconds, 1)
	row("On disk, MiB", c.sizes, 1<<20)
	row("All queries, first time, ms", first, 1)
	row("All queries, later, ms", later, 1)
	row("Peak resident memory of the queries, MiB", c.peaks, 1<<20)
}

// reportPeaks prints each program's peak, given in bytes.
func (s *settings) reportPeaks(benchmark string, peaks []float64) {
	memory := result{name: "load and all queries"}
	for _, peak := range peaks {
		memory.times = append(memory.times, []float64{peak / (1 << 20)})
	}
	s.newReport("Peak resident memory on " + benchmark + ", MiB").add(memory)
}
