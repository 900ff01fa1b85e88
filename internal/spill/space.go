// Package spill owns rows that may not fit in memory: when an operator must go to disk,
// its temporary files and their format, and the three ways of keeping rows there: in
// order (Spool), by the hash of a key (Collector), and sorted (Sorter).
//
// A file belongs to the memory account of its operator, and goes when that closes. Input
// that waits to be loaded shares the disk, in a Stage.
package spill

import (
	"math"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
)

// A Space is one query's leave to spill. With a nil Space, everything is said to fit.
type Space struct {
	Disk *Disk
	// WorkBytes bounds what one operator holds, and FileBytes all files. 0 is no bound.
	WorkBytes, FileBytes int64

	used, written atomic.Int64
	failure       atomic.Pointer[error]
}

const (
	// smallBytes may be held however full the budget is: spilling would save nothing.
	smallBytes = 256 << 10
	// One part in headroom of the budget is left to what cannot spill.
	headroom = 10
)

// Fits reports whether the owner of an account may hold more bytes than it does. It may
// have half of what all others leave free, so there is always room for one more operator
// or query, and the last to come spill first.
func (s *Space) Fits(account *memory.Account, more int64) bool {
	if s == nil {
		return true
	}
	own := account.Used()
	if own+more > s.workBytes() {
		return false
	}
	wanted := own + 2*more + account.Budget().Limit()/headroom
	return own+more <= smallBytes || account.MakeRoom(wanted) >= wanted
}

// workBytes returns the bound on one operator. A tiny one, which is good for tests, grows
// to smallBytes as the query spills, so that large inputs are not cut into crumbs.
func (s *Space) workBytes() int64 {
	if s == nil || s.WorkBytes == 0 {
		return math.MaxInt64
	}
	return max(s.WorkBytes, min(s.written.Load()/4, smallBytes))
}

// Err reports a failure to page: see Work.Paged.
func (s *Space) Err() error {
	if s != nil {
		if failure := s.failure.Load(); failure != nil {
			return *failure
		}
	}
	return nil
}

// Work is what one operator holds rows with.
type Work struct {
	Space   *Space
	Memory  *memory.Account
	Threads parallel.Threads
	// Check is called during long work, which ends if it fails.
	Check func() error
	// Written, unless nil, counts the bytes that go to files.
	Written *atomic.Int64
}

// Fits reports whether the operator may hold more bytes than it does.
func (w Work) Fits(more int64) bool { return w.Space.Fits(w.Memory, more) }

// Allowance returns about how many bytes the operator may hold in all, as things stand.
func (w Work) Allowance() int64 {
	bytes := max((w.Memory.Room()-w.Memory.Budget().Limit()/headroom+w.Memory.Used())/2, smallBytes)
	return min(bytes, w.Space.workBytes())
}

// Child returns w with an account of its own, for a step whose memory is freed early.
func (w Work) Child() Work {
	w.Memory = w.Memory.Child()
	return w
}

// Alone returns w for one thread.
func (w Work) Alone() Work {
	w.Threads = 1
	return w
}
