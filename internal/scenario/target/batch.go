package target

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// A batch turns messages into one upsert and one delete for each of PostgreSQL's tables.
type batch struct {
	tables map[string]*tableBatch
	change wire.Change
}

type tableBatch struct {
	isLink         bool
	upsert, remove string
	// changes has the last change to each row, and places says where.
	changes []wire.Change
	places  map[[2]int64]int
}

func newBatch(s *model.Scenario) *batch {
	b := &batch{tables: map[string]*tableBatch{}}
	add := func(name string, isLink bool, upsert, remove string) {
		b.tables[name] = &tableBatch{isLink: isLink, upsert: fmt.Sprintf(upsert, model.Quote(name)), remove: fmt.Sprintf(remove, model.Quote(name)), places: map[[2]int64]int{}}
	}
	for _, t := range s.Types {
		add(t.Name, false, "INSERT INTO %s SELECT * FROM unnest($1::bigint[], $2::text[]) ON CONFLICT (id) DO UPDATE SET content = excluded.content",
			"DELETE FROM %s WHERE id = ANY ($1::bigint[])")
	}
	for _, l := range s.Lines {
		add(l.Table, true, "INSERT INTO %s SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING",
			// OFFSET 0 keeps the keys on the outside of the loop, however small the table was.
			`DELETE FROM %[1]s WHERE ctid = ANY (ARRAY(SELECT l.ctid FROM unnest($1::bigint[], $2::bigint[]) k (id, fk),
				LATERAL (SELECT ctid FROM %[1]s t WHERE t.id = k.id AND t."fkId" = k.fk OFFSET 0) l))`)
	}
	return b
}

func (b *batch) add(value []byte) error {
	if err := b.change.Decode(value); err != nil {
		return err
	}
	t := b.tables[b.change.Table]
	if t == nil {
		return fmt.Errorf("the scenario has no table %q", b.change.Table)
	}
	key := [2]int64{b.change.ID, b.change.FK}
	if place, seen := t.places[key]; seen {
		t.changes[place] = b.change
	} else {
		t.places[key], t.changes = len(t.changes), append(t.changes, b.change)
	}
	return nil
}

// take empties the batch into statements, which pgx sends together as one transaction.
func (b *batch) take() *pgx.Batch {
	statements := new(pgx.Batch)
	for _, t := range b.tables {
		var kept, gone columns
		for i := range t.changes {
			if change := &t.changes[i]; change.Deletes() {
				gone.add(change, t.isLink)
			} else {
				kept.add(change, t.isLink)
			}
		}
		if kept.ids != nil && t.isLink {
			statements.Queue(t.upsert, kept.ids, kept.fks)
		} else if kept.ids != nil {
			statements.Queue(t.upsert, kept.ids, kept.contents)
		}
		if gone.ids != nil && t.isLink {
			statements.Queue(t.remove, gone.ids, gone.fks)
		} else if gone.ids != nil {
			statements.Queue(t.remove, gone.ids)
		}
		t.changes = t.changes[:0]
		clear(t.places)
	}
	return statements
}

type columns struct {
	ids, fks []int64
	contents []string
}

func (c *columns) add(change *wire.Change, isLink bool) {
	if c.ids = append(c.ids, change.ID); isLink {
		c.fks = append(c.fks, change.FK)
	} else {
		c.contents = append(c.contents, change.Content)
	}
}
