package admission

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// enter queues a query, and returns where its ticket arrives.
func enter(ctx context.Context, q *Queue, bytes int64) chan *Ticket {
	admitted := make(chan *Ticket, 1)
	go func() {
		if t, err := q.Enter(ctx, bytes, func() {}); err == nil {
			admitted <- t
		}
	}()
	synctest.Wait()
	return admitted
}

func TestQueriesWaitForMemoryInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(10, 100)
		first := <-enter(t.Context(), q, 60)
		ctx, cancel := context.WithCancel(t.Context())
		cancelled, huge, small := enter(ctx, q, 60), enter(t.Context(), q, 1000), enter(t.Context(), q, 1)
		cancel()
		time.Sleep(time.Minute)
		if len(cancelled)+len(huge)+len(small) != 0 || q.Waiting() != 2 {
			t.Fatalf("%d wait", q.Waiting())
		}
		first.Leave()
		alone := <-huge
		if synctest.Wait(); len(small) != 0 {
			t.Error("a query joined one that needs all the memory")
		}
		alone.Leave()
		if (<-small).Leave(); q.HadCompany(alone) || q.HadCompany(nil) {
			t.Error("each ran alone")
		}
	})
}

func TestALongQueryGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(1, 0)
		long, next := <-enter(t.Context(), q, 5), enter(t.Context(), q, 5)
		if len(next) != 0 {
			t.Fatal("there was only one place")
		}
		(<-next).Leave()
		if long.Leave(); !q.HadCompany(long) {
			t.Error("they ran together")
		}
	})
}
