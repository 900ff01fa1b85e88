package exchange

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A stage is one node's part of one exchange.
type stage struct {
	// filters has those of each reader that has asked. Once none is awaited, heard is closed.
	filters [][]filter
	awaited int
	heard   chan struct{}
	done    chan struct{}
	parts   []*spill.Spool
	err     error
}

func (j *job) supply(t ticket) waitForRows {
	n, readers := exchangeAt(j.remote, t.Exchange, plan.Broadcast, plan.Shuffle), j.Routing.Nodes
	if n == nil || t.Reader < 0 || t.Reader >= readers {
		return func(context.Context) (nextBatch, []types.Type, error) { return nil, nil, noSuchExchange() }
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stages[n] == nil {
		j.stages[n] = &stage{awaited: readers, heard: make(chan struct{}), done: make(chan struct{})}
	}
	st := j.stages[n]
	if !t.Declines {
		if st.filters = append(st.filters, t.Filters); len(st.filters) == 1 && j.ctx.Err() == nil {
			j.running.Go(func() { j.run(n, st, len(t.Filters) > 0) })
		}
	}
	if st.awaited--; st.awaited == 0 {
		close(st.heard)
	}
	return func(ctx context.Context) (nextBatch, []types.Type, error) {
		select {
		case <-st.done:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-j.ctx.Done():
			return nil, nil, j.ctx.Err()
		}
		if st.err != nil {
			return nil, nil, st.err
		}
		return batchesOf(st.parts[t.Reader%len(st.parts)]), plan.Types(n.Columns()), nil
	}
}

func (j *job) run(n *plan.Exchange, st *stage, filtered bool) {
	defer close(st.done)
	var filters []filter
	if filtered {
		filters = j.awaitFilters(n, st)
	}
	st.parts, st.err = j.runStage(n, filters)
}

func (j *job) runStage(n *plan.Exchange, filters []filter) ([]*spill.Spool, error) {
	ctx, cancel := context.WithCancel(j.ctx) // to end the pulls that a limit has cut short
	defer cancel()
	parts, err := j.runner.Stage(ctx, n, keyFilters(filters))
	if err == nil {
		j.declineUnread(n.Input)
	}
	return parts, err
}

// Once a reader has come with filters, a stage waits for the others' about as long as it would
// take to send its rows unfiltered, or for a small share of the service's patience.
const (
	nanosPerByte  = 20
	patienceShare = 128
	maxFilterWait = time.Second
)

// awaitFilters returns those that hold for all readers, if all are heard in time.
func (j *job) awaitFilters(n *plan.Exchange, st *stage) []filter {
	select {
	case <-st.heard:
		j.mu.Lock()
		readers := st.filters
		j.mu.Unlock()
		return unite(readers)
	case <-time.After(max(time.Duration(min(n.Bytes*nanosPerByte, float64(maxFilterWait))), j.service.config.Patience/patienceShare)):
	case <-j.ctx.Done():
	}
	return nil
}

// declineUnread tells the senders of each exchange that a stage has had no use for, as happens
// when a join's build side is empty on this node.
func (j *job) declineUnread(node plan.Node) {
	n := asExchange(node, plan.Broadcast, plan.Shuffle)
	if n == nil {
		for _, input := range node.Inputs() {
			j.declineUnread(*input)
		}
		return
	}
	if j.notePull(n) {
		return
	}
	t := j.ticketFor(n)
	t.Declines = true
	j.supply(t)
	for _, peer := range j.otherNodes() {
		j.running.Go(func() {
			if rows, err := j.service.pull(j.ctx, peer, encode(t), exec.Request{Exchange: n, Moved: new(atomic.Int64)}); err == nil {
				_, _ = rows.next() // at worst the sender waits a little
			}
		})
	}
}

// notePull reports whether the exchange was pulled before.
func (j *job) notePull(n *plan.Exchange) (before bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	before, j.pulled[n] = j.pulled[n], true
	return before
}

func (j *job) ticketFor(n *plan.Exchange) ticket {
	return ticket{From: offerKey{Job: j.Job, Broker: n.Kind == plan.Inline}, Exchange: slices.Index(j.remote, plan.Node(n)), Reader: j.Routing.Self}
}

// otherNodes starts with the next, so that not all nodes read from the same at once.
func (j *job) otherNodes() []Peer {
	return slices.Concat(j.Nodes[j.Routing.Self+1:], j.Nodes[:j.Routing.Self])
}

// pull asks all senders at once, so that they work at once. The node's own rows come first.
func (j *job) pull(ctx context.Context, r exec.Request) (vector.Source, error) {
	j.notePull(r.Exchange)
	t, senders, rows := j.ticketFor(r.Exchange), []Peer{j.Broker}, new(arrivals)
	t.Filters = filtersOf(r, j.Routing.Nodes*j.Routing.Nodes)
	if !t.From.Broker {
		senders, rows.senders = j.otherNodes(), []nextBatch{j.ownRows(ctx, t)}
	}
	request := encode(t)
	for _, peer := range senders {
		sent, err := j.service.pull(ctx, peer, request, r)
		if err != nil {
			return nil, err
		}
		rows.senders = append(rows.senders, sent.next)
	}
	return rows, nil
}

func (j *job) ownRows(ctx context.Context, t ticket) nextBatch {
	wait := j.supply(t)
	var next nextBatch
	return func() (_ *vector.Batch, err error) {
		if next == nil {
			if next, _, err = wait(ctx); err != nil {
				return nil, err
			}
		}
		return next()
	}
}
