package engine

import (
	"encoding/json"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// What is kept of each subscription's rejected messages.
const (
	keptRejections    = 1000
	keptRejectedBytes = 16 << 10 // of a key, a value or a cause
)

// Progress is how far a subscription has come. Its tags are part of the stored format.
type Progress struct {
	// Start is the ID of the start that the offsets were reached from.
	Start int64 `json:"start"`
	// Topic is the id that Kafka gave the topic, if it is known.
	Topic string `json:"topic,omitempty"`
	// Offsets holds the next offset to read, by partition. It is nil until the start is found.
	Offsets  map[int32]int64 `json:"offsets"`
	Messages int64           `json:"messages"`
	Rejected int64           `json:"rejected"`
	// These three are for PostgreSQL. The Slot may exist there, and is read up to LSN. If Copied, the
	// tables hold just the transactions that committed before that.
	Slot   string       `json:"slot,omitempty"`
	LSN    postgres.LSN `json:"lsn,omitempty"`
	Copied bool         `json:"copied,omitempty"`
	// Stopped says why reading has ended, for as long as the subscription has this Revision.
	Stopped  string `json:"stopped,omitempty"`
	Revision int64  `json:"revision"`
}

// A Rejection is a message that could not be written.
type Rejection struct {
	Partition  int32
	Offset     int64
	Key, Value []byte
	Cause      *sqlerr.Error
}

// Progress returns what a subscription has committed.
func (db *Database) Progress(s *catalog.Subscription) (Progress, error) {
	return progressIn(db.store.Current(), s)
}

func progressIn(state *store.State, s *catalog.Subscription) (p Progress, err error) {
	var text string
	err = eachHiddenRow(state, catalog.ProgressTable, func(_ int64, row []types.Value) {
		if row[0].Int == s.ID {
			text = strings.Clone(row[1].Str)
		}
	})
	if text != "" && err == nil {
		err = json.Unmarshal([]byte(text), &p)
	}
	if p.Start != s.Start.ID {
		p.Start, p.Topic, p.Offsets, p.Copied = s.Start.ID, "", nil, false
	}
	if p.Revision != s.Revision {
		p.Revision, p.Stopped = s.Revision, ""
	}
	return p, err
}

// Expect fails unless a subscription's stored offsets are those given. They are not if
// another node has read on, or if a commit that seemed to fail did not.
func (in *Ingestion) Expect(s *catalog.Subscription, p Progress) error {
	stored, err := progressIn(in.unit.transaction.View(), s)
	if err == nil && (stored.Messages != p.Messages || stored.Slot != p.Slot || stored.LSN != p.LSN || stored.Copied != p.Copied || !maps.Equal(stored.Offsets, p.Offsets)) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `subscription "%s" has moved on meanwhile`, s.Name)
	}
	return err
}

// Record stores a subscription's progress, whose count includes the newly rejected messages.
func (in *Ingestion) Record(s *catalog.Subscription, p Progress, rejected []Rejection) error {
	if now := subscriptionByID(in.unit.transaction.View(), s.ID); now == nil || now.Revision != s.Revision {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `subscription "%s" has been changed`, s.Name)
	}
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	rejected = rejected[max(len(rejected)-keptRejections, 0):]
	rows := make([][]types.Value, len(rejected))
	kept := func(b []byte) types.Value {
		return types.Value{Str: string(b[:min(len(b), keptRejectedBytes)]), Null: b == nil}
	}
	for i, r := range rejected {
		cause := strings.TrimSuffix(r.Cause.Message+": "+r.Cause.Detail, ": ")
		cause = strings.ToValidUTF8(strings.ReplaceAll(kept([]byte(cause)).Str, "\x00", "\uFFFD"), "\uFFFD")
		slot := (p.Rejected - int64(len(rejected)-i)) % keptRejections // the newest replaces the oldest
		rows[i] = []types.Value{
			intValue(s.ID), intValue(slot), intValue(r.Partition), intValue(r.Offset), intValue(in.unit.started.UnixMicro()),
			kept(r.Key), kept(r.Value), intValue(len(r.Value)), textValue(string(r.Cause.Code)), textValue(cause),
		}
	}
	if err := in.putHidden(catalog.RejectedTable, rows...); err != nil {
		return err
	}
	return in.putHidden(catalog.ProgressTable, []types.Value{intValue(s.ID), textValue(string(text))})
}

func (in *Ingestion) putHidden(name catalog.Name, rows ...[]types.Value) error {
	if len(rows) == 0 {
		return nil
	}
	t := in.unit.transaction.View().Catalog.Find(name).Table
	numbered, batch := vector.NewRows(append(t.Types(), types.Of(types.Int8)), in.Memory), &vector.Batch{Len: len(rows)}
	for field, c := range numbered.Columns {
		values := make([]types.Value, len(rows))
		for i := 0; i < len(rows) && field < len(t.Columns); i++ {
			values[i] = rows[i][field]
		}
		batch.Columns = append(batch.Columns, vector.New(c.Type(), values...))
	}
	numbered.Append(batch)
	return in.Merge(t, numbered, func(int64) bool { return false })
}

// ForgetDropped deletes what is kept for subscriptions that are gone. DROP leaves that
// for later, or it would conflict with the batch under way.
func (in *Ingestion) ForgetDropped() error {
	t := in.unit.transaction
	state := t.View()
	for _, name := range []catalog.Name{catalog.ProgressTable, catalog.RejectedTable} {
		var removed []int64
		err := eachHiddenRow(state, name, func(position int64, row []types.Value) {
			dropping := slices.ContainsFunc(state.Catalog.Dropping(), func(s *catalog.Subscription) bool { return s.ID == row[0].Int })
			if subscriptionByID(state, row[0].Int) == nil && !dropping {
				removed = append(removed, position)
			}
		})
		if err == nil && removed != nil {
			err = t.Write(state.Catalog.Find(name).Table.ID, removed, nil, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func subscriptionByID(state *store.State, id int64) *catalog.Subscription {
	all := state.Catalog.Subscriptions()
	if at := slices.IndexFunc(all, func(s *catalog.Subscription) bool { return s.ID == id }); at >= 0 {
		return all[at]
	}
	return nil
}

// eachHiddenRow reads a small table, if it exists. A row is valid only during the call.
func eachHiddenRow(state *store.State, name catalog.Name, visit func(position int64, row []types.Value)) error {
	defer runtime.KeepAlive(state) // and with it the mappings
	r := state.Catalog.Find(name)
	if r == nil {
		return nil
	}
	chain, deleted := state.Tables[r.Table.ID].Segments()
	row, values := make([]types.Value, len(r.Columns)), make([]vector.Vector, len(r.Columns))
	for i, s := range chain.Segments {
		for field := range r.Columns {
			if err := s.Verify(field); err != nil {
				return err
			}
		}
		for at := range s.Rows() {
			if deleted != nil && deleted[i] != nil && deleted[i][at/64]>>(at%64)&1 != 0 {
				continue
			}
			for field, c := range r.Columns {
				values[field].SetSpan(c.Type, s.Column(field), at, 1)
				row[field] = values[field].Value(0)
			}
			visit(int64(chain.Start(i)+at), row)
		}
	}
	return nil
}
