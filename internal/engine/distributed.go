package engine

import (
	"context"
	"maps"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
)

// Peers are the data nodes of a cluster, as a broker sees them.
type Peers interface {
	// Layout returns how many data nodes there are, and where they can read each table.
	Layout(q *Distributed) (nodes int, siteOf func(*catalog.Table) optimize.Site)
	// Gather is exec.Network.Gather.
	Gather(ctx context.Context, q *Distributed, r exec.Request, inline map[*plan.Exchange]*spill.Spool) ([]*spill.Spool, error)
	// Held says which of a table's segments are placed on this node.
	Held(q *Distributed, def *catalog.Table) ([]bool, error)
}

// SetPeers has queries run on the data nodes from now on; with nil, no longer.
func (db *Database) SetPeers(p Peers) {
	if p == nil {
		db.peers.Store(nil)
	} else {
		db.peers.Store(&p)
	}
}

// Distributed is what Peers know of a statement.
type Distributed struct {
	Catalog catalog.Catalog
	Tables  func(catalog.TableID) *table.Version
	// Committed reports whether a table is stored, and has no change of the transaction's own.
	Committed func(catalog.TableID) bool
	Settings  StageSettings
	Profile   *exec.Profile // may be nil
	// Failure is why the broker has last had to do the data nodes' work.
	Failure error
}

// StageSettings are what the data nodes take over from a session.
type StageSettings struct {
	Zone, User string
	NowMicros  int64
	Arguments  []types.Value
	// Threads is 0 unless the session has set it.
	Threads               int
	WorkBytes, FileBytes  int64
	JoinCache, Unfiltered bool
}

var joinExchanges = map[string]optimize.ExchangeMode{
	"auto": optimize.ByCost, "broadcast": optimize.ByBroadcast, "shuffle": optimize.ByShuffle, "colocated": optimize.ByColocation,
}

func init() {
	maps.Copy(parameters, map[string]parameter{
		"join_exchange": choiceParameter(joinExchanges, func(s *settings) *string { return &s.joinExchange }),
		"query_scope":   choiceParameter(map[string]bool{"cluster": false, "node": true}, func(s *settings) *string { return &s.queryScope }),
	})
}

// minSharedRows is the least that a query must scan for the data nodes to be asked. It is half a segment.
func (db *Database) minSharedRows() float64 {
	if rows := db.options.Sizes.SegmentRows; rows > 0 {
		return float64(rows) / 2
	}
	return 1 << 16
}

func (a *attempt) distributed() *Distributed {
	q := &Distributed{Catalog: a.snapshot.Catalog, Tables: a.table, Profile: a.profile, Settings: StageSettings{
		Zone: a.env.Zone.String(), User: a.env.User, NowMicros: a.env.Now.UnixMicro(), Arguments: a.env.Arguments,
		WorkBytes: a.settings.workBytes, FileBytes: a.settings.fileBytes, JoinCache: a.settings.cachesJoins(), Unfiltered: a.settings.mode() == optimize.Off,
	}}
	q.Committed = func(id catalog.TableID) bool { return a.unit != nil && a.transaction.Committed(id, a.table(id)) }
	if a.settings.threads != a.db.options.Threads {
		q.Settings.Threads = a.settings.threads
	}
	return q
}

// readsOwnSegments reports whether the statement sees only what is placed on this node.
func (a *attempt) readsOwnSegments() bool {
	return a.settings.queryScope == "node" && a.db.peers.Load() != nil
}

// statsOf hides a table's indexes from a query on this node's segments, as they find the rows of all.
func (a *attempt) statsOf(id catalog.TableID) stats.Table {
	if a.readsOwnSegments() {
		return struct{ stats.Table }{a.table(id)}
	}
	return a.table(id)
}

// cluster returns what the planner may distribute the statement over, or nil.
func (a *attempt) cluster() *optimize.Cluster {
	peers := a.db.peers.Load()
	if peers == nil || a.copying || a.readsOwnSegments() {
		return nil
	}
	return &optimize.Cluster{
		Mode: joinExchanges[a.settings.joinExchange], MinRows: a.db.minSharedRows(),
		Layout: func() (int, func(*catalog.Table) optimize.Site) { return (*peers).Layout(a.distributed()) },
	}
}

// runPlan is exec.Run for the statement's plan, with the cluster if there is one.
func (a *attempt) runPlan(options exec.Options, sink exec.Sink) (err error) {
	peers := a.db.peers.Load()
	if peers == nil {
		return exec.Run(a.ctx, a.root, options, sink)
	}
	q := a.distributed()
	if a.readsOwnSegments() {
		if options.Network.Share, err = a.ownSegments(*peers, q); err != nil {
			return err
		}
	}
	options.Network.Gather = func(ctx context.Context, r exec.Request, inline map[*plan.Exchange]*spill.Spool) ([]*spill.Spool, error) {
		return (*peers).Gather(ctx, q, r, inline)
	}
	if err = exec.Run(a.ctx, a.root, options, sink); err != nil && q.Failure != nil && sqlerr.From(err).Code == sqlerr.ConnectionFailure {
		failure := *sqlerr.From(err)
		failure.Message = sqlerr.From(q.Failure).Message + "; nor could the broker do its work: " + failure.Message
		return &failure
	}
	return err
}

// ownSegments confines the plan's scans to what is placed on this node.
func (a *attempt) ownSegments(peers Peers, q *Distributed) (_ func(catalog.TableID) []bool, err error) {
	held := map[catalog.TableID][]bool{}
	plan.Walk(a.root, func(node plan.Node) {
		if n, ok := node.(*plan.Scan); ok && n.Table != nil && err == nil {
			n.Share = true
			held[n.Table.ID], err = peers.Held(q, n.Table)
		}
	})
	return func(id catalog.TableID) []bool { return held[id] }, err
}

// refuseOnOwnSegments keeps a change from resting on a part of a table.
func (a *attempt) refuseOnOwnSegments() error {
	if a.readsOwnSegments() {
		return sqlerr.Unsupported("a change under query_scope = 'node'").WithHint("SET query_scope = 'cluster' first.")
	}
	return nil
}

// A Job is a data node's part of a Gather. Its stages may run at once.
type Job struct {
	Tables  func(catalog.TableID) *table.Version
	Network exec.Network
	Profile *exec.Profile // may be nil

	db       *Database
	settings StageSettings
	env      *expr.Env
	space    spill.Space
	held     *memory.Account
}

// NewJob starts one. The caller sets its fields, and closes it when its stages have ended.
func (db *Database) NewJob(s StageSettings) (*Job, error) {
	zone, err := types.LoadZone(s.Zone)
	if err != nil {
		return nil, err
	}
	db.jobs.Add(1)
	j := &Job{db: db, settings: s, held: db.budget.Child()}
	j.env = &expr.Env{Zone: zone, Now: time.UnixMicro(s.NowMicros), User: s.User, Arguments: s.Arguments}
	j.space.Disk, j.space.WorkBytes, j.space.FileBytes = &db.disk, s.WorkBytes, s.FileBytes
	return j, nil
}

// Stage is exec.Stage. It does not queue, since other nodes may be waiting for its rows.
func (j *Job) Stage(ctx context.Context, n *plan.Exchange, filters []scan.KeyFilter) (parts []*spill.Spool, err error) {
	options := exec.Options{
		Threads: j.db.options.Threads, Env: j.env, Tables: j.Tables, Profile: j.Profile, Network: j.Network, Long: true,
		Memory: j.db.budget.Child(), Spill: &j.space, Kept: j.db.joins.NewLease(j.settings.JoinCache), Unfiltered: j.settings.Unfiltered,
	}
	defer options.Memory.Close()
	defer options.Kept.Release()
	if j.settings.Threads > 0 {
		options.Threads = j.settings.Threads
	}
	j.db.long.Add(1)
	defer j.db.long.Add(-1)
	err = sqlerr.Guard(func() (err error) {
		parts, err = exec.Stage(ctx, n, filters, options, j.held.Child())
		return err
	})
	return parts, err
}

// Close frees the rows of all stages.
func (j *Job) Close() {
	j.held.Close()
	j.db.jobs.Add(-1)
}
