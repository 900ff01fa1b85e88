package sqltest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// Each line is a session, a script, and its rows or SQLSTATE.
func TestInterleavedTransactions(t *testing.T) {
	for name, script := range map[string]string{
		"a snapshot covers all tables": `
			a | BEGIN; SELECT sum(v) FROM t | 30
			b | UPDATE t SET v = v + 1; CREATE TABLE u (x int) |
			a | SELECT sum(v) FROM t | 30
			a | SELECT * FROM u | 42P01
			a | SELECT 1 | 25P02
			a | COMMIT; SELECT sum(v) FROM t | 32`,
		"a change is private until it commits": `
			a | BEGIN; DELETE FROM t WHERE k = 1; INSERT INTO t VALUES (1, 5), (3, 1); SELECT sum(v) FROM t | 26
			b | SELECT sum(v) FROM t | 30
			b | UPDATE t SET v = 100 WHERE k = 2 |
			a | COMMIT; SELECT sum(v) FROM t | 106`,
		"the first to commit wins a row": `
			a | BEGIN; UPDATE t SET v = 1 WHERE k = 1; INSERT INTO t VALUES (9, 9) |
			b | DELETE FROM t WHERE k = 1 |
			a | COMMIT | 40001
			a | SELECT sum(v) FROM t | 20`,
		"and a key": `
			a | BEGIN; INSERT INTO t VALUES (3, 1) |
			b | INSERT INTO t VALUES (3, 2); VACUUM |
			a | COMMIT | 23505`,
		"compaction is no conflict": `
			a | BEGIN; UPDATE t SET v = 1 WHERE k = 1 |
			b | INSERT INTO t VALUES (0, 100); VACUUM |
			a | COMMIT; SELECT sum(v) FROM t | 121`,
		"but hides none": `
			a | BEGIN; UPDATE t SET v = 1 WHERE k = 1 |
			b | UPDATE t SET v = 2 WHERE k = 1; VACUUM |
			a | COMMIT | 40001`,
		"a rewrite loses no row": `
			a | BEGIN; ALTER TABLE t ADD COLUMN w int |
			b | INSERT INTO t VALUES (3, 1) |
			a | COMMIT | 40001
			a | BEGIN; INSERT INTO t VALUES (4, 1) |
			b | ALTER TABLE t ADD COLUMN w int |
			a | COMMIT | 40001`,
		"a replaced table stays readable": `
			a | BEGIN READ ONLY; SELECT count(*) FROM t | 2
			b | CREATE OR REPLACE TABLE t AS SELECT 7 AS v |
			a | SELECT sum(v) FROM t | 30
			a | DELETE FROM t | 25006`,
		"a rollback undoes definitions and settings": `
			a | BEGIN; SET timezone = 'Asia/Tokyo'; DROP TABLE t; ROLLBACK; SHOW timezone | UTC
			a | SELECT count(*) FROM t | 2`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := new(vfstest.Dir)
			db, a := openDir(t, dir, engine.Options{})
			sessions := map[string]*engine.Session{"a": a, "b": db.NewSession()}
			mustRun(t, a, "CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20)")
			for line := range strings.Lines(strings.TrimSpace(script)) {
				parts := strings.Split(line, "|")
				lines, err := Query(t.Context(), sessions[strings.TrimSpace(parts[0])], parts[1])
				if err != nil {
					lines = []string{string(sqlerr.From(err).Code)}
				}
				if got := strings.Join(lines, ","); got != strings.TrimSpace(parts[2]) {
					t.Fatalf("%s: got %q, %v", strings.TrimSpace(line), got, err)
				}
			}
			_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
			if got, want := mustRun(t, recovered, "SELECT sum(v) FROM t"), mustRun(t, sessions["b"], "SELECT sum(v) FROM t"); got[0] != want[0] {
				t.Errorf("after a crash the sum is %s, not %s", got, want)
			}
		})
	}
}

// Transfers keep the total, whatever compactions and backups run beside them.
func TestConcurrentTransfers(t *testing.T) {
	const workers, transfers = 4, 60
	dir := new(vfstest.Dir)
	db, session := openDir(t, dir, engine.Options{Files: engine.Files{OpenDir: vfs.Open}})
	mustRun(t, session, `CREATE TABLE accounts (id int PRIMARY KEY, balance int); CREATE TABLE hits (k int PRIMARY KEY, n int);
		INSERT INTO accounts SELECT i, 10 FROM generate_series(1, 20000) i`)
	var group sync.WaitGroup
	for worker := range uint64(workers) {
		group.Go(func() {
			s, r := db.NewSession(), rand.New(rand.NewPCG(worker, 0))
			for range transfers {
				_, err := Query(t.Context(), s, fmt.Sprintf(`BEGIN; UPDATE accounts SET balance = balance - 1 WHERE id = %d;
					UPDATE accounts SET balance = balance + 1 WHERE id = %d; COMMIT`, 1+r.IntN(8), 1+r.IntN(20000)))
				if err == nil || sqlerr.From(err).Code == sqlerr.SerializationFailure {
					// A lone statement is tried again by itself, so none of these is lost.
					_, err = Query(t.Context(), s, "INSERT INTO hits VALUES (1, 1) ON CONFLICT (k) DO UPDATE SET n = hits.n + 1")
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	const total = "SELECT count(*), sum(balance) FROM accounts"
	check := func(s *engine.Session) {
		if got := mustRun(t, s, total); got[0] != "20000\t200000" {
			t.Errorf("the total is %s", got)
		}
	}
	for range 5 {
		path := t.TempDir()
		mustRun(t, session, "VACUUM; SELECT backup('"+path+"')")
		check(session)
		copied, err := vfs.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		_, restored := openDir(t, copied, engine.Options{})
		check(restored)
	}
	group.Wait()
	_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
	check(recovered)
	if got := mustRun(t, recovered, "SELECT n FROM hits"); got[0] != fmt.Sprint(workers*transfers) {
		t.Errorf("%s upserts were counted", got)
	}
}
