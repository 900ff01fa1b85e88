package store

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

// upkeep is the background work: compaction and checkpoints. A goroutine runs
// only while there is some.
type upkeep struct {
	ctx     context.Context
	stop    func()
	running sync.WaitGroup
	// These are guarded by Store.serial.
	active, again bool
	// one lets one compaction run at a time.
	one sync.Mutex
}

func (s *Store) work(threads int) table.Work {
	return table.Work{Context: context.Background(), Threads: parallel.Threads(threads), Memory: s.budget}
}

func (s *Store) plan(state *State, id catalog.TableID) []table.Part {
	return state.Tables[id].PlanCompaction(s.disk != nil && !state.relations[id].Temporary())
}

// startUpkeep is called in the serial step.
func (s *Store) startUpkeep() {
	state := s.Current()
	due := s.disk != nil && s.disk.wantsCheckpoint(state)
	for id := range state.Tables {
		due = due || s.plan(state, id) != nil
	}
	if s.upkeep.again = due; !due || s.upkeep.active {
		return
	}
	s.upkeep.active = true
	s.upkeep.running.Go(func() {
		for again := true; again; {
			// A failure changes nothing. The next commit tries again, and whoever reads
			// a damaged file hears of it.
			err := s.maintain(s.upkeep.ctx, 1, s.plan)
			s.serial.Lock()
			again = s.upkeep.again && err == nil && !s.closed
			s.upkeep.active, s.upkeep.again = again, false
			s.serial.Unlock()
		}
	})
}

// Compact rewrites each of the given tables, or all, as one run with no deleted
// rows, and then shortens the journal.
func (s *Store) Compact(ctx context.Context, threads int, only map[catalog.TableID]bool) error {
	seen := map[catalog.TableID]bool{}
	return s.maintain(ctx, threads, func(state *State, id catalog.TableID) []table.Part {
		parts := state.Tables[id].Parts()
		if seen[id] || only != nil && !only[id] || len(parts) == 0 || len(parts) == 1 && parts[0].Live() == parts[0].Run.Rows() {
			return nil
		}
		seen[id] = true
		return parts
	})
}

func (s *Store) maintain(ctx context.Context, threads int, plan func(*State, catalog.TableID) []table.Part) (err error) {
	s.upkeep.one.Lock()
	defer s.upkeep.one.Unlock()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("compaction failed: %v", cause)
		}
	}()
	work := s.work(threads)
	work.Context = ctx
	for id := range s.Current().Tables {
		if state := s.Current(); state.Tables[id] != nil && err == nil {
			if parts := plan(state, id); parts != nil {
				err = s.compact(state, id, parts, work)
			}
		}
	}
	s.serial.Lock()
	defer s.serial.Unlock()
	if err == nil && !s.closed && s.disk != nil && s.disk.wantsCheckpoint(s.Current()) {
		err = s.disk.checkpoint(s.Current(), &s.ids)
	}
	return vfs.Failure(err)
}

// compact needs no record in the journal: the old runs stay on disk until the next
// checkpoint, and later deletions name rows by id, which finds them in either.
func (s *Store) compact(state *State, id catalog.TableID, parts []table.Part, work table.Work) error {
	v := state.Tables[id]
	run, err := v.Merge(parts, work)
	if err == nil && s.disk != nil && !state.relations[id].Temporary() && !table.NewPart(run, nil).Small() {
		run, err = s.disk.persist(v, run)
	}
	if err != nil {
		return err
	}
	s.serial.Lock()
	defer s.serial.Unlock()
	var replaced *table.Version
	if latest := s.Current().Tables[id]; latest != nil {
		replaced, err = latest.Replace(parts, run)
	}
	if run.File != "" {
		s.disk.release([]string{run.File}, replaced == nil)
	}
	if replaced != nil {
		next := s.Current().clone()
		next.Tables[id], s.upkeep.again = replaced, true
		s.publish(next)
		if s.disk != nil {
			s.disk.changed = true
		}
	}
	return err
}
