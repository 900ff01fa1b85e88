package store

import (
	"bytes"
	"io"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
	"github.com/tenondb/tenon/internal/vfs"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

var keyed = &catalog.Table{
	ID: 1, Schema: catalog.Public, Name: "t",
	Columns: []catalog.Column{{Name: "k", Type: types.Of(types.Int8)}, {Name: "v", Type: types.Of(types.Text)}},
	Indexes: []catalog.Index{{Name: "t_pkey", Fields: []int{0}, Descending: []bool{false}, Unique: true, Primary: true}},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withTable(t testing.TB, dir vfs.Dir) *Store {
	s, err := Open(dir, memory.NewBudget(0), table.Sizes{}, nil)
	must(t, err)
	create := s.Begin()
	create.Define(catalog.Catalog{}.With(&catalog.Relation{Name: catalog.Name{Schema: keyed.Schema, Name: keyed.Name}, Columns: keyed.Columns, Table: keyed}))
	must(t, create.Commit())
	return s
}

func inserting(t testing.TB, s *Store, key int64) *Transaction {
	insert := s.Begin()
	loader := insert.NewLoader(t.Context(), keyed, 1, nil)
	appender := loader.NewAppender()
	must(t, appender.Append(0, &vector.Batch{Len: 1, Columns: []*vector.Vector{
		vector.New(keyed.Columns[0].Type, types.Value{Int: key}), vector.New(keyed.Columns[1].Type, types.Value{Str: "v"}),
	}}))
	must(t, appender.Flush(0))
	run, err := loader.Finish()
	must(t, err)
	must(t, insert.Write(keyed.ID, nil, run, 1))
	return insert
}

func TestWaitingCommitsShareOneSync(t *testing.T) {
	const commits = 20
	dir := new(vfstest.Dir)
	s := withTable(t, dir)
	before, failures := dir.Steps(), make([]error, commits)
	s.serial.Lock()
	var group sync.WaitGroup
	for i := range commits {
		insert := inserting(t, s, int64(max(i, 1)))
		group.Go(func() { failures[i] = insert.Commit() })
	}
	for queued := 0; queued < commits; s.queueLock.Unlock() {
		s.queueLock.Lock()
		queued = len(s.queue)
	}
	s.serial.Unlock()
	group.Wait()
	if steps := dir.Steps() - before; steps != 2 {
		t.Errorf("%d steps, not one write and one sync", steps)
	}
	if (failures[0] == nil) == (failures[1] == nil) || s.Current().Tables[keyed.ID].Rows() != commits-1 {
		t.Errorf("just one of the two with the same key should fail: %v", failures)
	}
}

func TestManySmallCommitsLeaveFewRuns(t *testing.T) {
	s := withTable(t, new(vfstest.Dir))
	for key := range int64(1000) {
		must(t, inserting(t, s, key).Commit())
	}
	if v := s.Current().Tables[keyed.ID]; v.Rows() != 1000 || len(v.Parts()) > 10 {
		t.Errorf("%v rows in %d runs", v.Rows(), len(v.Parts()))
	}
}

func TestDamageBeforeTheLastFrameIsNoTornWrite(t *testing.T) {
	dir := new(vfstest.Dir)
	s := withTable(t, dir)
	must(t, inserting(t, s, 1).Commit())
	middle := int(s.disk.size) - 8
	must(t, inserting(t, s, 2).Commit())
	damaged := dir.Crash(nil)
	damaged.Flip(journalName, middle)
	if _, err := Open(damaged, memory.NewBudget(0), table.Sizes{}, nil); err == nil || !bytes.Contains([]byte(err.Error()), []byte(`"journal" is damaged`)) {
		t.Errorf("got %v", err)
	}
}

// FuzzJournal reaches the decoders of frames, records, the catalog and runs.
func FuzzJournal(f *testing.F) {
	dir := new(vfstest.Dir)
	must(f, inserting(f, withTable(f, dir), 1).Commit())
	journal, err := dir.ReadFile(journalName)
	must(f, err)
	f.Add(journal)
	f.Fuzz(func(t *testing.T, journal []byte) {
		dir := new(vfstest.Dir)
		must(t, vfs.WriteFile(dir, journalName, func(w io.Writer) error {
			_, err := w.Write(journal)
			return err
		}))
		if s, err := Open(dir, memory.NewBudget(0), table.Sizes{}, nil); err == nil {
			if _, failures := s.Verify(); len(failures) > 0 {
				t.Errorf("a journal whose frames are whole holds damage: %v", failures)
			}
		}
	})
}
