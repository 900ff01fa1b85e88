// Package admission owns the queue in which large queries wait for memory and cores.
// Small ones never enter it, so that no large one can hold them back.
package admission

import (
	"context"
	"slices"
	"sync"
	"time"
)

// fresh is for how long a query keeps others from starting. Running a few at a time
// finishes them sooner; the limit keeps long ones from starving the rest.
const fresh = 200 * time.Millisecond

// A Queue admits queries in the order they came. It is safe for concurrent use.
type Queue struct {
	places int
	room   int64

	mu       sync.Mutex
	waiting  []*Ticket
	admitted int
	young    int
	reserved int64
	entries  int64 // counts admissions, to tell whether a query ran alone
}

// NewQueue returns a queue that starts so many queries at a time, whose expected
// bytes add up to room at most, unless that is 0. A lone query is always admitted.
func NewQueue(places int, room int64) *Queue { return &Queue{places: places, room: room} }

// A Ticket is one query's place.
type Ticket struct {
	queue *Queue
	bytes int64
	start chan struct{}
	aging *time.Timer

	inside, young, shared bool
	entry                 int64
}

// Enter returns when the query may run. If it must wait, it first calls waits.
func (q *Queue) Enter(ctx context.Context, bytes int64, waits func()) (*Ticket, error) {
	t := &Ticket{queue: q, bytes: min(bytes, q.room), start: make(chan struct{})}
	q.mu.Lock()
	q.waiting = append(q.waiting, t)
	q.admit()
	inside := t.inside
	q.mu.Unlock()
	if inside {
		return t, nil
	}
	waits()
	select {
	case <-t.start:
		return t, nil
	case <-ctx.Done():
		t.Leave()
		return nil, ctx.Err()
	}
}

func (q *Queue) admit() {
	for len(q.waiting) > 0 && q.young < q.places && q.reserved+q.waiting[0].bytes <= q.room {
		t := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		q.admitted, q.young, q.reserved, q.entries = q.admitted+1, q.young+1, q.reserved+t.bytes, q.entries+1
		t.inside, t.young, t.shared, t.entry = true, true, q.admitted > 1, q.entries
		t.aging = time.AfterFunc(fresh, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			t.age()
			q.admit()
		})
		close(t.start)
	}
}

func (t *Ticket) age() {
	if t.young {
		t.young, t.queue.young = false, t.queue.young-1
	}
}

// Leave gives the place up. It may be called again, and on nil.
func (t *Ticket) Leave() {
	if t == nil {
		return
	}
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.inside {
		t.aging.Stop()
		t.age()
		t.inside, t.shared, q.admitted, q.reserved = false, t.shared || q.entries > t.entry, q.admitted-1, q.reserved-t.bytes
	} else if at := slices.Index(q.waiting, t); at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	q.admit()
}

// HadCompany reports whether any other query was admitted while t, which has left
// or is nil, was. For nil it is whether any is admitted now.
func (q *Queue) HadCompany(t *Ticket) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return t == nil && q.admitted > 0 || t != nil && t.shared
}

// Waiting returns the length of the queue.
func (q *Queue) Waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}
