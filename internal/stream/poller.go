package stream

import (
	"context"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types"
)

const (
	// retryPoll is the longest pause after a poll that has failed.
	retryPoll = 10 * time.Second
	// pollTimeout ends a poll whose source has fallen silent.
	pollTimeout = 5 * time.Minute
)

// poll keeps a lookup equal to its source. A poll that fails changes nothing.
func (r *reader) poll(ctx context.Context) error {
	if p, err := r.db.Progress(r.subscription); err == nil && p.Copied {
		r.notePlaced()
	}
	for {
		err := r.pollOnce(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.health.noteBroker(offsets{}, err)
		r.notePlaced()
		pause := r.subscription.Poll.Period
		if err != nil && (pause == 0 || pause > retryPoll) {
			pause = retryPoll
		} else if pause == 0 {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// pollOnce writes only what differs, so that links and views on the lookup have little to do.
func (r *reader) pollOnce(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	found := &entries{byKey: map[string]string{}, account: r.db.NewAccount()}
	defer found.account.Close()
	if err := found.read(limited, r.subscription); err != nil {
		return err
	}
	return r.db.Ingest(ctx, func(in *engine.Ingestion) error {
		in.PinCatalog() // or it might land on a map that has just replaced it
		p, err := r.db.Progress(r.subscription)
		if err != nil {
			return err
		}
		lookup, err := in.Table(catalog.Name{Schema: catalog.Lookups, Name: r.subscription.Table})
		if err != nil {
			return err
		}
		changes, err := found.write(in, lookup.Table)
		if err != nil || changes == 0 && p.Copied {
			return err
		}
		p.Copied, p.Messages = true, p.Messages+changes
		return in.Record(r.subscription, p, nil)
	})
}

// write returns how many rows it has removed and added.
func (e *entries) write(in *engine.Ingestion, lookup *catalog.Table) (changes int64, _ error) {
	k := lookup.PrimaryKey().Fields[0]
	edit, kept := in.Edit(lookup), make(map[string]bool, len(e.byKey))
	err := edit.Each(func(position int64, row []types.Value) {
		if value, has := e.byKey[row[k].Str]; has && !row[1-k].Null && value == row[1-k].Str {
			kept[strings.Clone(row[k].Str)] = true
		} else {
			edit.Remove(position)
			changes++
		}
	})
	if err != nil {
		return 0, err
	}
	var row [2]types.Value
	for row[k].Str, row[1-k].Str = range e.byKey {
		if !kept[row[k].Str] {
			edit.Add(row[:]...)
			changes++
		}
	}
	return changes, edit.Finish()
}
