package registry

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
)

const retryPause = 200 * time.Millisecond

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// The roles of a node.
const (
	Broker = "broker"
	Data   = "data"
	Ingest = "ingest"
)

// A Member is a live node, as it describes itself.
type Member struct {
	Name     string    `json:"name"`
	Tier     string    `json:"tier"`
	Roles    []string  `json:"roles"`
	Flight   string    `json:"flight"`
	PG       string    `json:"pg,omitempty"`
	HTTP     string    `json:"http,omitempty"`
	TLS      bool      `json:"tls,omitempty"`
	Protocol int       `json:"protocol"`
	Version  string    `json:"version"`
	Started  time.Time `json:"started"`
	// Ready is set once its broadcast tables are loaded, and Leaving when it wants no new work.
	Ready   bool `json:"ready,omitempty"`
	Leaving bool `json:"leaving,omitempty"`
}

// Has reports whether m has a role.
func (m Member) Has(role string) bool { return slices.Contains(m.Roles, role) }

// A Lease says who holds one, and what it has told the others.
type Lease struct {
	Holder string          `json:"holder"`
	Status json.RawMessage `json:"status,omitempty"`
}

// A roll is this process's copy of the members and leases. It stays while etcd is away.
type roll struct {
	mu      sync.Mutex
	members map[string]Member
	leases  map[string]Lease
	changed chan struct{}
	session *session // the latest; nil before Join
}

func (r *roll) init() {
	r.members, r.leases, r.changed = map[string]Member{}, map[string]Lease{}, make(chan struct{})
}

// Members returns them in order of name.
func (r *roll) Members() []Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.members), func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
}

// Lease returns the zero Lease if no one holds it.
func (r *roll) Lease(name string) Lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.leases[name]
}

// Changed returns a channel that is closed when the members or leases next change.
func (r *roll) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed
}

func (r *roll) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
}

// note takes a key with no value as gone.
func (r *Registry) note(key string, text []byte) {
	if name, isMember := strings.CutPrefix(key, r.key("roll", "members", "")); isMember {
		noteIn(r.members, name, text)
	} else {
		noteIn(r.leases, path.Base(key), text)
	}
}

func noteIn[T any](all map[string]T, name string, text []byte) {
	var v T
	if delete(all, name); json.Unmarshal(text, &v) == nil {
		all[name] = v
	}
}

func (r *Registry) readRoll(ctx context.Context) (revision int64, _ error) {
	reply, err := r.do(ctx, etcd.OpGet(r.key("roll", ""), etcd.WithPrefix()))
	if err != nil {
		return 0, err
	}
	r.update(func() {
		clear(r.members)
		clear(r.leases)
		for _, kv := range reply.Responses[0].GetResponseRange().Kvs {
			r.note(string(kv.Key), kv.Value)
		}
	})
	return reply.Header.Revision, nil
}

// followRoll keeps the copy current, from a revision at which it is.
func (r *Registry) followRoll(ctx context.Context, revision int64) {
	for err := error(nil); ctx.Err() == nil; revision, err = r.readRoll(ctx) {
		if err == nil {
			for reply := range r.client.Watch(etcd.WithRequireLeader(ctx), r.key("roll", ""), etcd.WithPrefix(), etcd.WithRev(revision+1)) {
				r.update(func() {
					for _, event := range reply.Events {
						r.note(string(event.Kv.Key), event.Kv.Value)
					}
				})
			}
		}
		sleep(ctx, retryPause)
	}
}
