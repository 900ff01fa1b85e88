package engine

import (
	"context"
	"io"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A Cursor is a statement that gives its rows when asked, and waits in between.
// Its session may run other statements while it waits, and is closed after it.
//
// The statement has a goroutine of its own, which touches the session only while
// the caller is inside Next or Close.
type Cursor struct {
	// Fields is set by the first Next, and Tag by the last.
	Fields []format.Field
	Tag    string

	session *Session
	run     func() error
	cancel  context.CancelFunc
	batches chan *vector.Batch // closed when the statement has ended
	resume  chan struct{}      // closed to make it end
	started bool
	ended   bool
	err     error
}

// Open returns a cursor that will Execute a statement. The caller closes it.
func (s *Session) Open(ctx context.Context, p *Prepared, arguments []Argument) *Cursor {
	return s.open(ctx, func(ctx context.Context, out Receiver) error { return s.execute(ctx, p, arguments, out) })
}

// OpenText returns a cursor that will Run a statement. The caller closes it.
func (s *Session) OpenText(ctx context.Context, sql string) *Cursor {
	return s.open(ctx, func(ctx context.Context, out Receiver) error { return s.runText(ctx, sql, out) })
}

func (s *Session) open(ctx context.Context, run func(context.Context, Receiver) error) *Cursor {
	c := &Cursor{session: s, batches: make(chan *vector.Batch), resume: make(chan struct{})}
	ctx, c.cancel = context.WithCancel(ctx)
	c.run = func() error { return run(ctx, cursorReceiver{Cursor: c}) }
	return c
}

// Next returns a batch that is valid until the next call, or nil at the end.
func (c *Cursor) Next() (*vector.Batch, error) {
	failedBefore := c.ended
	b, err := c.next()
	if err != nil && !failedBefore {
		c.err = c.session.settle(err)
	}
	if b == nil {
		return nil, c.err
	}
	return b, nil
}

func (c *Cursor) next() (*vector.Batch, error) {
	switch {
	case c.ended:
		return nil, c.err
	case c.started:
		c.resume <- struct{}{}
	default:
		c.started = true
		go func() {
			defer close(c.batches)
			c.err = c.run()
		}()
	}
	if b := <-c.batches; b != nil {
		return b, nil
	}
	c.cancel()
	c.ended = true
	return nil, c.err
}

// Close ends the statement, and returns once it has. A change that it has made stands.
func (c *Cursor) Close() {
	c.cancel()
	if c.started && !c.ended {
		close(c.resume)
		for range c.batches { // those that were already on their way
		}
		c.err = nil
	}
	c.ended = true
}

type cursorReceiver struct {
	Discard
	*Cursor
}

func (r cursorReceiver) Columns(fields []format.Field) error {
	r.Fields = fields
	return nil
}

func (r cursorReceiver) Batch(b *vector.Batch) error {
	for _, v := range b.Columns {
		v.Narrow() // fetches a view here, where damaged data fails only the statement
	}
	r.batches <- b
	if _, more := <-r.resume; !more {
		return context.Canceled
	}
	return nil
}

func (r cursorReceiver) Done(tag string) error {
	r.Tag = tag
	return nil
}

// Discard is a Receiver that drops a result set, and refuses COPY TO STDOUT.
type Discard struct{}

// Columns implements Receiver.
func (Discard) Columns([]format.Field) error { return nil }

// Batch implements Receiver.
func (Discard) Batch(*vector.Batch) error { return nil }

// Done implements Receiver.
func (Discard) Done(string) error { return nil }

// CopyOut implements Receiver.
func (Discard) CopyOut() io.Writer { return noStdout{} }

type noStdout struct{}

func (noStdout) Write([]byte) (int, error) {
	return 0, sqlerr.Unsupported("COPY TO STDOUT through this interface").WithHint("Use a query, or name a file.")
}
