// Package druid owns Druid's requests as Tenon's statements: SQL and native queries,
// lookups, and the form of errors. It knows nothing of sockets or routes.
package druid

import (
	"context"
	"io"
	"math"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/tenondb/tenon/internal/druid/native"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Query is a request that has been read, and may be run once.
type Query struct {
	ID string
	// Timeout is 0 for none.
	Timeout     time.Duration
	ContentType string
	// HasHeader says that a SQL result starts with the names of its columns.
	HasHeader bool
	// NextPage, which the caller sets, is given the token of a paged SQL result that
	// has more to come, before anything is written.
	NextPage func(token string)
	// Run writes the reply, and stops at once if out fails. It writes nothing before
	// it has either ended or made a good deal.
	Run func(ctx context.Context, out io.Writer) error
}

// maxIDBytes keeps an id fit for a header.
const maxIDBytes = 1000

// newQuery reads what the contexts of all queries have.
func newQuery(settings spec.Value, idField string) *Query {
	q := &Query{ID: settings.Get(idField).Text(), ContentType: "application/json"}
	if len(q.ID) > maxIDBytes {
		settings.Get(idField).Fail("is longer than %d bytes", maxIDBytes)
	}
	if q.ID == "" {
		q.ID = uuid.NewString()
	}
	q.Timeout = time.Duration(min(settings.Get("timeout").Count(), math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
	return q
}

// Native reads a native query, which is to run in a session.
func Native(s *engine.Session, body []byte) (*Query, error) {
	request, err := spec.Parse(body)
	if err != nil {
		return nil, err
	}
	q := newQuery(request.Get("context"), "queryId")
	compiled, err := native.Compile(request, s.Relation)
	if err != nil {
		return nil, err
	}
	q.Run = func(ctx context.Context, out io.Writer) error {
		return s.RunTree(ctx, engine.Tree{Root: compiled.Tree(), Text: string(body), Druid: true}, compiled.Reply(out))
	}
	return q, nil
}

// Running holds the queries that can be cancelled by id. Its zero value is ready.
type Running struct {
	mu      sync.Mutex
	queries map[*Query]runner
}

type runner struct {
	user   string
	cancel context.CancelFunc
}

// Start lists a query until end is called. The context ends with its timeout or a Cancel.
func (r *Running) Start(ctx context.Context, q *Query, user string) (_ context.Context, end func()) {
	var cancel context.CancelFunc
	if q.Timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, q.Timeout)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queries == nil {
		r.queries = map[*Query]runner{}
	}
	r.queries[q] = runner{user, cancel}
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.queries, q)
		cancel()
	}
}

// Cancel ends all the queries of an id that the session may cancel.
func (r *Running) Cancel(s *engine.Session, id string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := NotFound("query", id)
	for q, running := range r.queries {
		switch {
		case q.ID != id:
		case running.user == s.User() || s.IsSuperuser():
			running.cancel()
			err = nil
		case err != nil:
			err = sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: query %q is another user's", id)
		}
	}
	return err
}
