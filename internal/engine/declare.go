package engine

import (
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// The options of DECLARE, as PostgreSQL's grammar numbers them.
const (
	binaryCursor = 1 << 0
	scrollCursor = 1 << 1
	heldCursor   = 1 << 5
)

// A declared cursor is a query that waits, on the snapshot of its DECLARE.
type declared struct {
	sql     string
	fields  []format.Field
	created time.Time
	hold    bool
	// depth is how many savepoints there were, plus 1; 0 once its transaction has committed.
	depth int

	// mu keeps the idle timer out while the cursor is in use.
	mu       sync.Mutex
	cursor   *Cursor // nil once it has been idle too long
	idle     *time.Timer
	batch    *vector.Batch
	next     int
	position int64
	selector vector.Selector
}

func (s *Session) declare(ctx context.Context, st *statement, n *ast.DeclareCursorStmt) error {
	d := &declared{sql: st.shownText(), created: time.Now(), hold: n.Options&heldCursor != 0}
	switch {
	case n.Options&(binaryCursor|scrollCursor) != 0:
		return sqlerr.Unsupported("a BINARY or SCROLL cursor").WithHint("To page backwards, use OFFSET by key with a reversed ORDER BY.")
	case s.cursors[n.Portalname] != nil:
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, n.Portalname)
	case s.block == nil && !d.hold:
		return sqlerr.New(sqlerr.NoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks").WithHint("Or declare it WITH HOLD.")
	}
	snapshot, now := s.state(), d.created
	if s.block != nil {
		snapshot, now, d.depth = s.blockTransaction().View(), s.block.started, len(s.block.savepoints)+1
	}
	a := s.newAttempt(ctx, snapshot, now, true)
	a.listed = st.running
	bound, err := a.bind(&statement{tree: n.Query, arguments: st.arguments}, nil)
	if err != nil {
		return err
	}
	q := bound.(*bind.Query)
	d.fields, d.cursor = q.Fields, s.open(context.Background(), func(ctx context.Context, out Receiver) error {
		defer runtime.KeepAlive(snapshot)
		a.ctx = ctx
		return sqlerr.Guard(func() error {
			_, err := a.query(q, out)
			return err
		})
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	s.cursors[n.Portalname] = d
	d.rest(s.settings.cursorIdle)
	return nil
}

// rest starts the idle time, unless that is 0.
func (d *declared) rest(limit time.Duration) {
	if limit == 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(limit, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.idle == timer {
			d.end()
		}
	})
	d.idle = timer
}

func (d *declared) wake() {
	if d.idle != nil {
		d.idle.Stop()
		d.idle = nil
	}
}

func (d *declared) end() {
	if d.wake(); d.cursor != nil {
		d.cursor.Close()
		d.cursor, d.batch, d.selector = nil, nil, vector.Selector{}
	}
}

func (s *Session) findCursor(name string) (*declared, error) {
	if d := s.cursors[name]; d != nil {
		return d, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `cursor "%s" does not exist`, name)
}

// CursorFields returns the columns of a cursor that DECLARE made, if there is one.
func (s *Session) CursorFields(name string) (_ []format.Field, exists bool) {
	if d := s.cursors[name]; d != nil {
		return d.fields, true
	}
	return nil, false
}

func (s *Session) closeCursors(test func(name string, d *declared) bool) {
	for name, d := range s.cursors {
		if test(name, d) {
			d.mu.Lock()
			d.end()
			d.mu.Unlock()
			delete(s.cursors, name)
		}
	}
}

func (s *Session) closeAllCursors() { s.closeCursors(func(string, *declared) bool { return true }) }

func (s *Session) closeCursor(name string) (tag string, err error) {
	if name == "" {
		s.closeAllCursors()
		return "CLOSE CURSOR ALL", nil
	}
	_, err = s.findCursor(name)
	s.closeCursors(func(other string, _ *declared) bool { return other == name })
	return "CLOSE CURSOR", err
}

// fetch runs FETCH or MOVE.
func (s *Session) fetch(ctx context.Context, n *ast.FetchStmt, p *Prepared, out Receiver) (tag string, err error) {
	d, err := s.findCursor(n.Portalname)
	if err != nil {
		return "", err
	}
	if tag = "FETCH "; n.Ismove {
		tag, out = "MOVE ", Discard{}
	} else if err := p.check(&bind.Query{Fields: d.fields}); err != nil {
		return "", err
	}
	rows, err := d.fetch(ctx, n, out, s.settings.cursorIdle)
	return tag + strconv.FormatInt(rows, 10), err
}

func (d *declared) fetch(ctx context.Context, n *ast.FetchStmt, out Receiver, idleLimit time.Duration) (rows int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cursor == nil {
		return 0, sqlerr.New(sqlerr.InvalidCursorName, `cursor "%s" has ended, as it failed or was idle for longer than cursor_idle_timeout`, n.Portalname)
	}
	skip, count := int64(0), n.HowMany
	switch n.Direction {
	case ast.FetchDirection_FETCH_ABSOLUTE:
		skip, count = n.HowMany-d.position-1, 1
	case ast.FetchDirection_FETCH_RELATIVE:
		skip, count = n.HowMany-1, 1
	case ast.FetchDirection_FETCH_BACKWARD:
		count = -max(count, math.MinInt64+1)
	}
	if skip < 0 || count <= 0 {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward")
	}
	d.wake()
	defer context.AfterFunc(ctx, d.cursor.cancel)()
	if err = out.Columns(d.fields); err == nil {
		_, err = d.send(skip, Discard{})
	}
	if err == nil {
		rows, err = d.send(count, out)
	}
	if d.rest(idleLimit); err != nil {
		d.end()
	}
	return rows, err
}

func (d *declared) send(count int64, out Receiver) (sent int64, err error) {
	for sent < count && err == nil {
		if d.batch == nil || d.next == d.batch.Len {
			if d.batch, err = d.cursor.next(); d.batch == nil {
				break
			}
			d.next = 0
		}
		n := int(min(count-sent, int64(d.batch.Len-d.next)))
		err = out.Batch(d.selector.Keep(d.batch, vector.Identity(d.next + n)[d.next:]))
		d.next, d.position, sent = d.next+n, d.position+int64(n), sent+int64(n)
	}
	return sent, err
}

func init() {
	defineSystemTable("pg_catalog.pg_cursors", "name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool, creation_time timestamptz", func(a *attempt, add addRow) {
		for _, name := range slices.Sorted(maps.Keys(a.cursors)) {
			d := a.cursors[name]
			add(textValue(name), textValue(d.sql), types.BoolValue(d.hold), types.BoolValue(false), types.BoolValue(false), intValue(d.created.UnixMicro()))
		}
	})
}
