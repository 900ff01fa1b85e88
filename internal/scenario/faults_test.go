package scenario_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/scenario/wire"
)

const pair = "A,B,1,3"

type entity struct {
	ID      int64  `json:"id"`
	Content string `json:"content"`
}

// A mirror is a small system of its own that serves the REST tree of pair.
type mirror struct {
	mu       sync.Mutex
	contents map[int64]string
	links    map[int64][]int64
}

// startMirror returns the keys of a run against a mirror, with a proxy on each side of
// it: keeps may hold back a message, and alters may change a list of children.
func startMirror(t *testing.T, keeps func(wire.Change) bool, alters func([]entity) []entity) []string {
	b := startBroker(t, fakeBroker)
	must(t, b.CreateTopic(t.Context(), "message", 3))
	consumer, err := b.NewClient(kgo.ConsumeTopics("message"))
	must(t, err)
	t.Cleanup(consumer.Close)
	m := &mirror{contents: map[int64]string{}, links: map[int64][]int64{}}
	go func(ctx context.Context) {
		for ctx.Err() == nil {
			for record := range consumer.PollFetches(ctx).RecordsAll() {
				if c := new(wire.Change); c.Decode(record.Value) == nil && keeps(*c) {
					m.apply(c)
				}
			}
		}
	}(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		nodes := strings.Split(r.URL.Path, "/")[2:]
		rows, found := m.find(nodes)
		switch {
		case !found:
			w.WriteHeader(http.StatusNotFound)
		case len(nodes)%2 == 0:
			_ = json.NewEncoder(w).Encode(rows[0])
		case len(nodes) == 1:
			_ = json.NewEncoder(w).Encode(rows)
		default:
			_ = json.NewEncoder(w).Encode(alters(rows))
		}
	}))
	t.Cleanup(server.Close)
	return []string{"kafkaHost=" + b.Address, "target=" + server.URL}
}

// apply keeps each A under the parent 0.
func (m *mirror) apply(c *wire.Change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	link := func(parent, child int64) {
		if m.links[parent] = slices.DeleteFunc(m.links[parent], func(id int64) bool { return id == child }); !c.Deletes() {
			m.links[parent] = append(m.links[parent], child)
		}
	}
	if c.Table == "A_B" {
		link(c.ID, c.FK)
		return
	}
	if m.contents[c.ID] = c.Content; c.Deletes() {
		delete(m.contents, c.ID)
	}
	if c.Table == "A" {
		link(0, c.ID)
	}
}

func (m *mirror) find(nodes []string) (rows []entity, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var at int64
	for i := 1; i < len(nodes); i += 2 {
		id, _ := strconv.ParseInt(nodes[i], 10, 64)
		if _, exists := m.contents[id]; !exists || !slices.Contains(m.links[at], id) {
			return nil, false
		}
		at = id
	}
	if len(nodes)%2 == 0 {
		return []entity{{at, m.contents[at]}}, true
	}
	rows = []entity{}
	for _, id := range m.links[at] {
		if content, exists := m.contents[id]; exists {
			rows = append(rows, entity{id, content})
		}
	}
	return rows, true
}

func keepAll(wire.Change) bool         { return true }
func unaltered(rows []entity) []entity { return rows }

// once alters the first list that has a row, and no other.
func once(alter func([]entity) []entity) func([]entity) []entity {
	var first sync.Once
	return func(rows []entity) []entity {
		if len(rows) > 0 {
			first.Do(func() { rows = alter(rows) })
		}
		return rows
	}
}

func TestFaultsAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		keeps   func(wire.Change) bool
		alters  func([]entity) []entity
		problem string
	}{
		"a dropped child":   {keepAll, once(func(rows []entity) []entity { return rows[1:] }), "is missing"},
		"a duplicate":       {keepAll, once(func(rows []entity) []entity { return append(rows, rows[0]) }), "is repeated"},
		"a stale value":     {func(c wire.Change) bool { return c.CRUDType != "update" }, unaltered, "has other content"},
		"an ignored delete": {func(c wire.Change) bool { return !c.Deletes() }, unaltered, "the status is 200, not 404"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := drive(t, pair, append(startMirror(t, c.keeps, c.alters), "randomSeed=77")...)
			must(t, err)
			var table strings.Builder
			must(t, r.WriteTable(&table))
			for _, want := range []string{"Wrong answer for /api/A/", c.problem, "expected  ", "got  ", "seed      77"} {
				if r.Wrong == 0 || !strings.Contains(table.String(), want) {
					t.Fatalf("want %q in\n%s", want, &table)
				}
			}
		})
	}
}

func TestLateIsNotWrong(t *testing.T) {
	keys := startMirror(t, func(c wire.Change) bool {
		if c.ID%50 == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		return true
	}, unaltered)
	driveRight(t, pair, keys...)
	driveRefused(t, "must start empty", pair, append(keys, "replace=true")...)
}

func TestLostMarkerEndsTheRun(t *testing.T) {
	keys := startMirror(t, func(wire.Change) bool { return false }, unaltered)
	driveRefused(t, "the timeout of 2s has passed: looking for the marker /api/A/5", pair, append(keys, "timeout=2s")...)
}

// One request stalls for twice as long as the schedule lasts. A closed loop would see one slow query.
func TestStallCountsAgainstEveryQueryDue(t *testing.T) {
	const stall = 500 * time.Millisecond
	keys := startMirror(t, keepAll, once(func(rows []entity) []entity {
		time.Sleep(stall)
		return rows
	}))
	if r := driveRight(t, pair, append(keys, "clients=1", "rate=2000")...); r.Latency.P50 < stall.Seconds()*1000/2 {
		t.Errorf("latency is %+v", r.Latency)
	}
}
