package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

// retentionInterval is how often expired partitions are looked for. Commits do not
// look, or a stream of late rows would make a checkpoint for each.
const retentionInterval = time.Minute

// watchRetention, which is called in the serial step, keeps a timer running for as
// long as a table has a retention or a rule that drops.
func (s *Store) watchRetention(state *State) {
	if s.upkeep.expiry != nil || s.closed || s.shared != nil || s.upkeep.lasting == state.edition { // for a cluster, see Lead
		return
	}
	for _, r := range state.relations {
		if state.Catalog.Expiry(r.Table, time.Time{}) != nil {
			s.upkeep.expiry = time.AfterFunc(retentionInterval, s.checkRetention)
			return
		}
	}
	s.upkeep.lasting = state.edition
}

func (s *Store) checkRetention() {
	_ = s.expire(s.upkeep.ctx, nil) // a failure changes nothing, and the next check tries again
	if s.disk != nil {
		s.disk.unmapRemoved()
	}
	s.serial.Lock()
	defer s.serial.Unlock()
	s.upkeep.expiry = nil
	s.watchRetention(s.Current())
}

// expire drops the expired partitions of the given tables, or of all. A view that fails
// without some rows keeps them, but not those of other tables.
func (s *Store) expire(ctx context.Context, only map[catalog.TableID]bool) error {
	err := s.expireTogether(ctx, only)
	if state := s.Current(); err != nil && len(state.live) > 0 {
		for id, r := range state.relations {
			if state.Catalog.Expiry(r.Table, time.Now()) != nil && (only == nil || only[id]) {
				_ = s.expireTogether(ctx, map[catalog.TableID]bool{id: true}) // the first failure is the one to report
			}
		}
	}
	return err
}

// expireTogether makes a checkpoint, as a record would have to name every row.
func (s *Store) expireTogether(ctx context.Context, only map[catalog.TableID]bool) (err error) {
	if s.disk != nil {
		defer s.disk.removeSpent()
	}
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	s.serial.Lock()
	defer s.serial.Unlock()
	defer s.endTurn()
	for err = ErrBehind; errors.Is(err, ErrBehind); {
		err = s.expireInSerial(ctx, only)
	}
	return err
}

func (s *Store) expireInSerial(ctx context.Context, only map[catalog.TableID]bool) (err error) {
	state, now, changed := s.Current().clone(), time.Now(), false
	for id, r := range state.relations {
		if expired := state.Catalog.Expiry(r.Table, now); expired != nil && r.Table.ID == id && (only == nil || only[id]) {
			if v := state.Tables[id].WithoutPartitions(expired); v != nil {
				state.Tables[id], changed = v, true
			}
		}
	}
	if s.closed || !changed {
		return nil
	}
	before := s.Current()
	inner := s.inner(state, inSerial)
	defer inner.Rollback()
	views := slices.DeleteFunc(slices.Clone(state.live), func(view *catalog.Relation) bool { return view.Live().KeepsHistory })
	if err := inner.derive(s.upkeep.ctx, views, func(id catalog.TableID) *table.Version { return before.Tables[id] }); err != nil {
		return err
	}
	if state = inner.view; s.disk != nil {
		// Later records must fit the journal that has the name, even if that is not yet synced.
		if changed, err = s.disk.checkpoint(state, &s.ids, inPlace); changed {
			s.disk.release(inner.files, false)
			inner.files = nil
		}
	} else if err = s.offerStep(ctx, before, state, false); mayHaveLanded(err) {
		s.release(inner.files, false)
		inner.files, changed = nil, err == nil
	} else {
		return err
	}
	if changed {
		s.publish(state)
		s.startUpkeep()
		s.announce(before, state, state)
	}
	return vfs.Failure(err)
}
