package sqltest

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// A watchedDir counts its mappings, and has no room for the files that refuses names.
type watchedDir struct {
	*vfstest.Dir
	refuses atomic.Pointer[string]
	mapped  atomic.Int64
}

func (d *watchedDir) refuse(suffix string) { d.refuses.Store(&suffix) }

func (d *watchedDir) Append(name string, size int64) (vfs.File, error) {
	if suffix := d.refuses.Load(); suffix != nil && strings.HasSuffix(name, *suffix) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.ENOSPC}
	}
	return d.Dir.Append(name, size)
}

func (d *watchedDir) Map(name string) ([]byte, func() error, error) {
	data, _, err := d.Dir.Map(name)
	d.mapped.Add(1)
	return data, func() error { d.mapped.Add(-1); return nil }, err
}

func expectRows(t *testing.T, session *engine.Session, query string, want ...string) {
	t.Helper()
	if got := mustRun(t, session, query); !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

func TestAnEmptiedRunOutlastsTheJournalThatNamesIt(t *testing.T) {
	dir := &watchedDir{Dir: new(vfstest.Dir)}
	_, session := openDir(t, dir, engine.Options{})
	dir.refuse("journal.new")
	mustRun(t, session, "CREATE TABLE t AS SELECT i FROM generate_series(1, 20000) i; DELETE FROM t; INSERT INTO t VALUES (7)")
	left := dir.Dir
	for range 3 {
		left = left.Crash(nil)
		_, session = openDir(t, left, engine.Options{})
		expectRows(t, session, "TABLE t", "7")
		if err := left.Sync(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestADropMakesRoomThoughCompactionFails(t *testing.T) {
	dir := &watchedDir{Dir: new(vfstest.Dir)}
	_, session := openDir(t, dir, engine.Options{})
	mustRun(t, session, "CREATE TABLE kept AS SELECT i FROM generate_series(1, 40000) i; CREATE TABLE dropped AS TABLE kept")
	dir.refuse(".run")
	mustRun(t, session, "DELETE FROM kept WHERE i % 2 = 0; DROP TABLE dropped")
	if _, err := Query(t.Context(), session, "VACUUM"); err == nil || sqlerr.From(err).Code != sqlerr.DiskFull {
		t.Errorf("got %v", err)
	}
	if names, _ := dir.List(); len(names) != 2 || dir.mapped.Load() != 1 {
		t.Errorf("the files are %q, and %d are mapped", names, dir.mapped.Load())
	}
}

func TestADropMakesRoomWithoutACheckpoint(t *testing.T) {
	dir := &watchedDir{Dir: new(vfstest.Dir)}
	_, session := openDir(t, dir, engine.Options{})
	dir.refuse("journal.new")
	mustRun(t, session, "CREATE TABLE t AS SELECT i FROM generate_series(1, 20000) i; TRUNCATE t")
	_, _ = Query(t.Context(), session, "VACUUM") // it only waits for the background
	if names, _ := dir.List(); len(names) != 1 {
		t.Errorf("the files are %q", names)
	}
	if err := dir.Sync(); err != nil {
		t.Fatal(err)
	}
	_, session = openDir(t, dir.Crash(nil), engine.Options{})
	expectRows(t, session, "SELECT count(*) FROM t", "0")
}

func TestMergedRowsLeaveATransactionsMemory(t *testing.T) {
	session := engine.New(engine.Options{Memory: 8 << 20, Threads: 1}).NewSession()
	mustRun(t, session, "CREATE TABLE t (v text); BEGIN")
	mustRun(t, session, strings.Repeat("INSERT INTO t SELECT repeat(md5(i::text), 10) FROM generate_series(1, 1000) i; DELETE FROM t;", 50))
	expectRows(t, session, "COMMIT; SELECT count(*) FROM t", "0")
}

func TestCompactionFailsNoStatementBesideIt(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{Memory: 8 << 20, Threads: 1})
	mustRun(t, session, "CREATE TABLE t (k text PRIMARY KEY)")
	for n := range 20 {
		mustRun(t, session, fmt.Sprintf("INSERT INTO t SELECT md5((i * 20 + %d)::text) FROM generate_series(1, 20000) i", n))
	}
	expectRows(t, session, "VACUUM; SELECT count(*) FROM t", "400000")
}

func TestARunTooLargeToMergeShrinksOnceMostlyDeleted(t *testing.T) {
	dir := new(vfstest.Dir)
	db, session := openDir(t, dir, engine.Options{})
	mustRun(t, session, "CREATE TABLE t AS SELECT i, md5(i::text) FROM generate_series(1, 200000) i")
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	db, session = openDir(t, dir, engine.Options{Memory: 8 << 20, Threads: 1})
	mustRun(t, session, "DELETE FROM t WHERE i > 1000")
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if names, _ := dir.List(); len(names) != 1 {
		t.Errorf("the files are %q", names)
	}
}

func TestBriefOpeningsStillCompact(t *testing.T) {
	dir := new(vfstest.Dir)
	for n := range 16 {
		db, session := openDir(t, dir, engine.Options{})
		mustRun(t, session, fmt.Sprintf("CREATE TABLE IF NOT EXISTS t (k int PRIMARY KEY); INSERT INTO t SELECT i * 16 + %d FROM generate_series(1, 20000) i", n))
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
	}
	if names, _ := dir.List(); len(names) > 5 {
		t.Errorf("the files are %q", names)
	}
}

// The files are real, so that a run unmapped too soon faults.
func TestWritersReadersVacuumAndBackupTogether(t *testing.T) {
	const rounds = 15
	const whole = "SELECT count(*) || ' ' || sum(v) FROM generate_series(1, 40000) i JOIN t ON k = 'k' || i"
	open := func(path string) (*engine.Database, *engine.Session) {
		dir, err := vfs.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		return openDir(t, dir, engine.Options{Files: engine.Files{OpenDir: vfs.Open}})
	}
	root := t.TempDir()
	db, session := open(root + "/data")
	mustRun(t, session, "CREATE TABLE t (k text PRIMARY KEY, n int, v int); INSERT INTO t SELECT 'k' || i, i, 0 FROM generate_series(1, 40000) i")
	var group sync.WaitGroup
	for _, script := range []string{
		"UPDATE t SET v = v + n % 2 * 2 - 1 WHERE n <= 20000 + 2 * #",
		"UPDATE t SET v = v + n % 2 * 2 - 1 WHERE n > 39990 - 2 * #",
		"BEGIN; DELETE FROM t WHERE n = 30000 + #; INSERT INTO t VALUES ('k' || 30000 + #, 30000 + #, 0); COMMIT",
		"VACUUM",
		"SELECT backup('" + root + "/copy' || #)",
		"SET join_strategy = index",
	} {
		group.Go(func() {
			session := db.NewSession()
			for round := range rounds {
				got, err := Query(t.Context(), session, strings.ReplaceAll(script, "#", fmt.Sprint(round))+"; "+whole)
				if runtime.GC(); err != nil || got[len(got)-1] != "40000 0" {
					t.Errorf("%s: got %q, %v", script, got, err)
					return
				}
			}
		})
	}
	group.Wait()
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(root + "/*")
	for _, path := range paths {
		_, session := open(path)
		expectRows(t, session, whole, "40000 0")
	}
}

// An unlistable directory gives its names with an error, as one that fails midway does.
type unlistable struct{ *vfstest.Dir }

func (d unlistable) List() ([]string, error) {
	names, err := d.Dir.List()
	return names, errors.Join(err, syscall.EIO)
}

func TestAFailedBackupRemovesOnlyItsOwnFiles(t *testing.T) {
	var target vfs.Dir
	db, session := openDir(t, new(vfstest.Dir), engine.Options{Files: engine.Files{OpenDir: func(string) (vfs.Dir, error) { return target, nil }}})
	mustRun(t, session, "CREATE TABLE t AS SELECT i FROM generate_series(1, 20000) i")
	var dir *vfstest.Dir
	for failing := 0; ; failing++ {
		dir = &vfstest.Dir{Fail: func(step int) bool { return step == failing }}
		if target = dir; db.Backup(t.Context(), "copy") == nil {
			break
		}
		if names, _ := dir.List(); slices.ContainsFunc(names, func(name string) bool { return name != "journal.new" }) {
			t.Errorf("a failure at step %d left %q", failing, names)
		}
	}
	dir.Fail, target = nil, unlistable{dir}
	if db.Backup(t.Context(), "copy") == nil {
		t.Error("a directory that cannot be listed took a backup")
	}
	_, copied := openDir(t, dir, engine.Options{})
	expectRows(t, copied, "SELECT count(*) FROM t", "20000")
}

// A commit lands in the old journal while the new one is being written.
func TestCommitsPassACheckpoint(t *testing.T) {
	var during atomic.Pointer[func()]
	dir := new(vfstest.Dir)
	db, session := openDir(t, &pausingDir{dir, "journal.new", &during}, engine.Options{})
	mustRun(t, session, `CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE gone AS SELECT generate_series(1, 20000) k; INSERT INTO t TABLE gone`)
	mustRun(t, session, "DELETE FROM t WHERE k < 10")
	during.Store(new(func() {
		for _, write := range []string{"DELETE FROM t WHERE k < 20", "INSERT INTO t SELECT -k FROM gone", "DROP TABLE gone", "INSERT INTO t VALUES (0)"} {
			if _, err := Query(t.Context(), db.NewSession(), write); err != nil {
				t.Error(err)
			}
		}
	}))
	if mustRun(t, session, "VACUUM t"); during.Load() != nil {
		t.Fatal("there was no checkpoint")
	}
	_, recovered := openDir(t, dir.Crash(nil), engine.Options{})
	expectRows(t, recovered, "SELECT count(*), sum(k), (SELECT count(*) FROM sys.tables) FROM t", "39982\t-190\t1")
}

func TestAGrowingTableIsMergedOnceItRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := new(vfstest.Dir)
		_, session := openDir(t, dir, engine.Options{Threads: 1, Sizes: table.Sizes{SegmentRows: 200, BufferRows: 50}})
		mustRun(t, session, "CREATE TABLE t (k int PRIMARY KEY, v text)")
		const runs = "SELECT count(DISTINCT run) FROM sys.segments"
		for step := range 11 {
			mustRun(t, session, fmt.Sprintf("INSERT INTO t SELECT i, repeat('text ', 9) || i FROM generate_series(%d, %d) i", 100*step, 100*step+99))
			synctest.Wait()
		}
		expectRows(t, session, runs, "4") // the first eight are one
		time.Sleep(2 * time.Second)
		synctest.Wait()
		expectRows(t, session, runs, "2")
		_, recovered := openDir(t, dir.Crash(nil), engine.Options{Threads: 1})
		expectRows(t, recovered, "SELECT count(*), sum(k), count(*) FILTER (WHERE v = repeat('text ', 9) || k) FROM t", "1100\t604450\t1100")
	})
}
