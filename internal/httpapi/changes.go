package httpapi

import (
	"bytes"
	stdjson "encoding/json"
	"time"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// followChanges sends a table's rows, and then its changes, as server-sent events.
func followChanges(x *exchange) error {
	r := findTable(x.session, x.request.PathValue("table"))
	if r == nil {
		return druid.NotFound("table", x.request.PathValue("table"))
	}
	events := &eventStream{exchange: x}
	err := x.session.Follow(x.request.Context(), r.Name, events)
	if x.status == 0 {
		return err
	}
	cause := sqlerr.From(err)
	// A browser calls its own failures "error".
	if err := events.sendValue("end", map[string]string{"code": string(cause.Code), "message": cause.Message}); err != nil {
		return err
	}
	return x.control().Flush()
}

// An eventStream is an engine.Follower.
type eventStream struct {
	*exchange
	encoder *json.Encoder
	ready   bool // whether the snapshot is complete
	quiet   bool // whether nothing has been sent since the last wait
	data    []byte
}

// send takes JSON, in which a line can break only between tokens.
func (e *eventStream) send(event string, data []byte) error {
	for i, c := range data {
		if c == '\n' || c == '\r' {
			data[i] = ' '
		}
	}
	return e.write(bytes.Join([][]byte{[]byte("event: " + event + "\ndata: "), data, []byte("\n\n")}, nil))
}

func (e *eventStream) write(text []byte) error {
	_ = e.control().SetWriteDeadline(time.Now().Add(idleTimeout)) // or a client that stops reading would hold its snapshot for ever
	_, err := e.Write(text)
	e.quiet = false
	return err
}

func (e *eventStream) sendValue(event string, value any) error {
	data, err := stdjson.Marshal(value)
	if err != nil {
		return err
	}
	return e.send(event, data)
}

func (e *eventStream) Columns(fields []format.Field) error {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	var columns []column
	for _, f := range fields {
		columns = append(columns, column{f.Name, f.Type.String()})
	}
	e.encoder = json.NewEncoder(fields, e.session.Zone())
	e.Header().Set("Content-Type", "text/event-stream")
	e.Header().Set("Cache-Control", "no-store")
	e.Header().Set("Connection", "close") // its write deadline must not pass to another request
	return e.sendValue("columns", columns)
}

// eventBytes is about the most that one event holds, unless a row is longer.
const eventBytes = 256 << 10

func (e *eventStream) sendRows(event string, b *vector.Batch) error {
	for row := 0; row < b.Len; {
		for e.data = append(e.data[:0], '['); row < b.Len && len(e.data) < eventBytes; row++ {
			e.data = append(e.encoder.AppendObject(e.data, b, row), ',')
		}
		e.data[len(e.data)-1] = ']'
		if err := e.send(event, e.data); err != nil {
			return err
		}
	}
	return nil
}

func (e *eventStream) Removed(b *vector.Batch) error { return e.sendRows("delete", b) }

func (e *eventStream) Added(b *vector.Batch) error {
	if !e.ready {
		return e.sendRows("snapshot", b)
	}
	return e.sendRows("insert", b)
}

func (e *eventStream) Committed() error {
	e.ready = true
	return e.send("commit", []byte("{}"))
}

func (e *eventStream) Waiting() error {
	if e.quiet { // a proxy closes a connection that stays silent
		if err := e.write([]byte(":\n\n")); err != nil {
			return err
		}
	}
	e.quiet = true
	return e.control().Flush()
}
