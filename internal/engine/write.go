package engine

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// change makes a statement's whole change in its transaction, or none of it.
func (a *attempt) change(c *bind.Change, out Receiver) (tag string, err error) {
	if err := a.refuseOnOwnSegments(); err != nil {
		return "", err
	}
	if c.Subscription != nil {
		if err := a.trySource(c.Subscription); err != nil {
			return "", err
		}
	}
	account := a.db.budget.Child()
	defer account.Close()
	last, err := a.apply(c, account)
	if err != nil {
		a.transaction.Restore(a.snapshot)
		return "", err
	}
	a.answer()
	if c.Catalog != nil {
		defer a.db.joins.Refresh() // or a dropped table's memory would wait for the next join
	}
	if err := a.unit.commit(); err != nil || last == nil {
		return c.Tag, err
	}
	if last.Returning != nil {
		if err = out.Columns(last.Returning); err == nil {
			err = last.returned.Each(out.Batch)
		}
	}
	return counted(c.Tag)(last.rows, err)
}

func (a *attempt) apply(c *bind.Change, account *memory.Account) (*writer, error) {
	if c.Catalog != nil {
		if err := a.define(c, account); err != nil {
			return nil, err
		}
	}
	if c.Write == nil {
		return nil, nil
	}
	return a.write(c.Write, account)
}

// A writer sorts the rows of a Write's query into those removed, added and returned.
type writer struct {
	*bind.Write
	account  *memory.Account
	appender *table.Appender
	rows     int64
	removed  []int64
	returned *spill.Spool

	taken    []uint64          // a bit for each position removed
	keys     []map[string]bool // those added, by arbiter
	kept     []int32
	selector vector.Selector
}

func (a *attempt) write(spec *bind.Write, account *memory.Account) (w *writer, err error) {
	working := memory.Temporary(account)
	defer working.Close()
	loader := a.transaction.NewLoader(a.ctx, spec.Table, a.settings.threads, working)
	defer loader.Close()
	loader.Check = func(b *vector.Batch) error { return checkNotNull(spec.Table, b) }
	w = &writer{Write: spec, account: account, returned: a.newSpool(spec.Returning, account.Child())}
	if !spec.Removes && spec.Returning == nil && len(spec.Arbiters) == 0 {
		w.rows, err = a.execute(spec.Query, exec.Load(loader))
	} else {
		w.appender = loader.NewAppender()
		for range spec.Arbiters {
			w.keys = append(w.keys, map[string]bool{})
		}
		if _, err = a.execute(spec.Query, exec.Emit(w.take)); err == nil {
			err = cmp.Or(w.appender.Flush(0), w.returned.Finish())
		}
	}
	if err != nil {
		return nil, err
	}
	if spec.Widened {
		w.removed = nil
	}
	runs, err := loader.Finish()
	if err == nil {
		err = a.transaction.Write(spec.Table.ID, w.removed, runs, a.settings.threads)
	}
	return w, err
}

func checkNotNull(t *catalog.Table, b *vector.Batch) error {
	for field, c := range t.Columns {
		if c.NotNull && vector.AnyNull(b.Columns[field].Nulls()) {
			return NotNullViolation(t, field)
		}
	}
	return nil
}

// NotNullViolation returns the error for a NULL in a column that takes none.
func NotNullViolation(t *catalog.Table, field int) error {
	return sqlerr.New(sqlerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, t.Columns[field].Name, t.Name)
}

func (w *writer) take(b *vector.Batch) error {
	added := b.Columns[:len(b.Columns)-len(w.Returning)]
	if w.Removes {
		added = added[1:]
	}
	if w.Merges {
		added = added[1:]
	}
	w.kept = w.kept[:0]
	for row := range b.Len {
		position := types.Null
		if w.Removes {
			position = b.Columns[0].Value(row)
		}
		if position.Null && w.claimKeys(added, row) || !position.Null && w.claimPosition(position.Int) {
			w.kept = append(w.kept, int32(row))
		} else if w.Merges {
			return sqlerr.New(sqlerr.CardinalityViolation, "MERGE command cannot affect row a second time").
				WithHint("Ensure that not more than one source row matches any one target row.")
		} else if w.Removes && len(w.Arbiters) > 0 {
			return sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
				WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
		}
	}
	if len(w.kept) == 0 {
		return nil
	}
	all := b
	b = w.selector.Keep(b, w.kept)
	w.rows += int64(b.Len)
	end := len(b.Columns) - len(w.Returning)
	if w.Returning != nil {
		if err := w.returned.Append(&vector.Batch{Len: b.Len, Columns: b.Columns[end:]}); err != nil {
			return err
		}
	}
	if !w.Adds {
		return nil
	}
	if w.Merges {
		w.kept = slices.DeleteFunc(w.kept, func(row int32) bool { return all.Columns[1].Value(int(row)).Int != 0 })
		if len(w.kept) == 0 {
			return nil
		}
		b = w.selector.Keep(all, w.kept)
	}
	return w.appender.Append(0, &vector.Batch{Len: b.Len, Columns: b.Columns[end-len(added) : end]})
}

// claimPosition reports whether a row is not yet removed, and removes it.
func (w *writer) claimPosition(position int64) bool {
	word, bit := int(position/64), uint64(1)<<(position%64)
	if w.taken = memory.ExtendZeroed(w.account, w.taken, word+1); w.taken[word]&bit != 0 {
		return false
	}
	w.taken[word] |= bit
	w.removed = memory.Extend(w.account, w.removed, len(w.removed)+1)
	w.removed[len(w.removed)-1] = position
	return true
}

// claimKeys reports whether none of a new row's keys was added before, and adds them.
func (w *writer) claimKeys(columns []*vector.Vector, row int) bool {
	keys := make([]string, len(w.Arbiters)) // empty for a key with a NULL
	for i, arbiter := range w.Arbiters {
		fields, key := w.Table.Indexes[arbiter].Fields, []byte{1}
		if slices.ContainsFunc(fields, func(field int) bool { return columns[field].Value(row).Null }) {
			continue
		}
		for _, field := range fields {
			key = types.AppendKey(key, columns[field].Type(), columns[field].Value(row))
		}
		if keys[i] = string(key); w.keys[i][keys[i]] {
			return false
		}
	}
	for i, key := range keys {
		if key != "" {
			w.keys[i][key] = true
			w.account.Add(int64(len(key)) + mapEntryBytes)
		}
	}
	return true
}

const mapEntryBytes = 32

func (a *attempt) vacuum(v *bind.Vacuum) error {
	var only map[catalog.TableID]bool
	if len(v.Tables) > 0 {
		only = map[catalog.TableID]bool{}
	}
	for _, id := range v.Tables {
		only[id] = true
	}
	return a.db.store.Compact(a.ctx, a.settings.threads, only)
}
