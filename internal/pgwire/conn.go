package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	// maxMessageBytes grows with the setting max_statement_bytes.
	maxMessageBytes = 64 << 20
	// envelopeBytes lets a statement that is just too long fail alone, without its connection.
	envelopeBytes = 1 << 20
	// farewellTime is how long a client that does not read can delay the end of its connection.
	farewellTime = time.Second
)

type conn struct {
	stream
	server    *server
	serving   context.Context // ends when the server stops, or at terminate
	terminate context.CancelFunc
	watch     *watch
	id        uint32
	secret    []byte

	session  *engine.Session
	portals  map[string]*portal
	reported [len(reportedSettings)]string
	skipping bool   // an extended query has failed, so messages count for nothing until Sync
	sql      string // in which an error's position lies
	rows     rowWriter
	// These are decoded into, so that a prepared query need not allocate them.
	bindMessage     pgproto3.Bind
	describeMessage pgproto3.Describe
}

func (s *server) newConn(ctx context.Context, socket net.Conn) *conn {
	ctx, terminate := context.WithCancel(ctx)
	c := &conn{server: s, serving: ctx, terminate: terminate, portals: map[string]*portal{}}
	c.use(socket)
	c.watch, c.rows.stream = newWatch(ctx, &c.stream), &c.stream
	return c
}

func (c *conn) serve() {
	defer c.terminate()
	raw := c.socket
	_ = raw.SetDeadline(time.Now().Add(startupTime))
	defer context.AfterFunc(c.serving, func() {
		_ = raw.SetReadDeadline(time.Now())
		_ = raw.SetWriteDeadline(time.Now().Add(farewellTime))
	})()
	defer c.close()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // rows may point into a mapped file
	if err := c.start(); err != nil {
		_ = c.breakWith(err)
	}
	for c.broken == nil && c.serving.Err() == nil {
		kind, body, err := c.receive(c.messageLimit())
		if err == nil && (!c.skipping || kind == 'S' || kind == 'X') {
			c.handle(kind, body)
		}
	}
}

func (c *conn) messageLimit() int {
	return max(maxMessageBytes, c.session.Limits().StatementBytes) + envelopeBytes
}

// close frees all that the connection holds, and tells the client why if it is our doing.
func (c *conn) close() {
	if cause := recover(); cause != nil {
		c.broken = sqlerr.OfPanic(cause)
	}
	c.watch.close()
	if c.session != nil {
		c.closePortals()
		c.session.Close()
	}
	c.server.dismiss(c)
	var cause *sqlerr.Error
	if errors.As(c.broken, &cause) {
		c.server.Log.Warn("closed a connection", "client", c.socket.RemoteAddr(), "error", cause)
	} else if c.serving.Err() != nil {
		cause = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
	}
	if cause != nil {
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTime))
		c.sendError("FATAL", cause)
	}
	_ = c.socket.Close()
}

func (c *conn) handle(kind byte, body []byte) {
	var err error
	c.sql = ""
	switch kind {
	case 'Q':
		err = c.query(body)
	case 'P':
		err = c.parse(body)
	case 'B':
		err = c.bind(body)
	case 'D':
		err = c.describe(body)
	case 'E':
		err = c.execute(body)
	case 'C':
		err = c.closeNamed(body)
	case 'S':
		c.skipping, err = false, c.session.EndImplicit()
	case 'H':
		err = c.flush()
	case 'F':
		err = sqlerr.Unsupported("the function call message")
	case 'd', 'c', 'f': // what is left of a COPY that has failed
	case 'X':
		err = c.breakWith(io.EOF)
	default:
		err = c.breakWith(violation("invalid frontend message type %d", kind))
	}
	if c.broken != nil || err != nil && c.serving.Err() != nil {
		return
	}
	endsTurn := kind == 'Q' || kind == 'S' || kind == 'F'
	if err != nil {
		c.session.Fail()
		c.skipping = !endsTurn
		c.sendError("ERROR", sqlerr.From(err))
	}
	if endsTurn {
		c.ready()
	}
	_ = c.flushIfFull() // a failure ends the loop
}

// query runs the statements of a simple query.
func (c *conn) query(body []byte) error {
	var m pgproto3.Query
	if err := c.decode(&m, body); err != nil {
		return err
	}
	c.sql = m.String
	c.session.Forget("")
	c.closePortal("")
	ctx := c.watch.begin()
	defer c.watch.end()
	ran, err := c.session.RunScript(ctx, m.String, &receiver{conn: c, describes: true})
	if err == nil && !ran {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	return err
}

// reportedSettings are those whose values a client is told, at first and as they change.
var reportedSettings = [...]struct{ name, key string }{
	{"application_name", "application_name"}, {"TimeZone", "timezone"}, {"default_transaction_read_only", "default_transaction_read_only"},
	{"search_path", "search_path"},
}

// ready ends the server's turn.
func (c *conn) ready() {
	c.closePortalsIfIdle()
	c.session.AwaitClient()
	for i, setting := range reportedSettings {
		if value := c.session.Setting(setting.key); value != c.reported[i] {
			c.reported[i] = value
			c.send(&pgproto3.ParameterStatus{Name: setting.name, Value: value})
		}
	}
	start := c.open('Z')
	c.out = append(c.out, byte(c.session.Status()))
	c.seal(start)
	_ = c.flush() // a failure ends the loop
}

func (c *conn) sendError(severity string, e *sqlerr.Error) {
	m := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code), Message: fieldText(e.Message), Detail: fieldText(e.Detail), Hint: fieldText(e.Hint),
	}
	if e.Code == sqlerr.InternalError {
		sql := c.sql
		if parse.MayHoldPassword(sql) {
			sql = "…"
		}
		c.server.Log.Error(e.Message, "sql", sql, "detail", e.Detail)
		m.Detail = "The server's log has more."
	}
	if e.Position > 0 && e.Position <= len(c.sql)+1 {
		m.Position = int32(utf8.RuneCountInString(c.sql[:e.Position-1])) + 1
	}
	c.send(m)
	_ = c.flush() // a failure ends the loop
}

// fieldText makes a message fit to send, as it may quote any bytes that a client gave.
func fieldText(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", `\0`), "\uFFFD")
}
