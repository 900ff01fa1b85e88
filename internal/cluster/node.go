// Package cluster owns what makes a database one node of many: joining, following the log,
// loading its segments, and the work of the coordinator. docs/cluster.md describes the whole.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/cluster/bucket"
	"github.com/tenondb/tenon/internal/cluster/cache"
	"github.com/tenondb/tenon/internal/cluster/exchange"
	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/stream"
	"github.com/tenondb/tenon/internal/vfs"
)

// A Node is one process of a cluster.
type Node struct {
	DB *engine.Database

	config   Config
	self     registry.Member
	tls      *tls.Config // nil for plain connections
	listener net.Listener
	bucket   bucket.Bucket
	registry *registry.Membership
	cache    *cache.Cache
	loader   *loader
	exchange *exchange.Service
	// ctx lasts until the node closes.
	ctx     context.Context
	closers []func() // called last to first
}

func (n *Node) onClose(f func()) { n.closers = append(n.closers, f) }

// spawn runs work until the node closes.
func (n *Node) spawn(work func(context.Context)) {
	ctx, stop := context.WithCancel(n.ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	n.onClose(func() {
		stop()
		running.Wait()
	})
}

// Join returns once the node has loaded its broadcast tables, and has announced itself.
func Join(ctx context.Context, c Config, options engine.Options) (_ *Node, err error) {
	n := &Node{config: c}
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	if err := n.connect(ctx); err != nil {
		return nil, err
	}
	options.TempDir = cmp.Or(options.TempDir, c.Dir)
	if err := options.ForProcess(); err != nil {
		return nil, err
	}
	if n.DB, err = engine.OpenShared(ctx, n.registry, n.cache, options); err != nil {
		return nil, err
	}
	n.onClose(func() { _ = n.DB.Close() }) // it has nothing to write
	n.loader = newLoader(n)
	n.DB.SetRoster(n)
	n.spawn(n.follow)
	if err := n.servePeers(); err != nil {
		return nil, err
	}
	if err := n.loader.load(ctx, true); err != nil {
		return nil, err
	}
	n.spawn(func(ctx context.Context) { n.loader.keepLoaded(ctx, true) })
	n.spawn(func(ctx context.Context) { n.loader.keepLoaded(ctx, false) })
	n.spawn(n.coordinate)
	stream.StartAmong(n.DB, n.config.Log, &ingestion{Node: n})
	return n, n.registry.Announce(ctx, func(m *registry.Member) { m.Ready = true })
}

// connect takes the directory, the address and the name.
func (n *Node) connect(ctx context.Context) (err error) {
	c := &n.config
	var stop func()
	n.ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	n.onClose(stop)
	if err := c.complete(); err != nil {
		return err
	}
	if err := n.takeDir(); err != nil {
		return err
	}
	if n.tls, err = c.peerTLS(); err != nil {
		return err
	}
	n.self = registry.Member{Tier: c.Tier, Roles: c.Roles, PG: c.PG, HTTP: c.HTTP, TLS: c.TLSCert != "", Protocol: protocol, Version: c.Version, Started: time.Now()}
	if n.listener, n.self.Flight, err = c.listen(); err != nil {
		return err
	}
	n.onClose(func() { _ = n.listener.Close() }) // its server may have
	n.self.Name = cmp.Or(c.Name, n.self.Flight)
	return n.register(ctx)
}

func (n *Node) takeDir() error {
	dir, err := vfs.Open(n.config.Dir)
	if err != nil {
		return err
	}
	n.onClose(func() { _ = dir.Close() }) // it is only a lock
	if names, _ := dir.List(); slices.ContainsFunc(names, store.Owns) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%q is the data directory of a single node", n.config.Dir).
			WithHint("Copy it into the cluster with tenon import, and give the node an empty directory.")
	}
	return nil
}

func (n *Node) register(ctx context.Context) (err error) {
	c := &n.config
	if n.bucket, err = bucket.Open(c.Store); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Etcd.Endpoints, func(e string) bool { return strings.HasPrefix(e, "https:") }) {
		c.Etcd.TLS = n.tls
	}
	r, err := registry.Connect(ctx, c.Etcd, n.bucket)
	if err != nil {
		return err
	}
	n.onClose(r.Close)
	if n.registry, err = r.Join(ctx, n.self, c.Lease, c.Log); err != nil {
		return err
	}
	n.onClose(n.registry.Leave)
	n.cache, err = cache.Open(n.ctx, c.Dir, n.bucket, r.Session)
	return err
}

// Close is called after all sessions have closed. It first lets the queries of others end.
func (n *Node) Close() {
	for _, f := range slices.Backward(n.closers) {
		f()
	}
	n.closers = nil
}

// pollEvery bounds the delay if a watch has failed unnoticed.
const pollEvery = time.Second

// follow applies each entry of the log as soon as it is there.
func (n *Node) follow(ctx context.Context) {
	moved, tick, trouble := n.registry.WatchLog(ctx), time.NewTicker(pollEvery), n.trouble("following the log")
	defer tick.Stop()
	var told cache.Name
	for {
		select {
		case <-ctx.Done():
			return
		case <-moved:
		case <-tick.C:
			if now := (cache.Name{Session: n.registry.Session(), Number: n.cache.FirstPending()}); now != told && n.registry.TellPending(ctx, now.Number) == nil {
				told = now
			}
		}
		trouble(n.DB.CatchUp(ctx))
		n.loader.wake()
	}
}

// trouble returns a function that logs when some background work starts to fail, and when it works again.
func (n *Node) trouble(work string) func(error) {
	failing := false
	return func(err error) {
		switch {
		case errors.Is(err, context.Canceled):
			return
		case err != nil && !failing:
			n.config.Log.Error(work+" has failed, and will be tried again", "error", err)
		case err == nil && failing:
			n.config.Log.Info(work + " works again")
		}
		failing = err != nil
	}
}

// Import copies a single node's database into a cluster that is empty, and has no node yet.
func Import(ctx context.Context, c Config, from *engine.Database) error {
	n := &Node{config: c}
	defer n.Close()
	if err := n.connect(ctx); err != nil {
		return err
	}
	return from.Store().Export(ctx, n.registry, n.cache)
}
