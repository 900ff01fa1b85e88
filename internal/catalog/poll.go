package catalog

import "time"

// A Poll says where a lookup's entries are read from, again and again. It never changes.
// Its tags are part of the stored format.
type Poll struct {
	// Spec is the JSON that Druid's API shows. It has no password.
	Spec string `json:"spec"`
	// Period is 0 to read once. Wait is how long its creator waits for the first entries.
	Period time.Duration `json:"period,omitempty"`
	Wait   time.Duration `json:"wait,omitempty"`
	// Key and Value name columns or fields. In a CSV file they default to the first two.
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`

	// Table is one of PostgreSQL, at the subscription's Connection. Filter is SQL for that server.
	Table  string `json:"table,omitempty"`
	Filter string `json:"filter,omitempty"`

	// Path is a file, or with a Pattern a directory whose newest matching file is read. Either
	// may be a remote location, in which no character is a wildcard.
	Path    string     `json:"path,omitempty"`
	Pattern string     `json:"pattern,omitempty"`
	Format  PollFormat `json:"format,omitempty"`
	// Options are those of read_csv.
	Options map[string][]string `json:"options,omitempty"`
}

// A PollFormat says how a file holds entries.
type PollFormat string

// The formats.
const (
	PolledRecords PollFormat = "csv"     // one to a record
	PolledObjects PollFormat = "objects" // one to a JSON object
	PolledMembers PollFormat = "members" // one to each member of each JSON object
)

// PollName returns the name of the subscription that polls for a lookup.
func PollName(lookup string) string { return Lookups + "." + lookup }
