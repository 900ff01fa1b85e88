package store

import (
	"context"
	"errors"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/table"
)

// A new view catches up with other commits in rounds, and in the serial step only once
// few rows are left, or if the writers keep pace with it.
const (
	maxRounds  = 10
	fewChanges = 20_000
)

// BuildsAside reports whether Commit has views to build, and lets others commit
// meanwhile. It cannot if the transaction has also written to what they may write.
func (t *Transaction) BuildsAside() bool {
	if _, unbuilt := t.splitViews(t.view); len(unbuilt) == 0 {
		return false
	}
	for id := range t.view.Tables {
		if _, isCopy := t.copies[id]; (isCopy || t.base.Tables[id] != nil) && !t.Unwritten(id) {
			return false
		}
	}
	return true
}

// A building is the views that one transaction builds aside.
type building struct {
	*Transaction
	ctx   context.Context
	views []*catalog.Relation
	feed  *Feed
	// state is what the views are right for, with their rows.
	state *State
}

func (t *Transaction) commitBuilding(ctx context.Context) error {
	s := t.store
	b := &building{Transaction: t, ctx: ctx}
	_, b.views = t.splitViews(t.view)
	var read []catalog.TableID
	for _, view := range b.views {
		for _, name := range t.view.Catalog.Beneath(view) {
			if r := t.view.Catalog.Find(name); r.Table != nil && t.base.Tables[r.Table.ID] != nil {
				read = append(read, r.Table.ID)
			}
		}
	}
	var latest *State
	b.feed, latest = s.Follow(read, 0)
	defer b.feed.Close()
	b.state = b.with(t.view, latest)
	if err := b.pass(b.state, nil, ordinary); err != nil {
		return err
	}
	for round := 0; round < maxRounds && (round == 0 || b.feed.Backlog() > fewChanges); round++ {
		if err := b.catchUp(ordinary); err != nil {
			return err
		}
	}
	s.serial.Lock()
	defer s.serial.Unlock()
	defer s.endTurn()
	err := ErrBehind
	for errors.Is(err, ErrBehind) { // in a cluster, others go on committing
		err = b.commit()
	}
	return err
}

// commit is called in the serial step.
func (b *building) commit() error {
	if err := b.catchUp(inSerial); err != nil {
		return err
	}
	b.view, b.built = b.view.clone(), true
	for _, view := range b.views {
		for _, def := range view.Tables() {
			b.view.Tables[def.ID] = b.state.Tables[def.ID]
		}
	}
	c, err := newCommit(b.ctx, b.Transaction)
	if err != nil {
		return err
	}
	c.builtAt = b.store.Current()
	b.store.commitGroup([]*commit{c})
	return c.err
}

// with returns a state whose followed tables are those of another.
func (b *building) with(state, from *State) *State {
	state = state.clone()
	for _, id := range b.feed.tables {
		if v := from.Tables[id]; v != nil { // or else the commit will fail
			state.Tables[id] = v.WithIndexesOf(state.relations[id].Table)
		}
	}
	return state
}

func (b *building) pass(state *State, before func(catalog.TableID) *table.Version, role role) error {
	inner := b.store.inner(state, role)
	defer inner.Rollback()
	if err := inner.derive(b.ctx, b.views, before); err != nil {
		return err
	}
	b.memory.Add(inner.memory.Used())
	b.state, b.files, inner.files = inner.view, append(b.files, inner.files...), nil
	return nil
}

func (b *building) catchUp(role role) error {
	steps, latest, whole := b.feed.Take()
	if _, err := b.catalogAfter(latest); err != nil || !whole {
		return conflict("a concurrent change of the catalog")
	}
	before, next := b.state, b.state.clone()
	for _, id := range b.feed.tables {
		var changes []table.Change
		for _, step := range steps {
			changes = append(changes, step[id])
		}
		if slices.ContainsFunc(changes, func(c table.Change) bool { return !c.Empty() }) {
			var err error
			if next.Tables[id], err = before.Tables[id].Replay(changes, b.store.work(1)); err != nil {
				return err
			}
		}
	}
	if err := b.pass(next, func(id catalog.TableID) *table.Version { return before.Tables[id] }, role); err != nil {
		return err
	}
	b.state = b.with(b.state, latest)
	return nil
}
