package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/engine"
)

// ingestion is the stream.Peers of a node. Each subscription has a lease, which one ingest node holds.
type ingestion struct {
	*Node
	held atomic.Int64
}

func subscriptionLease(id int64) string { return "subscription-" + strconv.FormatInt(id, 10) }

// A status is an engine.Reading, as the holder tells it.
type status struct {
	Ends    map[int32]int64 `json:"ends"`
	Failure string          `json:"failure,omitempty"`
}

const tellEvery = 500 * time.Millisecond

func (in *ingestion) Hold(ctx context.Context, id int64, reading func() engine.Reading, read func(context.Context)) {
	if !in.self.Has(registry.Ingest) || in.config.PausesSubscriptions {
		return
	}
	// The node with the fewest gets there first.
	delay := func() time.Duration { return time.Duration(in.held.Load()) * 20 * time.Millisecond }
	in.registry.Hold(ctx, subscriptionLease(id), delay, func(ctx context.Context, tell func(json.RawMessage)) {
		in.held.Add(1)
		defer in.held.Add(-1)
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() {
			_ = in.DB.Store().CatchUp(ctx) // or else the first commit finds that the offsets have moved on
			read(ctx)
		})
		for told := []byte(nil); ctx.Err() == nil; pause(ctx, tellEvery) {
			r := reading()
			now := status{Ends: r.Ends}
			if r.Failure != nil {
				now.Failure = r.Failure.Error()
			}
			if text, _ := json.Marshal(now); !bytes.Equal(text, told) { // it is plain data
				tell(text)
				told = text
			}
		}
	})
}

func (in *ingestion) Reading(id int64) (r engine.Reading) {
	lease := in.registry.Lease(subscriptionLease(id))
	var s status
	_ = json.Unmarshal(lease.Status, &s) // it may have none yet
	if r.Ends, r.Node = s.Ends, lease.Holder; s.Failure != "" {
		r.Failure = errors.New(s.Failure)
	}
	if lease.Holder == "" && !in.hasIngestNode() {
		r.Failure = errors.New("no node has the role ingest")
	}
	return r
}

func (n *Node) hasIngestNode() bool {
	for _, m := range n.registry.Members() {
		if m.Has(registry.Ingest) {
			return true
		}
	}
	return false
}
