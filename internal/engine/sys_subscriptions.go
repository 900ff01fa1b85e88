package engine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/types"
)

// SubscriptionStates are the values of SubscriptionStatus.State.
var SubscriptionStates = []string{"starting", "running", "retrying", "stopped", "disabled", "paused"}

// A SubscriptionStatus is how a subscription is doing.
type SubscriptionStatus struct {
	*catalog.Subscription
	Progress           Progress
	State, Cause, Node string
	// Lag is how many offsets, or bytes of PostgreSQL's log, are yet to be read; negative if that is not known.
	Lag int64
}

// SubscriptionStatuses returns the status of each subscription, in order of name.
func (db *Database) SubscriptionStatuses() []SubscriptionStatus {
	return db.statusesIn(db.store.Current())
}

func (db *Database) statusesIn(state *store.State) (all []SubscriptionStatus) {
	for _, s := range state.Catalog.Subscriptions() {
		p, err := progressIn(state, s)
		status := SubscriptionStatus{Subscription: s, Progress: p, State: db.whyIdle(s, p), Cause: p.Stopped, Lag: -1}
		if status.State == "" {
			status.note(db.subscribed.streams.Reading(s.ID))
		}
		if err != nil {
			status.Cause = err.Error()
		}
		all = append(all, status)
	}
	return all
}

func (s *SubscriptionStatus) note(r Reading) {
	reached := s.Progress.Offsets
	if s.Progress.Copied {
		reached = map[int32]int64{0: int64(s.Progress.LSN)}
	}
	if s.State, s.Node = "starting", r.Node; r.Ends != nil && reached != nil {
		s.State, s.Lag = "running", 0
		for partition, end := range r.Ends {
			s.Lag += max(end-reached[partition], 0)
		}
	}
	if r.Failure != nil {
		s.State, s.Cause = "retrying", strings.ToValidUTF8(r.Failure.Error(), "\uFFFD")
	}
}

func init() {
	defineSystemTable("sys.subscriptions", `name text, state text, lag bigint, messages bigint, rejected bigint, offsets json, error text,
		topic text, format text, schema_name text, table_name text, table_field text,
		connection text, schema_registry text, delete_when text, query text, node text,
		publications text, slot text, lsn text`, listSubscriptions)
	defineSystemTable("sys.rejected_messages", `subscription text, partition integer, offset bigint, rejected_at timestamptz,
		key bytea, value bytea, size bigint, error_code text, error text`, listRejectedMessages)
}

func listSubscriptions(a *attempt, add addRow) {
	seesAll := a.IsSuperuser()
	private := func(text string) types.Value { return types.Value{Str: text, Null: text == "" || !seesAll} }
	for _, s := range append(a.db.statusesIn(a.snapshot), a.db.droppingIn(a.snapshot)...) {
		connection := catalog.Redacted(s.Connection)
		if s.Topic == "" && s.Connection != "" {
			connection = postgres.Redacted(s.Connection)
		}
		add(textValue(s.Name), textValue(s.State), types.Value{Int: s.Lag, Null: s.Lag < 0}, intValue(s.Progress.Messages), intValue(s.Progress.Rejected),
			offsetsValue(s.Progress.Offsets), private(s.Cause), textOrNull(s.Topic), textOrNull(string(s.Format)),
			textOrNull(s.Schema), textOrNull(s.Table), textOrNull(s.TableField),
			private(connection), private(catalog.Redacted(s.Registry)), private(s.DeleteWhen), private(s.Query), textOrNull(s.Node),
			textOrNull(strings.Join(s.Publications, ", ")), textOrNull(s.Progress.Slot), types.Value{Str: s.Progress.LSN.String(), Null: !s.Progress.Copied || s.Poll != nil})
	}
}

// droppingIn returns the status of each dropped subscription whose slot is yet to go.
func (db *Database) droppingIn(state *store.State) (all []SubscriptionStatus) {
	for _, s := range state.Catalog.Dropping() {
		status := SubscriptionStatus{Subscription: s}
		status.Progress, _ = progressIn(state, s) // its reader shows the same failure
		if streams := db.subscribed.streams; streams != nil {
			status.note(streams.Reading(s.ID))
		}
		status.State, status.Lag = "dropping", -1
		all = append(all, status)
	}
	return all
}

func offsetsValue(offsets map[int32]int64) types.Value {
	var members []string
	for _, partition := range slices.Sorted(maps.Keys(offsets)) {
		members = append(members, `"`+strconv.Itoa(int(partition))+`": `+strconv.FormatInt(offsets[partition], 10))
	}
	return types.Value{Str: "{" + strings.Join(members, ", ") + "}", Null: offsets == nil}
}

// listRejectedMessages shows them only to a superuser, as they may hold anything.
func listRejectedMessages(a *attempt, add addRow) {
	if !a.IsSuperuser() {
		return
	}
	err := eachHiddenRow(a.snapshot, catalog.RejectedTable, func(_ int64, row []types.Value) {
		if s := subscriptionByID(a.snapshot, row[0].Int); s != nil {
			row[1] = textValue(s.Name)
			add(row[1:]...)
		}
	})
	if err != nil { // a system table cannot fail, so the damage is a row of its own
		null := types.Null
		add(null, null, null, null, null, null, null, textValue(string(sqlerr.From(err).Code)), textValue(err.Error()))
	}
}
