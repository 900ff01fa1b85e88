package console

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	tabIdleTime = 30 * time.Minute
	// maxTabs is for one user.
	maxTabs = 32
)

// An Owner is a user, and the token of its login if it needed one.
type Owner struct{ User, Token string }

// Tabs holds the open tabs of a server. It is safe for concurrent use.
type Tabs struct {
	db  *engine.Database
	log *slog.Logger

	mu   sync.Mutex
	open []*Tab // the least recently asked for comes first
	live sync.WaitGroup
}

// NewTabs returns a set that the caller closes.
func NewTabs(db *engine.Database, log *slog.Logger) *Tabs {
	return &Tabs{db: db, log: log}
}

// A Tab is a session that lasts from one request to the next, with its results.
type Tab struct {
	ID    string
	owner Owner
	tabs  *Tabs
	ctx   context.Context
	// Close has the tab cancel its work, roll back and free all that it holds.
	Close context.CancelFunc
	idle  *time.Timer

	// turn is full while a request uses the fields below it.
	turn       chan struct{}
	session    *engine.Session
	configured bool // whether a statement has set, prepared or declared anything
	results    map[int]*result
	lastResult int
	upload     *upload

	mu        sync.Mutex
	interrupt context.CancelFunc // of the request whose turn it is
	downloads map[string]*Download
}

// Open starts a tab. If its user has too many, the one that has waited longest ends.
func (all *Tabs) Open(owner Owner) (*Tab, error) {
	t := &Tab{
		ID: rand.Text(), owner: owner, tabs: all, turn: make(chan struct{}, 1), session: all.db.NewSessionFor(owner.User),
		results: map[int]*result{}, downloads: map[string]*Download{},
	}
	if err := t.session.Configure("application_name", "console"); err != nil {
		t.session.Close()
		return nil, err
	}
	t.ctx, t.Close = context.WithCancel(context.Background())
	t.idle = time.AfterFunc(tabIdleTime, t.Close)
	all.mu.Lock()
	defer all.mu.Unlock()
	own := slices.DeleteFunc(slices.Clone(all.open), func(other *Tab) bool { return other.owner.User != owner.User || other.ctx.Err() != nil })
	if len(own) >= maxTabs {
		own[0].Close()
	}
	all.open = append(all.open, t)
	all.live.Go(t.freeWhenClosed)
	return t, nil
}

func (t *Tab) freeWhenClosed() {
	<-t.ctx.Done()
	t.turn <- struct{}{} // for good
	t.idle.Stop()
	for _, r := range t.results {
		r.Close()
	}
	t.upload.remove()
	t.session.Close()
	t.tabs.mu.Lock()
	defer t.tabs.mu.Unlock()
	t.tabs.open = slices.DeleteFunc(t.tabs.open, func(other *Tab) bool { return other == t })
}

func errTabEnded() error {
	return sqlerr.New(sqlerr.ConnectionDoesNotExist, "the console's session has ended").
		WithDetail("A session ends when the server stops, or after %.0f minutes without use.", tabIdleTime.Minutes())
}

// Find returns a tab to its owner, and to nobody else.
func (all *Tabs) Find(owner Owner, id string) (*Tab, error) {
	return all.find(func(t *Tab) bool { return t.ID == id && t.owner == owner })
}

func (all *Tabs) find(wanted func(*Tab) bool) (*Tab, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	at := slices.IndexFunc(all.open, wanted)
	if at < 0 || all.open[at].ctx.Err() != nil {
		return nil, errTabEnded()
	}
	t := all.open[at]
	all.open = append(slices.Delete(all.open, at, at+1), t)
	return t, nil
}

// CloseOf ends the tabs of one login.
func (all *Tabs) CloseOf(owner Owner) { all.closeIf(func(t *Tab) bool { return t.owner == owner }) }

// Close ends all tabs, once no more can be opened, and waits until they are freed.
func (all *Tabs) Close() {
	all.closeIf(func(*Tab) bool { return true })
	all.live.Wait()
}

func (all *Tabs) closeIf(test func(*Tab) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, t := range all.open {
		if test(t) {
			t.Close()
		}
	}
}

// use waits for the tab's turn and does some work, which Cancel and Close interrupt.
func (t *Tab) use(ctx context.Context, work func(context.Context) error) error {
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-t.ctx.Done():
		return errTabEnded()
	}
	defer func() { <-t.turn }()
	if t.ctx.Err() != nil {
		return errTabEnded()
	}
	t.idle.Stop()
	defer t.idle.Reset(tabIdleTime)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	t.mu.Lock()
	t.interrupt = cancel
	t.mu.Unlock()
	return work(ctx)
}

// Cancel interrupts what the tab is doing, if anything.
func (t *Tab) Cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.interrupt != nil {
		t.interrupt()
	}
}

// Progress returns the share of the running query that is done, from 0 to 1.
func (t *Tab) Progress() float64 { return t.session.Progress() }
