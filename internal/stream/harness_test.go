package stream

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/postgres/pgtest"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const patience = time.Minute

var (
	started    *kafkatest.Broker
	realBroker = sync.OnceValues(func() (_ *kafkatest.Broker, err error) {
		started, err = kafkatest.Start()
		return started, err
	})
	topics atomic.Int64
)

func TestMain(m *testing.M) {
	code := m.Run()
	if started != nil {
		started.Close()
	}
	pgtest.CloseShared()
	os.Exit(code)
}

// A scene is a database and a topic of two partitions.
type scene struct {
	*testing.T
	ctx     context.Context
	broker  *kafkatest.Broker
	topic   string
	db      *engine.Database
	session *engine.Session
}

func onFake(t *testing.T) *scene {
	t.Parallel()
	broker, err := kafkatest.StartFake()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	return newScene(t, broker)
}

func onReal(t *testing.T) *scene {
	kafkatest.Need(t)
	broker, err := realBroker()
	if err != nil {
		t.Fatal(err)
	}
	return newScene(t, broker)
}

// onBoth is for what depends on how a broker behaves.
func onBoth(t *testing.T, test func(*scene)) {
	t.Parallel()
	t.Run("kfake", func(t *testing.T) { test(onFake(t)) })
	t.Run("kafka", func(t *testing.T) { test(onReal(t)) })
}

func newScene(t *testing.T, broker *kafkatest.Broker) *scene {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	s := &scene{T: t, ctx: ctx, broker: broker, topic: fmt.Sprint("topic", topics.Add(1))}
	s.must(broker.CreateTopic(ctx, s.topic, 2))
	s.use(engine.New(engine.Options{}), nil)
	t.Cleanup(s.close)
	return s
}

// use puts a database in the place of the one before.
func (s *scene) use(db *engine.Database, err error) {
	s.Helper()
	s.must(err)
	s.close()
	Start(db, nil)
	s.db, s.session = db, db.NewSession()
}

func (s *scene) close() {
	if s.db != nil {
		s.session.Close()
		s.must(s.db.Close())
		s.db = nil
	}
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// printer joins a row's values by | and rows by a space.
type printer struct {
	engine.Discard
	rows []string
}

func (p *printer) Batch(b *vector.Batch) error {
	for row := range b.Len {
		values := make([]string, len(b.Columns))
		for i, c := range b.Columns {
			if values[i] = "NULL"; !c.Value(row).Null {
				values[i] = string(types.AppendText(nil, c.Type(), c.Value(row), time.UTC))
			}
		}
		p.rows = append(p.rows, strings.Join(values, "|"))
	}
	return nil
}

func (s *scene) try(sql string) (string, error) {
	var out printer
	_, err := s.session.RunScript(s.ctx, sql, &out)
	return strings.Join(out.rows, " "), err
}

func (s *scene) run(sql string) string {
	s.Helper()
	rows, err := s.try(sql)
	if err != nil {
		s.Fatalf("%s: %v\n%+v", sql, err, s.db.SubscriptionStatuses())
	}
	return rows
}

func (s *scene) expect(sql, want string) {
	s.Helper()
	if got := s.run(sql); got != want {
		s.Fatalf("%s\n got %s\nwant %s\nrejected: %s", sql, got, want, s.run("SELECT error FROM sys.rejected_messages LIMIT 5"))
	}
}

func (s *scene) expectError(sql string, want sqlerr.Code) {
	s.Helper()
	if _, err := s.try(sql); err == nil || sqlerr.From(err).Code != want {
		s.Fatalf("%s: got %v, want %s", sql, err, want)
	}
}

// await returns once a query gives the rows.
func (s *scene) await(sql, want string) {
	s.Helper()
	for deadline := time.Now().Add(patience); s.run(sql) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("%s\n got %s\nwant %s\n%+v", sql, s.run(sql), want, s.db.SubscriptionStatuses())
		}
	}
}

func (s *scene) creation(options string) string {
	return fmt.Sprintf("CREATE SUBSCRIPTION s CONNECTION 'kafka://%s' PUBLICATION %s WITH (%s)", s.broker.Address, s.topic, options)
}

func (s *scene) subscribe(options string) {
	s.Helper()
	s.run(s.creation(options))
}

func record(value string) *kgo.Record { return &kgo.Record{Value: []byte(value)} }

func tombstone(key string) *kgo.Record { return &kgo.Record{Key: []byte(key)} }

func (s *scene) produce(records ...*kgo.Record) {
	s.Helper()
	for _, r := range records {
		r.Topic = s.topic
	}
	s.must(s.broker.Client.ProduceSync(s.ctx, records...).FirstErr())
}

// send writes to partition 0.
func (s *scene) send(values ...string) {
	s.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = record(value)
	}
	s.produce(records...)
}

func numbered(first, last int) (values []string) {
	for id := first; id <= last; id++ {
		values = append(values, fmt.Sprintf(`{"id": %d}`, id))
	}
	return values
}

func (s *scene) waiting() string {
	s.Helper()
	ends, err := s.broker.Ends(s.ctx, s.topic)
	s.must(err)
	return fmt.Sprintf("SELECT wait_for_offsets('s', '%s')", ends)
}

// settled is expect after all messages so far.
func (s *scene) settled(sql, want string) {
	s.Helper()
	s.expect(s.waiting(), "t")
	s.expect(sql, want)
}

const (
	allIDs     = "SELECT id FROM t ORDER BY 1"
	rejections = `SELECT "offset", error_code FROM sys.rejected_messages ORDER BY 1`
	state      = "SELECT state FROM sys.subscriptions"
)
