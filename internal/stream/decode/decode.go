// Package decode owns the formats of Kafka messages. It turns each into JSON, and says
// what the message does. It knows no table: package stream fits the JSON to columns.
package decode

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format/protobuf"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// An Action is what a message does to its table.
type Action uint8

// The actions.
const (
	Ignore    Action = iota
	Write            // the row that is its Value
	Delete           // the row that has its Value's key
	Tombstone        // deletes the row that its Key names
	Clear            // deletes all rows
)

// A Message is a decoded one. It may point into the bytes that it came from.
type Message struct {
	Action Action
	// Value is valid JSON, or empty. Members is set if it is an object.
	Value   string
	Members []Member
	// Key is empty if the message has none, and may be any bytes.
	Key string
	// Table is what the subscription's table_field holds.
	Table string
}

// SetRow makes an object, which is valid, the message's value.
func (m *Message) SetRow(object string) {
	m.Value = object
	m.Members, _ = appendMembers(nil, object)
}

// IsObject reports whether a text is a JSON object.
func IsObject(text string) bool {
	return has(text, skipSpace(text, 0), '{') && jsonb.Validate(text) == nil
}

// ErrRegistry is wrapped by a failure that is not the message's fault, and may pass.
var ErrRegistry = errors.New("the schema registry failed")

// A Decoder decodes the messages of one subscription, one at a time.
type Decoder struct {
	subscription *catalog.Subscription
	csv          *csvFormat                     // nil for another format
	registry     *registry                      // nil unless messages name their schemas
	protobuf     protoreflect.MessageDescriptor // nil without a descriptor set
	notOfKeys    map[uint32]bool                // ids that keys seemed to have, and the registry lacks
	debezium     debezium
	quotedField  string

	// Messages share these blocks, which are never reused.
	members []Member
	text    []byte
	scratch []byte
}

const (
	blockMembers = 8 << 10
	blockBytes   = 64 << 10
)

// New returns the decoder for a subscription.
func New(s *catalog.Subscription) (d *Decoder, err error) {
	d = &Decoder{subscription: s, notOfKeys: map[uint32]bool{}, quotedField: string(jsonb.AppendQuoted(nil, s.TableField))}
	if s.Format == catalog.CSVMessages {
		d.csv = newCSVFormat(s.Columns, s.Delimiter)
		d.csv.quoteless = s.Supervisor != "" && s.Delimiter != "" // as Druid's tsv is
	}
	if s.Registry != "" {
		d.registry, err = newRegistry(s)
	} else if s.Descriptors != nil {
		d.protobuf, err = protobuf.Find(s.Descriptors, s.MessageType)
	}
	return d, err
}

// Decode sets m from a message's key and value, either of which may be nil.
func (d *Decoder) Decode(ctx context.Context, m *Message, key, value []byte) (err error) {
	*m = Message{Action: Write, Key: memory.String(key)}
	if d.registry != nil && isFramed(key) {
		if err := d.registeredKey(ctx, m, key); err != nil {
			return err
		}
	}
	if value == nil {
		return d.tombstone(m)
	}
	if m.Value, err = d.asJSON(ctx, value); err != nil {
		return err
	}
	if d.subscription.Format == catalog.DebeziumMessages {
		return d.changeEvent(m)
	}
	if err := d.findMembers(m); err != nil {
		return err
	}
	return d.route(m)
}

func (d *Decoder) asJSON(ctx context.Context, value []byte) (_ string, err error) {
	switch {
	case d.registry != nil:
		return d.registered(ctx, value)
	case d.protobuf != nil:
		d.scratch, err = protobuf.AppendJSON(d.scratch[:0], d.protobuf, value, d.subscription.Supervisor != "")
		return d.keep(d.scratch), err
	case d.csv == nil:
		return memory.String(value), nil
	}
	if err := types.CheckText(memory.String(value)); err != nil {
		return "", err
	}
	d.scratch, err = d.csv.appendObject(d.scratch[:0], memory.String(value))
	return d.keep(d.scratch), err
}

func (d *Decoder) registered(ctx context.Context, data []byte) (_ string, err error) {
	d.scratch, err = d.registry.appendJSON(ctx, d.scratch[:0], data)
	return d.keep(d.scratch), err
}

// registeredKey leaves as it is a key that only starts like one with a schema, as a binary integer does.
func (d *Decoder) registeredKey(ctx context.Context, m *Message, key []byte) error {
	id := schemaID(key)
	if d.notOfKeys[id] {
		return nil
	}
	switch text, err := d.registered(ctx, key); {
	case err == nil:
		m.Key = jsonb.Unquote(text)
	case errors.Is(err, ErrRegistry):
		return err
	case d.registry.schemas[id] == nil && len(d.notOfKeys) < maxSchemas:
		d.notOfKeys[id] = true
	}
	return nil
}

func (d *Decoder) keep(text []byte) string {
	if len(text) > cap(d.text)-len(d.text) {
		d.text = make([]byte, 0, max(len(text), blockBytes))
	}
	d.text = append(d.text, text...)
	return memory.String(d.text[len(d.text)-len(text):])
}

// findMembers also checks the value. Only a query can take one that is not an object.
func (d *Decoder) findMembers(m *Message) error {
	const usualMembers = 64
	if cap(d.members) < usualMembers {
		d.members = make([]Member, 0, blockMembers)
	}
	members, isObject := appendMembers(d.members, m.Value)
	if isObject {
		m.Members, d.members = members, members[len(members):]
		return nil
	}
	if err := jsonb.Validate(m.Value); err != nil || d.subscription.Query != "" {
		return err
	}
	return malformed("a row must be an object, not %.40s", m.Value)
}

// route sets the message's table, if the subscription has several.
func (d *Decoder) route(m *Message) error {
	if d.subscription.TableField == "" {
		return nil
	}
	for i := len(m.Members) - 1; i >= 0; i-- {
		if m.Members[i].QuotedKey(m.Value) == d.quotedField {
			return d.setTable(m, m.Members[i].Value(m.Value))
		}
	}
	return d.setTable(m, field(m.Value, d.subscription.TableField)) // the key may be written with escapes
}

func (d *Decoder) setTable(m *Message, name string) error {
	if !strings.HasPrefix(name, `"`) {
		return malformed(`the message has no text in the field "%s" to name its table`, d.subscription.TableField)
	}
	m.Table = jsonb.Unquote(name)
	return nil
}

// field returns a member of a valid value; nothing if it is absent or null, or the value is empty.
func field(value, key string) string {
	if value == "" {
		return ""
	}
	if member, _ := jsonb.Field(value, key); member != "null" {
		return member
	}
	return ""
}

func (d *Decoder) tombstone(m *Message) error {
	m.Action = Tombstone
	switch s := d.subscription; {
	case s.Format == catalog.DebeziumMessages:
		return d.changeTombstone(m)
	case s.TableField == "":
		return nil
	case !IsObject(m.Key):
		return malformed(`the key of a tombstone must be an object with the field "%s" to name its table`, s.TableField)
	}
	return d.setTable(m, field(m.Key, d.subscription.TableField))
}

func malformed(cause string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, cause, args...)
}
