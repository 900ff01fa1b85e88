package stream

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

func TestReadersFollowTheCommittedCatalog(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int)")
	s.send(`{"id": 1, "v": 1}`, "bad")
	s.run("BEGIN; " + s.creation("table = 't'") + "; ROLLBACK")
	s.expect(state, "")
	s.run("BEGIN; " + s.creation("table = 't'") + "; COMMIT")
	s.settled(allIDs, "1")

	s.run("ALTER SUBSCRIPTION s DISABLE")
	s.send(`{"id": 2, "v": 2}`)
	s.expectError(s.waiting(), sqlerr.ObjectNotInPrerequisiteState)
	s.expect(state+"; "+allIDs, "disabled 1")
	s.run("ALTER SUBSCRIPTION s ENABLE")
	s.settled(allIDs, "1 2")

	s.run("ALTER TABLE t ADD COLUMN v int")
	s.send(`{"id": 3, "v": 3}`)
	s.settled("SELECT v FROM t ORDER BY id", "NULL NULL 3")

	s.run("DROP TABLE t CASCADE; CREATE TABLE t (id int)")
	s.expect(state+"; "+rejections, "")
	s.subscribe("table = 't'")
	s.settled(allIDs+"; SELECT messages, rejected FROM sys.subscriptions", "1 2 3 4|1")
}

func TestOptionsMayBeBareWordsOrEmpty(t *testing.T) {
	const options = "SELECT state, format, schema_name, table_name FROM sys.subscriptions"
	s := onFake(t)
	s.run("CREATE TABLE t (id int PRIMARY KEY); CREATE SCHEMA other; CREATE TABLE other.t (id int PRIMARY KEY)")
	s.send(`{"id": 1}`)
	s.subscribe("table = other.t, format = json, start = latest, batch_size = 5, enabled = off")
	s.expect(options, "disabled|json|other|t")
	s.expectError("ALTER SUBSCRIPTION s SET (enabled = maybe)", "42601")
	s.run("ALTER SUBSCRIPTION s SET (format = debezium)")
	s.run("ALTER SUBSCRIPTION s SET (schema = '', format = '', start = '', batch_size = '', enabled = on)")
	s.settled(allIDs, "1")
	s.await(options, "running|json|public|t")
}

func TestAQueryThatNoLongerFitsRejectsNothing(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int); CREATE TABLE k AS SELECT 10 AS n")
	s.subscribe("table = 't', query = $$SELECT n + (value->>'id')::int FROM message, k$$")
	s.run("ALTER TABLE k RENAME n TO m")
	s.send(numbered(1, 2)...)
	s.await("SELECT state, lag, rejected, error FROM sys.subscriptions", `retrying|2|0|column "n" does not exist (SQLSTATE 42703)`)
	s.run("ALTER TABLE k RENAME m TO n")
	s.settled(allIDs, "11 12")
	s.await(state, "running")
}

func TestARestartAndABackupReadOnFromTheirOwnOffsets(t *testing.T) {
	s := onFake(t)
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	s.use(engine.OpenPath(dir, engine.Options{}))
	s.run("CREATE TABLE t (id int)")
	s.subscribe("table = 't'")
	s.send(`{"id": 1}`, "bad")
	s.settled("SELECT backup('"+backup+"')", backup)
	s.send(`{"id": 2}`)
	s.settled(allIDs, "1 2")
	s.close()
	s.send(`{"id": 3}`)
	for _, path := range []string{dir, backup} {
		s.use(engine.OpenPath(path, engine.Options{}))
		s.settled(allIDs+"; "+rejections, "1 2 3 1|22P02")
	}
	s.close()
}

func TestAFailingDiskLosesAndRejectsNothing(t *testing.T) {
	s := onFake(t)
	var failing atomic.Bool
	dir := &vfstest.Dir{Fail: func(step int) bool { return failing.Load() && step%23 == 0 }}
	s.use(engine.Open(dir, engine.Options{}))
	s.run("CREATE TABLE t (id int)")
	s.subscribe("table = 't', batch_size = 10")
	failing.Store(true)
	s.send(numbered(1, 400)...)
	const counts = "SELECT count(*), count(DISTINCT id) FROM t; " + rejections
	s.settled(counts, "400|400")
	failing.Store(false)
	s.use(engine.Open(dir.Crash(nil), engine.Options{}))
	s.settled(counts, "400|400")
}

func TestRivalWritersCostNoMessage(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int PRIMARY KEY, v int)")
	s.subscribe("table = 't', batch_size = 20")
	var values []string
	for n := range 3000 {
		values = append(values, fmt.Sprintf(`{"id": %d, "v": %d}`, n%10, n))
	}
	s.send(values...)
	for round := 0; s.run("SELECT messages FROM sys.subscriptions") != "3000"; round++ {
		s.run([]string{"UPDATE t SET v = v", "INSERT INTO t VALUES (1, 0) ON CONFLICT DO NOTHING", "ALTER TABLE t ADD c int", "ALTER TABLE t DROP c"}[round%4])
	}
	s.expect("SELECT count(*), min(v) FROM t; "+rejections, "10|2990")
}

func TestAFullBudgetHoldsMessagesBack(t *testing.T) {
	s := onFake(t)
	s.use(engine.New(engine.Options{Memory: 8 << 20}), nil)
	s.run("CREATE TABLE t (id int, v text)")
	var values []string
	for n := range 12_000 {
		values = append(values, fmt.Sprintf(`{"id": %d, "v": "%[1]d%s"}`, n, strings.Repeat("x", 1000)))
	}
	s.send(values...)
	s.subscribe("table = 't'")
	for s.db.SubscriptionStatuses()[0].State != "retrying" {
		s.must(s.ctx.Err())
		time.Sleep(time.Millisecond)
	}
	status := s.db.SubscriptionStatuses()[0]
	if status.Progress.Rejected != 0 || status.Lag == 0 || !strings.Contains(status.Cause, "memory") {
		t.Fatalf("%+v", status)
	}
	s.run("TRUNCATE t")
	s.settled("SELECT max(id) FROM t; "+rejections, "11999")
}

func TestPasswordsAreNotShown(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int)")
	s.run("CREATE SUBSCRIPTION s CONNECTION 'kafka://me:hunter2@" + s.broker.Address + "' PUBLICATION p WITH (table = 't', enabled = false)")
	for _, sql := range []string{
		"ALTER SUBSCRIPTION s CONNECTION 'kafka://me:hunter2'", "ALTER SUBSCRIPTION s CONNECTION 'kafka://127.0.0.1?password=hunter2'",
		"ALTER SUBSCRIPTION s CONNECTION 'password=hunter2'", "ALTER SUBSCRIPTION s SET (format = 'avro', schema_registry = 'http://me:hunter2/x@127.0.0.1')",
	} {
		if _, err := s.try(sql); err == nil || strings.Contains(fmt.Sprintf("%+v", *sqlerr.From(err)), "hunter2") {
			t.Errorf("%s: %v", sql, err)
		}
	}
	s.expect("SELECT connection FROM sys.subscriptions", "kafka://me:***@"+s.broker.Address)
	if shown := s.run("TABLE sys.queries"); strings.Contains(shown, "hunter2") {
		t.Error(shown)
	}
}

func TestOnlyASuperuserManagesSubscriptions(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int); CREATE USER ann; GRANT ALL ON t TO ann")
	s.subscribe("table = 't'")
	s.send(`{"id": 1}`, "bad")
	s.session.Close()
	s.session = s.db.NewSessionFor("ann")
	s.settled("SELECT name, connection, rejected FROM sys.subscriptions; "+rejections, "s|NULL|1")
	for _, sql := range []string{s.creation("table = 't'"), "ALTER SUBSCRIPTION s DISABLE", "DROP SUBSCRIPTION s", "DROP TABLE t CASCADE"} {
		s.expectError(sql, sqlerr.InsufficientPrivilege)
	}
}
