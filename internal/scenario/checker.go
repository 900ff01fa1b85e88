package scenario

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tenondb/tenon/internal/scenario/report"
	"github.com/tenondb/tenon/internal/scenario/target"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// The generator waits while the tasks not yet done hold maxBacklog bytes. A schedule
// does not wait with it, so that the delay still counts against the target.
const (
	maxBacklog = 64 << 20
	leastTask  = 1 << 10
	// shownBytes is how much of an answer a report keeps.
	shownBytes = 4000
)

// A roundEnd is a place in the stream, and when it was due.
type roundEnd struct {
	target.Position
	messages int64
	due      time.Duration
}

// A task is to see a round become visible, or with a query, to ask it after that.
type task struct {
	end   *roundEnd
	query *wire.Query
}

func (t task) size() int64 {
	if t.query == nil {
		return int64(leastTask + 16*len(t.end.Offsets))
	}
	return int64(min(max(t.query.Size(), leastTask), maxBacklog))
}

// A checker has one goroutine that follows the target's progress, and clients that ask it.
// Each queue can hold the whole backlog, so slow answers never pass for stale data.
type checker struct {
	*pass
	backlog        *semaphore.Weighted
	waiting, ready chan task
	running        sync.WaitGroup
}

func startChecker(ctx context.Context, fail context.CancelCauseFunc, p *pass) *checker {
	c := &checker{pass: p, backlog: semaphore.NewWeighted(maxBacklog), waiting: make(chan task, maxBacklog/leastTask), ready: make(chan task, maxBacklog/leastTask)}
	start := func(work func(context.Context) error) {
		c.running.Go(func() {
			if err := work(ctx); err != nil {
				fail(err)
			}
		})
	}
	start(c.follow)
	for range p.Clients {
		start(c.answer)
	}
	return c
}

// add queues a task. A round's own task precedes those of its queries.
func (c *checker) add(ctx context.Context, t task) error {
	if err := c.backlog.Acquire(ctx, t.size()); err != nil {
		return err
	}
	c.waiting <- t
	return nil
}

// finish returns when every task is done, or the run has failed.
func (c *checker) finish() {
	close(c.waiting)
	c.running.Wait()
}

func (c *checker) follow(ctx context.Context) error {
	defer close(c.ready)
	reached := make([]int64, c.Partitions)
	for t := range c.waiting {
		if t.query != nil {
			c.ready <- t
			continue
		}
		if !t.end.Within(reached) {
			err := c.inTime(ctx, func(ctx context.Context) (err error) {
				reached, err = c.target.Await(ctx, t.end.Position)
				return err
			})
			if err != nil {
				return fmt.Errorf("waiting for offsets %s: %w", wire.AppendOffsets(nil, t.end.Offsets), err)
			}
		}
		c.recorder.Visible(t.end.messages, t.end.due, time.Since(c.start))
		c.backlog.Release(t.size())
	}
	return nil
}

// answer asks each query once. Asking again would let a wrong answer pass for a late one.
func (c *checker) answer(ctx context.Context) error {
	for t := range c.ready {
		var got wire.Answer
		q, asked := t.query, time.Since(c.start)
		err := c.inTime(ctx, func(ctx context.Context) (err error) {
			got, err = c.target.Ask(ctx, q)
			return err
		})
		if err != nil {
			return fmt.Errorf("asking %s: %w", q.Path(), err)
		}
		if !q.IsTotal() { // it reads a whole table, and would be the tail of any short run
			c.recorder.Answered(t.end.due, asked, time.Since(c.start))
		}
		got.Sort()
		if problem := got.Difference(&q.Want); problem != "" {
			c.recorder.Wrong(report.Difference{Path: q.Path(), SQL: q.SQL(), Problem: problem, Expected: shown(&q.Want), Got: shown(&got)})
		}
		c.backlog.Release(t.size())
	}
	return nil
}

func (c *checker) inTime(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	err := call(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the timeout of %s has passed: %s", c.Timeout, err.Error())
	}
	return err
}

func shown(a *wire.Answer) string {
	text := a.String()
	if len(text) > shownBytes {
		return fmt.Sprintf("%.*s… (%d rows)", shownBytes, text, len(a.Rows))
	}
	return text
}
