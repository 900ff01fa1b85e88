package expr

import "time"

// An Env is what expressions may know of their session. It does not change
// during a statement.
type Env struct {
	Zone *time.Location
	Now  time.Time
}
