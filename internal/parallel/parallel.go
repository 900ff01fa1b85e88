// Package parallel spreads tasks over a bounded number of goroutines.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Threads is how many goroutines may work at once, the caller's included.
type Threads int

// minShare is the least number of rows that is worth waking a thread for.
const minShare = 1 << 14

// For returns the threads that n rows of light work deserve.
func (t Threads) For(n int) Threads { return max(1, min(t, Threads(n/minShare))) }

// Each runs f for every task and waits. A panic in f is raised again in the
// caller, so that it ends one statement and not the process.
func (t Threads) Each(tasks int, f func(task int)) {
	if t <= 1 || tasks <= 1 {
		for task := range tasks {
			f(task)
		}
		return
	}
	var (
		next    atomic.Int64
		failure atomic.Pointer[string]
		group   sync.WaitGroup
	)
	work := func() {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may be cut short
		defer func() {
			if cause := recover(); cause != nil {
				report := fmt.Sprintf("%v\n%s", cause, debug.Stack())
				failure.CompareAndSwap(nil, &report)
			}
		}()
		for task := int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
			f(task)
		}
	}
	for range min(int(t), tasks) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	if report := failure.Load(); report != nil {
		panic(*report)
	}
}

// Split cuts 0 to n into a share for each thread, and runs f on them all.
func (t Threads) Split(n int, f func(share, start, end int)) {
	shares := max(int(t), 1)
	t.Each(shares, func(share int) { f(share, n*share/shares, n*(share+1)/shares) })
}
