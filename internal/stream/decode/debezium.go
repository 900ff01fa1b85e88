package decode

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/types/jsonb"
)

// unavailable stands in a change event for a long value that the source did not log.
const unavailable = "__debezium_unavailable_value"

// A connectSchema is what Kafka Connect's JSON converter may send with each payload.
type connectSchema struct {
	Type, Name, Field string
	Parameters        struct{ Scale string }
	Fields            []connectSchema
	Items             *connectSchema
}

// debezium remembers the schemas that it has met, as each message repeats one.
type debezium struct{ schemas map[string]*connectSchema }

const maxSchemas = 1024

// unwrap returns the payload of a valid object that has a schema, in plain JSON.
func (d *Decoder) unwrap(object string) (_ string, err error) {
	var text, payload string
	members := 0
	for key, value := range jsonb.Members(object) {
		switch members++; key {
		case "schema":
			text = value
		case "payload":
			payload = value
		}
	}
	if members != 2 || text == "" || payload == "" {
		return object, nil
	}
	schema := d.debezium.schemas[text]
	if schema == nil {
		if schema = new(connectSchema); json.Unmarshal([]byte(text), schema) != nil {
			return "", malformed("the message's schema is not one of Kafka Connect")
		}
		if len(d.debezium.schemas)%maxSchemas == 0 {
			d.debezium.schemas = map[string]*connectSchema{}
		}
		d.debezium.schemas[strings.Clone(text)] = schema
	}
	d.scratch, err = schema.appendPlain(d.scratch[:0], payload)
	return d.keep(d.scratch), err
}

// changeEvent makes m, whose value is an envelope, the change to one row.
func (d *Decoder) changeEvent(m *Message) error {
	if err := jsonb.Validate(m.Value); err != nil {
		return err
	}
	event, err := d.unwrap(m.Value)
	if err != nil {
		return err
	}
	switch op := field(event, "op"); op {
	case `"c"`, `"r"`, `"u"`:
		if m.Value = field(event, "after"); strings.Contains(m.Value, unavailable) {
			return malformed("the event lacks the value of a column: give the source table REPLICA IDENTITY FULL")
		}
	case `"d"`:
		m.Action, m.Value = Delete, field(event, "before")
	case `"t"`:
		m.Action, m.Value = Clear, "{}"
	case `"m"`: // a message in the source's log, which changes no row
		m.Action = Ignore
		return nil
	default:
		if event == "null" {
			return d.tombstone(m)
		}
		return malformed("the message is not a change event: its op is %.20q", op)
	}
	if !strings.HasPrefix(m.Value, "{") {
		return malformed("the change event has no row")
	}
	if err := d.findMembers(m); err != nil || d.subscription.TableField == "" {
		return err
	}
	return d.setTable(m, field(field(event, "source"), d.subscription.TableField))
}

// changeTombstone ignores the tombstone where its key cannot be trusted to name a row. The
// event before it has made the same delete.
func (d *Decoder) changeTombstone(m *Message) (err error) {
	if m.Value = ""; d.subscription.TableField != "" || d.subscription.Query != "" {
		m.Action = Ignore
	} else if IsObject(m.Key) {
		m.Key, err = d.unwrap(m.Key)
	}
	return err
}

// appendPlain appends a value with its times, decimals and bytes written as SQL reads them.
func (s *connectSchema) appendPlain(dst []byte, value string) (_ []byte, err error) {
	switch kind := jsonb.KindOf(value); {
	case s == nil:
	case kind == jsonb.Number && moments[s.Name].as != 0:
		count, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return dst, malformed("%.40s is not a valid %s", value, s.Name)
		}
		return moments[s.Name].appendJSON(dst, count)
	case kind == jsonb.String && s.Name == connectDecimal:
		return appendConnectDecimal(dst, value, s.Parameters.Scale)
	case kind == jsonb.Object && s.Name == connectVariableDecimal:
		return appendConnectDecimal(dst, field(value, "value"), field(value, "scale"))
	case kind == jsonb.String && s.Name == connectJSON:
		return appendEmbedded(dst, jsonb.Unquote(value)), nil
	case kind == jsonb.String && s.Type == "bytes":
		data, err := fromBase64(value)
		return appendBytes(dst, data), err
	case kind == jsonb.Object:
		return s.appendStruct(dst, value)
	case kind == jsonb.Array:
		dst = append(dst, '[')
		for item := range jsonb.Items(value) {
			if dst, err = s.Items.appendPlain(dst, item); err != nil {
				return dst, err
			}
			dst = append(dst, ',')
		}
		return closeWith(dst, ']'), nil
	}
	return append(dst, value...), nil
}

func (s *connectSchema) appendStruct(dst []byte, object string) (_ []byte, err error) {
	dst = append(dst, '{')
	next := 0 // members mostly come in the order of the fields
	for key, value := range jsonb.Members(object) {
		var member *connectSchema
		for tries := 0; tries < len(s.Fields) && member == nil; tries, next = tries+1, (next+1)%len(s.Fields) {
			if s.Fields[next].Field == key {
				member = &s.Fields[next]
			}
		}
		if dst, err = member.appendPlain(append(jsonb.AppendQuoted(dst, key), ':'), value); err != nil {
			return dst, err
		}
		dst = append(dst, ',')
	}
	return closeWith(dst, '}'), nil
}

// closeWith ends a list in which a comma follows each element.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

// appendEmbedded appends a text that is meant to be JSON as such, or else as a string.
func appendEmbedded(dst []byte, text string) []byte {
	if jsonb.Validate(text) != nil {
		return jsonb.AppendQuoted(dst, text)
	}
	return append(dst, text...)
}

func appendConnectDecimal(dst []byte, value, scale string) ([]byte, error) {
	unscaled, err := fromBase64(value)
	digits, errScale := strconv.ParseInt(scale, 10, 32)
	if err != nil || errScale != nil {
		return dst, malformed("%.40s is not a decimal of Kafka Connect", value)
	}
	return appendDecimal(dst, unscaled, digits)
}

func fromBase64(value string) ([]byte, error) {
	if strings.HasPrefix(value, `"`) {
		if data, err := base64.StdEncoding.DecodeString(jsonb.Unquote(value)); err == nil {
			return data, nil
		}
	}
	return nil, malformed("%.40s is not in base64", value)
}
