package postgres

import (
	"context"
	"slices"
	"time"
)

// A commit reaches the log, and so a stream, a moment before other sessions see it. Until
// then the catalog answers as if it had not happened, and the transaction keeps its locks.

// definersQuery lists the transactions that hold a lock such as only a change of definition takes.
const definersQuery = `WITH held AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
	SELECT transactionid::text::int8 AS xid FROM held WHERE locktype = 'transactionid' AND virtualtransaction IN (
		SELECT virtualtransaction FROM held WHERE locktype IN ('relation', 'object') AND mode IN ('AccessExclusiveLock', 'ShareUpdateExclusiveLock')
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`

// AwaitDefiners waits for the open transactions that may be changing a definition, for each as
// long as patience says. It reports whether all have ended.
func (c *Conn) AwaitDefiners(ctx context.Context, patience func(xid uint32) time.Duration) (ended bool, _ error) {
	type definer struct{ XID uint32 }
	began := time.Now()
	open, err := Ask[definer](ctx, c, definersQuery)
	for err == nil && slices.ContainsFunc(open, func(d definer) bool { return time.Since(began) < patience(d.XID) }) {
		time.Sleep(min(time.Since(began)/2, 100*time.Millisecond))
		var still []definer
		still, err = Ask[definer](ctx, c, definersQuery)
		open = slices.DeleteFunc(open, func(d definer) bool { return !slices.Contains(still, d) })
	}
	return len(open) == 0, err
}
