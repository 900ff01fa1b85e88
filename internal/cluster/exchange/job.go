package exchange

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster/wire"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// An order opens a job on one data node.
type order struct {
	Fingerprint uint64
	Job         string
	Broker      Peer
	// Nodes are sent only if they are to pull from each other.
	Nodes    []Peer
	Routing  exec.Routing
	Settings engine.StageSettings
	Profiled bool
	Tables   []tableOrder
	// Plan is the Gather, which can be decoded once its tables are there.
	Plan []byte
}

// A job is a data node's part of a Gather.
type job struct {
	order
	service *Service
	ctx     context.Context
	cancel  func()
	runner  *engine.Job
	root    *plan.Exchange
	remote  []plan.Node

	mu      sync.Mutex
	stages  map[*plan.Exchange]*stage
	running sync.WaitGroup
}

// A stage is one node's part of one exchange.
type stage struct {
	// filters has those of each reader that has asked, and asked is closed when all have.
	filters [][]filter
	asked   chan struct{}
	done    chan struct{}
	parts   []*spill.Spool
	err     error
}

// serveJob keeps a job open until its broker hangs up.
func (s *Service) serveJob(ctx context.Context, request []byte, beat func() error) error {
	o, err := wire.Decode[order](request, nil)
	if err != nil || o.Fingerprint != wire.Fingerprint() {
		return sqlerr.New(sqlerr.ProtocolViolation, `node "%s" is of another build than its broker, and cannot read its plans`, s.config.Name)
	}
	if !s.enter() {
		return s.leaving()
	}
	defer s.active.Done()
	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	beating.Go(func() {
		for tick := time.Tick(s.config.Patience / 8); ctx.Err() == nil; {
			select {
			case <-tick:
				_ = beat() // a failure ends ctx too
			case <-ctx.Done():
			}
		}
	})
	j := &job{order: o, service: s, stages: map[*plan.Exchange]*stage{}}
	j.ctx, j.cancel = context.WithCancel(ctx)
	defer j.stop()
	if err := j.open(); err != nil {
		return err
	}
	withdraw := s.publish(offerKey{Job: o.Job}, j, j.runner.Close)
	<-ctx.Done()
	j.stop()
	withdraw()
	return nil
}

func (j *job) open() (err error) {
	config := j.service.config
	versions, defs, shares := map[catalog.TableID]*table.Version{}, map[catalog.TableID]*catalog.Table{}, map[catalog.TableID][]bool{}
	ctx, cancel := context.WithTimeout(j.ctx, config.Patience)
	defer cancel()
	for _, t := range j.Tables {
		if versions[t.ID], defs[t.ID], err = config.Database.Store().VersionAt(ctx, t.ID, t.Stamp); errors.Is(err, store.ErrForgotten) {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `node "%s" no longer has the query's version of table "%s"`, config.Name, t.Name).WithHint(forgottenHint)
		} else if err != nil {
			return lost(config.Name, `could not load the query's version of table "%s" in time: %s`, t.Name, sqlerr.From(err).Message)
		}
		shares[t.ID] = t.share(versions[t.ID], j.Routing)
	}
	if j.root, err = wire.Decode[*plan.Exchange](j.Plan, defs); err != nil {
		return err
	}
	j.remote = j.root.Remote()
	if j.runner, err = config.Database.NewJob(j.Settings); err != nil {
		return lost(config.Name, "cannot take the session's settings: %s", sqlerr.From(err).Message)
	}
	j.runner.Tables = func(id catalog.TableID) *table.Version { return versions[id] }
	j.runner.Network = exec.Network{Routing: j.Routing, Pull: j.pull, Share: func(id catalog.TableID) []bool { return shares[id] }}
	if j.Profiled {
		j.runner.Profile = new(exec.Profile)
	}
	return nil
}

// forgottenHint marks the error after which no data node is tried, and none is blamed.
const forgottenHint = "Only the broker can read it."

// stop ends all stages, and lets no more start.
func (j *job) stop() {
	j.mu.Lock()
	j.cancel()
	j.mu.Unlock()
	j.running.Wait()
}

func (j *job) supply(t ticket) waitForRows {
	n, readers := j.root, 1
	if t.Exchange != topExchange {
		n, readers = exchangeAt(j.remote, t.Exchange, plan.Broadcast, plan.Shuffle), j.Routing.Nodes
	}
	if n == nil || t.Reader < 0 || t.Reader >= readers {
		return func(context.Context) (nextBatch, []types.Type, error) { return nil, nil, noSuchExchange() }
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	st := j.stages[n]
	if st == nil {
		st = &stage{asked: make(chan struct{}), done: make(chan struct{})}
		if j.stages[n] = st; j.ctx.Err() == nil {
			j.running.Go(func() { j.run(n, st, len(t.Filters) > 0) })
		}
	}
	if st.filters = append(st.filters, t.Filters); len(st.filters) == readers {
		close(st.asked)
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

// Once a reader has come with filters, a stage waits for the others' about as long as it would
// take to send its rows unfiltered. One whose build side is empty never comes.
const (
	nanosPerByte  = 20
	maxFilterWait = time.Second
)

func (j *job) run(n *plan.Exchange, st *stage, filtered bool) {
	defer close(st.done)
	var filters []filter
	if filtered {
		select {
		case <-st.asked:
		case <-time.After(time.Duration(min(n.Bytes*nanosPerByte, float64(maxFilterWait)))):
		case <-j.ctx.Done():
		}
		j.mu.Lock()
		readers := st.filters
		j.mu.Unlock()
		if n == j.root || len(readers) == j.Routing.Nodes {
			filters = unite(readers)
		}
	}
	ctx, cancel := context.WithCancel(j.ctx) // to end the pulls that a limit has cut short
	defer cancel()
	st.parts, st.err = j.runner.Stage(ctx, n, keyFilters(filters))
}

// pull asks all senders at once, so that they work at once. The node's own rows come first.
func (j *job) pull(ctx context.Context, r exec.Request) (vector.Source, error) {
	self, nodes, rows := j.Routing.Self, j.Routing.Nodes, new(arrivals)
	t := ticket{From: offerKey{Job: j.Job, Broker: r.Exchange.Kind == plan.Inline}, Exchange: slices.Index(j.remote, plan.Node(r.Exchange)), Reader: self}
	t.Filters = filtersOf(r, nodes*nodes)
	senders := []Peer{j.Broker}
	if !t.From.Broker {
		senders, rows.senders = slices.Concat(j.Nodes[self+1:], j.Nodes[:self]), []nextBatch{j.ownRows(ctx, t)}
	}
	request := encode(t)
	for _, peer := range senders {
		next, err := j.service.pull(ctx, peer, request, r)
		if err != nil {
			return nil, err
		}
		rows.senders = append(rows.senders, next)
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

// report ends a job's stages, and returns the figures of its Remote nodes.
func (s *Service) report(ctx context.Context, id []byte) ([]byte, error) {
	from, release, err := s.await(ctx, offerKey{Job: string(id)})
	defer release()
	if err != nil {
		return nil, err
	}
	j := from.(*job)
	j.stop()
	var figures []*exec.Figures
	for _, node := range j.remote {
		figures = append(figures, j.runner.Profile.Figures(node))
	}
	return encode(figures), nil
}
