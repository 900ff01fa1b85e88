package httpapi

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/stream"
)

// anyone lets in every user without a password.
type anyone struct{}

func (anyone) HasPasswords() bool       { return false }
func (anyone) Accepts(_, _ string) bool { return true }

func (anyone) Credential(string) (string, bool) { return "", true }

type site struct {
	testing.TB
	db   *engine.Database
	url  string
	user string
	stop func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start serves a data directory, or with none a database in memory.
func start(t testing.TB, dir string, readable ...string) site {
	return startWith(t, dir, engine.Options{}, readable...)
}

func startWith(t testing.TB, dir string, base engine.Options, readable ...string) site {
	base.Memory, base.NewFeeder = 1<<30, ingest.NewFeeder
	db, err := engine.OpenPath(dir, base)
	must(t, err)
	stream.Start(db, nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	options := Options{Users: anyone{}, MaxConnections: 100, Version: "test", Log: slog.New(slog.DiscardHandler)}
	options.Readable, err = ingest.NewDirectories(readable)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { Serve(ctx, listener, db, options) })
	stop := sync.OnceFunc(func() {
		cancel()
		serving.Wait()
		if stats := db.Stats(); stats.Sessions != 0 || stats.Transactions != 0 {
			t.Errorf("left behind: %+v", stats)
		}
		must(t, db.Close())
	})
	t.Cleanup(stop)
	return site{TB: t, db: db, url: "http://" + listener.Addr().String(), stop: stop}
}

func (s site) as(user string) site {
	s.user = user
	return s
}

// exec runs statements as the PostgreSQL port would.
func (s site) exec(script string) {
	s.Helper()
	session := s.db.NewSession()
	defer session.Close()
	_, err := session.RunScript(s.Context(), script, engine.Discard{})
	must(s, err)
}

// send makes a request such as "GET /status", with headers as names and values in turn.
func (s site) send(route, body string, headers ...string) *http.Response {
	s.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	must(s, err)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	if request.Host = request.Header.Get("Host"); s.user != "" {
		request.SetBasicAuth(s.user, "")
	}
	reply, err := http.DefaultClient.Do(request)
	must(s, err)
	s.Cleanup(func() { _ = reply.Body.Close() })
	return reply
}

func (s site) call(route, body string, headers ...string) (status int, text string) {
	s.Helper()
	reply := s.send(route, body, headers...)
	data, err := io.ReadAll(reply.Body)
	must(s, err)
	return reply.StatusCode, string(data)
}

// want checks a reply's status, and that it holds some text.
func (s site) want(route, body string, status int, part string, headers ...string) string {
	s.Helper()
	got, text := s.call(route, body, headers...)
	if got != status || !strings.Contains(text, part) {
		s.Errorf("%s %.300s\n got %d %s\nwant %d %s", route, body, got, text, status, part)
	}
	return text
}

const (
	postSQL    = "POST /druid/v2/sql"
	postNative = "POST /druid/v2"
)

// wantRows checks the result of a query, as arrays.
func (s site) wantRows(sql, rows string) {
	s.Helper()
	if _, text := s.call(postSQL, asArrays(sql)); strings.TrimSpace(text) != rows {
		s.Errorf("%s\n got %s\nwant %s", sql, text, rows)
	}
}

func (s site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}
