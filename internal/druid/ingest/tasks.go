// Package ingest owns Druid's batch tasks and Kafka supervisors: their specs as statements,
// the files that they may read, and their status. A supervisor is a subscription that holds its spec.
package ingest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/joda"
)

const (
	maxUnfinished = 100
	maxRemembered = 1000
)

// Tasks runs tasks one at a time, in the order given, and remembers the latest.
type Tasks struct {
	db      *engine.Database
	allowed Directories
	log     *slog.Logger
	ctx     context.Context

	mu         sync.Mutex
	tasks      []*task
	unfinished int
	last       chan struct{} // closed when all tasks so far have ended
}

type task struct {
	Status
	user   string
	cancel context.CancelFunc
}

// A Status is where a task stands.
type Status struct {
	ID           string `json:"id"`
	GroupID      string `json:"groupId"`
	Type         string `json:"type"`
	Created      string `json:"createdTime"`
	Queued       string `json:"queueInsertionTime"`
	StatusCode   string `json:"statusCode"`
	Status       string `json:"status"`
	RunnerStatus string `json:"runnerStatusCode"`
	Duration     int64  `json:"duration"`
	Location     struct {
		Host    *string `json:"host"`
		Port    int     `json:"port"`
		TLSPort int     `json:"tlsPort"`
	} `json:"location"`
	DataSource string  `json:"dataSource"`
	Error      *string `json:"errorMsg"`
}

const running = "RUNNING"

// NewTasks returns a runner whose tasks are cancelled when ctx ends.
func NewTasks(ctx context.Context, db *engine.Database, allowed Directories, log *slog.Logger) *Tasks {
	t := &Tasks{db: db, allowed: allowed, log: log, ctx: ctx, last: make(chan struct{})}
	close(t.last)
	return t
}

// Wait returns when all the tasks so far have ended.
func (t *Tasks) Wait() {
	t.mu.Lock()
	last := t.last
	t.mu.Unlock()
	<-last
}

// Submit checks a task, queues it to run with the rights of the session's user, and returns its id.
func (t *Tasks) Submit(s *engine.Session, request spec.Value) (id string, err error) {
	j, err := readJob(request, s, t.allowed)
	if err != nil {
		return "", err
	}
	now := string(joda.AppendISO(nil, time.Now().UnixMicro(), time.UTC))
	if j.id == "" {
		j.id = strings.Join([]string{request.Type(), j.table.Name, strings.ToLower(rand.Text()[:8]), now}, "_")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.find(j.id) != nil:
		return "", druid.WithStatus(http.StatusConflict, sqlerr.New(sqlerr.DuplicateObject, "task %q already exists", j.id))
	case t.unfinished == maxUnfinished:
		return "", sqlerr.New(sqlerr.TooManyConnections, "%d tasks are waiting already", maxUnfinished)
	case len(t.tasks) == maxRemembered:
		oldest := slices.IndexFunc(t.tasks, func(k *task) bool { return k.StatusCode != running })
		t.tasks = slices.Delete(t.tasks, oldest, oldest+1)
	}
	k := &task{user: s.User(), Status: Status{
		ID: j.id, GroupID: j.id, Type: request.Type(), Created: now, Queued: now, DataSource: j.table.Name,
		StatusCode: running, Status: running, RunnerStatus: "WAITING", Duration: -1,
	}}
	k.Location.Port, k.Location.TLSPort = -1, -1
	ctx, cancel := context.WithCancel(t.ctx)
	earlier, ended := t.last, make(chan struct{})
	k.cancel, t.last, t.tasks = cancel, ended, append(t.tasks, k)
	t.unfinished++
	go func() {
		defer close(ended)
		defer cancel()
		t.run(ctx, k, j, earlier)
		<-earlier // if it was shut down as it waited
	}()
	return j.id, nil
}

func (t *Tasks) run(ctx context.Context, k *task, j *job, earlier <-chan struct{}) {
	var err error
	started := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			t.log.Error("internal error", "task", j.id, "error", cause, "stack", string(debug.Stack()))
			err = sqlerr.New(sqlerr.InternalError, "internal error: %v", cause)
		}
		t.finish(k, time.Since(started), err)
	}()
	select {
	case <-ctx.Done():
		err = ctx.Err()
		return
	case <-earlier:
	}
	t.mu.Lock()
	k.RunnerStatus, started = running, time.Now()
	t.mu.Unlock()
	s := t.db.NewSessionFor(k.user)
	defer s.Close()
	err = j.run(ctx, s)
}

func (t *Tasks) finish(k *task, elapsed time.Duration, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unfinished--
	if k.StatusCode = "SUCCESS"; err != nil {
		k.StatusCode, k.Error = "FAILED", new(druid.Describe(err))
	}
	k.Status.Status, k.RunnerStatus, k.Duration = k.StatusCode, "NONE", elapsed.Milliseconds()
	t.log.Info("task ended", "id", k.ID, "status", k.StatusCode, "error", err)
}

func (t *Tasks) find(id string) *task {
	if at := slices.IndexFunc(t.tasks, func(k *task) bool { return k.ID == id }); at >= 0 {
		return t.tasks[at]
	}
	return nil
}

// Status reports on a task of the session's user, or for a superuser of anyone.
func (t *Tasks) Status(s *engine.Session, id string) (status Status, err error) {
	err = t.with(s, id, func(k *task) { status = k.Status })
	return status, err
}

// Shutdown cancels a task, which then changes nothing unless it has committed.
func (t *Tasks) Shutdown(s *engine.Session, id string) error {
	return t.with(s, id, func(k *task) { k.cancel() })
}

func (t *Tasks) with(s *engine.Session, id string, use func(*task)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	k := t.find(id)
	if k == nil {
		return druid.NotFound("task", id)
	}
	if k.user != s.User() {
		if err := s.NeedSuperuser("see or stop another user's task"); err != nil {
			return err
		}
	}
	use(k)
	return nil
}
