// Package wire owns what the two topics carry: messages, and queries with their
// expected answers, and the JSON of both.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tenondb/tenon/internal/scenario/model"
)

// An Op is a message's crudType.
type Op uint8

// The operations, in the order in which they befall one entity or link.
const (
	Create Op = iota
	Update
	Delete
)

var opNames = [...]string{"create", "update", "delete"}

// A Message is about an entity, or about a link from the entity ID to FK.
type Message struct {
	// Table counts the scenario's types, and then its lines.
	Table     int32
	Partition int32
	Op        Op
	ID, FK    int64
	Sequence  int64
	// Content is in base64.
	Content []byte
}

// An Encoder writes the JSON of one scenario.
type Encoder struct {
	// heads and tails are the constant ends of each table's messages.
	heads, tails [][]byte
	pretty       bool
	indented     bytes.Buffer
}

// NewEncoder returns an encoder, which indents if pretty is set.
func NewEncoder(s *model.Scenario, pretty bool) *Encoder {
	e := &Encoder{pretty: pretty}
	add := func(parent, child, table string) {
		e.heads = append(e.heads, fmt.Appendf(nil, `{"messageType":%s,"fkMessageType":%s,"fkId":`, appendText(nil, parent), appendText(nil, child)))
		e.tails = append(e.tails, fmt.Appendf(nil, `","table":%s}`, appendText(nil, table)))
	}
	for _, t := range s.Types {
		add(t.Name, "", t.Name)
	}
	for _, l := range s.Lines {
		add(l.Parent.Name, l.Child.Name, l.Table)
	}
	return e
}

// AppendMessage appends a message's JSON to b.
func (e *Encoder) AppendMessage(b []byte, m *Message) []byte {
	start := len(b)
	b = strconv.AppendInt(append(b, e.heads[m.Table]...), m.FK, 10)
	b = strconv.AppendInt(append(b, `,"id":`...), m.ID, 10)
	b = strconv.AppendInt(append(b, `,"timestamp":`...), m.Sequence, 10)
	b = append(append(b, `,"crudType":"`...), opNames[m.Op]...)
	b = append(append(b, `","content":"`...), m.Content...)
	return e.finish(append(b, e.tails[m.Table]...), start)
}

func (e *Encoder) finish(b []byte, start int) []byte {
	if !e.pretty {
		return b
	}
	e.indented.Reset()
	_ = json.Indent(&e.indented, b[start:], "", "  ") // it is our own JSON
	return append(b[:start], e.indented.Bytes()...)
}

func appendText(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // names were checked to be UTF-8
	return b
}

// A Change is what a consumer needs of a message.
type Change struct {
	Table    string `json:"table"`
	ID       int64  `json:"id"`
	FK       int64  `json:"fkId"`
	CRUDType string `json:"crudType"`
	Content  string `json:"content"`
}

// Deletes reports whether the change removes its row.
func (c *Change) Deletes() bool { return c.CRUDType == opNames[Delete] }

// Decode sets the change from a message's JSON.
func (c *Change) Decode(value []byte) error {
	*c = Change{}
	return jsonv2.Unmarshal(value, c)
}
