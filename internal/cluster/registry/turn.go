package registry

import (
	"context"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
)

// A node that has lost a race for the log joins a queue, or a commit that is slow to prepare
// would lose to quick ones for ever. While the queue has anyone, only its first may append.

func (r *Registry) turnKey() string { return r.key("turns", decimal(r.Session())) }

func (r *Registry) firstInQueue() etcd.Op {
	return etcd.OpGet(r.key("turns", ""), append(etcd.WithFirstCreate(), etcd.WithKeysOnly())...)
}

// hasTurn reads the reply to firstInQueue. It returns what must still hold for an append.
func (r *Registry) hasTurn(reply *etcd.TxnResponse, i int) (test etcd.Cmp, has bool) {
	first := reply.Responses[i].GetResponseRange().Kvs
	if len(first) == 0 {
		return absent(r.key("turns", "")).WithPrefix(), true
	}
	return etcd.Compare(etcd.CreateRevision(string(first[0].Key)), "=", first[0].CreateRevision), string(first[0].Key) == r.turnKey()
}

// AwaitTurn implements store.Log. The place goes with the node's lease.
func (r *Registry) AwaitTurn(ctx context.Context) error {
	r.queued.Store(true)
	key, s := r.turnKey(), r.current()
	for pause := time.Millisecond; ; pause = min(pause+pause/2, 20*time.Millisecond) {
		reply, err := r.txn(ctx, []etcd.Cmp{r.holds(s.fence), absent(key)}, []etcd.Op{r.firstInQueue(), etcd.OpPut(key, "", etcd.WithLease(s.lease))},
			r.firstInQueue(), etcd.OpGet(key))
		if err != nil {
			return err
		}
		if !reply.Succeeded && len(reply.Responses[1].GetResponseRange().Kvs) == 0 {
			return lostLease(s.fence)
		}
		if _, has := r.hasTurn(reply, 0); has {
			return nil
		}
		sleep(ctx, pause)
	}
}

// EndTurn implements store.Log.
func (r *Registry) EndTurn() {
	if !r.queued.Swap(false) {
		return
	}
	if _, err := r.do(context.Background(), etcd.OpDelete(r.turnKey())); err != nil {
		r.current().end() // a place that stayed would hold all others up
	}
}
