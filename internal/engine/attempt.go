package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// An attempt is one binding and run of a statement. A statement needs a second
// if a file does not keep to the types guessed from its sample.
type attempt struct {
	*Session
	ctx context.Context
	*unit
	snapshot *store.State
	settings settings // a copy, as the session may go on while a cursor waits
	input    Input
	env      *expr.Env
	thorough bool                          // whether files are read whole to find their types
	guessed  bool                          // whether some file's types are a guess
	system   map[catalog.Name]format.Table // those read so far

	held     map[string]Holding
	reads    []read
	listed   *running
	kept     *keptPlan // if the statement runs by it
	demand   optimize.Demand
	spilling spill.Space
	turn

	// preview is the snapshot with its materialized views brought up to date: see table.
	previewing sync.Once
	preview    *store.State
	previewErr error
	copying    bool // whether rows are being read as they are stored

	numbering sync.Once
	numbered  *objects

	// These are for EXPLAIN.
	profile        *exec.Profile
	root           plan.Node
	begun, planned time.Time
}

// newAttempt returns an attempt that can bind. To run, it needs a unit.
func (s *Session) newAttempt(ctx context.Context, snapshot *store.State, now time.Time, thorough bool) *attempt {
	a := &attempt{
		Session: s, ctx: ctx, snapshot: snapshot, settings: s.settings, thorough: thorough, begun: time.Now(),
		env: &expr.Env{Zone: s.settings.zone, Now: now, User: s.user, Count: s.db.store.Count},
	}
	a.env.Objects, a.env.Actions = a, a
	return a
}

// Backup implements expr.Actions.
func (a *attempt) Backup(dir string) error {
	if err := a.NeedSuperuser("make a backup"); err != nil {
		return err
	}
	return a.db.Backup(a.ctx, dir)
}

func (a *attempt) bindOptions() bind.Options {
	return bind.Options{
		Catalog: a.snapshot.Catalog, NewID: a.db.store.NewID, TempSchema: a.tempSchema, Path: a.path(), Env: a.env, Limits: a.settings.limits,
		Stats:     a.statsOf,
		OpenFiles: a.openFiles, System: a, OnRead: a.noteRead, InCluster: a.db.store.IsShared(), Replicating: a.replicating,
	}
}

func (s *Session) attempt(ctx context.Context, u *unit, st *statement, out Receiver, thorough bool) (tag string, err error) {
	for alone := false; ; alone = true {
		a := s.newAttempt(ctx, u.transaction.View(), u.started, thorough)
		a.unit, a.input, a.listed, a.alone = u, st.input, st.running, alone
		if tag, err = a.bindAndRun(st, out); !a.lostMemoryToOthers(err) {
			return tag, err
		}
	}
}

func (a *attempt) bindAndRun(st *statement, out Receiver) (tag string, err error) {
	defer runtime.KeepAlive(a.snapshot) // and with it the mappings
	if pager, ok := out.(Pager); ok && pager.Page().Size > 0 {
		return counted("SELECT")(a.page(st, pager, out))
	}
	if kept := a.keptPlan(st); kept != nil {
		return a.runKept(kept, st, out)
	}
	statement, err := a.bind(st, nil)
	if err != nil {
		return "", err
	}
	return a.run(statement, out)
}

// bind returns a statement that the session may run. The page may be nil.
func (a *attempt) bind(st *statement, page *bind.Page) (bind.Statement, error) {
	if err := a.checkKind(st.tree); err != nil {
		return nil, err
	}
	options := a.bindOptions()
	options.Arguments, options.Druid, options.Page = st.arguments, st.druid, page
	statement, err := bind.Bind(st.tree, options)
	if err == nil {
		err = a.authorize(statement, st.tree)
	}
	if err == nil && page == nil {
		err = st.prepared.check(statement)
	}
	if err != nil && a.guessed && slices.Contains(typeErrors, sqlerr.From(err).Code) {
		return nil, errors.Join(err, format.ErrGuessFailed)
	}
	return statement, err
}

// typeErrors are those that a statement may owe to a wrongly guessed type.
var typeErrors = []sqlerr.Code{
	sqlerr.InvalidTextRepresentation, sqlerr.InvalidDatetimeFormat, sqlerr.UndefinedFunction, sqlerr.DatatypeMismatch,
	sqlerr.CannotCoerce, sqlerr.UndefinedColumn,
}

func noFileAccess() error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "this database has no access to files")
}

func (a *attempt) openFiles(request format.Request) (format.Table, error) {
	request.Thorough, request.Zone, request.Threads = a.thorough, a.env.Zone, a.settings.threads
	if a.input != nil {
		return a.input(request)
	}
	open := a.db.options.Files.Open
	if open == nil {
		return nil, noFileAccess()
	}
	act := "read server files"
	if request.Postgres != "" {
		act = "read from another server"
	}
	if err := a.NeedSuperuser(act); err != nil {
		return nil, err
	}
	files, err := open(a.ctx, request)
	a.guessed = a.guessed || err == nil && files.Guessed()
	return files, err
}

func (a *attempt) run(statement bind.Statement, out Receiver) (tag string, err error) {
	switch s := statement.(type) {
	case *bind.Query:
		return counted("SELECT")(a.query(s, out))
	case *bind.Explain:
		return "EXPLAIN", a.explain(s, out)
	case *bind.CopyTo:
		return counted("COPY")(a.copyTo(s, out))
	case *bind.Change:
		return a.change(s, out)
	case *bind.Vacuum:
		return "VACUUM", a.vacuum(s)
	case *bind.Skipped:
		return s.Tag, nil
	}
	return "", sqlerr.New(sqlerr.InternalError, "no way to run a %T", statement)
}

// counted returns a function that makes the tag of a command from its row count.
func counted(command string) func(int64, error) (string, error) {
	return func(rows int64, err error) (string, error) { return command + " " + strconv.FormatInt(rows, 10), err }
}

func (a *attempt) planOptions() optimize.Options {
	options := optimize.Options{
		Env: a.env, MemoryBytes: a.db.budget.Limit(), Strategy: joinStrategies[a.settings.joinStrategy],
		Mode: a.settings.mode(), CollapseLimit: a.settings.collapseLimit, Cluster: a.cluster(),
	}
	if a.settings.cachesJoins() {
		options.CacheBytes = a.db.joins.Capacity()
	}
	return options
}

func (a *attempt) plan(q *bind.Query) (err error) {
	if a.kept != nil {
		a.root, a.demand = q.Root, a.kept.demand
		return nil
	}
	if a.root, err = optimize.Plan(q.Root, q.IDs, a.planOptions()); err == nil {
		a.demand = optimize.DemandOf(a.root)
	}
	a.planned = time.Now()
	return err
}

// execute plans a query, runs it into a sink, and returns the number of rows.
func (a *attempt) execute(q *bind.Query, sink exec.Sink) (int64, error) {
	if err := cmp.Or(a.previewErr, a.plan(q)); err != nil {
		return 0, err
	}
	if err := a.admit(); err != nil {
		return 0, err
	}
	if a.ticket != nil {
		a.db.long.Add(1)
		defer a.db.long.Add(-1)
		defer a.ticket.Leave()
	}
	options := exec.Options{
		Threads: a.settings.threads, Env: a.env, Tables: a.table, Profile: a.profile, Long: a.ticket != nil,
		Memory: a.db.budget.Child(), Spill: a.space(), Kept: a.db.joins.NewLease(a.settings.cachesJoins()), Unfiltered: a.settings.mode() == optimize.Off,
	}
	defer options.Memory.Close()
	defer options.Kept.Release()
	if a.kept != nil {
		options.Reuse = a.kept.reuse
	} else {
		options.Progress = new(exec.Progress)
		a.progress.Store(options.Progress)
		defer a.progress.Store(nil)
	}
	err := a.runPlan(options, sink)
	return sink.Rows(), err
}
