// Package parallel spreads tasks over a bounded number of goroutines.
package parallel

// Threads is how many goroutines may work at once, the caller's included.
type Threads int

// minShare is the least number of rows that is worth waking a thread for.
const minShare = 1 << 12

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
	j := &job{tasks: int64(tasks), f: f, ended: make(chan struct{})}
	for range min(int(t), tasks) - 1 {
		recruit(j)
	}
	j.work()
	if !spinUntil(func() bool { return j.finished.Load() == j.tasks }) {
		<-j.ended
	}
	if report := j.failure.Load(); report != nil {
		panic(*report)
	}
}

// Split cuts 0 to n into a share for each thread, and runs f on them all.
func (t Threads) Split(n int, f func(share, start, end int)) {
	shares := max(int(t), 1)
	t.Each(shares, func(share int) { f(share, n*share/shares, n*(share+1)/shares) })
}
