package pgwire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

var be = binary.BigEndian

const (
	readBytes = 16 << 10
	// flushBytes is how much output waits before it is written unasked.
	flushBytes = 64 << 10
	// keptBytes is the largest buffer that outlasts its message.
	keptBytes = 256 << 10
)

// A stream is the framing of messages on a socket. Its first failure is final.
type stream struct {
	socket net.Conn
	in     *bufio.Reader
	body   []byte
	out    []byte // whole messages, not yet written
	broken error
}

func (s *stream) use(socket net.Conn) {
	s.socket, s.in = socket, bufio.NewReaderSize(socket, readBytes)
}

// breakWith ends the connection. If the cause has a SQLSTATE, the client is told.
func (s *stream) breakWith(cause error) error {
	if s.broken == nil {
		s.broken = cause
	}
	return s.broken
}

func violation(cause string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, cause, args...)
}

// peekKind waits for the next message, and returns its kind, or 0 if none will come.
func (s *stream) peekKind() byte {
	if next, err := s.in.Peek(1); err == nil {
		return next[0]
	}
	return 0
}

// receive returns the next message, whose body is valid until the next call.
func (s *stream) receive(limit int) (kind byte, body []byte, err error) {
	if kind, err = s.in.ReadByte(); err != nil {
		return 0, nil, s.breakWith(err)
	}
	body, err = s.receiveBody(limit)
	return kind, body, err
}

// receiveBody reads a length and that many bytes. It allocates only as they arrive.
func (s *stream) receiveBody(limit int) ([]byte, error) {
	header, err := s.in.Peek(4)
	if err != nil {
		return nil, s.breakWith(err)
	}
	length := int(be.Uint32(header)) - len(header)
	_, _ = s.in.Discard(len(header)) // they are buffered
	switch {
	case length < 0:
		return nil, s.breakWith(violation("invalid message length"))
	case length > limit:
		return nil, s.breakWith(sqlerr.New(sqlerr.ProgramLimitExceeded, "message is too long: the limit is %s", memory.FormatSize(int64(limit))))
	}
	body := s.body[:0]
	for len(body) < length {
		held := len(body)
		more := min(length-held, max(held, readBytes))
		body = slices.Grow(body, more)[:held+more]
		if _, err := io.ReadFull(s.in, body[held:]); err != nil {
			return nil, s.breakWith(err)
		}
	}
	if cap(body) <= keptBytes {
		s.body = body
	}
	return body, nil
}

func (s *stream) decode(message pgproto3.FrontendMessage, body []byte) error {
	if err := message.Decode(body); err != nil {
		return s.breakWith(violation("invalid message format: %v", err))
	}
	return nil
}

func (s *stream) send(message pgproto3.BackendMessage) {
	if out, err := message.Encode(s.out); err != nil {
		_ = s.breakWith(sqlerr.New(sqlerr.ProgramLimitExceeded, "cannot send the reply: %v", err))
	} else {
		s.out = out
	}
}

// open starts a message that is written by hand, as those of every query are: send
// would put each on the heap. It returns what seal takes.
func (s *stream) open(kind byte) (start int) {
	s.out = append(s.out, kind, 0, 0, 0, 0)
	return len(s.out) - 4
}

func (s *stream) seal(start int) { be.PutUint32(s.out[start:], uint32(len(s.out)-start)) }

// errGone stands for any failure to write, which ends the statement that met it.
var errGone = errors.New("the connection to the client is lost")

func (s *stream) flush() error {
	if len(s.out) == 0 {
		return nil
	}
	_, err := s.socket.Write(s.out)
	if s.out = s.out[:0]; cap(s.out) > keptBytes {
		s.out = nil
	}
	if err != nil {
		_ = s.socket.Close() // half a message may have gone, so nothing more can
		return s.breakWith(errGone)
	}
	return nil
}

func (s *stream) flushIfFull() error {
	if len(s.out) < flushBytes {
		return nil
	}
	return s.flush()
}
