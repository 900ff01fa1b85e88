package engine

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// A Backend is a session as PostgreSQL's clients know it, by the number of its connection.
type Backend struct {
	PID int64
	// Cancel ends the running statement, and Terminate the connection. Any goroutine may call them.
	Cancel, Terminate func()

	user    string
	started time.Time
	status  atomic.Int32 // a Status, or busy
	last    Query        // guarded by activity.mu
}

const busy Status = 0

// Serve lists the session in pg_stat_activity until it is closed.
func (s *Session) Serve(b *Backend) {
	b.user, b.started, b.last.Application, s.backend = s.user, time.Now(), s.settings.applicationName, b
	all := &s.db.activity
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.backends == nil {
		all.backends = map[int64]*Backend{}
	}
	all.backends[b.PID] = b
}

// AwaitClient notes that a session which Serves has answered all that it was sent.
func (s *Session) AwaitClient() { s.backend.status.Store(int32(s.Status())) }

func (s *Session) unlistBackend() {
	if s.backend != nil {
		s.db.activity.mu.Lock()
		defer s.db.activity.mu.Unlock()
		delete(s.db.activity.backends, s.backend.PID)
	}
}

// ProcessID implements expr.Objects.
func (a *attempt) ProcessID() int64 {
	if a.backend == nil {
		return 0
	}
	return a.backend.PID
}

// SignalBackend implements expr.Actions.
func (a *attempt) SignalBackend(pid int64, terminate bool) (bool, error) {
	a.db.activity.mu.Lock()
	b := a.db.activity.backends[pid]
	a.db.activity.mu.Unlock()
	if b == nil {
		return false, nil
	}
	if b.user != a.user {
		if err := a.NeedSuperuser("cancel or end another user's connection"); err != nil {
			return false, err
		}
	}
	if terminate {
		b.Terminate()
	} else {
		b.Cancel()
	}
	return true, nil
}

func init() {
	defineSystemTable("pg_catalog.pg_stat_activity", `datid bigint, datname text, pid int4, usesysid bigint, usename text, application_name text,
		backend_start timestamptz, query_start timestamptz, state text, query text, backend_type text`, listBackends)
}

func listBackends(a *attempt, add addRow) {
	states := map[Status]string{busy: "active", Idle: "idle", InBlock: "idle in transaction", Failed: "idle in transaction (aborted)"}
	all, seesAll := &a.db.activity, a.IsSuperuser()
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, pid := range slices.Sorted(maps.Keys(all.backends)) {
		if b := all.backends[pid]; seesAll || b.user == a.user {
			add(intValue(expr.DatabaseOID), databaseName, intValue(pid), intValue(a.userOID(b.user)), textValue(b.user), textValue(b.last.Application),
				intValue(b.started.UnixMicro()), types.Value{Int: b.last.Started.UnixMicro(), Null: b.last.Started.IsZero()},
				textValue(states[Status(b.status.Load())]), textValue(b.last.SQL), textValue("client backend"))
		}
	}
}
