package stream

import (
	"context"
	"maps"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A writer commits batches of one subscription, each with the offsets that follow it.
type writer struct {
	db           *engine.Database
	subscription *catalog.Subscription
	rules        bind.Rules
	feeder       engine.Feeder       // nil without a supervisor
	progress     engine.Progress     // as committed
	readers      map[string]*readers // by table
}

func newWriter(db *engine.Database, s *catalog.Subscription, p engine.Progress) (*writer, error) {
	rules, err := bind.ParseRules(s)
	if err != nil {
		return nil, err
	}
	feeder, err := db.NewFeeder(s)
	return &writer{db: db, subscription: s, rules: rules, feeder: feeder, progress: p, readers: map[string]*readers{}}, err
}

// commit writes the messages, or the first of them if it fails. A failure at the commit
// itself, as of a live view, can only be traced to its message by committing halves.
func (w *writer) commit(ctx context.Context, messages []message) error {
	var next engine.Progress
	written := false
	err := w.db.Ingest(ctx, func(in *engine.Ingestion) error {
		if err := in.Expect(w.subscription, w.progress); err != nil {
			return err
		}
		b := newBatch(w, in, messages)
		err := b.writeOrReject(0, len(messages))
		if written = err == nil; !written {
			return err
		}
		var rejected []engine.Rejection
		next, rejected = b.outcome()
		return in.Record(w.subscription, next, rejected)
	})
	if written {
		err = atCommit(err)
	}
	switch {
	case err == nil:
		w.progress = next
	case len(messages) > 1 && (blamesMessage(err) || sqlerr.From(err).Code == sqlerr.OutOfMemory):
		if err = w.commit(ctx, messages[:len(messages)/2]); err == nil {
			err = w.commit(ctx, messages[len(messages)/2:])
		}
	case blamesMessage(err) && messages[0].cause == nil:
		messages[0].cause = err
		return w.commit(ctx, messages)
	}
	return err
}

// outcome returns the progress after the batch, and what it has rejected.
func (b *batch) outcome() (p engine.Progress, rejected []engine.Rejection) {
	p = b.progress
	p.Offsets = maps.Clone(p.Offsets)
	for i := range b.messages {
		r := b.messages[i].record
		if i+1 == len(b.messages) || b.messages[i+1].record.Partition != r.Partition {
			p.Offsets[r.Partition] = r.Offset + 1
		}
		if !r.Attrs.IsControl() {
			p.Messages++
		}
		if cause := b.cause(i); cause != nil {
			rejected = append(rejected, engine.Rejection{Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value, Cause: sqlerr.From(cause)})
		}
	}
	p.Rejected += int64(len(rejected))
	return p, rejected
}
