package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// An LSN is a place in the server's log.
type LSN uint64

// ParseLSN reads one as PostgreSQL prints it.
func ParseLSN(text string) (LSN, error) {
	high, low, _ := strings.Cut(text, "/")
	hi, errHigh := strconv.ParseUint(high, 16, 32)
	lo, errLow := strconv.ParseUint(low, 16, 32)
	if errHigh != nil || errLow != nil {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type pg_lsn: "%.100s"`, text)
	}
	return LSN(hi<<32 | lo), nil
}

func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint32(l>>32), uint32(l)) }

// End returns the place after every commit that is on the server's disk.
func (c *Conn) End(ctx context.Context) (LSN, error) {
	row, err := AskOne[struct{ LSN LSN }](ctx, c,
		"SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0' AS lsn")
	return row.LSN, err
}
