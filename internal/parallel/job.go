package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// A job is one call of Each. It ends with its last task, and does not wait for
// helpers that came too late to take one.
type job struct {
	tasks          int64
	f              func(task int)
	next, finished atomic.Int64
	failure        atomic.Pointer[string]
	ended          chan struct{}
}

func (j *job) work() {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may be cut short
	for task := j.next.Add(1) - 1; task < j.tasks; task = j.next.Add(1) - 1 {
		j.run(int(task))
	}
}

func (j *job) run(task int) {
	defer func() {
		if cause := recover(); cause != nil {
			report := fmt.Sprintf("%v\n%s", cause, debug.Stack())
			j.failure.CompareAndSwap(nil, &report)
		}
		if j.finished.Add(1) == j.tasks {
			close(j.ended)
		}
	}()
	if j.failure.Load() == nil {
		j.f(task)
	}
}

// spinTime covers most gaps between a query's parallel steps. Waking a core that
// has gone to sleep can take longer than a whole step, above all in a virtual machine.
const spinTime = 300 * time.Microsecond

// spinUntil waits a little for done, letting any other goroutine run meanwhile.
func spinUntil(done func() bool) bool {
	for start := time.Now(); time.Since(start) < spinTime; runtime.Gosched() {
		for range 1000 {
			if done() {
				return true
			}
		}
	}
	return false
}

// A helper is a goroutine that lingers after a job, in case another follows.
type helper struct{ offer atomic.Pointer[job] }

var (
	lingering = make(chan *helper, 1024)
	gone      = new(job)
)

// recruit has one more goroutine work on j.
func recruit(j *job) {
	for {
		select {
		case h := <-lingering:
			if h.offer.CompareAndSwap(nil, j) {
				return
			}
		default:
			go new(helper).serve(j)
			return
		}
	}
}

func (h *helper) serve(j *job) {
	for {
		j.work()
		h.offer.Store(nil)
		select {
		case lingering <- h:
		default:
			return
		}
		spinUntil(func() bool { return h.offer.Load() != nil })
		if h.offer.CompareAndSwap(nil, gone) {
			return
		}
		j = h.offer.Load()
	}
}
