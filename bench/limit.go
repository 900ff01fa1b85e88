package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// limited returns a program of Tenon under a memory limit.
func (p program) limited(mebibytes int) program {
	p.command = slices.Insert(slices.Clone(p.command), 2, "--memory", fmt.Sprint(mebibytes, "MB"))
	return p
}

// watchAnonymous samples the memory of a process that no file backs, until its result is
// called. That returns the peak in MiB, which is 0 except on Linux.
func (p *process) watchAnonymous() (peak func() float64) {
	stop, result := make(chan struct{}), make(chan float64)
	go func() {
		most, tick := 0.0, time.NewTicker(5*time.Millisecond)
		defer tick.Stop()
		for {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
			if _, rest, found := strings.Cut(string(status), "RssAnon:"); found {
				kibibytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
				most = max(most, kibibytes/1024)
			}
			select {
			case <-tick.C:
			case <-stop:
				result <- most
				return
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-result
	}
}

const tpchLimit = 1024 // MiB

// runLimit runs TPC-H from disk, in new processes that each have 1 GiB.
func runLimit(s *settings) error {
	if err := s.makeTPCH(); err != nil {
		return err
	}
	return s.withStorage(func(stored *settings) error {
		if err := stored.load(s.loadTPCH("parquet")...); err != nil {
			return err
		}
		stored.peers[0] = stored.peers[0].limited(tpchLimit)
		stored.peers[0].setup = "SET join_cache = off"
		for i := 1; i < len(stored.peers); i++ {
			stored.peers[i].setup = fmt.Sprintf("SET memory_limit = '%dMiB'", tpchLimit)
		}
		_, err := stored.withField(func(all field) error {
			var peaks []func() float64
			for _, p := range all {
				peaks = append(peaks, p.watchAnonymous())
			}
			table := s.newReport(fmt.Sprintf("TPC-H scale %g on disk within 1 GiB, %d threads, ms", s.scale, s.threads))
			err := s.eachTPCH(func(name, sql string) error { return table.run(name, all.askingAlways(sql)) })
			table.addTotal()
			table.summarise()
			memory := result{name: "all queries"}
			for _, peak := range peaks {
				memory.times = append(memory.times, []float64{peak()})
			}
			s.newReport("Peak anonymous memory within 1 GiB, MiB").add(memory)
			return err
		})
		return err
	})
}

// addTotal adds a row for the sum of all cases, which no mean then counts.
func (t *report) addTotal() {
	if len(t.results) == 0 {
		return
	}
	cases, total := t.results, result{name: "all", times: make([][]float64, len(t.results[0].times))}
	for i := range total.times {
		total.times[i] = make([]float64, len(cases[0].times[i]))
		for _, r := range cases {
			for run, elapsed := range r.times[i] {
				total.times[i][run] += elapsed
			}
		}
	}
	t.add(total)
	t.results = cases
}

// spillLimit, in MiB, is a tenth of the bare values of each build side in runSpill.
const spillLimit = 48

// withAndWithoutLimit calls f with two processes of Tenon on the same stored tables, the
// first of which has so many MiB.
func (s *settings) withAndWithoutLimit(mebibytes int, tables []string, f func(field) error) error {
	return s.with([]program{s.peers[0], s.peers[0]}).withStorage(func(stored *settings) error {
		if _, err := stored.withField(func(both field) error { return both.exec(append(tables, "VACUUM")...) }); err != nil {
			return err
		}
		stored.peers[0] = stored.peers[0].limited(mebibytes)
		_, err := stored.withField(func(both field) error {
			if err := both.exec("SET join_cache = off"); err != nil {
				return err
			}
			return f(both)
		})
		return err
	})
}

// runSpill joins twice as many rows to a build side of ten times the budget.
func runSpill(s *settings) error {
	table := s.newReport(fmt.Sprintf("A build side of ten times --memory %dMB, %d threads, ms", spillLimit, s.threads), "Within the limit", "No limit")
	var memory []string
	for i, kind := range keyKinds[:3] {
		if !s.wants(kind.name) {
			continue
		}
		rows := 10 * spillLimit << 20 / [...]int{12, 16, 26}[i] // the bytes of a key and a bigint
		tables := []string{
			"CREATE TABLE d AS " + numbered(kind.columns, "i * 2654435761 % 1000000007 AS w", rows, rows),
			"CREATE TABLE f AS " + numbered(kind.columns, valueColumn, rows, 2*rows),
		}
		err := s.withAndWithoutLimit(spillLimit, tables, func(both field) error {
			peak := both[0].watchAnonymous()
			defer func() { memory = append(memory, fmt.Sprintf("%s %.0f", kind.name, peak())) }()
			return table.run(kind.name, both.askingAlways("SELECT count(*), max(v + w) FROM f JOIN d USING (k)"))
		})
		if err != nil {
			return err
		}
	}
	fmt.Printf("\nPeak anonymous memory within the limit, MiB: %s.\n", strings.Join(memory, ", "))
	return nil
}
