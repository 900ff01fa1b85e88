package store

import (
	"context"
	"errors"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

// A commit is a transaction waiting for the serial step.
type commit struct {
	*Transaction
	ctx     context.Context
	changes map[catalog.TableID]table.Change
	records []*record // none if nothing is to be kept
	done    bool
	err     error
	// The states around it, and the later one before any run is merged.
	before, untidy, after *State
	// builtAt, unless nil, is the only state that its new views are right for.
	builtAt *State
}

func newCommit(ctx context.Context, t *Transaction) (*commit, error) {
	c := &commit{Transaction: t, ctx: ctx, changes: map[catalog.TableID]table.Change{}}
	for id, v := range t.view.Tables {
		if before := t.base.Tables[id]; before == nil {
			c.changes[id] = v.Since(v.With(nil))
		} else if !before.SameRows(v) {
			c.changes[id] = v.Since(before)
		}
	}
	if t.store.disk == nil {
		return c, nil
	}
	r, err := recordOf(c)
	if r != nil {
		c.records = append(c.records, r)
	}
	return c, err
}

// Commit is CommitContext that cannot be cancelled.
func (t *Transaction) Commit() error { return t.CommitContext(context.Background()) }

// CommitContext makes the changes durable and then visible, all or none, with their
// effects on materialized views. Only the work on those heeds the context. Commits
// that arrive while another is being synced share the next sync.
func (t *Transaction) CommitContext(ctx context.Context) error {
	defer t.Rollback()
	if t.dropPreview(); t.view == t.base {
		return nil
	}
	if t.BuildsAside() {
		return t.commitBuilding(ctx)
	}
	c, err := newCommit(ctx, t)
	if err != nil {
		return err
	}
	s := t.store
	s.queueLock.Lock()
	s.queue = append(s.queue, c)
	s.queueLock.Unlock()

	s.serial.Lock()
	defer s.serial.Unlock()
	if !c.done {
		s.queueLock.Lock()
		group := s.queue
		s.queue = nil
		s.queueLock.Unlock()
		defer s.endTurn()
		s.commitGroup(group)
	}
	return c.err
}

var errAbandoned = errors.New("the commit was abandoned after an internal error")

func (s *Store) commitGroup(group []*commit) {
	for _, c := range group {
		c.done, c.err = true, errAbandoned // stands if anything below panics
	}
	if s.shared == nil {
		s.commitTogether(context.Background(), group)
		return
	}
	// One that needs a lease goes alone, so that it fails no other.
	fenced, others := lists.Partition(group, func(c *commit) bool {
		_, has := FenceOf(c.ctx)
		return has
	})
	s.commitTogether(s.upkeep.ctx, others)
	for _, c := range fenced {
		s.commitTogether(context.WithoutCancel(c.ctx), []*commit{c})
	}
}

func (s *Store) commitTogether(ctx context.Context, group []*commit) {
	state, accepted, err := s.writeGroup(ctx, group)
	for errors.Is(err, ErrBehind) {
		state, accepted, err = s.writeGroup(ctx, accepted)
	}
	if err == nil && len(accepted) > 0 {
		if s.disk != nil {
			s.disk.noteDropped(s.Current(), state)
		}
		s.noteGrowth(s.Current(), state)
		s.publish(state)
		s.startUpkeep()
	}
	for _, c := range accepted {
		if err == nil {
			s.announce(c.before, c.untidy, c.after)
		}
		// A record that could not be taken back may yet be replayed, and needs its files.
		if c.err = err; mayHaveLanded(err) || s.disk != nil && s.disk.inDoubt {
			s.release(c.files, false)
			c.files = nil
		}
	}
}

// writeGroup makes durable those commits that fit the latest state.
func (s *Store) writeGroup(ctx context.Context, group []*commit) (state *State, accepted []*commit, err error) {
	var records []*record
	state = s.Current()
	for _, c := range group {
		if err := s.prepare(c, state); err != nil {
			c.err = err
			continue
		}
		state, accepted, records = c.after, append(accepted, c), append(records, c.records...)
	}
	if s.shared != nil {
		err = s.offer(ctx, state, records)
	} else if len(records) > 0 {
		err = vfs.Failure(s.disk.append(records, &s.ids))
	}
	return state, accepted, err
}

// prepare finds the state that a commit makes of the latest. Views are updated here,
// or a parent and a child that are inserted at once would miss each other for good.
func (s *Store) prepare(c *commit, latest *State) (err error) {
	if c.before = latest; c.builtAt != nil && c.builtAt != latest {
		return ErrBehind
	}
	if c.untidy, err = s.rebase(c, latest); err != nil {
		return err
	}
	if len(c.untidy.live) > 0 {
		if err := s.deriveFor(c); err != nil {
			return err
		}
	}
	if s.shared != nil {
		if c.miscounts != s.shared.miscounts.Load() {
			return sqlerr.New(sqlerr.ConnectionFailure, "etcd could not be reached for a number that the transaction may need").WithHint("Run the transaction again.")
		}
		r, err := recordBetween(latest, c.untidy, false)
		if c.records = nil; err != nil {
			return err
		} else if r != nil {
			c.records = append(c.records, r)
		}
		if err := c.ctx.Err(); err != nil { // it may have lost many races
			return err
		}
	}
	c.after, err = s.tidied(latest, c.untidy, false)
	return err
}

// tidied returns a state with the write buffers merged that have changed since another.
func (s *Store) tidied(before, untidy *State, leave bool) (after *State, err error) {
	after = untidy.clone()
	for id, v := range untidy.Tables {
		if v != before.Tables[id] && !leave {
			if after.Tables[id], err = v.Tidy(nil, s.work(1)); err != nil {
				return nil, err
			}
		}
	}
	return after, nil
}

func (s *Store) deriveFor(c *commit) error {
	inner := s.inner(c.untidy, inSerial)
	defer inner.Rollback()
	if err := c.deriveAll(c.ctx, inner, c.before); err != nil {
		return err
	}
	derived, err := newCommit(c.ctx, inner)
	if err == nil {
		c.untidy, c.records = inner.view, append(c.records, derived.records...)
		c.files, inner.files = append(c.files, inner.files...), nil
	}
	return err
}

// rebase returns the latest state with a transaction's changes, if they still fit.
func (s *Store) rebase(c *commit, latest *State) (*State, error) {
	if s.closed {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "the database is closed")
	}
	next := latest.clone()
	defined, err := c.catalogAfter(latest)
	if err != nil {
		return nil, err
	}
	if c.redefines() {
		// A table that was dropped may have been copied first, without the later rows.
		for id, v := range c.base.Tables {
			mayBeCopied := !c.base.IsDerived(id) || c.hasCopied(id)
			if c.view.Tables[id] == nil && mayBeCopied && (latest.Tables[id] == nil || !latest.Tables[id].SameRows(v)) {
				return nil, conflict(`concurrent update of "%s"`, c.base.relations[id].Name.Name)
			}
		}
		next.define(defined)
		if latest.edition != c.base.edition && len(c.records) > 0 && c.records[0].Catalog != nil {
			if c.records[0].Catalog, err = defined.Encode(); err != nil {
				return nil, err
			}
		}
	}
	for id, change := range c.changes {
		relation, v := c.view.relations[id], c.view.Tables[id]
		var err error
		if before := c.base.Tables[id]; before != nil && next.Tables[id] == nil {
			return nil, conflict(`a concurrent change of "%s"`, relation.Name.Name)
		} else if before != nil && next.Tables[id] != before {
			v, err = next.Tables[id].Apply(change)
		}
		if next.Tables[id] = v; err != nil {
			refusal := sqlerr.From(explain(relation, err))
			if refusal.Code == sqlerr.UniqueViolation {
				refusal.Cause = ErrConflict
			}
			return nil, refusal
		}
	}
	return next, nil
}
