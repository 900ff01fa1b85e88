package catalog

import (
	"github.com/tenondb/tenon/internal/types"
)

// HiddenSchema holds the stored tables that the engine keeps for itself. No statement
// can name them, and no list shows them.
const HiddenSchema = "pg_hidden"

// Hidden reports whether r is in HiddenSchema.
func (r *Relation) Hidden() bool { return r.Name.Schema == HiddenSchema }

// The tables that all subscriptions share. They are written together with the rows
// that they tell of, which is what makes each message count once.
var (
	ProgressTable = Name{Schema: HiddenSchema, Name: "subscription_progress"}
	RejectedTable = Name{Schema: HiddenSchema, Name: "rejected_messages"}
)

// WithSubscriptionTables returns a catalog that has ProgressTable and RejectedTable.
func (c Catalog) WithSubscriptionTables(newID func() TableID) Catalog {
	if c.Find(ProgressTable) != nil {
		return c
	}
	column := func(name string, id types.ID) Column { return Column{Name: name, Type: types.Of(id)} }
	keyed := func(name Name, key []int, columns ...Column) *Relation {
		index := Index{Name: name.Name + "_pkey", Fields: key, Descending: make([]bool, len(key)), Unique: true, Primary: true}
		return &Relation{Name: name, Columns: columns, Table: &Table{ID: newID(), Schema: name.Schema, Name: name.Name, Columns: columns, Indexes: []Index{index}}}
	}
	owner := column("subscription", types.Int8)
	return c.With(keyed(ProgressTable, []int{0}, owner, column("progress", types.Text))).
		With(keyed(RejectedTable, []int{0, 1}, owner, column("slot", types.Int8),
			column("partition", types.Int4), column("offset", types.Int8), column("rejected_at", types.Timestamptz),
			column("key", types.Bytea), column("value", types.Bytea), column("size", types.Int8),
			column("error_code", types.Text), column("error", types.Text)))
}
