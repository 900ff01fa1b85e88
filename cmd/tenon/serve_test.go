package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestServeStopsCleanlyAndKeepsWhatWasCommitted(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	serve := exec.CommandContext(t.Context(), "tenon", "serve", "--data", dir, "--pg", "127.0.0.1:0", "--http", "127.0.0.1:0")
	serve.Env = append(os.Environ(), "TENON_PASSWORD=secret")
	log, err := serve.StderrPipe()
	must(err)
	must(serve.Start())
	lines := bufio.NewReader(log)
	ready, _ := lines.ReadString('\n')
	if next, _ := lines.ReadString('\n'); !regexp.MustCompile(`console at http://127.0.0.1:\d+/`).MatchString(next) {
		t.Errorf("no address of the console in %q", next)
	}
	address := regexp.MustCompile(`msg=ready pg=(\S+)`).FindStringSubmatch(ready)
	if address == nil {
		t.Fatal(ready)
	}
	conn, err := pgconn.Connect(t.Context(), "postgres://tenon:secret@"+address[1])
	must(err)
	defer func() { _ = conn.Close(t.Context()) }()
	must(conn.Exec(t.Context(), "CREATE TABLE t AS SELECT 1 AS a; COMMIT; BEGIN; INSERT INTO t VALUES (2)").Close())

	must(serve.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, log)
	must(serve.Wait())
	if out, err := exec.Command("tenon", "sql", "--data", dir, "--format", "csv", "-c", "TABLE t").CombinedOutput(); string(out) != "a\n1\n" {
		t.Errorf("%v: %s", err, out)
	}
}
