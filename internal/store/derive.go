package store

import (
	"context"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
)

// A Deriver brings materialized views up to date, by writing to a Pass.
type Deriver func(*Pass) error

// A Pass is one run of the Deriver. Its transaction sees the new rows of all that the
// views read, and the old rows of the views.
type Pass struct {
	*Transaction
	Context context.Context
	Views   []*catalog.Relation
	// Before returns a table as it was when the views were last right. It is nil if they
	// are yet to be built.
	Before func(catalog.TableID) *table.Version
}

// A role says what a transaction is for, which decides where its large runs go.
type role uint8

const (
	ordinary role = iota
	inSerial      // it derives views in the serial step, and so cannot ask for a checkpoint
	preview       // it is never committed, and writes no file
)

// inner returns a transaction for the store's own use.
func (s *Store) inner(state *State, role role) *Transaction {
	return &Transaction{store: s, base: state, view: state, memory: memory.Temporary(s.budget), role: role, ended: true}
}

// derive runs a pass over some views. The transaction must not hold changes to them.
func (t *Transaction) derive(ctx context.Context, views []*catalog.Relation, before func(catalog.TableID) *table.Version) error {
	if len(views) == 0 {
		return nil
	}
	return sqlerr.Guard(func() error {
		return t.store.deriver(&Pass{Transaction: t, Context: ctx, Views: views, Before: before})
	})
}

// splitViews returns the views that are built already, and those that t is to build.
func (t *Transaction) splitViews(state *State) (built, unbuilt []*catalog.Relation) {
	if !t.redefines() {
		return state.live, nil
	}
	for _, view := range state.live {
		same := func(other *catalog.Relation) bool { return other.Live().Build == view.Live().Build }
		if slices.ContainsFunc(t.base.live, same) || !slices.ContainsFunc(t.view.live, same) { // another transaction may have built it
			built = append(built, view)
		} else {
			unbuilt = append(unbuilt, view)
		}
	}
	return built, unbuilt
}

// deriveAll updates the views in inner, which holds t's changes to an earlier state.
func (t *Transaction) deriveAll(ctx context.Context, inner *Transaction, earlier *State) error {
	built, unbuilt := t.splitViews(inner.view)
	err := inner.derive(ctx, built, func(id catalog.TableID) *table.Version {
		if copied, ok := t.copies[id]; ok {
			return copied.rows
		}
		return earlier.Tables[id]
	})
	if err != nil || t.built {
		return err
	}
	return inner.derive(ctx, unbuilt, nil)
}

// Preview returns one of the transaction's states with its materialized views as a
// commit would leave them, had no other come first.
func (t *Transaction) Preview(ctx context.Context, state *State) (*State, error) {
	if state == t.base {
		return state, nil
	}
	if t.previewed != state {
		inner := t.store.inner(state, preview)
		if err := t.deriveAll(ctx, inner, t.base); err != nil {
			inner.Rollback()
			return nil, err
		}
		t.dropPreview()
		t.previewed, t.preview = state, inner
	}
	return t.preview.view, nil
}

func (t *Transaction) dropPreview() {
	if t.preview != nil {
		t.preview.Rollback()
		t.previewed, t.preview = nil, nil
	}
}

// A copied table began with the same rows as one of the transaction's snapshot.
type copied struct {
	of   catalog.TableID
	rows *table.Version
}

// Unwritten reports whether a table has the rows that the transaction's snapshot has,
// of it or of the table that it is a copy of.
func (t *Transaction) Unwritten(id catalog.TableID) bool {
	first := t.base.Tables[id]
	if c, ok := t.copies[id]; ok {
		first = c.rows
	}
	return first != nil && first.SameRows(t.view.Tables[id])
}

// NoteCopy says that a new table now has the rows of one that was Unwritten, so that
// the views on it need not be built again.
func (t *Transaction) NoteCopy(id, of catalog.TableID) {
	if t.copies == nil {
		t.copies = map[catalog.TableID]copied{}
	}
	t.copies[id] = copied{of: of, rows: t.view.Tables[id]}
}

func (t *Transaction) hasCopied(of catalog.TableID) bool {
	for _, c := range t.copies {
		if c.of == of {
			return true
		}
	}
	return false
}
