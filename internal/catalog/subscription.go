package catalog

import (
	"slices"
	"strings"
)

// A Subscription reads a Kafka topic, or PostgreSQL's publications, into tables. It never
// changes. Its tags, and those of the types in it, are part of the stored format.
type Subscription struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	// Revision is new after each ALTER.
	Revision int64 `json:"revision"`
	// Connection is for ParseConnection. It and Registry may hold passwords: see Redacted.
	Connection string `json:"connection"`
	Topic      string `json:"topic"`
	// Publications is nil unless the Connection is PostgreSQL's. Such a subscription has none of
	// the options for messages, and a Schema only if its tables do not keep their own.
	Publications []string `json:"publications,omitempty"`
	// Poll, unless nil, has it read a whole lookup, its Table, from a file or its Connection.
	Poll      *Poll `json:"poll,omitempty"`
	Disabled  bool  `json:"disabled,omitempty"`
	Dropped   bool  `json:"dropped,omitempty"`
	Start     Start `json:"start"`
	BatchSize int   `json:"batch_size,omitempty"` // 0 is the default

	Format   MessageFormat `json:"format"`
	Registry string        `json:"registry,omitempty"`
	// Delimiter and Columns are for CSV.
	Delimiter string   `json:"delimiter,omitempty"`
	Columns   []string `json:"columns,omitempty"`
	// Descriptors is a FileDescriptorSet with the MessageType, for Protobuf without a Registry.
	Descriptors []byte `json:"descriptors,omitempty"`
	MessageType string `json:"message_type,omitempty"`

	// Schema has the Table, or else each table that a message names in its TableField.
	Schema     string `json:"schema"`
	Table      string `json:"table,omitempty"`
	TableField string `json:"table_field,omitempty"`
	// DeleteWhen and Query are SQL, as it was given.
	DeleteWhen string `json:"delete_when,omitempty"`
	Query      string `json:"query,omitempty"`
	// Reads has the schema and name of each relation that Query names.
	Reads [][2]string `json:"reads,omitempty"`
	// Supervisor is the spec of the Druid supervisor that makes the rows, if one does. It may hold passwords.
	Supervisor string `json:"supervisor,omitempty"`
}

// A Bookmark is where in a topic a terminated supervisor would have read on.
type Bookmark struct {
	Topic   string `json:"topic"`
	Offsets string `json:"offsets"` // for ParseOffsets
}

// A MessageFormat says how messages are written.
type MessageFormat string

// The formats.
const (
	JSONMessages     MessageFormat = "json"
	CSVMessages      MessageFormat = "csv"
	AvroMessages     MessageFormat = "avro"
	DebeziumMessages MessageFormat = "debezium"
	ProtobufMessages MessageFormat = "protobuf"
)

// A Start says where reading begins. With nothing set, that is the earliest offset.
type Start struct {
	// ID is new each time that a start is given. Offsets reached from another are void.
	ID      int64           `json:"id"`
	Latest  bool            `json:"latest,omitempty"`
	Millis  *int64          `json:"millis,omitempty"` // since 1970
	Offsets map[int32]int64 `json:"offsets,omitempty"`
}

// Uses reports whether the subscription names a relation.
func (s *Subscription) Uses(name Name) bool {
	return name == Name{Schema: s.Schema, Name: s.Table} || slices.Contains(s.Reads, name.stored())
}

// Subscriptions returns all subscriptions, in order of name, not to be written.
func (c Catalog) Subscriptions() []*Subscription { return c.subscriptions }

// Subscription returns the subscription of that name, or nil.
func (c Catalog) Subscription(name string) *Subscription {
	if at := slices.IndexFunc(c.subscriptions, func(s *Subscription) bool { return s.Name == name }); at >= 0 {
		return c.subscriptions[at]
	}
	return nil
}

// WithSubscription returns the catalog in which s is added, or replaces its namesake.
func (c Catalog) WithSubscription(s *Subscription) Catalog {
	next := c.without(s.Name)
	next.subscriptions = append(next.subscriptions, s)
	slices.SortFunc(next.subscriptions, func(a, b *Subscription) int { return strings.Compare(a.Name, b.Name) })
	return next
}

// WithoutSubscription returns the catalog that lacks a subscription. One that may have a slot is then Dropping.
func (c Catalog) WithoutSubscription(name string) Catalog {
	next := c.without(name)
	if s := c.Subscription(name); s != nil && s.Publications != nil {
		dropped := *s
		dropped.Dropped, dropped.Disabled = true, false
		next.dropping = append(slices.Clip(c.dropping), &dropped)
	}
	return next
}

func (c Catalog) without(name string) Catalog {
	next := c.next()
	next.subscriptions = slices.DeleteFunc(slices.Clone(c.subscriptions), func(s *Subscription) bool { return s.Name == name })
	return next
}
