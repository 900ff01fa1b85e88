package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

const streamPartitions, streamOwners = 3, 60

// streamSchema runs before the subscription is made.
var streamSchema = []string{
	"CREATE TABLE events (n bigint, owner int, amount int)", // with no key, a message read twice shows
	"CREATE TABLE owners (id int PRIMARY KEY, n bigint, region int)",
	"CREATE MATERIALIZED VIEW owned AS " + ownedEvents,
	"CREATE MATERIALIZED VIEW regions AS " + regionTotals + "owned GROUP BY region",
	"CREATE MATERIALIZED VIEW idle AS " + idleOwners,
}

const (
	// Owners change all the time, so few enough events are joined to them.
	ownedEvents  = "SELECT e.n, e.amount, o.region FROM events e LEFT JOIN owners o ON o.id = e.owner WHERE e.n % 16 = 0"
	regionTotals = "SELECT region, count(*), count(DISTINCT amount) AS amounts, sum(amount), min(n), max(n) FROM "
	idleOwners   = "SELECT id, region FROM owners o WHERE NOT EXISTS (SELECT FROM events e WHERE e.owner = o.id AND e.amount = o.region)"
)

// streamInvariants each give true in any committed state.
var streamInvariants = []string{
	// Each partition's events are there once, from its first on with no gap.
	`SELECT coalesce(bool_and(whole), true) FROM
		(SELECT count(*) = count(DISTINCT n) AND count(*) = max(n) / 3 + 1 AS whole FROM events GROUP BY n % 3) p`,
	// Rows and offsets agree: every event comes with one other message.
	"SELECT messages - 2 * (SELECT count(*) FROM events) BETWEEN -3 AND 0 FROM sys.subscriptions",
	sameRows("TABLE owned", ownedEvents),
	sameRows("TABLE regions", regionTotals+"("+ownedEvents+") owned GROUP BY region"),
	sameRows("TABLE idle", idleOwners),
}

// streamMessages returns event n, and then a change of an owner or a message to be rejected.
func streamMessages(n int) (event, other string) {
	event = fmt.Sprintf(`{"table": "events", "n": %d, "owner": %d, "amount": %d}`, n, n*7%(streamOwners+5), n%100)
	if n%101 == 0 {
		return event, "unreadable"
	}
	return event, fmt.Sprintf(`{"table": "owners", "id": %d, "n": %d, "region": %d, "gone": %t}`, n%streamOwners, n, n%11, n%7 == 0)
}

// streamOutcome returns what gives true once so many events are in.
func streamOutcome(events int) []string {
	return []string{
		fmt.Sprintf("SELECT count(*) = %d FROM events", events),
		fmt.Sprintf("SELECT messages = %d AND rejected = %d FROM sys.subscriptions", 2*events, (events+100)/101),
		sameRows("SELECT id, n FROM owners", fmt.Sprintf(
			"SELECT n %% %d, max(n) FROM events WHERE n %% 101 <> 0 GROUP BY 1 HAVING max(n) %% 7 <> 0", streamOwners)),
	}
}

// sameRows returns a query that gives true if two others give the same rows.
func sameRows(a, b string) string {
	return fmt.Sprintf("SELECT NOT EXISTS ((%[1]s) EXCEPT ALL (%[2]s)) AND NOT EXISTS ((%[2]s) EXCEPT ALL (%[1]s))", a, b)
}

func TestKillsWhileMessagesFlowLoseAndRepeatNone(t *testing.T) {
	t.Run("kfake", func(t *testing.T) {
		broker, err := kafkatest.StartFake()
		mustNotFail(t, err)
		defer broker.Close()
		killWhileMessagesFlow(t, broker, 10)
	})
	t.Run("kafka", func(t *testing.T) {
		kafkatest.Need(t)
		broker, err := kafkatest.Start()
		mustNotFail(t, err)
		defer broker.Close()
		killWhileMessagesFlow(t, broker, 100)
	})
}

func mustNotFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func killWhileMessagesFlow(t *testing.T, broker *kafkatest.Broker, kills int) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	mustNotFail(t, broker.CreateTopic(ctx, "numbered", streamPartitions))
	s := &victim{T: t, ctx: ctx, dir: t.TempDir()}
	s.start()
	defer s.kill()
	for _, sql := range streamSchema {
		s.ask(sql)
	}
	s.ask(`CREATE SUBSCRIPTION s CONNECTION 'kafka://` + broker.Address + `' PUBLICATION numbered
		WITH (table_field = 'table', delete_when = $$value->>'gone' = 'true'$$, batch_size = 100)`)

	stop := flow(t, ctx, broker)
	defer stop()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range kills {
		if broker.Real() && round == kills/2 {
			broker.Kill()
			mustNotFail(t, broker.Resume())
		}
		// A kill proves something only while messages are being written.
		const read = "SELECT messages FROM sys.subscriptions"
		for before := s.ask(read); s.ask(read) == before; {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		s.kill()
		s.start()
		s.check(streamInvariants...)
	}
	events := stop()
	ends, err := broker.Ends(ctx, "numbered")
	mustNotFail(t, err)
	s.check("SELECT wait_for_offsets('s', '" + ends + "')")
	s.check(append(streamOutcome(events), streamInvariants...)...)
	t.Logf("%d messages, %d kills", 2*events, kills)
}

// flow sends messages until stop, which returns how many events the broker has taken.
func flow(t *testing.T, ctx context.Context, broker *kafkatest.Broker) (stop func() int) {
	stopping, sent := make(chan struct{}), make(chan int)
	go func() {
		for n := 0; ; {
			select {
			case <-stopping:
				sent <- n
				return
			case <-time.After(2 * time.Millisecond):
			}
			var records []*kgo.Record
			for end := n + 10; n < end; n++ {
				event, other := streamMessages(n)
				for _, value := range []string{event, other} {
					records = append(records, &kgo.Record{Topic: "numbered", Partition: int32(n % streamPartitions), Value: []byte(value)})
				}
			}
			if err := broker.Client.ProduceSync(ctx, records...).FirstErr(); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}
	}()
	return sync.OnceValue(func() int {
		close(stopping)
		return <-sent
	})
}

// A victim is a server that is killed and started again on one directory.
type victim struct {
	*testing.T
	ctx   context.Context
	dir   string
	serve *exec.Cmd
	conn  *pgconn.PgConn
}

func (v *victim) start() {
	v.serve = exec.CommandContext(v.ctx, "tenon", "serve", "--data", v.dir, "--pg", "127.0.0.1:0", "--http", "")
	log, err := v.serve.StderrPipe()
	mustNotFail(v.T, err)
	mustNotFail(v.T, v.serve.Start())
	ready, said := regexp.MustCompile(`msg=ready pg=(\S+)`), ""
	for lines := bufio.NewScanner(log); !ready.MatchString(said); said += lines.Text() + "\n" {
		if !lines.Scan() {
			v.Fatalf("the server did not start: %s", said)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	v.conn, err = pgconn.Connect(v.ctx, "postgres://tenon@"+ready.FindStringSubmatch(said)[1]+"?sslmode=disable")
	mustNotFail(v.T, err)
}

func (v *victim) kill() {
	_ = v.serve.Process.Kill() // it may be dead already
	_ = v.serve.Wait()
	if v.conn != nil {
		_ = v.conn.Close(v.ctx)
	}
}

// ask returns the first value of a statement's result, if it has one.
func (v *victim) ask(sql string) string {
	v.Helper()
	results, err := v.conn.Exec(v.ctx, sql).ReadAll()
	if err != nil {
		v.Fatalf("%s: %v", sql, err)
	}
	if len(results[0].Rows) == 0 {
		return ""
	}
	return string(results[0].Rows[0][0])
}

func (v *victim) check(truths ...string) {
	v.Helper()
	for _, sql := range truths {
		if got := v.ask(sql); got != "t" {
			v.Fatalf("%s gives %q", sql, got)
		}
	}
}
