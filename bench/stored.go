package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// withStorage calls f with settings whose programs each keep a new database on
// disk, with all that Tenon caches switched on.
func (s *settings) withStorage(f func(stored *settings) error) error {
	folder, err := os.MkdirTemp(s.data, "stored")
	if err != nil {
		return err
	}
	peers := slices.Clone(s.peers)
	for i := range peers {
		p := &peers[i]
		p.setup, p.command = "", slices.Concat(p.command, p.dataFlag, []string{filepath.Join(folder, fmt.Sprint("db", i))})
	}
	return errors.Join(f(s.with(peers)), os.RemoveAll(folder))
}

// place returns where a program of withStorage keeps its database.
func (p program) place() string { return p.command[len(p.command)-1] }

// compact writes all changes into each program's main files.
func (f field) compact() error { return errors.Join(f[:1].exec("VACUUM"), f[1:].exec("CHECKPOINT")) }

// load runs statements in new processes, compacts, and ends them.
func (s *settings) load(statements ...string) error {
	_, err := s.withField(func(all field) error {
		if err := all.exec(statements...); err != nil {
			return err
		}
		return all.compact()
	})
	return err
}

var states = [2]string{"compacted", "after 1,000 commits"}

// inBothStates calls measure on compacted tables, and again after commitOften.
func (f field) inBothStates(commit func(number int) string, measure func(state string) error) error {
	if err := measure(states[0]); err != nil {
		return err
	}
	if err := f.commitOften(commit); err != nil {
		return err
	}
	return measure(states[1])
}

func (f field) commitOften(commit func(number int) string) (err error) {
	for number := 0; number < 1000 && err == nil; number++ {
		err = f.exec("BEGIN; " + commit(number) + "; COMMIT")
	}
	return err
}

func runSize(s *settings) error {
	if err := s.makeTPCH(); err != nil {
		return err
	}
	return s.withStorage(func(stored *settings) error {
		if err := stored.load(s.loadTPCH("parquet")...); err != nil {
			return err
		}
		r := result{name: "no keys"}
		for _, p := range stored.peers {
			var bytes int64
			err := filepath.WalkDir(p.place(), func(_ string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				info, err := entry.Info()
				if err == nil {
					bytes += info.Size()
				}
				return err
			})
			if err != nil {
				return err
			}
			r.times = append(r.times, []float64{float64(bytes) / (1 << 20)})
		}
		s.newReport(fmt.Sprintf("TPC-H scale %g on disk, MiB", s.scale)).add(r)
		return nil
	})
}

// inNewProcess returns entrants that start a process for each round. They time the
// query, or with whole, all from the start of the process.
func (s *settings) inNewProcess(sql func(run int) string, whole bool) (entrants []entrant) {
	for _, p := range s.peers {
		entrants = append(entrants, entrant{p.name, func(run int) (rows [][]string, elapsed time.Duration, err error) {
			start := time.Now()
			_, err = s.with([]program{p}).withField(func(one field) (err error) {
				if rows, elapsed, err = one[0].query(sql(run)); whole {
					elapsed = time.Since(start)
				}
				return err
			})
			return rows, elapsed, err
		}})
	}
	return entrants
}
