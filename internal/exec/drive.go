package exec

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/vector"
)

// A consumer is one worker's end of a pipeline. Morsels are numbered from 0 across
// all legs, and each worker gets its own in rising order.
type consumer struct {
	consume   func(morsel int, b *vector.Batch) error
	endMorsel func(morsel int) error // may be nil
}

// A target is where a stream ends.
type target struct {
	// newConsumer is called once for each worker, never by two at once.
	newConsumer func() consumer
	stats       *nodeStats
	serial      bool
	turns       *turns // if consumers wait for each other
}

// errEnough ends a run early, without failing it.
var errEnough = errors.New("exec: no more rows are needed")

// A run moves a stream into a target, and can pause between morsels.
type run struct {
	executor *executor
	rest     stream
	target   target
	workers  []*worker
	morsels  int
	failure  atomic.Pointer[error]
}

func (e *executor) drive(s stream, to target) error {
	return (&run{executor: e, rest: s, target: to}).advance(nil)
}

// advance runs until the stream ends or pause, which may be nil, says to.
func (r *run) advance(pause func() bool) error {
	for len(r.rest) > 0 {
		if r.rest[0].open != nil {
			s, err := r.rest[0].expand()
			if r.rest = append(s, r.rest[1:]...); err != nil {
				return err
			}
			continue
		}
		ended := r.advanceLeg(&r.rest[0], pause)
		if failure := r.failure.Load(); failure != nil {
			for _, l := range r.rest {
				closeAll(l.holds)
			}
			if r.rest = nil; errors.Is(*failure, errEnough) {
				return nil
			}
			return *failure
		}
		if !ended {
			return nil
		}
		closeAll(r.rest[0].holds)
		r.rest = r.rest[1:]
	}
	return nil
}

func (r *run) advanceLeg(l *leg, pause func() bool) (ended bool) {
	source := l.source()
	workers := max(min(int(r.executor.threads), source.Morsels()), 1)
	if r.target.serial || l.serial {
		workers = 1
	}
	for len(r.workers) < workers {
		r.workers = append(r.workers, newWorker(r, r.target.newConsumer()))
	}
	var claimed atomic.Int64
	var drained atomic.Bool
	first := r.morsels - l.claimed
	r.executor.threads.Each(workers, func(i int) {
		err := errWorkerPanicked
		defer func() { r.fail(err) }()
		w := r.workers[i]
		w.begin(l, source.NewReader())
		for took := true; took; {
			if took, err = w.runMorsel(first); took {
				claimed.Add(1)
			} else {
				drained.Store(true)
			}
			took = took && err == nil && r.failure.Load() == nil && (pause == nil || !pause())
		}
	})
	l.claimed += int(claimed.Load())
	r.morsels += int(claimed.Load())
	return drained.Load()
}

// errWorkerPanicked stops the other workers while the panic travels on.
var errWorkerPanicked = errors.New("exec: a worker panicked")

func (r *run) fail(err error) {
	if err != nil {
		first := err
		r.failure.CompareAndSwap(nil, &first)
		r.target.turns.abort()
	}
}

// A worker holds one goroutine's operators. It keeps those that one leg shares with the next.
type worker struct {
	run      *run
	reader   vector.Reader
	consumer consumer
	// steps run from the consumer back to the source.
	steps    []step
	clock    clock
	source   *nodeStats
	morsel   int
	courtesy parallel.Courtesy
}

type step struct {
	stage *stage // nil for the consumer
	push  push
}

func newWorker(r *run, c consumer) *worker {
	w := &worker{run: r, consumer: c}
	w.addStep(nil, r.target.stats, func(b *vector.Batch) error {
		if err := w.check(); err != nil {
			return err
		}
		return c.consume(w.morsel, b)
	})
	return w
}

func (w *worker) addStep(s *stage, stats *nodeStats, p push) {
	if w.run.executor.Profile != nil {
		p = w.clock.timed(stats, p)
	}
	w.steps = append(w.steps, step{stage: s, push: p})
}

func (w *worker) head() push { return w.steps[len(w.steps)-1].push }

func (w *worker) begin(l *leg, reader vector.Reader) {
	w.reader, w.source = reader, l.stats
	kept, rest := 1, l.stages
	for ; kept < len(w.steps) && len(rest) > 0 && w.steps[kept].stage == rest[len(rest)-1]; kept++ {
		rest = rest[:len(rest)-1]
	}
	w.steps = slices.Grow(slices.Delete(w.steps, kept, len(w.steps)), len(rest))
	for _, s := range slices.Backward(rest) {
		w.addStep(s, s.stats, s.operator(w.head()))
	}
}

func (w *worker) check() error {
	if failure := w.run.failure.Load(); failure != nil {
		return *failure
	}
	return w.run.executor.pause(&w.courtesy)
}

func (w *worker) runMorsel(first int) (took bool, err error) {
	if w.source != nil {
		w.clock.switchTo(w.source)
		defer w.clock.switchTo(nil)
	}
	morsel, err := w.reader.Claim()
	if err != nil || morsel < 0 {
		return false, err
	}
	w.morsel = first + morsel
	for {
		if err := w.check(); err != nil {
			return true, err
		}
		b, err := w.reader.Next()
		if err != nil {
			return true, err
		}
		if b == nil {
			break
		}
		if err := w.head()(b); err != nil {
			return true, err
		}
	}
	if w.consumer.endMorsel == nil {
		return true, nil
	}
	return true, w.consumer.endMorsel(w.morsel)
}
