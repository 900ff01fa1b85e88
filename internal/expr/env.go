package expr

import "time"

// An Env is what expressions may know of their session. It does not change
// during a statement.
type Env struct {
	Zone *time.Location
	Now  time.Time
	// Count takes the next n values of a counter, and returns the first.
	Count func(counter int64, n int) int64
	// Backup copies the database to a directory.
	Backup func(dir string) error
	// Objects serves the functions on the catalog.
	Objects Objects
}
