package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// NewSlotName returns a name that no slot has had.
func NewSlotName() string { return "tenon_" + strings.ToLower(rand.Text()[:16]) }

// A Slot keeps the server's log for one reader.
type Slot struct {
	// Confirmed is the earliest place from which it can be read.
	Confirmed LSN
	// Lost says that the server has given up log that it needs.
	Lost bool
}

// Slot returns the one of a name in the session's database, or nil.
func (c *Conn) Slot(ctx context.Context, name string) (*Slot, error) {
	found, err := Ask[Slot](ctx, c, `SELECT confirmed_flush_lsn - '0/0' AS confirmed, wal_status = 'lost' AS lost
		FROM pg_replication_slots WHERE database = current_database() AND slot_name = `+Literal(name))
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// OpenSnapshot makes a slot, and begins a transaction that sees just the commits before
// the slot's first. It waits for the server's open transactions to end.
func (c *Conn) OpenSnapshot(ctx context.Context, slot string, temporary bool) (LSN, error) {
	if err := c.Run(ctx, "BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return 0, err
	}
	kind := "LOGICAL"
	if temporary {
		kind = "TEMPORARY LOGICAL"
	}
	results, err := c.Exec(ctx, fmt.Sprintf("CREATE_REPLICATION_SLOT %s %s pgoutput (SNAPSHOT 'use')", Identifier(slot), kind)).ReadAll()
	if err != nil {
		return 0, c.Failure(ctx, err)
	}
	return ParseLSN(string(results[0].Rows[0][1]))
}

// DropSlot drops a slot, if there is one. It leaves one that has been read beyond a place,
// unless that is 0: a copy of this database, or its original, is using that.
func (c *Conn) DropSlot(ctx context.Context, name string, reached LSN) error {
	const tries, pause = 40, 25 * time.Millisecond
	for try := 1; ; try++ {
		slot, err := c.Slot(ctx, name)
		if slot == nil || reached != 0 && slot.Confirmed > reached {
			return err
		}
		err = c.Run(ctx, "SELECT pg_drop_replication_slot("+Literal(name)+")")
		// The server takes a moment to notice that its reader has gone.
		if err == nil || try == tries || sqlerr.From(err).Code != sqlerr.ObjectInUse && sqlerr.From(err).Code != sqlerr.UndefinedObject {
			return err
		}
		time.Sleep(pause)
	}
}
