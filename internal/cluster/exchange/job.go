package exchange

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster/wire"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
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
	pulled  map[*plan.Exchange]bool
	running sync.WaitGroup
}

// lingers reports whether a job is needed after its broker has this node's rows.
func (o order) lingers() bool { return o.Nodes != nil || o.Profiled }

// Between the batches of a job's own stream come messages that have only one of these.
const (
	heartbeat = "alive"
	lastRow   = "end"
)

// A jobStream is the reply to an order, which several goroutines write.
type jobStream struct {
	mu  sync.Mutex
	out flight.DataStreamWriter
}

func (s *jobStream) Send(data *flight.FlightData) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Send(data)
}

// beat sends heartbeats until stop.
func (s *jobStream) beat(every time.Duration) (stop func()) {
	var timer *time.Timer
	s.mu.Lock()
	defer s.mu.Unlock()
	timer = time.AfterFunc(every, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if timer != nil && s.out.Send(&flight.FlightData{AppMetadata: []byte(heartbeat)}) == nil {
			timer.Reset(every)
		}
	})
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

// serveJob sends this node's rows of a Gather. If the job lingers, it is kept open until its broker hangs up.
func (s *Service) serveJob(ctx context.Context, t ticket, out flight.DataStreamWriter) error {
	o, err := wire.Decode[order](t.Order, nil)
	if err != nil || o.Fingerprint != wire.Fingerprint() {
		return sqlerr.New(sqlerr.ProtocolViolation, `node "%s" is of another build than its broker, and cannot read its plans`, s.config.Name)
	}
	if !s.enter() {
		return s.leaving()
	}
	defer s.active.Done()
	stream := &jobStream{out: out}
	defer stream.beat(s.config.Patience / 8)()
	j := &job{order: o, service: s, stages: map[*plan.Exchange]*stage{}, pulled: map[*plan.Exchange]bool{}}
	j.ctx, j.cancel = context.WithCancel(ctx)
	defer j.cancel()
	if err := j.open(); err != nil {
		return err
	}
	defer s.publish(offerKey{Job: o.Job}, j, j.runner.Close)()
	defer j.stop()
	rows, err := j.runStage(j.root, t.Filters)
	if err == nil {
		err = sendRows(stream, batchesOf(rows[0]), plan.Types(j.root.Columns()), t.Filters)
	}
	if err == nil {
		err = stream.Send(&flight.FlightData{AppMetadata: []byte(lastRow)})
	}
	if err == nil && o.lingers() {
		<-ctx.Done()
	}
	return err
}

func (j *job) open() (err error) {
	config := j.service.config
	versions, defs, shares := map[catalog.TableID]*table.Version{}, map[catalog.TableID]*catalog.Table{}, map[catalog.TableID][]bool{}
	ctx, cancel := context.WithTimeout(j.ctx, config.Patience)
	defer cancel()
	for _, t := range j.Tables {
		if t.Description != nil {
			versions[t.ID], defs[t.ID], err = config.Database.Store().Rebuild(t.Description)
		} else {
			versions[t.ID], defs[t.ID], err = config.Database.Store().VersionAt(ctx, t.ID, t.Stamp)
		}
		if errors.Is(err, store.ErrForgotten) {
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
	j.runner.Network = exec.Network{Routing: j.Routing, Pull: j.pull, Forgo: j.declineUnread, Share: func(id catalog.TableID) []bool { return shares[id] }}
	if j.Profiled {
		j.runner.Profile = new(exec.Profile)
	}
	return nil
}

// forgottenHint marks the error for which no node is blamed, and after which the broker describes its versions.
const forgottenHint = "The broker must describe it."

// stop ends all stages, and lets no more start.
func (j *job) stop() {
	j.mu.Lock()
	j.cancel()
	j.mu.Unlock()
	j.running.Wait()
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
