package sqltest

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/cluster/exchange"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/store/storetest"
	"github.com/tenondb/tenon/internal/table"
)

var allExchanges = []string{"auto", "broadcast", "shuffle", "colocated"}

// A flock is a broker and three data nodes, with a log and a bucket in memory and real Flight between them.
type flock struct {
	t        *testing.T
	shared   *storetest.Cluster
	peers    []exchange.Peer
	nodes    []*member
	sizes    table.Sizes
	patience time.Duration
	// Session is on the broker.
	*engine.Session
}

type member struct {
	db      *engine.Database
	service *exchange.Service
	*tap
}

// A tap is a listener that counts what is sent to it, and can stall as a stopped process does.
type tap struct {
	net.Listener
	received atomic.Int64
	stalled  sync.RWMutex
}

type tapped struct {
	net.Conn
	tap *tap
}

func (l *tap) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return tapped{conn, l}, err
}

func (c tapped) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.tap.received.Add(int64(n))
	return n, err
}

func (c tapped) Write(b []byte) (int, error) {
	c.tap.stalled.RLock()
	defer c.tap.stalled.RUnlock()
	return c.Conn.Write(b)
}

func newFlock(t *testing.T, segmentRows int, patience time.Duration) *flock {
	f := &flock{t: t, shared: new(storetest.Cluster), patience: patience, sizes: table.Sizes{SegmentRows: segmentRows, BufferRows: max(segmentRows/4, 1)}}
	for i, name := range []string{"broker", "a", "b", "c"} {
		m, address := f.newMember(i)
		f.nodes, f.peers = append(f.nodes, m), append(f.peers, exchange.Peer{Name: name, Address: address, Tier: "hot", Data: i > 0})
	}
	for i := range f.nodes {
		f.serve(i)
	}
	f.Session = f.nodes[0].db.NewSession()
	return f
}

func (f *flock) serve(i int) {
	m := f.nodes[i]
	m.service = exchange.Start(exchange.Config{
		Database: m.db, Listener: m.tap, Name: f.peers[i].Name, Secret: "secret", Patience: f.patience, Peers: func() []exchange.Peer { return f.peers },
	})
	f.t.Cleanup(func() { m.service.Close(context.Background()) }) // which waits for any job that has leaked
}

// trimTo replaces the log with a checkpoint of a node's state.
func (f *flock) trimTo(i int) {
	s := f.nodes[i].db.Store()
	checkpoint, err := s.Checkpoint(s.Current())
	if err != nil {
		f.t.Fatal(err)
	}
	f.shared.Trim(checkpoint)
}

// restart replaces a data node with one that starts from the broker's state.
func (f *flock) restart(i int) {
	f.trimTo(0)
	f.nodes[i].service.Close(f.t.Context())
	f.nodes[i], f.peers[i].Address = f.newMember(i)
	f.serve(i)
}

func (f *flock) newMember(i int) (_ *member, address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		f.t.Fatal(err)
	}
	db, _ := openShared(f.t, f.shared, engine.Options{Threads: 1 + i%2, Files: allFiles, Sizes: f.sizes})
	return &member{db: db, tap: &tap{Listener: listener}}, listener.Addr().String()
}

// asked returns how many bytes the data nodes have been sent.
func (f *flock) asked() (bytes int64) {
	for _, m := range f.nodes[1:] {
		bytes += m.received.Load()
	}
	return bytes
}

func (f *flock) distribute(way int, done map[string]bool) {
	if err := Distribute(func(sql string) ([]string, error) { return Query(f.t.Context(), f.Session, sql) }, way, done); err != nil {
		f.t.Fatal(err)
	}
}

func TestJoinCasesOnACluster(t *testing.T) {
	paths, _ := filepath.Glob(sharedCases + "joins/*.slt")
	if len(paths) == 0 {
		t.Skipf("%sjoins is absent", sharedCases)
	}
	for number, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		records, err := slt.Parse(string(text))
		if err != nil {
			t.Fatal(err)
		}
		segmentRows := 4
		if regexp.MustCompile(`generate_series\(\d+, *\d{4}`).Match(text) {
			segmentRows = 4096
		}
		for round := range setting(t, "TENON_TEST_EXCHANGE_ROUNDS", 1) {
			for i, mode := range allExchanges {
				t.Run(fmt.Sprint(filepath.Base(path), "-", mode, "-", round), func(t *testing.T) {
					t.Parallel()
					f, done, way := newFlock(t, segmentRows, time.Minute), map[string]bool{}, []int{number, 2 + number%2, 0, 1}[i]+round
					mustRun(t, f.Session, "SET join_exchange = "+mode)
					for at, r := range records {
						if r.IsQuery() && at > 0 && !records[at-1].IsQuery() {
							f.distribute(way, done)
						}
						if err := Check(t.Context(), f.Session, &r); err != nil {
							t.Errorf("line %d: %.600s\n%v", r.Line, r.SQL, err)
						}
					}
					if mode == "shuffle" && round == 0 && f.asked() == 0 {
						t.Error("no query reached a data node")
					}
				})
			}
		}
	}
}

func TestGeneratedQueriesOnACluster(t *testing.T) {
	for seed := 1; seed <= setting(t, "TENON_TEST_CLUSTER_SEEDS", 4); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g, statements := generate.New(uint64(seed))
			segmentRows := 16
			if seed%4 == 0 { // its tables have thousands of rows
				segmentRows = 1024
			}
			f, alone := newFlock(t, segmentRows, time.Minute), engine.New(engine.Options{Threads: 1}).NewSession()
			for _, sql := range append(statements, g.Arrangements()...) {
				mustRun(t, alone, sql)
				mustRun(t, f.Session, sql)
			}
			f.distribute(seed, map[string]bool{})
			distributed := 0
			const queries = 40
			for i := range queries {
				sql := g.Query()
				if i%10 == 9 {
					sql, _ = g.Asof()
				} else if i%20 == 0 {
					write := g.Transaction(generate.AllIDs)
					mustRun(t, alone, write)
					mustRun(t, f.Session, write)
				}
				want, err := Query(t.Context(), alone, sql)
				if slices.Sort(want); err != nil {
					continue
				}
				before := f.asked()
				for m, mode := range allExchanges {
					settings := fmt.Sprintf("SET join_exchange = %s; SET join_strategy = '%s'; SET optimizer = %s; SET work_mem = '%s'; ", mode,
						allStrategies[(i+m)%len(allStrategies)], []string{"on", "always", "on"}[i%3], []string{"0", "0", "0", "0", "1B"}[(i+m)%5])
					ctx, cancel := context.WithTimeout(t.Context(), recordTimeout)
					got, err := Query(ctx, f.Session, settings+sql)
					cancel()
					if slices.Sort(got); err != nil || !slices.Equal(got, want) {
						t.Fatalf("%s%s\nwant %s\ngot  %s, %v\n%s", settings, sql, excerpt(want, 0), excerpt(got, 0), err, f.explain("", sql))
					}
				}
				if f.asked() > before {
					distributed++
				}
			}
			if distributed < queries/4 {
				t.Errorf("only %d of %d queries reached a data node", distributed, queries)
			}
		})
	}
}

func (f *flock) explain(how, sql string) string {
	return strings.Join(mustRun(f.t, f.Session, "EXPLAIN "+how+" "+sql), "\n")
}

// newShop has sales and returns hashed alike, visits spread, with one hot key, and items broadcast.
func newShop(t *testing.T, patience time.Duration) *flock {
	f := newFlock(t, 2048, patience)
	mustRun(t, f.Session, `CREATE TABLE sales AS SELECT i AS id, i % 100 AS item, i % 5000 AS buyer FROM generate_series(1, 20000) i;
		CREATE TABLE returns AS SELECT i * 2 AS id, i % 7 AS reason FROM generate_series(1, 10000) i;
		CREATE TABLE visits AS SELECT i AS id, CASE WHEN i % 2 = 0 THEN 7 ELSE i END AS buyer FROM generate_series(1, 30000) i;
		CREATE TABLE items (id int PRIMARY KEY, kind int); INSERT INTO items SELECT i, i % 3 FROM generate_series(0, 99) i;
		ALTER TABLE sales SET (distribution = 'hash', distribute_by = 'id', partitions = 6);
		ALTER TABLE returns SET (distribution = 'hash', distribute_by = 'id', partitions = 6);
		ALTER TABLE items SET (distribution = 'broadcast'); ALTER TABLE visits SET (replicas = 1); VACUUM;
		CREATE TEMP TABLE wanted AS SELECT 3 AS item`)
	return f
}

const shuffled = "SELECT count(*) FROM visits v FULL JOIN sales s USING (buyer)"

func TestTheBrokerChoosesTheExchange(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Minute)
	for _, c := range []struct{ mode, sql, answer, has, lacks string }{
		{"auto", "SELECT count(*) FROM sales s JOIN items i ON i.id = s.item WHERE kind = 0", "6800", `which each node has`, `Shuffle|Broadcast|Inline|moved: .*[kM]i?B`},
		{"auto", "SELECT count(*) FROM sales JOIN returns USING (id)", "10000", `exchange: colocated`, `Shuffle|Broadcast|moved: .*[kM]i?B`},
		{"auto", "SELECT count(*) FROM sales WHERE item IN (SELECT max(id) FROM items GROUP BY kind)", "600", `data nodes: 3`, `Inline|Broadcast`},
		{"auto", "SELECT count(*) FROM sales JOIN wanted USING (item)", "200", `Inline from the broker`, `Shuffle`},
		{"shuffle", "SELECT count(*) FROM items a JOIN items b USING (kind)", "3334", `Join`, `Gather`},
		{"auto", "SELECT count(*) FROM visits JOIN sales USING (id)", "20000", `as tables of 6 partitions`, `Broadcast`},
		{"auto", shuffled, "92500", `exchange: shuffle both`, `hot keys`},
		{"shuffle", "SELECT count(*) FROM visits v LEFT JOIN sales s USING (buyer)", "82500", `hot keys, left in place: .*7`, `Broadcast`},
		{"shuffle", "SELECT count(*) FROM visits WHERE id NOT IN (SELECT nullif(id, 8) FROM returns)", "0", `Broadcast`, `Shuffle`},
		{"auto", "SELECT id FROM visits ORDER BY id DESC LIMIT 1", "30000", `Gather .*actual rows=3,`, `Shuffle`},
		// The filter of each node's build side reaches the scans of all.
		{"shuffle", "SELECT count(*) FROM visits a JOIN visits b USING (id) WHERE a.buyer BETWEEN 100 AND 199", "50", `Shuffle`, `actual rows=\d{3}`},
		// Nor does it wait for the nodes whose build side is empty.
		{"shuffle", "SELECT count(*) FROM visits a JOIN visits b USING (id) WHERE a.buyer = 101", "1", `Shuffle`, `actual rows=\d{3}`},
		// Groups that only spare the join some rows are not sent.
		{"auto; SET optimizer = always", "SELECT max(n) FROM (SELECT count(*) n FROM sales s JOIN items i ON i.id = s.item GROUP BY kind) g", "6800", `(?s)Gather [^\n]*actual rows=9,.*Join.*group by: s.item`, `Shuffle`},
	} {
		wantAnswer(t, f.Session, "SET join_exchange = "+c.mode+"; "+c.sql, c.answer)
		if plan := f.explain("ANALYZE", c.sql); !regexp.MustCompile(c.has).MatchString(plan) || regexp.MustCompile(c.lacks+"|run on the broker").MatchString(plan) {
			t.Errorf("%s: want %s and not %s in\n%s", c.sql, c.has, c.lacks, plan)
		}
	}
	wantAnswer(t, f.Session, "BEGIN; DELETE FROM sales WHERE id > 10; SELECT count(*) FROM sales JOIN visits USING (id)", "10")
	wantAnswer(t, f.Session, "ROLLBACK; SET timezone = 'Asia/Tokyo'; SELECT min(extract(hour FROM to_timestamp(id / 3600))) FROM sales", "9")
	if _, err := Query(t.Context(), f.Session, "SELECT sum(1 / (id - 777)) FROM sales"); err == nil || sqlerr.From(err).Code != sqlerr.DivisionByZero {
		t.Errorf("got %v", err)
	}
}

func TestAnAdvisedBroadcastStopsTheShuffle(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Minute)
	const sql, statement = "SELECT count(*) FROM visits JOIN returns USING (id)", "ALTER TABLE returns SET (distribution = 'broadcast');"
	if before := f.explain("(ANALYZE, ADVICE)", sql); !strings.Contains(before, statement) {
		t.Fatal(before)
	}
	mustRun(t, f.Session, statement)
	if after := f.explain("(ANALYZE, ADVICE)", sql); regexp.MustCompile("Shuffle|Broadcast|ALTER").MatchString(after) {
		t.Error(after)
	}
	mustRun(t, f.Session, "CREATE MATERIALIZED VIEW late AS SELECT id, buyer FROM visits WHERE id > 10000; VACUUM; SET join_exchange = shuffle")
	if plan := f.explain("(ANALYZE, ADVICE)", "SELECT count(*) FROM visits JOIN late USING (id)"); !strings.Contains(plan, "Shuffle") || strings.Contains(plan, "ALTER") {
		t.Errorf("a view cannot be altered:\n%s", plan)
	}
}

func TestADataNodeAnswersOnItsOwnSegments(t *testing.T) {
	t.Parallel()
	f, total := newShop(t, time.Minute), 0
	for _, m := range f.nodes[1:] {
		var rows int
		session := m.db.NewSession()
		if _, _ = fmt.Sscan(mustRun(t, session, "SET query_scope = 'node'; SELECT count(*) FROM visits v JOIN items i ON i.id = v.id % 100")[0], &rows); rows == 0 {
			t.Error("a node has no rows")
		}
		if _, err := Query(t.Context(), session, "DELETE FROM visits"); err == nil || sqlerr.From(err).Code != sqlerr.FeatureNotSupported {
			t.Errorf("a change got %v", err)
		}
		total += rows
	}
	if _, err := Query(t.Context(), f.Session, "SET query_scope = 'node'; SELECT count(*) FROM visits"); total != 30000 || err == nil {
		t.Errorf("the nodes have %d rows, and the broker said %v", total, err)
	}
}

func TestWorkMovesOffLostNodes(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Second)
	f.nodes[1].stalled.Lock()
	wantAnswer(t, f.Session, shuffled, "92500")
	f.nodes[1].stalled.Unlock()
	killed, kill := context.WithCancel(t.Context())
	kill()
	var closing sync.WaitGroup
	for i, ctx := range []context.Context{killed, t.Context(), killed} {
		closing.Go(func() {
			time.Sleep(time.Duration(i+1) * 7 * time.Millisecond)
			f.nodes[3-i].service.Close(ctx)
		})
		for range 5 {
			wantAnswer(t, f.Session, shuffled, "92500")
		}
		closing.Wait()
	}
	if plan := f.explain("ANALYZE", shuffled); strings.Contains(plan, "data nodes:") {
		t.Errorf("with no data node left:\n%s", plan)
	}
}

// The flock's cleanup would hang if a node went on.
func TestATimeoutReachesAllNodes(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Minute)
	_, err := Query(t.Context(), f.Session, "SET statement_timeout = 100; SELECT sum(a.id # b.id # c.id) FROM sales a, visits b, returns c")
	if err == nil || sqlerr.From(err).Code != sqlerr.QueryCanceled || f.asked() == 0 {
		t.Errorf("got %v", err)
	}
}

func TestANodeThatCannotReadTheLogIsNamed(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Minute)
	f.shared.SetAway(true) // the data nodes have yet to catch up
	plan := f.explain("ANALYZE", "SELECT count(*) FROM visits")
	if !strings.Contains(plan, `node "a" could not load the query's version of table "visits"`) || !strings.Contains(plan, "run on the broker") {
		t.Error(plan)
	}
}

func TestARestartedNodeHasTheVersionsThatStillHold(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Minute)
	mustRun(t, f.Session, "INSERT INTO items VALUES (100, 0)")
	f.restart(1)
	if plan := f.explain("ANALYZE", shuffled); !strings.Contains(plan, "data nodes: 3") {
		t.Error(plan)
	}
}

func TestAVersionThatANodeHasForgottenIsStillRead(t *testing.T) {
	t.Parallel()
	f := newShop(t, time.Minute)
	mustRun(t, f.Session, "DELETE FROM visits WHERE id = 1; INSERT INTO visits VALUES (1, 1)")
	wantAnswer(t, f.Session, "BEGIN ISOLATION LEVEL REPEATABLE READ; "+shuffled, "92500")
	mustRun(t, f.nodes[0].db.NewSession(), "DELETE FROM visits WHERE id % 3 = 0; INSERT INTO visits VALUES (0, 7)")
	f.restart(1)
	wantAnswer(t, f.Session, shuffled, "92500")
	if plan := f.explain("ANALYZE", shuffled); !strings.Contains(plan, `node "a" no longer has the query's version of table "visits"; data nodes: 3`) {
		t.Error(plan)
	}
	// Nor does the broker keep a version that is older than its own checkpoint.
	other := f.nodes[2].db.NewSession()
	mustRun(t, other, "DROP TABLE visits; UPDATE sales SET buyer = 0; VACUUM")
	f.trimTo(2)
	mustRun(t, f.nodes[0].db.NewSession(), "SELECT 1")
	wantAnswer(t, f.Session, shuffled, "92500")
	if plan := f.explain("ANALYZE", shuffled); !strings.Contains(plan, "data nodes: 3") || strings.Contains(plan, "no longer") {
		t.Error(plan)
	}
}
