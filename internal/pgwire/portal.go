package pgwire

import (
	"bytes"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A portal is a statement with its arguments. It lasts until its transaction ends.
type portal struct {
	prepared  *engine.Prepared
	arguments []engine.Argument
	formats   formats
	out       receiver
	tag       string // set once it has run to its end

	// These serve a client that takes some rows at a time.
	cursor *engine.Cursor
	batch  *vector.Batch
	next   int
}

func (c *conn) portal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `portal "%s" does not exist`, name)
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil && p.cursor != nil {
		p.cursor.Close()
	}
	delete(c.portals, name)
}

func (c *conn) closePortals() {
	for name := range c.portals {
		c.closePortal(name)
	}
}

func (c *conn) closePortalsIfIdle() {
	if c.session.Status() == engine.Idle {
		c.closePortals()
	}
}

func (c *conn) execute(body []byte) error {
	given, rest, _ := bytes.Cut(body, []byte{0})
	if len(rest) != 4 {
		return c.breakWith(violation("invalid format of an Execute message"))
	}
	name, limit := string(given), int(int32(be.Uint32(rest)))
	p, err := c.portal(name)
	if err != nil {
		return err
	}
	c.sql = p.prepared.SQL
	// A statement that Sync follows is a transaction of its own, which the engine
	// can run again if it loses a race. No client waits for an answer before it has
	// sent Sync or Flush, so there is always a next message to look at.
	if c.peekKind() != 'S' {
		c.session.BeginImplicit()
	}
	ctx := c.watch.begin()
	defer c.watch.end()
	switch started := p.tag != "" || p.cursor != nil; {
	case p.prepared.Empty():
		c.send(&pgproto3.EmptyQueryResponse{})
	case started && c.session.Status() == engine.Failed:
		err = engine.InFailedBlock()
	case p.tag != "" && p.prepared.HasRows:
		c.complete(recounted(p.tag, 0))
	case p.tag != "":
		err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
	case started || limit > 0 && p.prepared.HasRows:
		err = c.fetch(ctx, p, limit)
	default:
		p.out = receiver{conn: c, formats: p.formats}
		err = c.session.Execute(ctx, p.prepared, p.arguments, &p.out)
		p.tag = p.out.tag
	}
	if err != nil {
		c.closePortal(name)
	}
	return err
}

// fetch sends a portal's next rows, all of them unless limit is positive.
func (c *conn) fetch(ctx context.Context, p *portal, limit int) (err error) {
	if p.cursor == nil {
		p.cursor = c.session.Open(ctx, p.prepared, p.arguments)
	}
	if limit <= 0 {
		limit = math.MaxInt
	}
	for sent := 0; sent < limit; {
		if p.batch == nil || p.next == p.batch.Len {
			if p.batch, err = p.cursor.Next(); err != nil {
				return err
			}
			p.next = 0
		}
		if p.batch == nil {
			p.tag = p.cursor.Tag
			c.complete(recounted(p.tag, sent))
			return nil
		}
		n := min(limit-sent, p.batch.Len-p.next)
		c.rows.start(p.cursor.Fields, p.formats, c.session.Zone())
		if err := c.rows.write(p.batch, p.next, p.next+n); err != nil {
			return err
		}
		p.next, sent = p.next+n, sent+n
	}
	c.send(&pgproto3.PortalSuspended{})
	return nil
}

// recounted gives a tag that has a count the rows of just the last fetch, as PostgreSQL does.
func recounted(tag string, rows int) string {
	if at := strings.LastIndexByte(tag, ' '); at >= 0 {
		return tag[:at+1] + strconv.Itoa(rows)
	}
	return tag
}

func (c *conn) complete(tag string) {
	start := c.open('C')
	c.out = append(append(c.out, tag...), 0)
	c.seal(start)
}
