package server

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
)

// startHTTP serves a database that a script has set up, and returns the HTTP address.
func startHTTP(t *testing.T, secure *tls.Config, script string) string {
	db := engine.New(engine.Options{})
	session := db.NewSession()
	_, err := session.RunScript(t.Context(), script, engine.Discard{})
	must(t, err)
	session.Close()
	s, err := Listen(Config{PG: "127.0.0.1:0", HTTP: "127.0.0.1:0", Password: "secret", Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	s.web.TLS = secure
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(ctx, db) })
	t.Cleanup(func() {
		cancel()
		serving.Wait()
		must(t, db.Close())
	})
	return s.HTTPAddress().String()
}

func TestHTTPNeedsPasswordsAndSpeaksTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	address := startHTTP(t, lender.TLS, "CREATE TABLE t (a int); CREATE USER ann PASSWORD 'hers'; CREATE USER bob")
	for _, c := range []struct {
		login, route string
		status       int
	}{
		{"", "GET /status/health", 200}, {"", "GET /metrics", 401}, {"", "POST /druid/v2/sql", 401},
		{"tenon:wrong@", "POST /druid/v2/sql", 401}, {"bob:@", "GET /status", 401}, {"nobody:secret@", "GET /status", 401},
		{"tenon:secret@", "POST /druid/v2/sql", 200}, {"ann:hers@", "GET /status", 200}, {"ann:hers@", "POST /druid/v2/sql", 403},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, "https://"+c.login+address+path, strings.NewReader("SELECT * FROM t"))
		must(t, err)
		request.Host = "any.example"
		reply, err := lender.Client().Do(request)
		must(t, err)
		if must(t, reply.Body.Close()); reply.StatusCode != c.status {
			t.Errorf("%+v: got %d", c, reply.StatusCode)
		}
	}
}

func TestPydruid(t *testing.T) {
	python := fromEnvironment(t, "TENON_TEST_PYTHON")
	_, port, err := net.SplitHostPort(startHTTP(t, nil, `
		CREATE TABLE trips (at timestamptz, id int, zone text, "Fare" float8) WITH (time_column = 'at');
		INSERT INTO trips VALUES ('2031-05-05 01:00Z', 1, 'N', 10), ('2031-05-05 02:00Z', 2, 'S', 20), ('2031-05-07', 3, 'N', 5);
		CREATE TABLE lookup.zones AS SELECT 'S' AS k, 'South' AS v`))
	must(t, err)
	client := exec.CommandContext(t.Context(), python, "testdata/clients/druid_client.py", port, "secret")
	client.Env = append(os.Environ(), "no_proxy=127.0.0.1")
	if out, err := client.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
