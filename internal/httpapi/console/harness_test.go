package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/httpapi/console"
	"github.com/tenondb/tenon/internal/server"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A page calls a real server as the console's does.
type page struct {
	*testing.T
	db         *engine.Database
	url, token string
	tab        string // a path, once it is open
}

// start serves a new database, which a script sets up.
func start(t *testing.T, password, script string) page {
	db, err := engine.OpenPath("", engine.Options{Memory: 1 << 30})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	stream.Start(db, nil)
	p := serve(t, db, password)
	p.exec(script)
	return p
}

func serve(t *testing.T, db *engine.Database, password string) page {
	s, err := server.Listen(server.Config{PG: "127.0.0.1:0", HTTP: "127.0.0.1:0", Password: password, Version: "test", Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(ctx, db) })
	p := page{T: t, db: db, url: s.ConsoleURL(), token: "none"}
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		serving.Wait()
		if stats := db.Stats(); stats.Running != 0 || stats.TempBytes != 0 {
			t.Errorf("left behind: %+v", stats)
		}
	})
	return p
}

func (p page) exec(script string) {
	p.Helper()
	session := p.db.NewSession()
	defer session.Close()
	_, err := session.RunScript(p.Context(), script, engine.Discard{})
	must(p, err)
}

// object is the JSON of a request.
type object = map[string]any

// send makes a request such as "GET console/server". A body that is not bytes goes as JSON.
func (p page) send(route string, body any, headers ...string) *http.Response {
	p.Helper()
	data, isRaw := body.([]byte)
	if !isRaw && body != nil {
		var err error
		data, err = json.Marshal(body)
		must(p, err)
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(p.Context(), method, p.url+strings.Replace(path, "TAB", p.tab, 1), bytes.NewReader(data))
	must(p, err)
	for headers = append([]string{"X-Tenon-Console", p.token}, headers...); len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	reply, err := http.DefaultClient.Do(request)
	must(p, err)
	p.Cleanup(func() { _ = reply.Body.Close() })
	return reply
}

func (p page) bodyOf(reply *http.Response) []byte {
	p.Helper()
	data, err := io.ReadAll(reply.Body)
	must(p, err)
	return data
}

func call[Reply any](p page, route string, body any) (value Reply) {
	p.Helper()
	reply := p.send(route, body)
	data := p.bodyOf(reply)
	if reply.StatusCode != http.StatusOK {
		p.Fatalf("%s: %d %s", route, reply.StatusCode, data)
	}
	must(p, json.Unmarshal(data, &value))
	return value
}

func (p page) refused(route string, body any, code sqlerr.Code) (failure console.Failure) {
	p.Helper()
	reply := p.send(route, body)
	data := p.bodyOf(reply)
	if json.Unmarshal(data, &failure) != nil || failure.Code != code || reply.StatusCode < 400 {
		p.Errorf("%s: got %d %.300s, want %s", route, reply.StatusCode, data, code)
	}
	return failure
}

func (p page) loggedIn(user, password string) page {
	p.Helper()
	p.token = call[string](p, "POST console/login", object{"user": user, "password": password})
	return p
}

func (p page) opened() page {
	p.Helper()
	p.tab = "console/tabs/" + call[string](p, "POST console/tabs", nil)
	return p
}

func (p page) run(script string) console.Run {
	p.Helper()
	return call[console.Run](p, "POST TAB/run", object{"sql": script})
}

// result returns that of a script's last statement.
func (p page) result(script string) *console.Result {
	p.Helper()
	outcomes := p.run(script).Outcomes
	last := outcomes[len(outcomes)-1]
	if last.Result == nil {
		p.Fatalf("%s: no result, but %+v", script, last.Failure)
	}
	return last.Result
}

func (p page) wantJSON(value any, want string) {
	p.Helper()
	var got bytes.Buffer
	encoder := json.NewEncoder(&got)
	encoder.SetEscapeHTML(false)
	if must(p, encoder.Encode(value)); strings.TrimSpace(got.String()) != want {
		p.Errorf("\n got %.1000s\nwant %s", &got, want)
	}
}

// wantRows reads in another session, and so sees only what is committed.
func (p page) wantRows(sql, want string) {
	p.Helper()
	p.wantJSON(call[console.Grid](p, "POST console/read", object{"sql": sql}).Rows, want)
}

func (p page) await(what string, done func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("gave up waiting for %s", what)
		}
	}
}
