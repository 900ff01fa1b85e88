package scenario_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/scenario"
	"github.com/tenondb/tenon/internal/scenario/report"
	"github.com/tenondb/tenon/internal/server"
	"github.com/tenondb/tenon/internal/stream"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

const unruly = `scenarioFile = s.csv
messageCount = 500
deleteRatio = .1
updateRatio = .2
duplicateRatio = .1
disorder = 20
partitions = 3
queryDepth = 5
timeout = 30s`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startTenon serves an empty database until the test ends.
func startTenon(t *testing.T) (pg, http string) {
	db, err := engine.OpenPath("", engine.Options{})
	must(t, err)
	stream.Start(db, nil)
	s, err := server.Listen(server.Config{PG: "127.0.0.1:0", HTTP: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.Serve(t.Context(), db)
	}()
	t.Cleanup(func() {
		<-stopped
		s.Close()
		must(t, db.Close())
	})
	return s.PGAddress().String(), s.HTTPAddress().String()
}

func startBroker(t *testing.T, start func() (*kafkatest.Broker, error)) *kafkatest.Broker {
	b, err := start()
	must(t, err)
	t.Cleanup(b.Close)
	return b
}

func fakeBroker() (*kafkatest.Broker, error) { return kafkatest.StartFake() }

// drive runs a scenario, whose lines have spaces between them.
func drive(t *testing.T, lines string, keys ...string) (*report.Report, error) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "s.csv"), []byte(strings.ReplaceAll(lines, " ", "\n")), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "c.properties"), []byte(unruly), 0o600))
	d, err := scenario.Load(filepath.Join(dir, "c.properties"), keys)
	must(t, err)
	d.Embed = func(_ context.Context, use func(pg, http string) error) error { return use(startTenon(t)) }
	return d.Run(t.Context())
}

func driveRight(t *testing.T, lines string, keys ...string) *report.Report {
	t.Helper()
	r, err := drive(t, lines, keys...)
	must(t, err)
	if r.Wrong > 0 || r.Queries < 2 || r.Latency.Count == 0 || r.Freshness.Count != r.Messages {
		t.Fatalf("%s %s: %+v", lines, keys, r)
	}
	return r
}

func driveRefused(t *testing.T, want, lines string, keys ...string) {
	t.Helper()
	if _, err := drive(t, lines, keys...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Fatalf("%s: got %v, want %s", keys, err, want)
	}
}
