// Package pgwire owns PostgreSQL's protocol, versions 3.0 and 3.2, from the
// server's side. What a statement means is the engine's affair.
//
// A connection is one goroutine that reads a message, runs it and writes the
// answer. A query writes its rows itself, so a slow client holds it back.
package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Options configures Serve. All but TLS must be set.
type Options struct {
	// Database is the name that clients must ask for.
	Database       string
	Users          Authenticator
	MaxConnections int
	// TLS, unless nil, is offered to clients that ask for it.
	TLS *tls.Config
	Log *slog.Logger
}

const (
	// spareSockets lets cancel requests and refusals through when the server is full.
	spareSockets = 256
	// acceptPause follows a failure to accept, such as a lack of file descriptors.
	acceptPause = 100 * time.Millisecond
)

type server struct {
	Options
	db *engine.Database

	mu     sync.Mutex
	conns  map[uint32]*conn // those that have a session, by the number that cancels them
	lastID uint32
}

// Serve answers connections until ctx ends. It then closes the listener, cancels
// the queries, rolls back the transactions, and returns when all have ended.
func Serve(ctx context.Context, listener net.Listener, db *engine.Database, options Options) {
	s := &server{Options: options, db: db, conns: map[uint32]*conn{}}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var serving sync.WaitGroup
	defer serving.Wait()
	sockets := make(chan struct{}, options.MaxConnections+spareSockets)
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.Log.Error("could not accept a connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		select {
		case sockets <- struct{}{}:
			serving.Go(func() {
				s.newConn(ctx, socket).serve()
				<-sockets
			})
		default:
			_ = socket.Close()
		}
	}
}

// admit counts a connection, and gives it the number and secret that cancel its query.
func (s *server) admit(c *conn, secretBytes int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) >= s.MaxConnections {
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already: --max-connections is %d", s.MaxConnections)
	}
	for c.id == 0 || s.conns[c.id] != nil {
		s.lastID = s.lastID%math.MaxInt32 + 1
		c.id = s.lastID
	}
	c.secret = make([]byte, secretBytes)
	_, _ = rand.Read(c.secret) // never fails
	s.conns[c.id] = c
	return nil
}

func (s *server) dismiss(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
}

func (s *server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[id]; c != nil && subtle.ConstantTimeCompare(c.secret, secret) == 1 {
		c.watch.interrupt()
	}
}
