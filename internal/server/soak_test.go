package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
)

const (
	soakClients = 200
	soakTables  = `
		CREATE TABLE accounts (id int PRIMARY KEY, region int, balance int);
		INSERT INTO accounts SELECT n, n % 10, 0 FROM generate_series(0, 999) n;
		CREATE TABLE regions (id int PRIMARY KEY, name text);
		INSERT INTO regions SELECT n, 'region ' || n FROM generate_series(0, 9) n;
		CREATE TABLE facts (id int PRIMARY KEY, account int REFERENCES accounts, amount int);
		INSERT INTO facts SELECT n, n % 1000, 1 FROM generate_series(0, 49999) n;
		CREATE TABLE log (id serial PRIMARY KEY, client int)`
	soakJoin = " FROM facts f JOIN accounts a ON a.id = f.account JOIN regions r ON r.id = a.region "
	// heapSlack allows for what a server keeps by design, such as its recent queries.
	heapSlack = 8 << 20
)

// liveHeap leaves out the freed buffers that are kept for reuse, which have a bound of their own.
func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools and cleanups held through the first
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc) - memory.IdleBytes()
}

// eventually waits until check finds nothing wrong.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			t.Fatal(err)
		}
	}
}

// TENON_TEST_SOAK says for how long, as in "10m".
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("TENON_TEST_SOAK"), "3s"))
	must(t, err)
	db, err := engine.OpenPath(t.TempDir(), engine.Options{Memory: 2 << 30})
	must(t, err)
	s := serve(t, db, Config{})
	first := s.connect(t, "")
	before, goroutines, heap := db.Stats(), runtime.NumGoroutine(), liveHeap()
	run(t, first, soakTables)

	var clients sync.WaitGroup
	var logged, actions atomic.Int64
	end := time.Now().Add(length)
	for id := range soakClients {
		c := &soaker{ctx: t.Context(), dsn: s.dsn, id: id, random: rand.New(rand.NewPCG(1, uint64(id))), logged: &logged}
		clients.Go(func() {
			for ; time.Now().Before(end) && !t.Failed(); actions.Add(1) {
				if err := c.act(); err != nil {
					t.Errorf("client %d: %v", id, err)
				}
			}
			c.drop()
		})
	}
	clients.Wait()
	t.Logf("%d actions", actions.Load())

	eventually(t, func() error {
		if now := db.Stats(); now.Sessions != before.Sessions || now.Transactions != 0 || now.Running+now.Queued != 0 {
			return fmt.Errorf("still at work: %+v", now)
		}
		return nil
	})
	wantText(t, first, "SELECT count(*) || ' ' || (SELECT sum(balance) FROM accounts) FROM log", fmt.Sprint(logged.Load(), 0))
	run(t, first, "DROP TABLE facts, accounts, regions, log")
	run(t, first, "VACUUM")
	eventually(t, func() error {
		grown := liveHeap() - heap
		if now, running := db.Stats(), runtime.NumGoroutine(); now != before || running > goroutines || grown > heapSlack {
			return fmt.Errorf("%+v, from %+v; %d goroutines, from %d; %d more bytes of heap", now, before, running, goroutines, grown)
		}
		return nil
	})
}

// A soaker is one client of the soak test.
type soaker struct {
	ctx    context.Context
	dsn    string
	id     int
	random *rand.Rand
	conn   *pgx.Conn
	logged *atomic.Int64 // the rows of the table log that were acknowledged
}

func (c *soaker) act() (err error) {
	if c.conn == nil {
		if c.conn, err = pgx.Connect(c.ctx, c.dsn); err != nil {
			return err
		}
	}
	actions := []func() error{
		c.lookUp, c.lookUp, c.lookUp, c.lookUp, c.summarise, c.transfer, c.insert, c.copy, c.useTemporaryTable, c.page, c.cancel, c.timeOut, c.vanish,
	}
	return actions[c.random.IntN(len(actions))]()
}

func (c *soaker) want(want, sql string, args ...any) error {
	var got string
	if err := c.conn.QueryRow(c.ctx, sql, args...).Scan(&got); err != nil || got != want {
		return fmt.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
	}
	return nil
}

func (c *soaker) exec(sql string) error { return c.conn.PgConn().Exec(c.ctx, sql).Close() }

// allowing passes over the errors that have one of the codes.
func allowing(err error, codes ...string) error {
	if code, _ := oracle.Code(err); slices.Contains(codes, code) {
		return nil
	}
	return err
}

func (c *soaker) lookUp() error {
	id := c.random.IntN(50000)
	return c.want(fmt.Sprint("region ", id%10), "SELECT r.name"+soakJoin+"WHERE f.id = $1", id)
}

// summarise would see a transfer that is only half made.
func (c *soaker) summarise() error {
	return c.want("50000 0", "SELECT sum(n) || ' ' || sum(balance) FROM (SELECT sum(amount) AS n, sum(balance) AS balance"+soakJoin+"GROUP BY r.name) g")
}

func (c *soaker) transfer() error {
	const change = "UPDATE accounts SET balance = balance %+d WHERE id = %d;"
	err := c.exec(fmt.Sprintf("BEGIN;"+change+change+"COMMIT", 5, c.random.IntN(1000), -5, c.random.IntN(1000)))
	return errors.Join(allowing(err, "40001"), c.exec("ROLLBACK"))
}

func (c *soaker) insert() error {
	var batch pgx.Batch
	batch.Queue("INSERT INTO log (client) VALUES ($1)", c.id)
	batch.Queue("SELECT count(*) FROM log a JOIN log b USING (id) WHERE a.client = $1", c.id)
	c.logged.Add(1)
	return c.conn.SendBatch(c.ctx, &batch).Close()
}

func (c *soaker) copy() error {
	c.logged.Add(2)
	_, errIn := c.conn.PgConn().CopyFrom(c.ctx, strings.NewReader("1\n2\n"), "COPY log (client) FROM STDIN")
	_, errOut := c.conn.PgConn().CopyTo(c.ctx, io.Discard, "COPY accounts TO STDOUT")
	return errors.Join(errIn, errOut)
}

// useTemporaryTable leaves its table for the end of the session to drop.
func (c *soaker) useTemporaryTable() error {
	return allowing(c.exec("CREATE TEMP TABLE IF NOT EXISTS mine AS SELECT * FROM accounts"), "40001")
}

// page leaves its cursor open, for the next call or the end of the session to close.
func (c *soaker) page() error {
	after := c.random.IntN(40000)
	return errors.Join(
		c.want(fmt.Sprint(after+1), "SELECT f.id::text"+soakJoin+"LIMIT 1 OFFSET (f.id) = ($1)", after),
		c.exec("CLOSE ALL; DECLARE held CURSOR WITH HOLD FOR SELECT f.id"+soakJoin+"; FETCH 10 FROM held"))
}

// cancel asks until the query ends, as a request may come before it. It then leaves,
// lest the last request meet a later query.
func (c *soaker) cancel() error {
	defer c.drop()
	conn, ended := c.conn.PgConn(), make(chan error, 1)
	result := conn.Exec(c.ctx, "SELECT count(*) FROM ("+endless+") e")
	go func() { ended <- result.Close() }()
	for {
		select {
		case err := <-ended:
			return allowing(cmp.Or(err, errors.New("an endless query has ended")), "57014")
		case <-time.After(time.Duration(c.random.IntN(80)) * time.Millisecond):
			if err := conn.CancelRequest(c.ctx); err != nil {
				return err
			}
		}
	}
}

func (c *soaker) timeOut() error {
	err := c.exec("SET LOCAL statement_timeout = 20; SELECT count(*) FROM facts a, facts b, facts c WHERE a.id + b.id > c.id")
	return allowing(cmp.Or(err, errors.New("the timeout has not come")), "57014")
}

// vanish drops the socket inside a transaction: with a portal suspended, with rows
// unread, in the middle of a COPY, or in the middle of a join.
func (c *soaker) vanish() error {
	defer c.drop()
	if err := c.exec("BEGIN; INSERT INTO log (client) VALUES (-1)"); err != nil {
		return err
	}
	ways := [][]pgproto3.FrontendMessage{
		{&pgproto3.Parse{Query: "SELECT *" + soakJoin}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Sync{}},
		{&pgproto3.Query{String: endless}},
		{&pgproto3.Query{String: "COPY log (client) FROM STDIN; COMMIT"}, &pgproto3.CopyData{Data: []byte("-2\n")}},
		{&pgproto3.Parse{Query: "SELECT count(*) FROM facts a JOIN facts b USING (amount) WHERE a.id + b.id > 7"}, &pgproto3.Flush{}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{}},
	}
	out := c.conn.PgConn().Frontend()
	for _, m := range ways[c.random.IntN(len(ways))] {
		out.Send(m)
	}
	err := out.Flush()
	if err == nil {
		_, err = out.Receive()
	}
	return err
}

func (c *soaker) drop() {
	if c.conn != nil {
		_ = c.conn.PgConn().Conn().Close() // that it is closed is all that counts
		c.conn = nil
	}
}

func TestASlowClientHoldsBackItsQuery(t *testing.T) {
	s := start(t, Config{})
	slow, other, heap := s.connect(t, ""), s.connect(t, ""), liveHeap()
	rows, err := slow.Query(t.Context(), "SELECT n, repeat(n::text, 20) FROM generate_series(1, 1000000000000) n")
	must(t, err)
	for want := int64(1); want <= 300_000; want++ {
		var n int64
		if !rows.Next() || rows.Scan(&n, nil) != nil || n != want {
			t.Fatalf("row %d is %d: %v", want, n, rows.Err())
		}
		if want%100_000 == 0 {
			time.Sleep(300 * time.Millisecond) // in which a query that ran on would make over 100 MB
			if used, grown := s.db.Stats().MemoryUsed, liveHeap()-heap; used > 64<<20 || grown > 64<<20 {
				t.Fatalf("after %d rows, %d bytes are counted and %d are held", want, used, grown)
			}
			wantText(t, other, "SELECT count(*) FROM generate_series(1, 1000000)", "1000000")
		}
	}
	must(t, slow.PgConn().CancelRequest(t.Context()))
	rows.Close()
	wantCode(t, rows.Err(), "57014")
}
