// Package memory owns the count of bytes in use and the pool of large buffers.
//
// Accounts form a tree: the database, each query, each plan node. Allocation
// never fails; workers call Err between batches and stop there. Package spill
// decides when an operator must go to disk, so that they need not.
package memory

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// An Account counts the bytes held by one owner and those below it. It is safe
// for concurrent use. A nil Account counts nothing and uses the Go heap.
type Account struct {
	parent     *Account
	limit      int64
	used, peak atomic.Int64
	reclaim    func(downTo int64)
	pager      Pager

	mu       sync.Mutex
	buffers  map[unsafe.Pointer][]uint64
	paged    map[unsafe.Pointer]func()
	children []*Account
	closers  []func()
}

// NewBudget makes a root account. A limit of 0 is no limit.
func NewBudget(limit int64) *Account { return &Account{limit: limit} }

// Child makes an account that also counts against a, and closes with it.
func (a *Account) Child() *Account {
	child := &Account{parent: a}
	// A root lasts as long as the database, so it must not collect children.
	if a != nil && a.parent != nil {
		a.mu.Lock()
		a.children = append(a.children, child)
		a.mu.Unlock()
	}
	return child
}

// Add counts bytes that were allocated elsewhere; a negative n returns them.
func (a *Account) Add(n int64) {
	for ; a != nil; a = a.parent {
		used := a.used.Add(n)
		for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
			peak = a.peak.Load()
		}
	}
}

// Limit returns the limit of a root account.
func (a *Account) Limit() int64 { return a.limit }

// Used returns the bytes held now.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most bytes ever held.
func (a *Account) Peak() int64 { return a.peak.Load() }

// OnOverdraft gives a root account, before its first use, a way to free what can be
// made again, until no more than downTo bytes are held.
func (a *Account) OnOverdraft(reclaim func(downTo int64)) { a.reclaim = reclaim }

// Budget returns the root above a, which may be nil.
func (a *Account) Budget() *Account {
	for a != nil && a.parent != nil {
		a = a.parent
	}
	return a
}

// unlimited is the room in a budget with no limit. Sums of a few do not overflow.
const unlimited = math.MaxInt64 / 16

// Room returns the bytes that the budget above a has left.
func (a *Account) Room() int64 {
	if a = a.Budget(); a == nil || a.limit == 0 {
		return unlimited
	}
	return a.limit - a.used.Load()
}

// MakeRoom is Room that first frees what can be made again, if less than wanted is left.
func (a *Account) MakeRoom(wanted int64) int64 {
	if a = a.Budget(); a.Room() < wanted && wanted <= a.limit && a.reclaim != nil {
		a.reclaim(a.limit - wanted)
	}
	return a.Room()
}

// Err reports whether the budget above a is overdrawn.
func (a *Account) Err() error {
	room := a.MakeRoom(0)
	if idle.trim(room); room >= 0 {
		return nil
	}
	limit := a.Budget().limit
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s is needed and the limit is %s",
		FormatSize(limit-room), FormatSize(limit)).WithHint("Raise the limit with --memory.")
}

// OnClose has the next Close call f.
func (a *Account) OnClose(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, f)
}

// Close returns everything that a and its children hold. Their buffers go back
// to the pool, so nothing may still point into them.
func (a *Account) Close() {
	a.mu.Lock()
	buffers, paged, children, closers := a.buffers, a.paged, a.children, a.closers
	a.buffers, a.paged, a.children, a.closers = nil, nil, nil, nil
	a.mu.Unlock()
	for _, child := range children {
		child.Close()
	}
	for _, buffer := range buffers {
		idle.put(buffer)
	}
	for _, release := range paged {
		release()
	}
	for _, f := range closers {
		f()
	}
	a.Add(-a.used.Load())
}

// Temporary makes an account that counts against parent, and that its owner must
// close: the parent does not keep it.
func Temporary(parent *Account) *Account { return &Account{parent: parent} }
