package cluster

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster/placement"
	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/store"
)

// A loader fetches ahead the segments that are placed on its node. Those that are broadcast
// have a goroutine of their own, and no throttle.
type loader struct {
	*Node
	wakes map[bool]chan struct{} // by whether it is for broadcast segments

	mu     sync.Mutex
	loaded map[bool]map[segmentName]bool // likewise
}

type segmentName struct {
	file   string
	number int
}

func newLoader(n *Node) *loader {
	return &loader{
		Node:  n,
		wakes: map[bool]chan struct{}{false: make(chan struct{}, 1), true: make(chan struct{}, 1)}, loaded: map[bool]map[segmentName]bool{false: {}, true: {}},
	}
}

func (l *loader) wake() {
	for _, c := range l.wakes {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

func (l *loader) holding() engine.Holding {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := engine.Holding{Segments: map[string][]int{}, Bytes: l.cache.Bytes()}
	for _, names := range l.loaded {
		for name := range names {
			h.Segments[name.file] = append(h.Segments[name.file], name.number)
		}
	}
	for file, numbers := range h.Segments {
		slices.Sort(numbers)
		h.Segments[file] = slices.Compact(numbers)
	}
	return h
}

// nodes returns those that hold segments, this one first.
func (l *loader) nodes() []placement.Node {
	nodeOf := func(m registry.Member) placement.Node {
		return placement.Node{Name: m.Name, Tier: m.Tier, Data: m.Has(registry.Data)}
	}
	nodes := []placement.Node{nodeOf(l.self)}
	for _, m := range l.registry.Members() {
		if m.Ready && stateOf(m) == "ready" && m.Name != l.self.Name {
			nodes = append(nodes, nodeOf(m))
		}
	}
	return nodes
}

// inputs are all that a placement follows from.
type inputs struct {
	nodes   []placement.Node
	files   []string
	catalog int64
	minute  int64
}

func (l *loader) inputs() inputs {
	state := l.DB.Store().Current()
	return inputs{nodes: l.nodes(), files: slices.Sorted(maps.Keys(filesOf(state))), catalog: state.Catalog.Serial(), minute: time.Now().Unix() / 60}
}

func (a inputs) equal(b inputs) bool {
	return slices.Equal(a.nodes, b.nodes) && slices.Equal(a.files, b.files) && a.catalog == b.catalog && a.minute == b.minute
}

func filesOf(state *store.State) map[string]bool {
	files := map[string]bool{}
	for _, v := range state.Tables {
		for _, p := range v.Parts() {
			if p.Run.File != "" {
				files[p.Run.File] = true
			}
		}
	}
	return files
}

const (
	// restBetweenLoads keeps a stream of commits from having the placement worked out for each.
	restBetweenLoads = 100 * time.Millisecond
	// longestLoad is when a throttled load stops to see whether the placement has changed.
	longestLoad = 5 * time.Second
)

func (l *loader) keepLoaded(ctx context.Context, broadcast bool) {
	var done inputs
	for trouble := l.trouble("loading segments"); ctx.Err() == nil; {
		changed := l.registry.Changed()
		if now := l.inputs(); !now.equal(done) {
			limited, cancel := context.WithCancel(ctx)
			timer := time.AfterFunc(longestLoad, cancel)
			err := l.load(limited, broadcast)
			timer.Stop()
			cancel()
			if trouble(err); err == nil {
				done = now
			}
		}
		pause(ctx, restBetweenLoads)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-l.wakes[broadcast]:
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

type wanted struct {
	run    *segment.Run
	number int
	// whole says that all of the run is wanted, with its join indexes.
	whole bool
}

func (l *loader) load(ctx context.Context, broadcast bool) error {
	state := l.DB.Store().Current()
	defer runtime.KeepAlive(state) // and with it the mappings
	missing := l.plan(state, broadcast)
	for name, w := range missing {
		before := l.cache.Bytes()
		fetch := func() error { return w.run.Fetch(w.number) }
		if w.whole {
			fetch = w.run.FetchAll
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := fetch(); err != nil {
			return err
		}
		l.mu.Lock()
		l.loaded[broadcast][name] = true
		l.mu.Unlock()
		if !broadcast {
			pause(ctx, time.Duration(float64(l.cache.Bytes()-before)/float64(l.config.LoadRate)*float64(time.Second)))
		}
	}
	return nil
}

// plan forgets the segments that are no longer placed here, and returns those yet to be fetched.
func (l *loader) plan(state *store.State, broadcast bool) map[segmentName]wanted {
	all, m := map[segmentName]wanted{}, placement.New(l.nodes(), state.Catalog, time.Now())
	eachTable(state, func(def *catalog.Table) {
		v := state.Tables[def.ID]
		t := m.Table(def, v)
		for _, p := range v.Parts() {
			var held []int
			for number := 0; number < len(p.Run.Segments) && p.Run.File != ""; number++ {
				if holds, isBroadcast := t.Holds(0, p.Run, number); holds && isBroadcast == broadcast {
					held = append(held, number)
				}
			}
			for _, number := range held {
				all[segmentName{p.Run.File, number}] = wanted{run: p.Run, number: number, whole: broadcast && len(held) == len(p.Run.Segments)}
			}
		}
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	for name := range l.loaded[broadcast] {
		if _, stays := all[name]; !stays {
			delete(l.loaded[broadcast], name)
		}
		delete(all, name)
	}
	return all
}

func eachTable(state *store.State, f func(*catalog.Table)) {
	for _, r := range state.Catalog.All() {
		if r.Table != nil {
			f(r.Table)
		}
	}
}
