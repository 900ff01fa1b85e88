// Package pgtest runs a real PostgreSQL for a test, from the programs on the PATH. It
// listens on 127.0.0.1 alone, and can publish.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/testneeds"
)

// Password is that of the user postgres.
const Password = "open-sesame"

const (
	// nobody runs PostgreSQL in place of root, which it refuses.
	nobody   = 65534
	patience = time.Minute
)

// A Server is one PostgreSQL in a temporary directory.
type Server struct {
	port      int
	dir       string
	process   *exec.Cmd
	ended     chan struct{}
	databases atomic.Int64
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Start returns a server that ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	testneeds.Program(t, "initdb")
	s, err := start()
	t.Cleanup(s.close)
	must(t, err)
	return s
}

var (
	shared      *Server
	startShared = sync.OnceValue(func() (err error) {
		shared, err = start()
		return err
	})
)

// Shared returns the one server of a package's tests, whose TestMain calls CloseShared.
func Shared(t testing.TB) *Server {
	t.Helper()
	testneeds.Program(t, "initdb")
	must(t, startShared())
	return shared
}

// CloseShared ends that server, if it was started.
func CloseShared() {
	if shared != nil {
		shared.close()
	}
}

func start() (s *Server, err error) {
	s = new(Server)
	if s.dir, err = os.MkdirTemp("/tmp", "tenon-source"); err != nil { // which nobody can enter
		return s, err
	}
	secret := filepath.Join(s.dir, "password")
	if err = os.WriteFile(secret, []byte(Password), 0o644); err == nil && os.Geteuid() == 0 {
		err = os.Chown(s.dir, nobody, nobody)
	}
	if err != nil {
		return s, err
	}
	if out, err := s.command("initdb", "-U", "postgres", "-A", "password", "--pwfile", secret, "--locale=C", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		return s, fmt.Errorf("initdb: %w: %s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return s, err
	}
	s.port = free.Addr().(*net.TCPAddr).Port
	if err := free.Close(); err != nil {
		return s, err
	}
	return s, s.Resume()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, append(args, "-D", filepath.Join(s.dir, "data"))...)
	if cmd.Dir = "/"; os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Resume starts the server after Kill, and returns when it has recovered.
func (s *Server) Resume() error {
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if !s.running() { // it refuses to start until the sessions of the last one have ended
			// What is written outlasts a process without fsync, and no test ends the machine.
			process := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "fsync=off", "-c", "wal_level=logical",
				"-c", "max_wal_senders=40", "-c", "max_replication_slots=40", "-c", "shared_buffers=32MB")
			if process.Stderr = log; process.Start() != nil {
				break
			}
			ended := make(chan struct{})
			s.process, s.ended = process, ended
			go func() {
				_ = process.Wait() // the log says why
				close(ended)
			}()
		}
		if _, err = s.Database("postgres").Try("SELECT"); err == nil {
			return nil
		}
	}
	return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, s.Log())
}

func (s *Server) running() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.process != nil
	}
}

// Kill ends every process of the server at once, with no checkpoint, as a crash does.
func (s *Server) Kill() {
	if s.running() {
		_ = s.process.Process.Signal(syscall.SIGQUIT) // it may just have ended
		<-s.ended
	}
}

func (s *Server) close() {
	s.Kill()
	_ = os.RemoveAll(s.dir) // it is temporary
}

// Log returns all that the server has logged.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

// A Database is one of a server.
type Database struct {
	Name string
	Port int
	// Connection has the password in it.
	Connection string
}

// Database returns the one of a name.
func (s *Server) Database(name string) Database {
	return Database{name, s.port, fmt.Sprintf("host=127.0.0.1 port=%d dbname=%s user=postgres password=%s sslmode=disable", s.port, name, Password)}
}

// NewDatabase makes one, and runs a script in it.
func (s *Server) NewDatabase(t testing.TB, script string) Database {
	t.Helper()
	d := s.Database(fmt.Sprint("test", s.databases.Add(1)))
	s.Database("postgres").Run(t, "CREATE DATABASE "+d.Name)
	d.Run(t, script)
	return d
}

// Try runs a script in a new session, and returns its last result: a row's values joined by
// |, and rows by a space.
func (d Database) Try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, d.Connection+" timezone=UTC")
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.Exec(ctx, script).ReadAll()
	if err != nil || len(results) == 0 {
		return "", err
	}
	var rows []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = string(value); value == nil {
				values[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return strings.Join(rows, " "), nil
}

// Run is Try that fails the test.
func (d Database) Run(t testing.TB, script string) string {
	t.Helper()
	rows, err := d.Try(script)
	if err != nil {
		t.Fatalf("PostgreSQL: %s: %v", script, err)
	}
	return rows
}
