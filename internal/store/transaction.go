package store

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
)

// A Transaction reads one state and its own changes to it. It serves one goroutine,
// and ends with Commit or Rollback.
type Transaction struct {
	store      *Store
	base, view *State
	memory     *memory.Account
	files      []string // written for it, and in no journal yet
	ended      bool
	role       role
	// miscounts is that of a cluster's store when the transaction began.
	miscounts int64
	pinned    bool // whether any change of the catalog is a conflict

	copies map[catalog.TableID]copied
	built  bool // whether its new views have their rows
	// preview holds the views of the state that was previewed last.
	preview   *Transaction
	previewed *State
}

// Begin starts a transaction on the latest state.
func (s *Store) Begin() *Transaction {
	state := s.Current()
	s.open.Add(1)
	t := &Transaction{store: s, base: state, view: state, memory: memory.Temporary(s.budget)}
	if s.shared != nil {
		t.miscounts = s.shared.miscounts.Load()
	}
	return t
}

// PinCatalog makes the commit fail with a conflict if the catalog has changed meanwhile.
func (t *Transaction) PinCatalog() { t.pinned = true }

// OpenTransactions returns how many have begun and not ended.
func (s *Store) OpenTransactions() int64 { return s.open.Load() }

// View returns what the transaction sees now.
func (t *Transaction) View() *State { return t.view }

// Define changes the catalog. A table with a new id starts empty.
func (t *Transaction) Define(c catalog.Catalog) {
	t.view = t.view.clone()
	t.view.define(c)
	t.recount()
}

// MergeCatalog takes in what others have defined since the transaction began, unless that
// touches its own work. It spares a conflict to one that only writes, adds and replaces relations.
func (t *Transaction) MergeCatalog() {
	latest := t.store.Current()
	if latest.edition == t.base.edition {
		return
	}
	var written []catalog.Name
	for id, v := range t.view.Tables {
		if before := t.base.Tables[id]; before != nil && !before.SameRows(v) {
			written = append(written, t.view.relations[id].Name)
		}
	}
	merged, ok := t.view.Catalog.Merged(t.base.Catalog, latest.Catalog, written)
	if !ok {
		return
	}
	redefines := t.redefines()
	t.base, t.view = t.base.clone(), t.view.clone()
	t.base.define(latest.Catalog)
	t.view.define(merged)
	if t.base.edition, t.view.edition = latest.edition, latest.edition; redefines {
		t.view.edition++
	}
}

// catalogAfter returns the catalog that the transaction makes of a later state's.
func (t *Transaction) catalogAfter(latest *State) (catalog.Catalog, error) {
	switch {
	case latest.edition == t.base.edition:
		return t.view.Catalog, nil
	case t.pinned:
	case !t.redefines():
		return latest.Catalog, nil
	case latest.Catalog.SameSettings(t.base.Catalog):
		if merged, ok := t.view.Catalog.Merged(t.base.Catalog, latest.Catalog, nil); ok {
			return merged, nil
		}
	}
	return catalog.Catalog{}, conflict("a concurrent change of the catalog")
}

// derivedRunBytes bounds the memory for a view's new rows, however many one change makes.
const derivedRunBytes = 64 << 20

func (t *Transaction) redefines() bool { return t.view.edition != t.base.edition }

func (t *Transaction) keepsInFiles(r *catalog.Relation) bool {
	return t.role != preview && t.store.keepsInFiles(r)
}

// NewLoader starts on new rows for a table. Its memory is counted in account.
func (t *Transaction) NewLoader(ctx context.Context, def *catalog.Table, threads int, account *memory.Account) *table.Loader {
	v := table.Empty(def, t.view.sizes)
	l := v.NewLoader()
	l.Work = table.Work{Context: ctx, Threads: parallel.Threads(threads), Memory: account}
	l.NewIDs = func(n int) int64 { return t.store.ids.rows.Add(int64(n)) - int64(n) }
	l.SpillBytes = t.store.budget.Limit() / 4
	if t.view.IsDerived(def.ID) {
		l.SpillBytes = min(cmp.Or(l.SpillBytes, derivedRunBytes), derivedRunBytes)
	}
	if l.SpillBytes > 0 && t.keepsInFiles(t.view.relations[def.ID]) {
		l.Spill = func(run *segment.Run) (*segment.Run, error) { return t.persist(def.ID, v, run, threads) }
	}
	return l
}

func (t *Transaction) persist(id catalog.TableID, v *table.Version, run *segment.Run, threads int) (*segment.Run, error) {
	run, err := t.store.persist(id, v, run, parallel.Threads(threads), t.role != inSerial)
	if err == nil {
		t.files = append(t.files, run.File)
	}
	return run, err
}

// Write removes the rows at the given positions of a table, and adds a loader's
// runs. If it fails, nothing has changed.
func (t *Transaction) Write(id catalog.TableID, removed []int64, added []*segment.Run, threads int) error {
	if len(removed) == 0 && len(added) == 0 {
		return nil
	}
	relation, v := t.view.relations[id], t.view.Tables[id]
	change := table.Change{Deleted: v.Deletions(removed)}
	for _, run := range added {
		if t.keepsInFiles(relation) && run.File == "" && !v.Small(table.NewPart(run, nil)) {
			var err error
			if run, err = t.persist(id, v, run, threads); err != nil {
				return err
			}
		}
		change.Added = append(change.Added, run)
	}
	next, err := v.Apply(change)
	if err == nil {
		next, err = next.Tidy(t.base.Tables[id], t.store.work(1))
	}
	if err != nil {
		return explain(relation, err)
	}
	t.view = t.view.clone()
	t.view.Tables[id] = next
	t.recount()
	return nil
}

// recount makes the transaction's account hold what its tables have grown by.
func (t *Transaction) recount() {
	var grown int64
	for id, v := range t.view.Tables {
		if before := t.base.Tables[id]; before == nil {
			grown += v.HeapBytes()
		} else if before != v {
			grown += max(v.HeapBytes()-before.HeapBytes(), 0)
		}
	}
	t.memory.Add(grown - t.memory.Used())
}

// Rollback drops the changes. After Commit it does nothing.
func (t *Transaction) Rollback() {
	if !t.ended {
		t.ended = true
		t.store.open.Add(-1)
	}
	t.dropPreview()
	t.memory.Close()
	t.store.release(t.files, true)
	t.files, t.view = nil, t.base
}

// ErrConflict is the cause of an error from Commit that another transaction
// brought about. The same work may succeed on a later state.
var ErrConflict = errors.New("another transaction committed first")

func conflict(cause string, args ...any) error {
	err := sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to "+cause, args...).WithHint("Run the transaction again.")
	err.Cause = ErrConflict
	return err
}

// explain puts a table's refusal of a change in the user's terms.
func explain(r *catalog.Relation, err error) error {
	var duplicate *table.DuplicateKey
	if errors.Is(err, table.ErrRowChanged) {
		return conflict(`concurrent update of "%s"`, r.Name.Name)
	}
	if !errors.As(err, &duplicate) {
		return err
	}
	index := r.Table.Indexes[duplicate.Index]
	var names, values []string
	for i, field := range index.Fields {
		c := r.Columns[field]
		names, values = append(names, c.Name), append(values, string(types.AppendText(nil, c.Type, duplicate.Key[i], time.UTC)))
	}
	return sqlerr.New(sqlerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, index.Name).
		WithDetail("Key (%s)=(%s) already exists.", strings.Join(names, ", "), strings.Join(values, ", "))
}

// Changed reports whether there is anything to commit.
func (t *Transaction) Changed() bool { return t.view != t.base }

// Restore goes back to an earlier View of the transaction.
func (t *Transaction) Restore(view *State) {
	t.view = view
	t.recount()
}
