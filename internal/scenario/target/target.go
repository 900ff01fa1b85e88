// Package target owns the systems under test: how each is set up, how it shows
// that it has read a place in the stream, and how it is asked.
package target

import (
	"context"

	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// A Target holds a stream and answers queries on it.
type Target interface {
	Follower
	Asker
}

// A Follower reads the message topic.
type Follower interface {
	// Start begins to read. The topic exists by then.
	Start(ctx context.Context) error
	// Await returns once all before a position is visible, with the offsets that are
	// now known to be. It is called from one goroutine, and never looks at an answer.
	Await(ctx context.Context, p Position) (reached []int64, err error)
	// Describe says what the system is, for a report.
	Describe() string
	// Close stops reading, and leaves the tables.
	Close() error
}

// An Asker may be asked by many goroutines. An error means that it could not be
// reached: any reply, however bad, is an answer.
type Asker interface {
	Ask(ctx context.Context, q *wire.Query) (wire.Answer, error)
}

// A Position is the end of a round.
type Position struct {
	Offsets []int64
	// Markers are the ids of the round's marker entities, if the stream has them.
	Markers []int64
}

// Within reports whether the position is at or before the offsets.
func (p Position) Within(offsets []int64) bool {
	for partition, offset := range p.Offsets {
		if partition >= len(offsets) || offsets[partition] < offset {
			return false
		}
	}
	return true
}

// A Spec says what to set up. Its targets have addresses, and so has its broker.
type Spec struct {
	*config.Config
	Scenario *model.Scenario
	Shapes   []*model.Shape
}

// NeedsMarkers reports whether a target can show what it has read only by serving it.
func NeedsMarkers(c *config.Config) bool {
	return c.Target.Kind == config.REST && c.Target.URL != nil && c.Setup.URL == nil
}

// Open connects, and creates the tables. It drops nothing unless Replace is set.
func Open(ctx context.Context, s Spec) (Target, error) {
	switch {
	case s.Target.Kind == config.Postgres:
		return openPostgres(ctx, s)
	case s.Target.Kind != config.REST:
		return openTenon(ctx, s, s.Target)
	case NeedsMarkers(s.Config):
		return newRESTTree(s), nil
	}
	behind, err := openTenon(ctx, s, s.Setup)
	if err != nil {
		return nil, err
	}
	behind.description += ", asked by the REST tree"
	return struct {
		Follower
		Asker
	}{behind, newRESTTree(s)}, nil
}
