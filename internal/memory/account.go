// Package memory owns the count of bytes in use and the pool of large buffers.
//
// Accounts form a tree: the database, each query, each plan node. Allocation
// never fails; workers call Err between batches and stop there.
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
	reclaim    func()

	mu       sync.Mutex
	buffers  map[unsafe.Pointer][]uint64
	children []*Account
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

// Room returns the bytes that the budget above a has left.
func (a *Account) Room() int64 {
	room := int64(math.MaxInt64)
	for ; a != nil; a = a.parent {
		if a.limit > 0 {
			room = min(room, a.limit-a.used.Load())
		}
	}
	return room
}

// OnOverdraft gives a root account, before its first use, a way to free what can be
// made again. Err tries that before it fails.
func (a *Account) OnOverdraft(reclaim func()) { a.reclaim = reclaim }

// Err reports whether the budget above a is overdrawn.
func (a *Account) Err() error {
	for ; a != nil; a = a.parent {
		if a.limit > 0 && a.reclaim != nil && a.used.Load() > a.limit {
			a.reclaim()
		}
		if used := a.used.Load(); a.limit > 0 && used > a.limit {
			return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s is needed and the limit is %s",
				FormatSize(used), FormatSize(a.limit)).WithHint("Raise the limit with --memory.")
		}
	}
	return nil
}

// Close returns everything that a and its children hold. Their buffers go back
// to the pool, so nothing may still point into them.
func (a *Account) Close() {
	a.mu.Lock()
	buffers, children := a.buffers, a.children
	a.buffers, a.children = nil, nil
	a.mu.Unlock()
	for _, child := range children {
		child.Close()
	}
	for _, buffer := range buffers {
		idle.put(buffer)
	}
	a.Add(-a.used.Load())
}

// Temporary makes an account that counts against parent, and that its owner must
// close: the parent does not keep it.
func Temporary(parent *Account) *Account { return &Account{parent: parent} }
