package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

const (
	recentQueries = 1000
	maxShownSQL   = 4096
)

// A Query is one statement, running or ended.
type Query struct {
	ID                     int64
	User, Application, SQL string
	Started                time.Time
	// Elapsed and Err are set when it has ended.
	Elapsed time.Duration
	Err     *sqlerr.Error
}

// activity lists the running statements, and the last to end.
type activity struct {
	mu        sync.Mutex
	lastID    int64
	running   map[int64]*running
	backends  map[int64]*Backend
	recent    []Query // a ring
	ended     int
	observers []func(Query)
}

type running struct {
	Query
	cancel context.CancelFunc
	queued atomic.Bool
	writes bool // whether it holds Database.commits
}

// list enters a statement in the activity, and gives it a context that cancel_query and the timeout end.
func (s *Session) list(ctx context.Context, st *statement) context.Context {
	r := &running{Query: Query{User: s.user, Application: s.settings.applicationName, SQL: st.shownText(), Started: time.Now()}}
	if s.settings.timeout > 0 {
		ctx, r.cancel = context.WithTimeout(ctx, s.settings.timeout)
	} else {
		ctx, r.cancel = context.WithCancel(ctx)
	}
	all := &s.db.activity
	all.mu.Lock()
	defer all.mu.Unlock()
	all.lastID++
	r.ID, all.running[all.lastID], st.running = all.lastID, r, r
	if b := s.backend; b != nil {
		b.last = r.Query
		b.status.Store(int32(busy))
	}
	return ctx
}

func (db *Database) finish(r *running, err error) {
	r.cancel()
	q := r.Query
	if q.Elapsed = time.Since(q.Started); err != nil {
		cause := sqlerr.From(err)
		q.Err = &sqlerr.Error{Code: cause.Code, Message: shortened(cause.Message)}
	}
	all := &db.activity
	all.mu.Lock()
	delete(all.running, q.ID)
	if len(all.recent) < recentQueries {
		all.recent = append(all.recent, q)
	} else {
		all.recent[all.ended%recentQueries] = q
	}
	all.ended++
	observers := all.observers
	all.mu.Unlock()
	for _, observe := range observers {
		observe(q)
	}
}

// Observe has f called as each statement ends, on that statement's goroutine.
func (db *Database) Observe(f func(Query)) {
	db.activity.mu.Lock()
	defer db.activity.mu.Unlock()
	db.activity.observers = append(slices.Clip(db.activity.observers), f)
}

func (st *statement) shownText() string {
	switch st.tree.Node.(type) {
	case *ast.Node_CreateRoleStmt:
		return "CREATE ROLE …" // the rest may hold a password
	case *ast.Node_AlterRoleStmt:
		return "ALTER ROLE …"
	case *ast.Node_CreateSubscriptionStmt:
		return "CREATE SUBSCRIPTION …"
	case *ast.Node_AlterSubscriptionStmt:
		return "ALTER SUBSCRIPTION …"
	}
	if st.prepared != nil {
		return parse.WithoutConnections(shortened(st.prepared.SQL))
	}
	return parse.WithoutConnections(shortened(cmp.Or(st.sql, "COPY …")))
}

// shortened returns a text that keeps no large script alive.
func shortened(text string) string {
	if text = strings.TrimSpace(text); len(text) > maxShownSQL {
		return strings.ToValidUTF8(text[:maxShownSQL], "") + "…"
	}
	return strings.Clone(text)
}

// CancelQuery cancels a statement of any session, and reports whether it was running.
func (s *Session) CancelQuery(id int64) (bool, error) {
	s.db.activity.mu.Lock()
	r := s.db.activity.running[id]
	s.db.activity.mu.Unlock()
	if r == nil {
		return false, nil
	}
	if r.User != s.user {
		if err := s.NeedSuperuser("cancel another user's query"); err != nil {
			return false, err
		}
	}
	r.cancel()
	return true, nil
}

// Stats is how busy a database is.
type Stats struct {
	Sessions, Transactions  int64
	Running, Queued         int
	MemoryUsed, MemoryLimit int64
	// CacheBytes is the part of MemoryUsed that joins keep between queries.
	CacheBytes int64
	// TempBytes is what running queries have spilled.
	TempBytes int64
	// Jobs are those that brokers have open on this node.
	Jobs int64
}

// Stats returns the present figures.
func (db *Database) Stats() Stats {
	s := Stats{
		Sessions: db.sessions.Load(), Transactions: db.store.OpenTransactions(), Queued: db.queue.Waiting(), Jobs: db.jobs.Load(),
		MemoryUsed: db.budget.Used(), MemoryLimit: db.budget.Limit(), CacheBytes: db.joins.Bytes(), TempBytes: db.disk.Used(),
	}
	db.activity.mu.Lock()
	defer db.activity.mu.Unlock()
	s.Running = max(len(db.activity.running)-s.Queued, 0)
	return s
}

func init() {
	defineSystemTable("sys.queries", "id bigint, user_name text, application text, state text, started timestamptz, elapsed_ms float8, error_code text, error text, query text", listQueries)
}

func listQueries(a *attempt, add addRow) {
	all, states := &a.db.activity, map[int64]string{}
	all.mu.Lock()
	queries := slices.Clone(all.recent)
	for id, r := range all.running {
		q := r.Query
		q.Elapsed, states[id] = time.Since(q.Started), map[bool]string{false: "running", true: "queued"}[r.queued.Load()]
		queries = append(queries, q)
	}
	all.mu.Unlock()
	slices.SortFunc(queries, func(a, b Query) int { return cmp.Compare(a.ID, b.ID) })
	seesAll := a.IsSuperuser()
	for _, q := range queries {
		state, failure := cmp.Or(states[q.ID], "finished"), cmp.Or(q.Err, new(sqlerr.Error))
		if failure.Code == sqlerr.QueryCanceled {
			state = "cancelled"
		} else if q.Err != nil {
			state = "failed"
		}
		if seesAll || q.User == a.user {
			add(intValue(q.ID), textValue(q.User), textOrNull(q.Application), textValue(state), intValue(q.Started.UnixMicro()),
				types.Value{Float: float64(q.Elapsed.Microseconds()) / 1000}, textOrNull(string(failure.Code)), textOrNull(failure.Message), textValue(q.SQL))
		}
	}
}
