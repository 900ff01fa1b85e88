package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	confirmEvery = 500 * time.Millisecond
	// silence is longer than the session's wal_sender_timeout, within which a busy server answers.
	silence = 90 * time.Second
)

// A Backlog is changes in the order of their commits.
type Backlog struct {
	Changes []Change
	// Through is a place before which every commit is whole. The last changes may be of a later one.
	Through LSN
	Bytes   int
}

// Add appends what came next.
func (b *Backlog) Add(more Backlog) {
	b.Changes, b.Through, b.Bytes = append(b.Changes, more.Changes...), max(b.Through, more.Through), b.Bytes+more.Bytes
}

// A Stream receives the changes of a slot, and tells the server how far they are stored.
type Stream struct {
	conn      *Conn
	limit     int
	confirmed atomic.Uint64
	running   sync.WaitGroup
	closing   chan struct{}
	arrived   chan struct{}
	taken     chan struct{}

	mu      sync.Mutex
	waiting Backlog
	failure error
}

// Stream starts on the commits from a place on. It stops receiving while about limit bytes
// wait to be taken. The session, which is for Replicating, serves nothing else afterwards.
func (c *Conn) Stream(ctx context.Context, slot string, publications []string, from LSN, limit int) (*Stream, error) {
	names := strings.ReplaceAll(lists.Commas(publications, Identifier), "'", "''") // its grammar has no escapes
	options := pglogrepl.StartReplicationOptions{Mode: pglogrepl.LogicalReplication, PluginArgs: []string{"proto_version '1'", fmt.Sprintf("publication_names '%s'", names)}}
	if err := pglogrepl.StartReplication(ctx, c.PgConn, Identifier(slot), pglogrepl.LSN(from), options); err != nil {
		return nil, c.Failure(ctx, err)
	}
	s := &Stream{conn: c, limit: limit, closing: make(chan struct{}), arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
	s.Confirm(from)
	s.running.Go(func() { s.fail(s.receive()) })
	s.running.Go(func() { s.fail(s.keepConfirming()) })
	return s, nil
}

// Confirm lets the server forget the commits before a place.
func (s *Stream) Confirm(stored LSN) { s.confirmed.Store(uint64(stored)) }

// Close ends the stream, and its session with it.
func (s *Stream) Close() {
	close(s.closing)
	_ = s.conn.Conn().Close() // which ends a read or a write that waits
	s.running.Wait()
}

// Take returns what has arrived. If nothing has, it waits for at most so long.
func (s *Stream) Take(ctx context.Context, patience time.Duration) (Backlog, error) {
	select {
	case <-s.arrived:
	case <-time.After(patience):
	case <-ctx.Done():
		return Backlog{}, ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.waiting
	s.waiting = Backlog{}
	signal(s.taken)
	return b, s.conn.Failure(ctx, s.failure)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Stream) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = err
	}
	signal(s.arrived)
}

// keepConfirming goes on while nothing is taken, or the server would give the session up.
func (s *Stream) keepConfirming() error {
	for {
		select {
		case <-time.After(confirmEvery):
		case <-s.closing:
			return nil
		}
		status := pglogrepl.StandbyStatusUpdate{WALWritePosition: pglogrepl.LSN(s.confirmed.Load()), ReplyRequested: true}
		if err := pglogrepl.SendStandbyStatusUpdate(context.Background(), s.conn.PgConn, status); err != nil {
			return err
		}
	}
}

// receive reads below pgconn, which would write to the connection when a read fails.
func (s *Stream) receive() (err error) {
	defer func() {
		if cause := recover(); cause != nil { // pglogrepl trusts a message's lengths
			err = sqlerr.New(sqlerr.ProtocolViolation, "%s sent a message that cannot be read: %v", s.conn.place, cause)
		}
	}()
	changes := changeReader{layouts: map[uint32]*Layout{}}
	for {
		if err := s.conn.Conn().SetReadDeadline(time.Now().Add(silence)); err != nil {
			return err
		}
		message, err := s.conn.Frontend().Receive()
		switch m := message.(type) {
		case nil:
			return err
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return errors.New("it is shutting down")
		case *pgproto3.CopyData:
			more, err := changes.read(m.Data)
			if err != nil {
				return sqlerr.New(sqlerr.ProtocolViolation, "%s sent a message that cannot be read: %v", s.conn.place, err)
			}
			if !s.put(more) {
				return nil
			}
		}
	}
}

// put reports whether the stream is still open.
func (s *Stream) put(more Backlog) bool {
	for {
		s.mu.Lock()
		s.waiting.Add(more)
		full := s.waiting.Bytes >= s.limit
		s.mu.Unlock()
		if full || more.Through != 0 {
			signal(s.arrived)
		}
		if more = (Backlog{}); !full {
			return true
		}
		select {
		case <-s.taken:
		case <-s.closing:
			return false
		}
	}
}
