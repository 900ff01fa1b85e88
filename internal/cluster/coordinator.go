package cluster

import (
	"context"
	"encoding/json"
	"path"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/cluster/cache"
	"github.com/tenondb/tenon/internal/cluster/registry"
)

const (
	coordinatorLease = "coordinator"
	// checkpointEvery entries bound what etcd holds of the log to twice as many, or 64 MiB.
	checkpointEvery = 256
)

// coordinate has one node at a time compact, expire, shorten the log and collect files.
func (n *Node) coordinate(ctx context.Context) {
	// Compaction reads whole tables, which data nodes have part of already.
	delay := func() time.Duration {
		if n.self.Has(registry.Data) {
			return 0
		}
		return n.config.Lease / 5
	}
	n.registry.Hold(ctx, coordinatorLease, delay, func(ctx context.Context, _ func(json.RawMessage)) {
		n.config.Log.Info("this node is the coordinator")
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() { n.DB.Store().Lead(ctx) })
		running.Go(func() {
			c := &collector{Node: n}
			for trouble := n.trouble("collecting unused files"); ctx.Err() == nil; pause(ctx, min(max(n.config.KeepUnused/4, time.Second), 10*time.Minute)) {
				trouble(c.collect(ctx))
			}
		})
		trouble, last := n.trouble("making a checkpoint"), int64(0)
		for ; ctx.Err() == nil; pause(ctx, restBetweenLoads) {
			if position := n.DB.Store().Current().Position(); position >= last+checkpointEvery {
				err := n.checkpoint(ctx)
				if trouble(err); err == nil {
					last = position
				}
			}
		}
	})
}

func (n *Node) checkpoint(ctx context.Context) error {
	s := n.DB.Store()
	e, err := s.Checkpoint(s.Current())
	if err != nil {
		return err
	}
	return n.registry.PutCheckpoint(ctx, e)
}

// A collector removes the objects that no one has needed for KeepUnused, by its own clock.
type collector struct {
	*Node
	unused map[string]sighting
}

// A sighting is when an object was first found unused, and the log's position then.
type sighting struct {
	at       time.Time
	position int64
}

func (c *collector) collect(ctx context.Context) error {
	unused, err := c.findUnused(ctx)
	if err != nil {
		return err
	}
	now, needed := sighting{time.Now(), c.DB.Store().Current().Position()}, int64(0)
	var due []string
	known := c.unused
	c.unused = map[string]sighting{}
	for _, object := range unused {
		first, seen := known[object]
		if !seen {
			first = now
		}
		if c.unused[object] = first; seen && now.at.Sub(first.at) >= c.config.KeepUnused {
			due, needed = append(due, object), max(needed, first.position)
		}
	}
	if due == nil {
		return nil
	}
	// A node that starts opens every file that the checkpoint and the entries after it name,
	// and one that lags those of all entries that are kept.
	if err := c.trimTo(ctx, needed); err != nil {
		return err
	}
	for _, object := range due {
		if err := c.bucket.Remove(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) trimTo(ctx context.Context, position int64) error {
	newest, _, err := c.registry.Checkpointed(ctx)
	if err == nil && newest < position {
		err = c.checkpoint(ctx)
	}
	if err != nil {
		return err
	}
	return c.registry.Trim(ctx)
}

// findUnused asks who may still commit which files before it reads the state, so that a file
// that is committed meanwhile is in one or the other.
func (c *collector) findUnused(ctx context.Context) (unused []string, _ error) {
	pending, latest, err := c.registry.Pending(ctx)
	if err == nil {
		err = c.DB.CatchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	used := filesOf(c.DB.Store().Current())
	runs, err := c.bucket.List(ctx, cache.Folder)
	if err != nil {
		return nil, err
	}
	for _, object := range runs {
		name, ours := cache.ParseName(path.Base(object))
		if first, lasts := pending[name.Session]; ours && !used[name.String()] && name.Session <= latest && (!lasts || name.Number < first) {
			unused = append(unused, object)
		}
	}
	newest, trimmed, err := c.registry.Checkpointed(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := c.bucket.List(ctx, registry.EntryFolder)
	for _, object := range entries {
		if position, ours := registry.PositionOf(object); ours && position <= trimmed && position < newest {
			unused = append(unused, object)
		}
	}
	return unused, err
}
