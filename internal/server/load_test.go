package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Each client writes and reads, and then leaves in a bad way.
func TestMixedLoadLeavesNothingBehind(t *testing.T) {
	s := start(t, Config{})
	first := s.connect(t, "")
	run(t, first, "CREATE TABLE t (id serial PRIMARY KEY, client int)")
	before := runtime.NumGoroutine()
	var clients sync.WaitGroup
	var acknowledged atomic.Int64
	for client := range 40 {
		conn, random := s.connect(t, ""), rand.New(rand.NewPCG(1, uint64(client)))
		clients.Go(func() {
			for range random.IntN(10) {
				var batch pgx.Batch
				batch.Queue("INSERT INTO t (client) VALUES ($1)", client)
				batch.Queue("SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.client = $1", client)
				if err := conn.SendBatch(t.Context(), &batch).Close(); err != nil {
					t.Error(err)
					return
				}
				acknowledged.Add(1)
			}
			if err := leave(t.Context(), conn, client%3); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines, from %d", runtime.NumGoroutine(), before)
		}
	}
	wantText(t, first, "SELECT count(*) FROM t", strconv.FormatInt(acknowledged.Load(), 10))
}

// leave drops the socket inside a transaction: with a portal suspended, with rows
// unread, or in the middle of a COPY.
func leave(ctx context.Context, conn *pgx.Conn, way int) error {
	if _, err := conn.Exec(ctx, "BEGIN; INSERT INTO t (client) VALUES (-1)"); err != nil {
		return err
	}
	out := conn.PgConn().Frontend()
	for _, m := range [][]pgproto3.FrontendMessage{
		{&pgproto3.Parse{Query: endless}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Sync{}},
		{&pgproto3.Query{String: endless}},
		{&pgproto3.Query{String: "COPY t (client) FROM STDIN; COMMIT"}, &pgproto3.CopyData{Data: []byte("-2\n")}},
	}[way] {
		out.Send(m)
	}
	err := out.Flush()
	if err == nil {
		_, err = out.Receive()
	}
	return errors.Join(err, conn.PgConn().Conn().Close())
}
