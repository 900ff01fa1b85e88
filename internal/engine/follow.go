package engine

import (
	"context"
	"runtime"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vector"
)

// A Follower is told a table's rows, and then what each commit does to them.
type Follower interface {
	Columns([]format.Field) error
	// Removed comes before Added within one commit.
	Removed(*vector.Batch) error
	Added(*vector.Batch) error
	// Committed ends the first rows, and then each commit that has changed any.
	Committed() error
	// Waiting is called before each wait, which lasts for followPatience at most.
	Waiting() error
}

const (
	// maxFollowBacklog is how many changed rows may wait for a slow follower.
	maxFollowBacklog = 1 << 20
	followPatience   = 15 * time.Second
)

// Follow sends the changes of a table or materialized view until it fails, as it does when
// the context ends, the follower falls too far behind, or the table is replaced.
func (s *Session) Follow(ctx context.Context, name catalog.Name, out Follower) error {
	return sqlerr.Guard(func() error {
		for {
			r := s.db.store.Current().Catalog.Find(name)
			if r == nil || r.Table == nil || r.Temporary() || r.Hidden() {
				return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a table or a materialized view`, name.Name)
			}
			feed, state := s.db.store.Follow([]catalog.TableID{r.Table.ID}, maxFollowBacklog)
			if f := newFollowing(s, r, out); f.isIn(state) {
				defer feed.Close()
				return f.run(ctx, feed, state.Tables[r.Table.ID])
			}
			feed.Close()
		}
	})
}

type following struct {
	*Session
	relation *catalog.Relation
	fields   []int
	out      Follower
	empty    *table.Version
}

func newFollowing(s *Session, r *catalog.Relation, out Follower) *following {
	f := &following{Session: s, relation: r, out: out}
	for field := range r.Columns {
		f.fields = append(f.fields, field)
	}
	return f
}

func (f *following) isIn(state *store.State) bool {
	now := state.Catalog.Find(f.relation.Name)
	return now != nil && now.Table != nil && now.Table.ID == f.relation.Table.ID
}

func (f *following) mayRead() error { return f.need(f.user, catalog.SelectRight, f.relation.Name) }

func (f *following) sendSnapshot(rows *table.Version) error {
	defer runtime.KeepAlive(rows) // and with it the mappings
	if err := f.mayRead(); err != nil {
		return err
	}
	var fields []format.Field
	for _, c := range f.relation.Columns {
		fields = append(fields, format.Field{Name: c.Name, Type: c.Type})
	}
	if err := f.out.Columns(fields); err != nil {
		return err
	}
	f.empty = rows.With(nil)
	return f.send(table.Difference{Added: rows})
}

func (f *following) send(d table.Difference) error {
	defer runtime.KeepAlive(d)
	if err := d.EachRemoved(f.fields, f.out.Removed); err != nil {
		return err
	}
	if err := d.Added.Each(f.fields, f.out.Added); err != nil {
		return err
	}
	return f.out.Committed()
}

func (f *following) run(ctx context.Context, feed *store.Feed, rows *table.Version) error {
	if err := f.sendSnapshot(rows); err != nil {
		return err
	}
	for {
		if err := f.out.Waiting(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followPatience):
		case <-feed.Ready():
		}
		if err := f.sendSteps(feed); err != nil {
			return err
		}
	}
}

func (f *following) sendSteps(feed *store.Feed) error {
	steps, state, kept := feed.Take()
	name := f.relation.Name.Name
	if !kept {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, `the reader has fallen more than %d rows behind "%s"`, maxFollowBacklog, name).WithHint("Start again from a snapshot.")
	}
	if err := f.mayRead(); err != nil && f.isIn(state) {
		return err
	} else if err != nil {
		steps = nil
	}
	for _, step := range steps {
		d, err := f.empty.DifferenceOf(step[f.relation.Table.ID]).Cancel(f.fields, f.db.budget)
		if err == nil && !d.Empty() {
			err = f.send(d)
		}
		if err != nil {
			return err
		}
	}
	if !f.isIn(state) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `"%s" has been dropped, renamed or rewritten`, name).WithHint("Start again from a snapshot.")
	}
	return nil
}
