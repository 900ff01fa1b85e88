package registry

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/tenondb/tenon/internal/cluster/bucket"
	"github.com/tenondb/tenon/internal/cluster/cache"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// EntryFolder holds the entries that are too large for etcd, and the checkpoints.
const EntryFolder = "log"

const (
	// maxInlineBytes is far below etcd's limit on a request, 1.5 MiB by default.
	maxInlineBytes = 128 << 10
	// A value of the log starts with one of these.
	inline, inBucket = 'i', 'b'
)

func (r *Registry) logKey(position int64) string { return r.key("log", fmt.Sprintf("%016x", position)) }

// PositionOf returns that of an object of the EntryFolder.
func PositionOf(object string) (position int64, ok bool) {
	_, err := fmt.Sscanf(path.Base(object), "%016x-", &position)
	return position, err == nil
}

func (r *Registry) upload(ctx context.Context, e store.Entry) (object string, err error) {
	object = fmt.Sprintf("%s/%016x-%s", EntryFolder, e.Position, rand.Text())
	return object, r.bucket.Put(ctx, object, bytes.NewReader(e.Data), int64(len(e.Data)))
}

func (r *Registry) holds(f store.Fence) etcd.Cmp {
	return etcd.Compare(etcd.CreateRevision(r.key("roll", f.Name)), "=", f.Revision)
}

func lostLease(f store.Fence) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "this node has lost its lease on %s, and so cannot commit", f.Name).WithHint("Run the transaction again.")
}

// fences returns the leases that an entry needs. Files are safe from collection only for as
// long as the session lasts in which they were written.
func (r *Registry) fences(ctx context.Context, e store.Entry) (fences []store.Fence, _ error) {
	if f, ok := store.FenceOf(ctx); ok {
		fences = append(fences, f)
	}
	member := r.membership()
	for _, file := range e.Files {
		if name, _ := cache.ParseName(file); name.Session != member.Revision {
			return nil, lostLease(member)
		}
	}
	if len(e.Files) > 0 {
		fences = append(fences, member)
	}
	return fences, nil
}

// Append implements store.Log, by one transaction of a few operations however large e is.
func (r *Registry) Append(ctx context.Context, e store.Entry) error {
	fences, err := r.fences(ctx, e)
	if err != nil {
		return err
	}
	// A read that fails does no harm, while a write that does leaves its outcome in doubt.
	head, key := r.key("head"), r.logKey(e.Position)
	reply, err := r.do(ctx, etcd.OpGet(head), r.firstInQueue())
	if err != nil {
		return err
	}
	turn, has := r.hasTurn(reply, 1)
	if !has || number(value(reply, 0)) != e.Position-1 {
		return store.ErrBehind
	}
	tests := []etcd.Cmp{unchanged(head, value(reply, 0)), turn}
	text := string(inline) + string(e.Data)
	if len(e.Data) > maxInlineBytes {
		object, err := r.upload(ctx, e)
		if text = string(inBucket) + object; err != nil {
			return err
		}
	}
	then := []etcd.Op{etcd.OpPut(head, decimal(e.Position)), etcd.OpPut(key, text), etcd.OpDelete(r.turnKey())}
	otherwise := []etcd.Op{etcd.OpGet(key), etcd.OpGet(head)}
	for _, f := range fences {
		tests, otherwise = append(tests, r.holds(f)), append(otherwise, etcd.OpGet(r.key("roll", f.Name)))
	}
	const attempts = 3
	for attempt := range attempts {
		if reply, err = r.txn(context.WithoutCancel(ctx), tests, then, otherwise...); err != nil {
			continue
		}
		if reply.Succeeded || string(value(reply, 0)) == text { // or an attempt whose reply was lost
			r.queued.Store(false)
			return nil
		}
		if attempt > 0 && value(reply, 0) == nil && number(value(reply, 1)) >= e.Position {
			err = fmt.Errorf("entry %d is no longer kept", e.Position)
			break
		}
		for i, f := range fences {
			if held := reply.Responses[2+i].GetResponseRange().Kvs; len(held) == 0 || held[0].CreateRevision != f.Revision {
				return lostLease(f)
			}
		}
		return store.ErrBehind
	}
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the transaction may or may not have committed: %s", sqlerr.From(err).Message)
}

// A checkpoint names the object that stands for all entries up to a position.
type checkpoint struct {
	Position int64  `json:"position"`
	Object   string `json:"object"`
	// Revision is etcd's, at about the time.
	Revision int64 `json:"revision"`
}

func checkpointIn(text []byte) (c checkpoint) {
	_ = json.Unmarshal(text, &c) // with none, the log is whole
	return c
}

// Since implements store.Log.
func (r *Registry) Since(ctx context.Context, position int64) (entries []store.Entry, _ error) {
	first := r.logKey(position + 1)
	reply, err := r.do(ctx, etcd.OpGet(r.key("head")), etcd.OpGet(r.key("checkpoint")), etcd.OpGet(first, etcd.WithRange(r.logKey(position+1+store.FullPage))))
	if err != nil {
		return nil, err
	}
	head, newest, found := number(value(reply, 0)), checkpointIn(value(reply, 1)), reply.Responses[2].GetResponseRange().Kvs
	switch {
	case head < position:
		return nil, sqlerr.New(sqlerr.DataCorrupted, "etcd's log ends at %d, but this node has read it to %d", head, position).WithHint("If etcd was restored, restart every node.")
	case head == position:
		return nil, nil
	case position == 0 && newest.Position > 0 || len(found) == 0 || string(found[0].Key) != first:
		if newest.Position <= position {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "etcd has lost entry %d of the cluster's log", position+1)
		}
		data, err := bucket.ReadAll(ctx, r.bucket, newest.Object)
		if err != nil {
			return nil, err
		}
		return []store.Entry{{Position: newest.Position, Data: data, Checkpoint: true}}, nil
	}
	for i, kv := range found {
		e := store.Entry{Position: position + 1 + int64(i), Data: kv.Value[min(1, len(kv.Value)):]}
		if object, large := strings.CutPrefix(string(kv.Value[:min(len(kv.Value), 256)]), string(inBucket)); large {
			if e.Data, err = bucket.ReadAll(ctx, r.bucket, object); err != nil {
				return nil, err
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Checkpointed returns the position of the newest checkpoint, and that of the last entry that is gone.
func (r *Registry) Checkpointed(ctx context.Context) (newest, trimmed int64, _ error) {
	reply, err := r.do(ctx, etcd.OpGet(r.key("checkpoint")), etcd.OpGet(r.key("trimmed")))
	if err != nil {
		return 0, 0, err
	}
	return checkpointIn(value(reply, 0)).Position, number(value(reply, 1)), nil
}

// PutCheckpoint makes e the newest. It removes the entries up to the one before, with their
// history in etcd, so a node that is a little behind can still follow the log.
func (r *Registry) PutCheckpoint(ctx context.Context, e store.Entry) error {
	key := r.key("checkpoint")
	reply, err := r.do(ctx, etcd.OpGet(key))
	if err != nil {
		return err
	}
	before, next := checkpointIn(value(reply, 0)), checkpoint{Position: e.Position, Revision: reply.Header.Revision}
	if before.Position >= e.Position {
		return nil
	}
	if next.Object, err = r.upload(ctx, e); err != nil {
		return err
	}
	err = r.trim(ctx, value(reply, 0), etcd.OpPut(key, encoded(next)))
	if err == nil && before.Revision > 0 {
		limited, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, _ = r.client.Compact(limited, before.Revision) // another may have gone further
	}
	return err
}

// Trim removes all entries that the newest checkpoint stands for.
func (r *Registry) Trim(ctx context.Context) error {
	reply, err := r.do(ctx, etcd.OpGet(r.key("checkpoint")))
	if err != nil {
		return err
	}
	return r.trim(ctx, value(reply, 0))
}

// trim removes the entries up to a checkpoint, and does more, if that is still the newest.
func (r *Registry) trim(ctx context.Context, newest []byte, more ...etcd.Op) error {
	fence, _ := store.FenceOf(ctx)
	position, same := checkpointIn(newest).Position, unchanged(r.key("checkpoint"), newest)
	more = append(more, etcd.OpPut(r.key("trimmed"), decimal(position)), etcd.OpDelete(r.logKey(0), etcd.WithRange(r.logKey(position+1))))
	reply, err := r.txn(ctx, []etcd.Cmp{r.holds(fence), same}, more)
	if err == nil && !reply.Succeeded {
		return errors.New("the checkpoint or the coordinator has changed meanwhile")
	}
	return err
}

// WatchLog returns a channel that has a value whenever there may be a new entry.
func (r *Registry) WatchLog(ctx context.Context) <-chan struct{} {
	moved := make(chan struct{}, 1)
	go func() {
		for ; ctx.Err() == nil; sleep(ctx, retryPause) {
			for range r.client.Watch(etcd.WithRequireLeader(ctx), r.key("head"), etcd.WithCreatedNotify()) {
				select {
				case moved <- struct{}{}:
				default:
				}
			}
		}
	}()
	return moved
}
