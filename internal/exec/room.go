package exec

import (
	"errors"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// errNoRoom ends a step that the query can do without.
var errNoRoom = errors.New("exec: an optional step does not fit")

func lacksRoom(err error) bool {
	return err != nil && (errors.Is(err, errNoRoom) || sqlerr.From(err).Code == sqlerr.OutOfMemory)
}

// within passes rows on for as long as a site holds at most so many bytes.
func within(at site, bytes int64) operator {
	return func(next push) push {
		return func(b *vector.Batch) error {
			if at.memory.Used() > bytes {
				return errNoRoom
			}
			return next(b)
		}
	}
}
