package store

import (
	"context"
	"errors"
	"runtime"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
)

// Export makes the latest state the first entry of a cluster's log, which must have none.
func (s *Store) Export(ctx context.Context, log Log, files Files) (err error) {
	notEmpty := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the cluster is not empty").WithHint("Give it another --etcd-prefix and --store.")
	if entries, err := log.Since(ctx, 0); err != nil {
		return err
	} else if len(entries) > 0 {
		return notEmpty
	}
	source := s.Current()
	defer runtime.KeepAlive(source) // and with it the mappings
	var names []string
	defer func() { files.Release(names, !mayHaveLanded(err)) }()
	state, err := source.withFilesCopied(ctx, func(run *segment.Run) (string, error) {
		name, err := files.Put(run.EncodeBySegment)
		if err == nil {
			names = append(names, name)
		}
		return name, err
	})
	if err != nil {
		return err
	}
	counts := map[string]int64{objectCounter: s.ids.objects.Load(), processCounter: s.ids.rows.Load()>>rowBits + 1}
	for id, count := range s.ids.counters {
		counts[identityCounter(id)] = count
	}
	for counter, count := range counts {
		taken, err := log.Take(ctx, counter, 0)
		if err == nil && counter == processCounter && taken > 0 && taken != count {
			// A node that is running numbers its rows as the directory may have.
			return notEmpty.WithDetail("Nodes have started in it.")
		}
		if err == nil {
			_, err = log.Take(ctx, counter, max(count-taken, 0))
		}
		if err != nil {
			return err
		}
	}
	e, err := s.Checkpoint(state)
	if err != nil {
		return err
	}
	e.Position, e.Checkpoint = 1, false
	if err = log.Append(ctx, e); errors.Is(err, ErrBehind) {
		return notEmpty
	}
	return err
}

// withFilesCopied returns a state that is good only for a record. Its large runs have the
// names that put gives them.
func (s *State) withFilesCopied(ctx context.Context, put func(*segment.Run) (name string, err error)) (*State, error) {
	state := s.clone()
	for id, v := range state.Tables {
		var parts []table.Part
		for _, p := range v.Parts() {
			if !v.Small(p) && !state.relations[id].Temporary() {
				run, err := p.Run.ForFile(1)
				if err = errors.Join(ctx.Err(), err); err != nil {
					return nil, err
				}
				p.Run = segment.NewRun(p.Run.Chain, nil)
				if p.Run.File, err = put(run); err != nil {
					return nil, err
				}
			}
			parts = append(parts, p)
		}
		state.Tables[id] = v.With(parts)
	}
	return state, nil
}

// idsOf returns counters that are past every number in a state.
func (s *Store) idsOf(ctx context.Context, state *State) (*ids, error) {
	if s.shared == nil {
		return &s.ids, nil
	}
	var failure error
	read := func(counter string) int64 {
		count, err := s.shared.log.Take(ctx, counter, 0)
		failure = errors.Join(failure, err)
		return count
	}
	all := &ids{counters: map[int64]int64{}}
	all.objects.Store(read(objectCounter))
	all.rows.Store(read(processCounter) << rowBits)
	for _, r := range state.Catalog.All() {
		for _, c := range r.Columns {
			if c.Identity != nil && failure == nil {
				all.counters[c.Identity.Counter] = read(identityCounter(c.Identity.Counter))
			}
		}
	}
	return all, failure
}
