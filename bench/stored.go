package main

import (
	"errors"
	"fmt"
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
		p.command = slices.Concat(p.command, p.dataFlag, []string{filepath.Join(folder, fmt.Sprint("db", i))})
		if p.dialect == tenonSQL {
			p.setup = ""
		}
	}
	return errors.Join(f(s.with(peers)), os.RemoveAll(folder))
}

// place returns where a program of withStorage keeps its database.
func (p program) place() string { return p.command[len(p.command)-1] }

// load runs statements in new processes, compacts, and ends them.
func (s *settings) load(statements ...string) error {
	_, err := s.loadEach(func(program) []string { return slices.Clip(statements) })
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
