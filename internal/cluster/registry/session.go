package registry

import (
	"context"
	"encoding/json"
	"log/slog"
	"path"
	"sync"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// A session is one stretch of membership, under one of etcd's leases. It is known by the
// revision at which it began. All that the node holds goes with it.
type session struct {
	context.Context
	end   func()
	lease etcd.LeaseID
	fence store.Fence
}

// Session returns the number of the latest, which may have ended.
func (r *roll) Session() int64 { return r.membership().Revision }

func (r *roll) membership() store.Fence {
	if s := r.current(); s != nil {
		return s.fence
	}
	return store.Fence{}
}

func (r *roll) current() *session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session
}

// A Membership keeps a node in the cluster, and puts it back if it has been dropped.
type Membership struct {
	*Registry
	log     *slog.Logger
	ttl     time.Duration
	stop    func()
	running sync.WaitGroup

	announcing sync.Mutex
	self       Member
}

// Join adds a member, which is dropped if it is silent for ttl. If an earlier process of
// that name has died, it waits for that one's lease to end.
func (r *Registry) Join(ctx context.Context, self Member, ttl time.Duration, log *slog.Logger) (*Membership, error) {
	m := &Membership{Registry: r, log: log, ttl: ttl, self: self}
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	err := m.begin(lasting)
	for deadline := time.Now().Add(2*ttl + time.Second); isTaken(err) && time.Now().Before(deadline) && ctx.Err() == nil; err = m.begin(lasting) {
		sleep(ctx, retryPause)
	}
	var revision int64
	if m.stop = stop; err == nil {
		revision, err = r.readRoll(ctx)
	}
	if err != nil {
		m.Leave()
		return nil, err
	}
	m.running.Go(func() { r.followRoll(lasting, revision) })
	m.running.Go(func() { m.stay(lasting) })
	return m, nil
}

func isTaken(err error) bool { return err != nil && sqlerr.From(err).Code == sqlerr.ObjectInUse }

func (m *Membership) begin(ctx context.Context) error {
	m.announcing.Lock()
	defer m.announcing.Unlock()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	granted, err := m.client.Grant(limited, int64(m.ttl/time.Second))
	if err != nil {
		return m.failure(ctx, err)
	}
	name := path.Join("members", m.self.Name)
	key := m.key("roll", name)
	reply, err := m.txn(ctx, []etcd.Cmp{absent(key)}, []etcd.Op{etcd.OpPut(key, encoded(m.self), etcd.WithLease(granted.ID))})
	if err == nil && !reply.Succeeded {
		err = sqlerr.New(sqlerr.ObjectInUse, "another node is called %q", m.self.Name).WithHint("Give each its own --node.")
	}
	lasting, end := context.WithCancel(ctx)
	var renewals <-chan *etcd.LeaseKeepAliveResponse
	if err == nil {
		renewals, err = m.client.KeepAlive(lasting, granted.ID)
	}
	if err != nil {
		end()
		m.revoke(granted.ID)
		return err
	}
	s := &session{Context: lasting, end: end, lease: granted.ID, fence: store.Fence{Name: name, Revision: reply.Header.Revision}}
	m.running.Go(func() {
		defer end()
		for range renewals { // it closes when the lease has gone, or cannot be renewed
		}
	})
	m.update(func() { m.session = s })
	return nil
}

func (m *Membership) revoke(lease etcd.LeaseID) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = m.client.Revoke(ctx, lease) // or else it runs out
}

func (m *Membership) stay(ctx context.Context) {
	for {
		old := m.current()
		if <-old.Done(); ctx.Err() != nil {
			return
		}
		m.log.Warn("this node has lost its lease in etcd")
		for m.revoke(old.lease); m.begin(ctx) != nil && ctx.Err() == nil; m.revoke(old.lease) {
			sleep(ctx, retryPause)
		}
		m.log.Info("this node is back in the cluster")
	}
}

// Announce changes what the member says of itself. If that fails, the session that follows says it.
func (m *Membership) Announce(ctx context.Context, change func(*Member)) error {
	m.announcing.Lock()
	defer m.announcing.Unlock()
	change(&m.self)
	s := m.current()
	_, err := m.txn(ctx, []etcd.Cmp{m.holds(s.fence)}, []etcd.Op{etcd.OpPut(m.key("roll", s.fence.Name), encoded(m.self), etcd.WithLease(s.lease))})
	return err
}

// Leave gives up all that the node holds.
func (m *Membership) Leave() {
	m.stop()
	m.running.Wait()
	if s := m.current(); s != nil {
		m.revoke(s.lease)
	}
}

// Hold competes for a lease until ctx ends, each time after the delay that is returned. While it
// has the lease it runs work, with a context that ends with the lease, and without which no commit
// passes. Work may tell the other nodes how it is doing.
func (m *Membership) Hold(ctx context.Context, name string, delay func() time.Duration, work func(ctx context.Context, tell func(json.RawMessage))) {
	for ctx.Err() == nil {
		changed, holder := m.Changed(), m.Lease(name).Holder
		// Its own name may be left from an attempt whose reply was lost.
		if s := m.current(); s.Err() == nil && (holder == "" || holder == m.self.Name) {
			sleep(ctx, delay())
			m.tryHolding(ctx, s, path.Join("leases", name), work)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (m *Membership) tryHolding(ctx context.Context, s *session, name string, work func(context.Context, func(json.RawMessage))) {
	key := m.key("roll", name)
	put := func(status json.RawMessage) []etcd.Op {
		return []etcd.Op{etcd.OpPut(key, encoded(Lease{Holder: m.self.Name, Status: status}), etcd.WithLease(s.lease))}
	}
	defer func() {
		limited, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = m.txn(limited, []etcd.Cmp{etcd.Compare(etcd.LeaseValue(key), "=", s.lease)}, []etcd.Op{etcd.OpDelete(key)}) // or else the next attempt does
	}()
	reply, err := m.txn(ctx, []etcd.Cmp{absent(key)}, put(nil))
	if err != nil || !reply.Succeeded {
		return
	}
	fence := store.Fence{Name: name, Revision: reply.Header.Revision}
	held, end := context.WithCancel(store.WithFence(ctx, fence))
	defer end()
	defer context.AfterFunc(s, end)()
	work(held, func(status json.RawMessage) {
		_, _ = m.txn(held, []etcd.Cmp{m.holds(fence)}, put(status)) // it only informs
	})
}

// TellPending says that all files of this session below a number are in the log, or never will be.
func (m *Membership) TellPending(ctx context.Context, first int64) error {
	s := m.current()
	_, err := m.do(ctx, etcd.OpPut(m.key("pending", decimal(s.fence.Revision)), decimal(first), etcd.WithLease(s.lease)))
	return err
}

// Pending returns, for each session that lasts, the number of its first file that the log may
// yet take. Sessions after the given one are still to begin.
func (r *Registry) Pending(ctx context.Context) (first map[int64]int64, latest int64, _ error) {
	reply, err := r.do(ctx, etcd.OpGet(r.key("roll", "members", ""), etcd.WithPrefix(), etcd.WithKeysOnly()), etcd.OpGet(r.key("pending", ""), etcd.WithPrefix()))
	if err != nil {
		return nil, 0, err
	}
	first = map[int64]int64{}
	for _, kv := range reply.Responses[0].GetResponseRange().Kvs {
		first[kv.CreateRevision] = 0
	}
	for _, kv := range reply.Responses[1].GetResponseRange().Kvs {
		first[number([]byte(path.Base(string(kv.Key))))] = number(kv.Value)
	}
	return first, reply.Header.Revision, nil
}
