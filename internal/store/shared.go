package store

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
)

// The stores of a cluster hold the same state, as each applies the same Log. Any of them
// may commit: it prepares the change on its latest state, and offers it as the next entry.
// If another was first, it waits for a turn of its own, catches up and prepares it again.

// A Log is the one order of a cluster's changes. Its entries count from 1.
type Log interface {
	// Append makes e the entry at its position. It fails with ErrBehind if that is taken, or
	// if it is another's turn.
	Append(ctx context.Context, e Entry) error
	// AwaitTurn returns once no other node can append, until this one has or calls EndTurn.
	AwaitTurn(ctx context.Context) error
	EndTurn()
	// Since returns some of the entries after a position, and none only if there are none.
	// If those are no longer kept, it returns a checkpoint in their place.
	Since(ctx context.Context, position int64) ([]Entry, error)
	// Take adds n to a counter that starts at 0, and returns what it was.
	Take(ctx context.Context, counter string, n int64) (int64, error)
}

// An Entry is one step of a Log, or all steps up to its Position.
type Entry struct {
	Position   int64
	Data       []byte
	Checkpoint bool
	// Files, for Append, are those that it is the first to name.
	Files []string
}

// ErrBehind says that a log has an entry that the store has yet to apply.
var ErrBehind = errors.New("the log has moved on")

// Files are the runs of a cluster. Each is written once.
type Files interface {
	// Put stores a file under a new name. It is kept at least until Release.
	Put(fill func(io.Writer) error) (name string, err error)
	// Release says that the log has taken the files, or may have, or if unused never will.
	Release(names []string, unused bool)
	// Map returns a file whose bytes are there only once they have been fetched.
	Map(name string) (data []byte, fetch segment.Fetch, unmap func(), err error)
}

// The counters of a Log, beside those of identity columns.
const (
	objectCounter  = "objects"
	processCounter = "processes"
	// Each process numbers its rows in a range of its own, of so many bits.
	rowBits = 40
)

func identityCounter(id int64) string { return "identity/" + strconv.FormatInt(id, 10) }

type shared struct {
	log   Log
	files Files
	// leading, unless nil, lasts for as long as this store compacts for all.
	leading atomic.Pointer[context.Context]
	// miscounts is how often a number could not be had from the log.
	miscounts atomic.Int64
	away      atomic.Bool // whether the last attempt to read the log failed
	history
}

// OpenShared returns a store that follows a log, at its latest entry.
func OpenShared(ctx context.Context, log Log, files Files, budget *memory.Account, sizes table.Sizes, deriver Deriver) (*Store, error) {
	s := InMemory(budget, sizes, deriver)
	s.shared = &shared{log: log, files: files}
	process, err := log.Take(ctx, processCounter, 1)
	if err != nil {
		return nil, err
	}
	if process >= 1<<(63-rowBits) {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "the cluster's nodes have started %d times, and used up its row ids", process)
	}
	s.ids.rows.Store(process << rowBits)
	return s, s.CatchUp(ctx)
}

// IsShared reports whether the store is one of a cluster.
func (s *Store) IsShared() bool { return s.shared != nil }

// Position returns the last entry of the log that the state holds.
func (s *State) Position() int64 { return s.position }

// CatchUp applies all entries that the log had when it was called.
func (s *Store) CatchUp(ctx context.Context) error {
	err := s.catchUp(ctx, func(apply func()) {
		s.serial.Lock()
		defer s.serial.Unlock()
		apply()
	})
	if !errors.Is(ctx.Err(), context.Canceled) { // a caller that gives up has learnt nothing of the log
		s.shared.away.Store(err != nil)
	}
	s.shared.forget(time.Now())
	return err
}

func (s *Store) catchUp(ctx context.Context, inSerial func(func())) error {
	for {
		entries, err := s.shared.log.Since(ctx, s.Current().position)
		if len(entries) == 0 {
			return err
		}
		inSerial(func() {
			for i := 0; i < len(entries) && err == nil && !s.closed; i++ {
				err = s.apply(entries[i])
			}
		})
		if err != nil || s.Current().position < entries[len(entries)-1].Position || len(entries) < FullPage && !entries[0].Checkpoint {
			return err
		}
	}
}

// FullPage is how many entries Log.Since returns if there are more.
const FullPage = 64

// refreshWait is the longest that a statement waits to hear of other nodes' commits.
const refreshWait = 2 * time.Second

// Refresh makes all commits that have been acknowledged anywhere visible here. While the log
// is away it does nothing, so that reading goes on. None can commit then either, unless only
// this node is cut off.
func (s *Store) Refresh(ctx context.Context) {
	if s.shared == nil || s.shared.away.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshWait)
	defer cancel()
	_ = s.CatchUp(ctx) // whoever follows the log reports it, and tries again
}

// Lead has this store compact and expire for all, until ctx ends. What it appends carries ctx.
func (s *Store) Lead(ctx context.Context) {
	s.shared.leading.Store(&ctx)
	defer s.shared.leading.Store(nil)
	for next := time.Now(); ctx.Err() == nil; {
		if time.Now().After(next) {
			_ = s.expire(ctx, nil) // a failure changes nothing, and the next check tries again
			next = time.Now().Add(retentionInterval)
		}
		s.serial.Lock()
		if !s.closed {
			s.startUpkeep()
		}
		s.serial.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(growingFor):
		}
	}
}

// upkeepContext returns that of background work, and whether it may change stored tables.
func (s *Store) upkeepContext() (_ context.Context, leads bool) {
	if s.shared != nil {
		if ctx := s.shared.leading.Load(); ctx != nil {
			return *ctx, true
		}
	}
	return s.upkeep.ctx, s.shared == nil
}

// take is Log.Take for callers that cannot fail. In their place, all transactions that are
// open do, at their commits.
func (s *Store) take(counter string, n int64) int64 {
	first, err := s.shared.log.Take(s.upkeep.ctx, counter, n)
	if err != nil {
		return -n * s.shared.miscounts.Add(1)
	}
	return first
}

// offer appends the records that lead to next, which is then the caller's to publish. After
// ErrBehind the store has caught up, and the caller starts again. It is called in the serial step.
func (s *Store) offer(ctx context.Context, next *State, records []*record) error {
	if len(records) == 0 {
		return nil
	}
	e := Entry{Position: s.Current().position + 1}
	for _, r := range records {
		e.Files = append(e.Files, r.files()...)
	}
	var err error
	if e.Data, err = appendFrame(journalHead(), 0, records, &s.ids); err != nil {
		return err
	}
	if err = s.shared.log.Append(ctx, e); err == nil {
		next.position = e.Position
	} else if errors.Is(err, ErrBehind) {
		if failure := s.shared.log.AwaitTurn(ctx); failure != nil {
			return failure
		}
		if failure := s.catchUp(ctx, inPlace); failure != nil {
			return failure
		}
	}
	return err
}

// endTurn is called in the serial step, by whoever has offered and will not try again.
func (s *Store) endTurn() {
	if s.shared != nil {
		s.shared.log.EndTurn()
	}
}

// offerStep is offer for one step, which does nothing outside a cluster.
func (s *Store) offerStep(ctx context.Context, before, next *State, moved bool) error {
	if s.shared == nil {
		return nil
	}
	r, err := recordBetween(before, next, moved)
	if r == nil {
		return err
	}
	return s.offer(ctx, next, []*record{r})
}

// mayHaveLanded reports whether a log may hold an entry that it failed to take.
func mayHaveLanded(err error) bool {
	return err == nil || sqlerr.From(err).Code == sqlerr.TransactionResolutionUnknown
}

// A Fence is a lease that must still be held for an entry to be appended. The Log says what it is.
type Fence struct {
	Name     string
	Revision int64
}

type fenceKey struct{}

// WithFence returns a context whose commits need a lease.
func WithFence(ctx context.Context, f Fence) context.Context {
	return context.WithValue(ctx, fenceKey{}, f)
}

// FenceOf returns the lease that a context's commits need, if any.
func FenceOf(ctx context.Context) (Fence, bool) {
	f, ok := ctx.Value(fenceKey{}).(Fence)
	return f, ok
}
