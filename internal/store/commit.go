package store

import (
	"errors"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

// A commit is a transaction waiting for the serial step.
type commit struct {
	*Transaction
	changes map[catalog.TableID]table.Change
	record  *record // nil if nothing is to be kept
	done    bool
	err     error
}

// Commit makes the changes durable and then visible, all or none. Those that
// arrive while another is being synced share the next sync.
func (t *Transaction) Commit() error {
	defer t.Rollback()
	if t.view == t.base {
		return nil
	}
	c := &commit{Transaction: t, changes: map[catalog.TableID]table.Change{}}
	for id, v := range t.view.Tables {
		if before := t.base.Tables[id]; before == nil {
			c.changes[id] = v.Since(v.With(nil))
		} else if before != v {
			c.changes[id] = v.Since(before)
		}
	}
	s := t.store
	if s.disk != nil {
		var err error
		if c.record, err = recordOf(c); err != nil {
			return err
		}
	}
	s.queueLock.Lock()
	s.queue = append(s.queue, c)
	s.queueLock.Unlock()

	s.serial.Lock()
	defer s.serial.Unlock()
	if !c.done {
		s.commitQueue()
	}
	return c.err
}

func (c *commit) redefines() bool { return c.view.edition != c.base.edition }

var errAbandoned = errors.New("the commit was abandoned after an internal error")

func (s *Store) commitQueue() {
	s.queueLock.Lock()
	group := s.queue
	s.queue = nil
	s.queueLock.Unlock()
	for _, c := range group {
		c.done, c.err = true, errAbandoned // stands if anything below panics
	}
	state := s.Current()
	var accepted []*commit
	var records []*record
	for _, c := range group {
		next, err := s.rebase(c, state)
		if err != nil {
			c.err = err
			continue
		}
		if state, accepted = next, append(accepted, c); c.record != nil {
			records = append(records, c.record)
		}
	}
	var err error
	if len(records) > 0 {
		err = vfs.Failure(s.disk.append(records, &s.ids))
	}
	if err == nil && len(accepted) > 0 {
		if s.disk != nil {
			s.disk.noteDropped(s.Current(), state)
		}
		s.publish(state)
		s.startUpkeep()
	}
	for _, c := range accepted {
		// A record that could not be taken back may yet be replayed, and needs its files.
		if c.err = err; s.disk != nil && (err == nil || s.disk.inDoubt) {
			s.disk.release(c.files, false)
			c.files = nil
		}
	}
}

// rebase returns the latest state with a transaction's changes, if they still fit.
func (s *Store) rebase(c *commit, latest *State) (*State, error) {
	if s.closed {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "the database is closed")
	}
	next := latest.clone()
	if c.redefines() {
		if latest.edition != c.base.edition {
			return nil, conflict("a concurrent change of the catalog")
		}
		// A table that was dropped may have been copied first, without the later rows.
		for id, v := range c.base.Tables {
			if c.view.Tables[id] == nil && !latest.Tables[id].SameRows(v) {
				return nil, conflict(`concurrent update of "%s"`, c.base.relations[id].Name.Name)
			}
		}
		next.define(c.view.Catalog)
	}
	for id, change := range c.changes {
		relation, v := c.view.relations[id], c.view.Tables[id]
		var err error
		if before := c.base.Tables[id]; before != nil && next.Tables[id] == nil {
			return nil, conflict(`a concurrent change of "%s"`, relation.Name.Name)
		} else if before != nil && next.Tables[id] != before {
			v, err = next.Tables[id].Apply(change)
		}
		if err == nil {
			next.Tables[id], err = v.Tidy(nil, s.work(1))
		}
		if err != nil {
			refusal := sqlerr.From(explain(relation, err))
			if refusal.Code == sqlerr.UniqueViolation {
				refusal.Cause = ErrConflict
			}
			return nil, refusal
		}
	}
	return next, nil
}
