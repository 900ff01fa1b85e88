package main

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// A server speaks PostgreSQL's protocol on this machine.
type server struct {
	name, dsn string
	// vacuum readies loaded tables for queries.
	vacuum string
	stop   func() error
}

var serverNames = []string{"Tenon", "PostgreSQL"}

// withServers runs f on a new Tenon and a new PostgreSQL, each with a connection.
func (s *settings) withServers(f func(tenon, postgres *client) error) (err error) {
	folder, err := os.MkdirTemp(s.data, "served")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	var clients []*client
	for _, start := range []func(string) (*server, error){s.startTenon, s.startPostgres} {
		started, startErr := start(folder)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, started.stop()) }()
		c, err := started.connect()
		if err != nil {
			return err
		}
		defer c.close()
		clients = append(clients, c)
	}
	return f(clients[0], clients[1])
}

func (s *settings) startTenon(folder string) (*server, error) {
	started, _, err := s.serve(filepath.Join(folder, "tenon"), "--threads", fmt.Sprint(s.threads))
	return started, err
}

// nobody runs PostgreSQL in place of root, which it refuses.
const nobody = 65534

func (s *settings) startPostgres(folder string) (*server, error) {
	return s.startPostgresWith(folder, s.postgresOptions)
}

func (s *settings) startPostgresWith(folder, overrides string) (*server, error) {
	data := filepath.Join(folder, "postgres")
	control := func(args ...string) error {
		cmd := exec.Command("pg_ctl", append(args, "-s", "-w", "-D", data)...)
		if cmd.Dir = "/"; os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("pg_ctl %s: %w\n%s", args[0], err, out)
		}
		return nil
	}
	if version, err := exec.Command("pg_ctl", "--version").Output(); !strings.Contains(string(version), ") 18") {
		return nil, errors.Join(errors.New("the pg_ctl of PostgreSQL 18 must be on PATH"), err)
	}
	if os.Geteuid() == 0 {
		if err := os.Chown(folder, nobody, nobody); err != nil {
			return nil, err
		}
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	if err := control("init", "-o", "-U postgres -A trust --locale=C -E UTF8 --no-sync"); err != nil {
		return nil, err
	}
	// All data fits in its buffers, and is costed so. The last line only speeds the load.
	options := fmt.Sprintf(`-h 127.0.0.1 -p %d -k '' -c shared_buffers=4GB -c effective_cache_size=8GB -c work_mem=256MB -c random_page_cost=1.1 `+
		`-c max_parallel_workers_per_gather=%d -c max_parallel_workers=%[2]d -c max_worker_processes=%d -c timezone=UTC -c jit=off `+
		`-c maintenance_work_mem=1GB -c wal_level=minimal -c max_wal_senders=0 -c max_wal_size=16GB -c fsync=off -c autovacuum=off`, port, s.threads-1, s.threads+8)
	if err := control("start", "-l", filepath.Join(data, "log"), "-o", options+" "+overrides); err != nil {
		return nil, err
	}
	return &server{
		name: serverNames[1], dsn: fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", port), vacuum: "VACUUM ANALYZE",
		stop: func() error { return control("stop", "-m", "immediate") },
	}, nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// A client is one connection by pgx, which prepares each statement once.
type client struct {
	*server
	conn *pgx.Conn
}

func (s *server) connect() (*client, error) {
	conn, err := pgx.Connect(context.Background(), s.dsn)
	return &client{s, conn}, err
}

func (c *client) close() { _ = c.conn.Close(context.Background()) } // the server is about to stop anyway

// fill runs the statements as one transaction, and vacuums.
func (c *client) fill(statements ...string) error {
	for _, sql := range []string{strings.Join(statements, ";\n"), c.vacuum} {
		if _, err := c.conn.Exec(context.Background(), sql); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// each reads the rows of a query as they come, in the bytes that the server sent.
func (c *client) each(ctx context.Context, row func([][]byte), sql string, args ...any) error {
	rows, _ := c.conn.Query(ctx, sql, args...) // rows has any error
	for rows.Next() {
		row(rows.RawValues())
	}
	if rows.Err() != nil {
		return fmt.Errorf("%s failed on %s: %w", c.name, sql, rows.Err())
	}
	return nil
}

// ask returns a query's rows as text.
func (c *client) ask(sql string, args ...any) (rows [][]string, err error) {
	err = c.each(context.Background(), func(values [][]byte) {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		rows = append(rows, row)
	}, sql, slices.Concat([]any{pgx.QueryResultFormats{pgx.TextFormatCode}}, args)...)
	return rows, err
}

// A digest stands for rows in any order. It costs the client little, so that the server's time shows.
type digest struct{ rows, sum uint64 }

var digestSeed = maphash.MakeSeed()

func (d *digest) add(row [][]byte) {
	var hash uint64
	for _, value := range row {
		hash = 31*hash + maphash.Bytes(digestSeed, value)
	}
	d.rows, d.sum = d.rows+1, d.sum+hash*(hash>>32|1)
}

func (d *digest) answer() [][]string {
	return [][]string{{fmt.Sprint(d.rows, " rows"), fmt.Sprintf("digest %x", d.sum)}}
}

// inMicroseconds scales a time so that a report, which is in milliseconds, shows microseconds.
func inMicroseconds(d time.Duration) time.Duration { return 1000 * d }
