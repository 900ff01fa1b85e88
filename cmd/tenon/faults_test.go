package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

// Each version of "edition" has its number in every row, so an answer from two would show.
const (
	replaceEdition = "BEGIN; DELETE FROM edition; INSERT INTO edition SELECT i, %d FROM generate_series(1, 20000) i; COMMIT"
	oneEdition     = "SELECT count(*) = 240000 AND min(number) = max(number) FROM fact JOIN edition USING (k)"
)

// A faultRun is a cluster under load. Any statement may fail, but none may give a wrong answer.
type faultRun struct {
	*testCluster
	brokers           []*testNode
	stopped           atomic.Bool
	running           sync.WaitGroup
	answers, editions atomic.Int64
	acknowledged      []string
}

func (r *faultRun) repeat(rest time.Duration, work func(i int, broker *testNode)) {
	r.running.Go(func() {
		for i := 0; !r.stopped.Load(); i++ {
			work(i, r.brokers[i%len(r.brokers)])
			time.Sleep(rest)
		}
	})
}

func (r *faultRun) load() {
	truths := append([]string{oneEdition}, streamInvariants...)
	r.repeat(20*time.Millisecond, func(i int, broker *testNode) {
		sql := "SET join_exchange = " + []string{"auto", "shuffle", "broadcast", "colocated", "auto"}[i%5] + "; " + truths[i/2%2*(i/4%len(truths))]
		if got, err := broker.try(sql); err == nil && got != "t" {
			r.Errorf("%s, on %s, gives %q", sql, broker.name, got)
		} else if err != nil && strings.Contains(err.Error(), "SQLSTATE XX") {
			r.Errorf("%s, on %s: %v", sql, broker.name, err)
		} else if err == nil {
			r.answers.Add(1)
		}
	})
	r.repeat(300*time.Millisecond, func(i int, broker *testNode) {
		if _, err := broker.try(fmt.Sprintf(replaceEdition, i)); err == nil {
			r.editions.Add(1)
		}
	})
	r.repeat(20*time.Millisecond, func(i int, broker *testNode) {
		if _, err := broker.try(fmt.Sprintf("INSERT INTO written VALUES (%d)", i)); err == nil {
			r.acknowledged = append(r.acknowledged, strconv.Itoa(i))
		}
	})
}

// TestFaultsLoseNothingAndMixNoVersions kills, pauses and restarts every role, and etcd.
// TENON_TEST_FAULTS says how often each, and TENON_TEST_SEED in what order.
func TestFaultsLoseNothingAndMixNoVersions(t *testing.T) {
	etcd, s3 := clustertest.StartEtcd(t), clustertest.StartS3(t)
	kafkatest.Need(t)
	kafka, err := kafkatest.Start()
	mustNotFail(t, err)
	defer kafka.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	mustNotFail(t, kafka.CreateTopic(ctx, "numbered", streamPartitions))

	r := &faultRun{testCluster: newTestCluster(t, etcd, "/tenon", "s3://"+clustertest.Bucket, s3.Env())}
	for _, name := range []string{"data1", "data2", "broker1", "broker2", "ingest1", "ingest2"} {
		r.add(name, name[:len(name)-1], "hot", "--keep-unused", "20s")
	}
	r.brokers = []*testNode{r.nodes["broker1"], r.nodes["broker2"]}
	first := r.brokers[0]
	for _, sql := range append(streamSchema[:2:2], "ALTER TABLE events SET (distribution = 'hash', distribute_by = 'owner', partitions = 4)",
		"ALTER TABLE owners SET (distribution = 'hash', partitions = 4)", streamSchema[2], streamSchema[3], streamSchema[4], starTables,
		"CREATE TABLE written (n int); CREATE TABLE edition (k int PRIMARY KEY, number int) WITH (distribution = 'broadcast')", fmt.Sprintf(replaceEdition, -1),
		`CREATE SUBSCRIPTION s CONNECTION 'kafka://`+kafka.Address+`' PUBLICATION numbered WITH (table_field = 'table', delete_when = $$value->>'gone' = 'true'$$)`) {
		first.ask(sql)
	}
	stopFlow := flow(t, ctx, kafka)
	defer stopFlow()
	r.load()
	stopLoad := sync.OnceFunc(func() {
		r.stopped.Store(true)
		r.running.Wait()
	})
	defer stopLoad()

	seed, _ := strconv.Atoi(os.Getenv("TENON_TEST_SEED"))
	rounds, _ := strconv.Atoi(os.Getenv("TENON_TEST_FAULTS"))
	random, faults := rand.New(rand.NewPCG(uint64(seed), 9)), r.faults()
	for range max(rounds, 1) {
		for _, i := range random.Perm(len(faults)) {
			// A fault proves something only while messages are being written.
			before := first.ask("SELECT messages FROM sys.subscriptions")
			first.await("SELECT messages > "+before+" AND (SELECT count(*) = 6 AND sum(is_leader) = 1 FROM sys.servers) FROM sys.subscriptions", "t")
			time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
			faults[i]()
		}
	}
	events := stopFlow()
	stopLoad()
	ends, err := kafka.Ends(ctx, "numbered")
	mustNotFail(t, err)
	for _, broker := range r.brokers {
		broker.await("SELECT wait_for_offsets('s', '"+ends+"')", "t")
		for _, sql := range append(streamOutcome(events), append(streamInvariants, oneEdition)...) {
			broker.want(sql, "t")
		}
		broker.want("SELECT count(*) FROM written WHERE n = ANY ('{"+strings.Join(r.acknowledged, ",")+"}'::int[])", strconv.Itoa(len(r.acknowledged)))
		broker.want("SELECT count(*) = count(DISTINCT n) FROM written", "t")
	}
	t.Logf("%d messages, %d answers, %d editions, %d rows acknowledged", 2*events, r.answers.Load(), r.editions.Load(), len(r.acknowledged))
	if min(r.answers.Load(), r.editions.Load(), int64(len(r.acknowledged))) < 10 {
		t.Error("too little got through to prove anything")
	}
}

// faults each pick their node when they strike: the one at work, where only one is.
func (r *faultRun) faults() (faults []func()) {
	const pastLease = 3500 * time.Millisecond
	pauseFor := func(resume func()) {
		time.Sleep(pastLease)
		resume()
	}
	for _, pick := range []string{
		"SELECT 'broker2'", "SELECT min(server) FROM sys.servers WHERE server_type = 'data' AND is_leader = 0",
		"SELECT server FROM sys.servers WHERE is_leader = 1", "SELECT node FROM sys.subscriptions",
	} {
		victim := func() (n *testNode) {
			r.eventually(pick+" names a node", func() bool {
				n = r.nodes[r.brokers[0].ask(pick)]
				return n != nil
			})
			return n
		}
		faults = append(faults, func() {
			n := victim()
			n.kill()
			n.start()
		}, func() { pauseFor(clustertest.Pause(r, victim().serve.Process)) })
	}
	return append(faults, func() {
		r.etcd.Kill()
		r.etcd.Start()
	}, func() { pauseFor(r.etcd.Pause()) })
}
