package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/tenondb/tenon/internal/cluster/bucket"
	"github.com/tenondb/tenon/internal/cluster/cache"
	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqltest"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func joiner(t *testing.T) func(name string) *Membership {
	url, b := clustertest.StartEtcd(t).URL, must(bucket.Open("file://"+t.TempDir()))
	return func(name string) *Membership {
		r := must(Connect(t.Context(), Config{Endpoints: []string{url}, Prefix: "/t"}, b))
		t.Cleanup(r.Close)
		m := must(r.Join(t.Context(), Member{Name: name}, 10*time.Second, slog.New(slog.DiscardHandler)))
		t.Cleanup(m.Leave)
		return m
	}
}

// whileHolding runs work once, with a lease.
func whileHolding(t *testing.T, m *Membership, work func(context.Context)) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m.Hold(ctx, "lease", func() time.Duration { return 0 }, func(ctx context.Context, _ func(json.RawMessage)) {
		work(ctx)
		cancel()
	})
}

func TestALostLeaseCommitsNothing(t *testing.T) {
	m := joiner(t)("a")
	file := cache.Name{Session: m.Session(), Number: 1}.String()
	whileHolding(t, m, func(ctx context.Context) {
		ctx = context.WithoutCancel(ctx) // as for a node that has not noticed
		if err := m.Append(ctx, store.Entry{Position: 1, Files: []string{file}}); err != nil {
			t.Fatal(err)
		}
		if err := m.Append(ctx, store.Entry{Position: 1}); !errors.Is(err, store.ErrBehind) {
			t.Errorf("a position that is taken gave %v", err)
		}
		must(m.client.Revoke(ctx, m.current().lease))
		for _, err := range []error{m.Append(ctx, store.Entry{Position: 2}), m.Append(t.Context(), store.Entry{Position: 2, Files: []string{file}})} {
			if err == nil || !strings.Contains(err.Error(), "lost its lease") {
				t.Errorf("got %v", err)
			}
		}
	})
	if entries := must(m.Since(t.Context(), 0)); len(entries) != 1 {
		t.Errorf("the log has %d entries", len(entries))
	}
}

func TestOnlyTheFirstInTheQueueAppends(t *testing.T) {
	join, ctx := joiner(t), t.Context()
	slow, quick := join("slow"), join("quick")
	if err := slow.AwaitTurn(ctx); err != nil {
		t.Fatal(err)
	}
	if err := quick.Append(ctx, store.Entry{Position: 1}); !errors.Is(err, store.ErrBehind) {
		t.Fatalf("out of turn, got %v", err)
	}
	next := make(chan error)
	go func() { next <- errors.Join(quick.AwaitTurn(ctx), quick.Append(ctx, store.Entry{Position: 2})) }()
	if err := errors.Join(slow.Append(ctx, store.Entry{Position: 1}), <-next, slow.AwaitTurn(ctx)); err != nil {
		t.Fatal(err)
	}
	if slow.EndTurn(); quick.Append(ctx, store.Entry{Position: 3}) != nil {
		t.Error("a turn that has ended holds the others up")
	}
}

// This etcd has its default limits: 1.5 MiB a request, and 128 operations a transaction.
func TestAHundredThousandSegmentsFitEtcd(t *testing.T) {
	join := joiner(t)
	open := func(m *Membership) (*engine.Database, func(sql string) string) {
		files := must(cache.Open(t.Context(), t.TempDir(), m.bucket, m.Session))
		db := must(engine.OpenShared(t.Context(), m, files, engine.Options{Sizes: table.Sizes{SegmentRows: 2, BufferRows: 2}}))
		session := db.NewSession()
		return db, func(sql string) string { return fmt.Sprint(must(sqltest.Query(t.Context(), session, sql))) }
	}
	m := join("a")
	db, ask := open(m)
	_, lagging := open(join("b"))
	ask("CREATE TABLE t (k int, v int) WITH (sort_by = 'k'); INSERT INTO t SELECT i * 7919 % 200003, i FROM generate_series(1, 200000) i")
	whileHolding(t, m, func(ctx context.Context) {
		for _, sql := range []string{"DELETE FROM t WHERE v % 3 = 0", "DELETE FROM t WHERE v % 3 = 1"} {
			ask(sql)
			if err := m.PutCheckpoint(ctx, must(db.Store().Checkpoint(db.Store().Current()))); err != nil {
				t.Fatal(err)
			}
		}
	})
	_, late := open(join("c"))
	for _, other := range []func(string) string{lagging, late} {
		if got := other("SELECT count(*) FROM t; SELECT count(*) FROM sys.segments"); !strings.HasSuffix(got, "100000]") || other("SELECT count(*) FROM t") != "[66667]" {
			t.Errorf("got %s", got)
		}
	}
	if kept := must(m.client.Get(t.Context(), m.prefix, etcd.WithPrefix())); kept.Count > 20 {
		t.Errorf("etcd holds %d keys", kept.Count)
	}
}
