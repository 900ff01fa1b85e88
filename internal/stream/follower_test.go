package stream

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/postgres/pgtest"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	publishAll = "; CREATE PUBLICATION pub FOR ALL TABLES"
	oneTable   = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')" + publishAll
	ownSlots   = " FROM pg_replication_slots WHERE database = current_database()"
	// long is stored out of line.
	long = "(SELECT string_agg(md5(random()::text || i), '') FROM generate_series(1, 200) i)"
)

func (p *pair) following(options string) string {
	return fmt.Sprintf("CREATE SUBSCRIPTION s CONNECTION '%s' PUBLICATION pub %s", p.source.Connection, options)
}

func (p *pair) follow(options string) {
	p.Helper()
	p.run(p.following(options))
	p.agree()
}

// agree waits for all commits so far, and compares some tables.
func (p *pair) agree(tables ...string) {
	p.Helper()
	p.expect("SELECT wait_for_lsn('s')", "t")
	for _, table := range tables {
		p.equal("TABLE "+table, "TABLE "+table)
	}
}

func (p *pair) expectStop(cause string) {
	p.Helper()
	p.await(state, "stopped")
	if got := p.run("SELECT error FROM sys.subscriptions"); !strings.Contains(got, cause) {
		p.Fatalf("got %s, want %s", got, cause)
	}
	p.expectError("SELECT wait_for_lsn('s', 'FF/0')", sqlerr.ObjectNotInPrerequisiteState)
}

// copies returns what differs after a table has been copied again.
func (p *pair) copies() (ids string) {
	for _, r := range p.db.Catalog().All() {
		if r.Table != nil && r.Table.Source != nil {
			ids += fmt.Sprint(r.Name.Name, r.Table.ID, " ")
		}
	}
	return ids
}

func TestEveryTypeIsCopiedAndFollowed(t *testing.T) {
	p := withSource(t, everyType+"CREATE TABLE loose AS TABLE every; ALTER TABLE loose DROP j, REPLICA IDENTITY FULL"+publishAll)
	p.follow("")
	p.agree("every", "loose")
	before := p.copies()
	p.there("SELECT fill(4); UPDATE every SET s = 7 WHERE id < 3; UPDATE loose SET id = -id")
	if p.agree("every", "loose"); p.copies() != before {
		t.Error("a table was copied again")
	}
}

func TestRandomTransactionsGiveTheSameTables(t *testing.T) {
	tables := []string{"keyed", "whole", "indexed", "bag", "late"}
	p := withSource(t, `CREATE TABLE keyed (id int PRIMARY KEY, n int, big text);
		CREATE TABLE whole (LIKE keyed INCLUDING ALL); ALTER TABLE whole REPLICA IDENTITY FULL;
		CREATE TABLE indexed (id int NOT NULL, n int, big text, serial serial PRIMARY KEY);
		CREATE UNIQUE INDEX by_id ON indexed (id); ALTER TABLE indexed REPLICA IDENTITY USING INDEX by_id;
		CREATE TABLE bag (LIKE keyed); ALTER TABLE bag REPLICA IDENTITY FULL;
		CREATE TABLE late (LIKE keyed, PRIMARY KEY (id) DEFERRABLE); ALTER TABLE late REPLICA IDENTITY FULL`+publishAll)
	p.open(p.dir, engine.Options{})
	p.follow("")
	const joined = "SELECT k.id, k.n, length(k.big) AS size, b.n AS other FROM keyed k LEFT JOIN bag b USING (id)"
	p.run("CREATE INDEX ON bag USING hash (id); CREATE MATERIALIZED VIEW joined AS " + joined)
	before, random := p.copies(), rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		var script strings.Builder
		for range 60 {
			table, a, b := tables[random.IntN(len(tables))], random.IntN(8), random.IntN(8)
			free := fmt.Sprintf("('%s' = 'bag' OR NOT EXISTS (SELECT FROM %[1]s WHERE id = %d))", table, b)
			insert := fmt.Sprintf("INSERT INTO %s SELECT %d, %d, %s WHERE %s;", table, b, a%2, []string{long, "NULL", "'short'"}[a%3], free)
			script.WriteString([]string{
				insert, insert, insert, "COMMIT; BEGIN;",
				fmt.Sprintf("UPDATE %s SET n = n + 1 WHERE id >= %d;", table, a),
				fmt.Sprintf("UPDATE %s SET id = %d WHERE id = %d AND %s;", table, b, a, free),
				fmt.Sprintf("UPDATE %s SET big = %s WHERE id = %d;", table, long, a),
				fmt.Sprintf("DELETE FROM %s WHERE ctid = (SELECT min(ctid) FROM %[1]s WHERE id = %d);", table, a),
				fmt.Sprintf("SAVEPOINT x; DELETE FROM %s; ROLLBACK TO x; UPDATE late SET id = 7 - id;", table),
				[]string{"TRUNCATE " + table + ";", "", "", ""}[a%4],
			}[random.IntN(10)])
		}
		if p.there("BEGIN;" + script.String() + "COMMIT"); round%5 == 4 {
			p.open(p.dir, engine.Options{})
		}
		p.agree(tables...)
		p.equal("TABLE joined", joined)
		p.equal(joined, joined)
	}
	if p.copies() != before {
		t.Error("a table was copied again")
	}
}

func TestTablesComeWithTheirKeysAndTakeNoWrites(t *testing.T) {
	p := withSource(t, `CREATE SCHEMA "O'd"; CREATE TABLE "O'd"."A b" (x int, y text UNIQUE, z int, PRIMARY KEY (z, x));
		CREATE TABLE t (id int PRIMARY KEY, y text REFERENCES "O'd"."A b" (y)); INSERT INTO t VALUES (1)`+publishAll)
	p.follow("")
	const keys = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype IN ('p', 'u', 'f') AND conname NOT LIKE 'pg%'"
	p.equal(keys, keys)
	for _, sql := range []string{
		"INSERT INTO t VALUES (2)", "DELETE FROM t", "UPDATE t SET y = 'a'", "TRUNCATE t", "ALTER TABLE t ADD n int", "ALTER TABLE t RENAME TO u",
		"ALTER TABLE t RENAME y TO w", "CREATE OR REPLACE TABLE t (id int PRIMARY KEY, y text)", "CREATE UNIQUE INDEX ON t (y)",
	} {
		p.expectError(sql, sqlerr.WrongObjectType)
	}
	p.expectError("DROP TABLE t", sqlerr.DependentObjectsStillExist)
	p.expectError(`SELECT wait_for_offsets('s', '{"0": 1}')`, sqlerr.WrongObjectType)
	p.run("DROP SUBSCRIPTION s")
	p.run("INSERT INTO t VALUES (2)")
	p.expectError(p.following(""), sqlerr.DuplicateTable)
	p.run("CREATE SCHEMA mirror")
	p.follow("WITH (schema = mirror)")
	p.expect(`SELECT id, (SELECT count(*) FROM mirror."A b") FROM mirror.t`, "1|0")
	p.run("DROP TABLE mirror.t CASCADE")
	p.expect(state, "")
	p.awaitThere("SELECT count(*)"+ownSlots, "0")
}

func TestCreateRefusesWhatCannotBeFollowed(t *testing.T) {
	p := withSource(t, oneTable+"; CREATE PUBLICATION partial FOR TABLE t WITH (publish = 'insert')")
	changed := func(from, to string) string { return strings.Replace(p.following(""), from, to, 1) }
	p.expectError(changed(" pub", " absent"), sqlerr.UndefinedObject)
	p.expectError(changed(" pub", " partial"), sqlerr.FeatureNotSupported)
	p.expectError(changed(pgtest.Password, "wrong"), sqlerr.InvalidPassword)
	if _, err := p.try(p.following("WITH (format = 'csv')")); err == nil {
		t.Error("an option for Kafka was taken")
	}
	p.run("BEGIN; " + p.following("") + "; ROLLBACK")
	p.expect(state, "")
	p.awaitThere("SELECT count(*)"+ownSlots, "0")
}

func TestChangedDefinitionsAreFollowed(t *testing.T) {
	p := withSource(t, "CREATE TABLE other (id int PRIMARY KEY, n int); INSERT INTO other VALUES (1, 0); "+oneTable)
	p.follow("")
	const joined = "SELECT t.id, v, o.n FROM t JOIN other o USING (id)"
	p.run("CREATE INDEX by_v ON t USING hash (v); CREATE MATERIALIZED VIEW joined AS " + joined)
	other, _, _ := strings.Cut(p.copies(), " ")
	for _, script := range []string{
		"ALTER TABLE t ADD plain int; INSERT INTO t VALUES (3, 'c', 3)",
		"ALTER TABLE t ADD filled int DEFAULT 7, ADD drawn float8 DEFAULT random(); UPDATE t SET v = 'x' WHERE id = 1",
		"ALTER TABLE t DROP plain, ALTER filled TYPE bigint; DELETE FROM t WHERE id = 2",
		"ALTER TABLE t ADD brief int; UPDATE t SET v = 'y'; ALTER TABLE t DROP brief; CREATE TABLE brief AS SELECT 1; DROP TABLE brief",
		"ALTER TABLE t RENAME drawn TO named; UPDATE t SET v = 'z'",
	} {
		p.there("UPDATE other SET n = n + 1;" + script + "; UPDATE other SET n = n + 1")
		p.agree("t", "other")
		p.equal("TABLE joined", joined)
	}
	// These send no change at all.
	p.there("ALTER TABLE t ALTER filled TYPE bigint USING filled + id; CREATE TABLE empty (id int)")
	p.agree("t", "empty")
	p.there("ALTER TABLE t ADD last text DEFAULT 'end'; ALTER TABLE empty RENAME TO bare")
	p.agree("t", "bare")
	p.run("DROP TABLE empty; DROP INDEX by_v")
	if !strings.Contains(p.copies(), other+" ") {
		t.Error("a table was copied that had not changed")
	}
	p.there("ALTER TABLE t DROP v")
	p.expectStop("view joined depends on it")
	p.run("DROP MATERIALIZED VIEW joined; ALTER SUBSCRIPTION s ENABLE")
	p.agree("t", "other")
}

func TestFiltersColumnListsAndPartitions(t *testing.T) {
	p := withSource(t, `CREATE TABLE t (id int PRIMARY KEY, big text, secret text);
		INSERT INTO t SELECT i, `+long+`, 'x' FROM generate_series(1, 6) i;
		CREATE TABLE parts (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (id * 2) STORED) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (99);
		INSERT INTO parts VALUES (1, 1), (11, 1);
		CREATE PUBLICATION pub FOR TABLE t (id, big) WHERE (id > 3), parts WITH (publish_via_partition_root);
		CREATE PUBLICATION "it's all" FOR TABLE low`)
	p.follow("")
	for _, script := range []string{
		"UPDATE t SET id = 0 WHERE id = 4; UPDATE parts SET id = 12 WHERE id = 1; INSERT INTO parts VALUES (2, 2)",
		"UPDATE t SET id = 9 WHERE id = 1",
		"TRUNCATE high; INSERT INTO parts VALUES (13, 1)",
		"TRUNCATE high",
	} {
		p.there(script)
		p.agree()
		p.equal("TABLE t", "SELECT id, big FROM t WHERE id > 3")
		p.equal("TABLE parts", "SELECT id, n FROM parts")
	}
	p.run(`ALTER SUBSCRIPTION s SET PUBLICATION "it's all"`)
	p.agree()
	p.there("INSERT INTO low VALUES (3, 3)")
	p.agree()
	p.expect("SELECT id FROM low ORDER BY 1", "2 3")
}

func TestATableThatLeftItsSchemaAndCameBackIsCopiedAgain(t *testing.T) {
	p := withSource(t, "CREATE SCHEMA away; CREATE TABLE t (id int PRIMARY KEY, v text); CREATE PUBLICATION pub FOR TABLES IN SCHEMA public")
	p.follow("")
	p.run("COMMENT ON TABLE t IS 'table'; COMMENT ON COLUMN t.v IS 'column'")
	p.there("ALTER TABLE t SET SCHEMA away; INSERT INTO away.t VALUES (1, 'unsent'); ALTER TABLE away.t SET SCHEMA public")
	p.agree("t")
	p.expect("SELECT obj_description('t'::regclass) || '/' || col_description('t'::regclass, 2)", "table/column")
}

func TestAValueThatCannotBeHeldStopsAtItsTransaction(t *testing.T) {
	p := withSource(t, "CREATE TABLE t (id int PRIMARY KEY, n numeric)"+publishAll)
	p.follow("")
	p.run("ALTER SUBSCRIPTION s DISABLE")
	for _, rows := range []string{"(1, 1)", "(2, 2)", "(3, 3), (4, 'NaN')", "(5, 5)"} {
		p.there("INSERT INTO t VALUES " + rows)
	}
	p.run("ALTER SUBSCRIPTION s ENABLE")
	p.expectStop(`table "t": column "n"`)
	p.open(p.dir, engine.Options{})
	p.expect(state, "stopped")
	p.expect(allIDs, "1 2")
	p.run("ALTER SUBSCRIPTION s REFRESH PUBLICATION")
	p.expectStop("copying public.t")
	p.awaitThere("SELECT count(*)"+ownSlots, "0")
	p.there("UPDATE t SET n = 4 WHERE id = 4")
	p.run("ALTER SUBSCRIPTION s ENABLE")
	p.agree("t")
	p.there("DROP PUBLICATION pub; INSERT INTO t VALUES (6, 6)")
	p.expectStop(`publication "pub" does not exist`)
}

func TestTheSlotAdvancesWhileIdleAndGoesWithTheSubscription(t *testing.T) {
	p := withSource(t, oneTable)
	p.follow("")
	end := p.there("CREATE SEQUENCE unsent; SELECT pg_current_wal_insert_lsn()")
	p.awaitThere("SELECT confirmed_flush_lsn >= '"+end+"'"+ownSlots, "t")
	p.run("ALTER SUBSCRIPTION s DISABLE")
	p.awaitThere("SELECT active"+ownSlots, "f")
	p.there("SELECT pg_drop_replication_slot(slot_name)" + ownSlots + "; INSERT INTO t VALUES (3)")
	p.run("ALTER SUBSCRIPTION s ENABLE")
	p.expectStop("is gone from the source")
	p.run("ALTER SUBSCRIPTION s REFRESH PUBLICATION")
	p.agree("t")

	// The slot goes once the source takes connections again, though Tenon has restarted.
	allow := func(allowed bool) {
		p.server.Database("postgres").Run(t, fmt.Sprintf("ALTER DATABASE %s ALLOW_CONNECTIONS %t", p.source.Name, allowed))
	}
	allow(false)
	p.run("DROP SUBSCRIPTION s")
	p.open(p.dir, engine.Options{})
	p.expect("SELECT state, error LIKE '%not currently accepting%' FROM sys.subscriptions", "dropping|t")
	allow(true)
	p.await(state, "")
	p.awaitThere("SELECT count(*)"+ownSlots, "0")

	p.run("DROP TABLE t")
	p.follow("")
	allow(false)
	p.run("DROP SUBSCRIPTION s")
	p.run("ALTER SUBSCRIPTION s SET (slot_name = NONE)")
	p.expect(state, "")
}

func TestABackupLeavesItsOriginalsSlotAlone(t *testing.T) {
	p := withSource(t, oneTable)
	p.follow("")
	backup := filepath.Join(t.TempDir(), "backup")
	p.run("SELECT backup('" + backup + "')")
	end := p.there("INSERT INTO t VALUES (3); SELECT pg_current_wal_insert_lsn()")
	p.awaitThere("SELECT confirmed_flush_lsn >= '"+end+"'"+ownSlots, "t")
	p.open(backup, engine.Options{})
	p.expectStop("has been read beyond")
	p.run("DROP SUBSCRIPTION s")
	p.open(p.dir, engine.Options{})
	p.there("INSERT INTO t VALUES (4)")
	p.agree("t")
}

func TestADatabaseInMemoryLeavesNoSlot(t *testing.T) {
	p := withSource(t, oneTable)
	p.open("", engine.Options{})
	p.follow("")
	p.there("SELECT pg_terminate_backend(active_pid)" + ownSlots + "; INSERT INTO t VALUES (3)")
	p.agree("t")
	p.close()
	p.awaitThere("SELECT count(*)"+ownSlots, "0")
}

func TestATransactionLargerThanABatchAppearsWhole(t *testing.T) {
	p := withSource(t, oneTable)
	p.open(p.dir, engine.Options{Memory: 32 << 20})
	p.follow("")
	p.there("INSERT INTO t SELECT i, 'new' FROM generate_series(3, 20000) i; UPDATE t SET id = -id; DELETE FROM t WHERE id % 2 = 0")
	const summary = "SELECT count(*), min(id) FROM t"
	for got := ""; got != "10000|-19999"; {
		if got = p.run(summary); got != "2|1" && got != "10000|-19999" {
			t.Fatalf("%s gives %s", summary, got)
		}
	}
}

func TestACopyOutlastsOtherDefinitions(t *testing.T) {
	p := withSource(t, oneTable)
	p.run(p.following("WITH (enabled = false)"))
	// A lock that takes no transaction id lets the slot be made, and holds the copy up.
	locker, err := pgconn.Connect(p.ctx, p.source.Connection)
	p.must(err)
	defer func() { _ = locker.Close(p.ctx) }()
	p.there(`CREATE FUNCTION gate() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN 0; END $$;
		CREATE INDEX ON t ((id + public.gate()))`)
	p.must(locker.Exec(p.ctx, "SELECT pg_advisory_lock(1)").Close())
	other := p.db.NewSession()
	defer other.Close()
	enabled := make(chan error)
	go func() { enabled <- other.Run(p.ctx, "ALTER SUBSCRIPTION s ENABLE", engine.Discard{}) }()
	p.awaitThere("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", "1")
	slot := p.run("SELECT slot FROM sys.subscriptions")
	p.run("CREATE TABLE mine AS SELECT 1; CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM mine")
	p.must(locker.Close(p.ctx))
	p.must(<-enabled)
	p.agree("t")
	p.open(p.dir, engine.Options{})
	p.expect("SELECT slot, (TABLE mine), (TABLE counted), (SELECT count(*) FROM t) FROM sys.subscriptions", slot+"|1|1|2")
}

func TestALockedTableHoldsNoOtherUp(t *testing.T) {
	p := withSource(t, "CREATE TABLE locked (id int); "+oneTable)
	p.follow("")
	p.run("ALTER SUBSCRIPTION s DISABLE")
	locker, err := pgconn.Connect(p.ctx, p.source.Connection)
	p.must(err)
	defer func() { _ = locker.Close(p.ctx) }()
	p.must(locker.Exec(p.ctx, "BEGIN; ALTER TABLE locked ADD n int").Close())
	p.there("INSERT INTO t VALUES (3)")
	p.run("ALTER SUBSCRIPTION s ENABLE")
	p.await(allIDs, "1 2 3")
	p.must(locker.Exec(p.ctx, "COMMIT").Close())
	p.agree()
	p.expect("SELECT count(n) FROM locked", "0")
}

// A commit that waits for an absent standby is in the log, and not yet in the catalog.
func TestAChangeIsNotJudgedByTheCatalogBeforeIt(t *testing.T) {
	t.Parallel()
	p := withSourceOn(t, pgtest.Start(t), `CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (1);
		CREATE PUBLICATION pub FOR TABLE parts WITH (publish_via_partition_root)`)
	p.follow("")
	p.there("ALTER SYSTEM SET synchronous_commit = local")
	p.there("ALTER SYSTEM SET synchronous_standby_names = absent")
	p.there("SELECT pg_reload_conf()")
	p.awaitThere("SHOW synchronous_standby_names", "absent")
	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	committed := make(chan error, 1)
	go func() {
		_, err := p.source.Try("SET synchronous_commit = on; TRUNCATE low; INSERT INTO parts VALUES (2)")
		committed <- err
	}()
	p.awaitThere("SELECT count(*)"+waiting, "1")
	p.there("SELECT pg_sleep(0.5)") // for the new row to arrive
	p.expect("TABLE parts", "1")
	p.there("SELECT pg_cancel_backend(pid)" + waiting)
	p.must(<-committed)
	p.agree("parts")
}
