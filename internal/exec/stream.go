package exec

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/vector"
)

// A push takes one batch, which is not empty and is valid only during the call.
type push = func(*vector.Batch) error

// An operator makes one worker's step of a pipeline, given the step after it.
type operator func(next push) push

type stage struct {
	operator operator
	stats    *nodeStats
}

// A leg is one source and the operators that its rows pass through.
type leg struct {
	// source is called when all earlier legs have ended, and gives the same each time.
	source  func() vector.Source
	stats   *nodeStats
	stages  []stage
	serial  bool // whether only one worker may run it
	claimed int  // morsels that an earlier, paused run took
}

// A stream is the rows of its legs, one leg after another. UNION ALL has a leg for
// each branch, and an outer join adds one for its unmatched rows.
type stream []leg

func streamOf(at site, source vector.Source) stream {
	return later(at, func() vector.Source { return source })
}

func later(at site, source func() vector.Source) stream {
	return stream{{source: sync.OnceValue(source), stats: at.stats}}
}

func (s stream) then(at site, op operator) stream {
	out := slices.Clone(s)
	for i := range out {
		out[i].stages = append(slices.Clip(out[i].stages), stage{operator: op, stats: at.stats})
	}
	return out
}

func (s stream) serially() stream {
	out := slices.Clone(s)
	for i := range out {
		out[i].serial = true
	}
	return out
}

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
	executor  *executor
	rest      stream
	target    target
	consumers []consumer
	morsels   int
	failure   atomic.Pointer[error]
}

func (e *executor) drive(s stream, to target) error {
	return (&run{executor: e, rest: s, target: to}).advance(nil)
}

// advance runs until the stream ends or pause, which may be nil, says to.
func (r *run) advance(pause func() bool) error {
	for len(r.rest) > 0 {
		ended := r.advanceLeg(&r.rest[0], pause)
		if failure := r.failure.Load(); failure != nil {
			if r.rest = nil; errors.Is(*failure, errEnough) {
				return nil
			}
			return *failure
		}
		if !ended {
			return nil
		}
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
	for len(r.consumers) < workers {
		r.consumers = append(r.consumers, r.target.newConsumer())
	}
	var claimed atomic.Int64
	var drained atomic.Bool
	first := r.morsels - l.claimed
	r.executor.threads.Each(workers, func(i int) {
		err := errWorkerPanicked
		defer func() { r.fail(err) }()
		w := newWorker(r, l, source.NewReader(), r.consumers[i])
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

// A worker holds one goroutine's operators for one leg.
type worker struct {
	run      *run
	reader   vector.Reader
	consumer consumer
	head     push
	clock    clock
	source   *nodeStats
	morsel   int
	courtesy parallel.Courtesy
}

func newWorker(r *run, l *leg, reader vector.Reader, c consumer) *worker {
	w := &worker{run: r, reader: reader, consumer: c, source: l.stats}
	w.head = func(b *vector.Batch) error {
		if err := w.check(); err != nil {
			return err
		}
		return c.consume(w.morsel, b)
	}
	profiled := r.executor.Profile != nil
	if profiled {
		w.head = w.clock.timed(r.target.stats, w.head)
	}
	for _, s := range slices.Backward(l.stages) {
		if w.head = s.operator(w.head); profiled {
			w.head = w.clock.timed(s.stats, w.head)
		}
	}
	return w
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
		if err := w.head(b); err != nil {
			return true, err
		}
	}
	if w.consumer.endMorsel == nil {
		return true, nil
	}
	return true, w.consumer.endMorsel(w.morsel)
}
