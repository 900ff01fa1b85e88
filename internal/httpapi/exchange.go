package httpapi

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// maxBodyBytes bounds every body but that of rows for a table.
const maxBodyBytes = 64 << 20

// An exchange is one request and its reply.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	session *engine.Session // nil until the user is known
	status  int             // 0 until the reply has begun
}

// A handler replies, or else returns an error for the reply.
type handler func(*exchange) error

// ServeHTTP lets an error or a panic end one request only.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, request: r}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if len(r.URL.Path) > 1 && strings.HasSuffix(r.URL.EscapedPath(), "/") {
		r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(r.URL.RawPath, "/")
	}
	defer func() { s.metrics.countRequest(r.Pattern, x.status) }()
	s.attempt(x, func(x *exchange) error {
		err := s.checkOrigin(r)
		if err == nil {
			s.routes.ServeHTTP(x, r)
		}
		return err
	})
}

func (s *server) attempt(x *exchange, work handler) {
	err := guarded(x, work)
	if err == nil {
		return
	}
	if cause := sqlerr.From(err); cause.Code == sqlerr.InternalError && cause.Detail != "" {
		s.Log.Error("internal error", "path", x.request.URL.Path, "error", cause.Message, "stack", cause.Detail)
	}
	if x.status != 0 {
		// Breaking the connection keeps a client from taking a part for the whole.
		panic(http.ErrAbortHandler)
	}
	failure := druid.FailureOf(err, x.request.Host)
	x.Header().Del(headerIncluded)
	_ = x.sendJSON(failure.Status, failure) // the client has gone
}

func guarded(x *exchange, work handler) (err error) {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler {
			panic(cause)
		} else if cause != nil {
			err = sqlerr.OfPanic(cause)
		}
	}()
	return work(x)
}

// open adds a route that anyone may call.
func (s *server) open(pattern string, h handler) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { s.attempt(w.(*exchange), h) })
}

// route adds a route whose handler has a session of the request's user.
func (s *server) route(pattern string, h handler) {
	s.open(pattern, func(x *exchange) error {
		user, err := s.authenticate(x, x.request)
		if err != nil {
			return err
		}
		x.session = s.db.NewSessionFor(user)
		defer x.session.Close()
		if err := x.session.Configure("application_name", "http"); err != nil {
			return err
		}
		return h(x)
	})
}

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (int, error) {
	if x.status == 0 {
		x.WriteHeader(http.StatusOK)
	}
	return x.ResponseWriter.Write(p)
}

func (x *exchange) control() *http.ResponseController {
	return http.NewResponseController(x.ResponseWriter)
}

func (x *exchange) sendJSON(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	x.Header().Set("Content-Type", "application/json")
	x.WriteHeader(status)
	_, err = x.Write(body)
	return err
}

// accepted replies 202 to a request that has succeeded.
func (x *exchange) accepted(err error) error {
	if err == nil {
		x.WriteHeader(http.StatusAccepted)
	}
	return err
}

// Read reads the request's body, and gives up on a client that has fallen silent.
// It is not to be called after an error or the end.
func (x *exchange) Read(p []byte) (int, error) {
	if encoding := x.request.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return 0, druid.WithStatus(http.StatusUnsupportedMediaType, sqlerr.Unsupported("Content-Encoding %q", encoding))
	}
	if x.request.ContentLength == 0 {
		return 0, io.EOF
	}
	_ = x.control().SetReadDeadline(time.Now().Add(idleTimeout)) // net/http lifts it at the body's end
	n, err := x.request.Body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, sqlerr.New(sqlerr.ProtocolViolation, "could not read the request's body: %v", err)
	}
	return n, err
}

func (x *exchange) readBody() (body []byte, err error) {
	if x.request.ContentLength <= maxBodyBytes {
		if body, err = io.ReadAll(io.LimitReader(x, maxBodyBytes+1)); len(body) <= maxBodyBytes {
			return body, err
		}
	}
	return nil, druid.WithStatus(http.StatusRequestEntityTooLarge, sqlerr.New(sqlerr.ProgramLimitExceeded, "the request's body is larger than %d MiB", maxBodyBytes>>20))
}

func (x *exchange) readJSON() (spec.Value, error) {
	body, err := x.readBody()
	if err != nil {
		return spec.Value{}, err
	}
	return spec.Parse(body)
}

// mediaType returns the request's Content-Type without its parameters.
func (x *exchange) mediaType() string {
	name, _, _ := strings.Cut(x.request.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}
