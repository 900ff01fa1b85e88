// Package registry owns all that a cluster keeps in etcd: its log, counters, members and leases.
//
//	cluster           the format, and the id that the bucket must have too
//	head, log/N       the last position, and the entries since the checkpoint before last
//	checkpoint        where the newest one lies in the bucket
//	trimmed           the last entry that is gone
//	counters/NAME
//	roll/members/NAME, roll/leases/NAME, pending/SESSION, turns/SESSION    each goes with its node's lease
package registry

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/tenondb/tenon/internal/cluster/bucket"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	formatVersion = 1
	// patience is how long one request may take, with the client's own retries.
	patience = 5 * time.Second
)

// Config says how to reach etcd.
type Config struct {
	Endpoints []string
	// Prefix starts all keys, so that several clusters can share one etcd.
	Prefix         string
	User, Password string
	TLS            *tls.Config // for https endpoints; nil is the system's
}

// A Registry is one process's connection. It is a store.Log, and is safe for concurrent use.
type Registry struct {
	client    *etcd.Client
	endpoints string
	prefix    string
	bucket    bucket.Bucket
	queued    atomic.Bool // whether it may have a place: see turn.go
	roll
}

// Connect starts a cluster if the prefix has none. The bucket must be that cluster's.
func Connect(ctx context.Context, c Config, b bucket.Bucket) (*Registry, error) {
	r := &Registry{endpoints: strings.Join(c.Endpoints, ","), prefix: strings.TrimSuffix(c.Prefix, "/") + "/", bucket: b}
	r.init()
	// By default gRPC would wait up to two minutes before it tries a server that is back.
	soon := grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: time.Second}, MinConnectTimeout: patience})
	var err error
	r.client, err = etcd.New(etcd.Config{
		Endpoints: c.Endpoints, Username: c.User, Password: c.Password, TLS: c.TLS, Logger: zap.NewNop(),
		DialTimeout: patience, DialKeepAliveTime: 2 * patience, DialKeepAliveTimeout: patience, DialOptions: []grpc.DialOption{soon},
	})
	if err != nil {
		return nil, r.failure(ctx, err)
	}
	if err := r.identify(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close ends the connection.
func (r *Registry) Close() { _ = r.client.Close() } // it reports only its own cancellation

func (r *Registry) key(parts ...string) string { return r.prefix + strings.Join(parts, "/") }

func (r *Registry) failure(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	return sqlerr.New(sqlerr.ConnectionFailure, "could not reach etcd at %s: %v", r.endpoints, err)
}

// txn runs then if all tests hold, and otherwise the rest.
func (r *Registry) txn(ctx context.Context, tests []etcd.Cmp, then []etcd.Op, otherwise ...etcd.Op) (*etcd.TxnResponse, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := r.client.Txn(limited).If(tests...).Then(then...).Else(otherwise...).Commit()
	return reply, r.failure(ctx, err)
}

func (r *Registry) do(ctx context.Context, ops ...etcd.Op) (*etcd.TxnResponse, error) {
	return r.txn(ctx, nil, ops)
}

// value returns what operation i of a transaction has read; nil if the key is missing.
func value(reply *etcd.TxnResponse, i int) []byte {
	if found := reply.Responses[i].GetResponseRange().Kvs; len(found) > 0 {
		return found[0].Value
	}
	return nil
}

func number(text []byte) int64 {
	n, _ := strconv.ParseInt(string(text), 10, 64) // a missing key counts as 0
	return n
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func absent(key string) etcd.Cmp { return etcd.Compare(etcd.CreateRevision(key), "=", 0) }

// unchanged tests that a key has the value that was read, which is nil if it was missing.
func unchanged(key string, text []byte) etcd.Cmp {
	if text == nil {
		return absent(key)
	}
	return etcd.Compare(etcd.Value(key), "=", string(text))
}

type identity struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Marked says that the bucket has the id.
	Marked bool `json:"marked"`
}

// identify keeps two clusters out of one bucket, where each would remove the other's files.
func (r *Registry) identify(ctx context.Context) error {
	const marker = "cluster"
	key, own := r.key("cluster"), identity{Format: formatVersion, ID: rand.Text()}
	reply, err := r.txn(ctx, []etcd.Cmp{absent(key)}, []etcd.Op{etcd.OpPut(key, encoded(own))}, etcd.OpGet(key))
	if err != nil {
		return err
	}
	if !reply.Succeeded && (json.Unmarshal(value(reply, 0), &own) != nil || own.Format != formatVersion) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "the cluster under %s has format version %d, and this Tenon reads %d", r.prefix, own.Format, formatVersion)
	}
	marks, err := r.bucket.List(ctx, marker)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	mark := marker + "/" + own.ID
	if len(marks) == 0 && !own.Marked {
		marks, err = []string{mark}, r.bucket.Put(ctx, mark, strings.NewReader(own.ID), int64(len(own.ID)))
	}
	if err == nil && (len(marks) != 1 || marks[0] != mark) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the store is not that of the cluster under %s in etcd", r.prefix).
			WithHint("All nodes need the same --store, and a new cluster an empty one.")
	}
	if err == nil && !own.Marked {
		own.Marked = true
		_, err = r.do(ctx, etcd.OpPut(key, encoded(own)))
	}
	return err
}

func encoded[T any](v T) string {
	text, _ := json.Marshal(v) // all that is stored is plain data
	return string(text)
}

// Take implements store.Log. A count whose reply is lost is only skipped.
func (r *Registry) Take(ctx context.Context, counter string, n int64) (int64, error) {
	key := r.key("counters", counter)
	reply, err := r.do(ctx, etcd.OpGet(key))
	for err == nil {
		text := value(reply, 0)
		if n > 0 {
			reply, err = r.txn(ctx, []etcd.Cmp{unchanged(key, text)}, []etcd.Op{etcd.OpPut(key, decimal(number(text)+n))}, etcd.OpGet(key))
		}
		if err == nil && reply.Succeeded {
			return number(text), nil
		}
	}
	return 0, err
}
