package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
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
	expiry        *time.Timer // nil unless a check of retention is to come
	lasting       int64       // an edition of the catalog in which nothing expires
	settled       *time.Timer // resumes the compactions that growth has put off
	// one lets one compaction run at a time.
	one sync.Mutex

	mu     sync.Mutex
	failed map[catalog.TableID]time.Time // when each table's compaction last failed
	grown  map[catalog.TableID]time.Time // when a commit last gave it a large run
}

const (
	// maxMergedBytes bounds a background compaction, which builds its run on the heap.
	maxMergedBytes = 512 << 20
	// After a failure a table rests, so that not every commit fills the disk again.
	restAfterFailure = time.Minute
	// A table counts as growing for so long after it has gained a large run.
	growingFor = time.Second
)

func (u *upkeep) note(id catalog.TableID, failed bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if delete(u.failed, id); failed {
		u.failed[id] = time.Now()
	}
}

func (u *upkeep) rests(id catalog.TableID) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	at, failed := u.failed[id]
	return failed && time.Since(at) < restAfterFailure
}

func (u *upkeep) growing(id catalog.TableID) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	at, grown := u.grown[id]
	return grown && time.Since(at) < growingFor
}

// noteGrowth is called in the serial step, with the states around some commits.
func (s *Store) noteGrowth(before, after *State) {
	u := &s.upkeep
	for id, v := range after.Tables {
		if old := before.Tables[id]; old == nil || old == v || v.LargeRuns() <= old.LargeRuns() {
			continue
		}
		u.mu.Lock()
		maps.DeleteFunc(u.grown, func(_ catalog.TableID, at time.Time) bool { return time.Since(at) > growingFor })
		u.grown[id] = time.Now()
		u.mu.Unlock()
		if u.settled != nil {
			u.settled.Stop()
		}
		u.settled = time.AfterFunc(growingFor, func() {
			s.serial.Lock()
			defer s.serial.Unlock()
			if !s.closed {
				s.startUpkeep()
			}
		})
	}
}

// finishUpkeep is called in the serial step, once the store is closed.
func (s *Store) finishUpkeep() {
	u := &s.upkeep
	for _, timer := range []*time.Timer{u.expiry, u.settled} {
		if timer != nil {
			timer.Stop()
		}
	}
	u.mu.Lock()
	putOff := len(u.grown) > 0
	clear(u.grown)
	u.mu.Unlock()
	if putOff {
		s.startUpkeep()
	}
}

func (s *Store) work(threads int) table.Work {
	return table.Work{Context: context.Background(), Threads: parallel.Threads(threads), Memory: s.budget}
}

func (s *Store) keepsInFiles(r *catalog.Relation) bool {
	return s.Durable() && !r.Temporary()
}

// Durable reports whether the tables outlast the process.
func (s *Store) Durable() bool { return s.disk != nil || s.shared != nil }

func (s *Store) plan(state *State, id catalog.TableID) []table.Part {
	if _, leads := s.upkeepContext(); s.upkeep.rests(id) || !leads && !state.relations[id].Temporary() {
		return nil
	}
	maxBytes := int64(maxMergedBytes)
	if limit := s.budget.Limit(); limit > 0 {
		maxBytes = min(maxBytes, limit/2)
	}
	return state.Tables[id].PlanCompaction(s.keepsInFiles(state.relations[id]), s.upkeep.growing(id), int(maxBytes))
}

// startUpkeep is called in the serial step.
func (s *Store) startUpkeep() {
	state := s.Current()
	s.watchRetention(state)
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
			// A failure changes nothing. A later commit tries again, and whoever reads
			// a damaged file hears of it.
			ctx, _ := s.upkeepContext()
			err := s.maintain(ctx, 1, s.plan)
			s.serial.Lock()
			again = s.upkeep.again && err == nil
			s.upkeep.active, s.upkeep.again = again, false
			s.serial.Unlock()
		}
	})
}

// Compact rewrites each of the given tables, or all, as one run with no deleted
// or expired rows, and then shortens the journal.
func (s *Store) Compact(ctx context.Context, threads int, only map[catalog.TableID]bool) error {
	seen := map[catalog.TableID]bool{}
	expired := s.expire(ctx, only)
	return cmp.Or(expired, s.maintain(ctx, threads, func(state *State, id catalog.TableID) []table.Part {
		parts := state.Tables[id].Parts()
		if seen[id] || only != nil && !only[id] || len(parts) == 0 || len(parts) == 1 && parts[0].Live() == parts[0].Run.Rows() {
			return nil
		}
		seen[id] = true
		return parts
	}))
}

// maintain goes on after a table that fails: on a full disk, the checkpoint is
// what makes room.
func (s *Store) maintain(ctx context.Context, threads int, plan func(*State, catalog.TableID) []table.Part) (err error) {
	s.upkeep.one.Lock()
	defer s.upkeep.one.Unlock()
	// A compaction has its own count, or it would fail the statements beside it.
	work := table.Work{Context: ctx, Threads: parallel.Threads(threads), Memory: memory.NewBudget(0)}
	for _, id := range slices.Sorted(maps.Keys(s.Current().Tables)) {
		state := s.Current()
		if state.Tables[id] == nil || ctx.Err() != nil {
			continue
		}
		if parts := plan(state, id); parts != nil {
			failure := s.compact(state, id, parts, work)
			s.upkeep.note(id, failure != nil && ctx.Err() == nil)
			err = cmp.Or(err, failure)
		}
	}
	return vfs.Failure(cmp.Or(err, ctx.Err(), s.reclaim()))
}

// reclaim makes a checkpoint if one is due, and gives back the space that it frees.
func (s *Store) reclaim() error {
	if s.disk == nil {
		return nil
	}
	defer s.disk.unmapRemoved()
	defer s.disk.removeSpent() // which takes long enough to be felt in the serial step
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	s.serial.Lock()
	defer s.serial.Unlock()
	if s.closed || !s.disk.wantsCheckpoint(s.Current()) {
		return nil
	}
	s.disk.removeDropped()
	_, err := s.disk.checkpoint(s.Current(), &s.ids, func(work func()) {
		s.serial.Unlock()
		defer s.serial.Lock()
		work()
	})
	return err
}

// persist is disk.persist, which a full disk fails only if no room can be made.
// A short run of a growing table will soon be merged, and is written as it is.
func (s *Store) persist(id catalog.TableID, v *table.Version, run *segment.Run, threads parallel.Threads, mayReclaim bool) (_ *segment.Run, err error) {
	if run.Rows() >= segment.TargetRows || !s.upkeep.growing(id) {
		if run, err = run.ForFile(threads); err != nil {
			return nil, err
		}
	}
	if s.shared != nil {
		return s.shared.persist(v, run)
	}
	mapped, err := s.disk.persist(v, run)
	if err = vfs.Failure(err); err != nil && sqlerr.From(err).Code == sqlerr.DiskFull && mayReclaim && s.reclaim() == nil {
		mapped, err = s.disk.persist(v, run)
	}
	return mapped, vfs.Failure(err)
}

// compact needs no record in a journal: the old runs stay on disk until the next
// checkpoint, and later deletions name rows by id, which finds them in either.
func (s *Store) compact(state *State, id catalog.TableID, parts []table.Part, work table.Work) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("compaction failed: %v", cause)
		}
	}()
	v := state.Tables[id]
	work.ForFile = s.keepsInFiles(state.relations[id])
	run, err := v.Merge(parts, work)
	if err == nil && work.ForFile && !v.Small(table.NewPart(run, nil)) {
		run, err = s.persist(id, v, run, work.Threads, true)
	}
	if err != nil {
		return err
	}
	s.serial.Lock()
	defer s.serial.Unlock()
	defer s.endTurn()
	replaced := false
	for err = ErrBehind; errors.Is(err, ErrBehind); {
		replaced, err = s.replace(work.Context, id, parts, run)
	}
	if run.File != "" {
		s.release([]string{run.File}, !replaced || !mayHaveLanded(err))
	}
	return err
}

// replace reports false if the parts have gone meanwhile. It is called in the serial step.
func (s *Store) replace(ctx context.Context, id catalog.TableID, parts []table.Part, run *segment.Run) (_ bool, err error) {
	latest := s.Current()
	next := latest.clone()
	if latest.Tables[id] == nil {
		return false, nil
	}
	if next.Tables[id], err = latest.Tables[id].Replace(parts, run); next.Tables[id] == nil {
		return false, err
	}
	if err := s.offerStep(ctx, latest, next, true); err != nil {
		return true, err
	}
	s.upkeep.again = true
	if s.publish(next); s.disk != nil {
		s.disk.changed = true
	}
	return true, nil
}
