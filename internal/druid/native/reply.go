package native

import (
	"time"

	"github.com/tenondb/tenon/internal/druid/encode"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A reply is an array whose elements each hold one or more rows.
type reply struct {
	encode.Stream
	*Query
	row encode.Row
	// closing ends the open element, and is empty before the first.
	closing string
}

func newReply(out encode.Stream, q *Query, objects bool) reply {
	out.Buffer = []byte{'['}
	return reply{Stream: out, Query: q, row: encode.NewRow(q.names, objects, encode.Style{Zone: time.UTC})}
}

// begin starts an element with some text.
func (r *reply) begin(opening, closing string) {
	if r.closing != "" {
		r.Buffer = append(append(r.Buffer, r.closing...), ',')
	}
	r.Buffer, r.closing = append(r.Buffer, opening...), closing
}

func (*reply) Columns([]format.Field) error { return nil }

func (r *reply) Done(string) error { return r.End(r.closing + "]") }

type scanReply struct {
	reply
	batchSize, rows int64
}

func (r *scanReply) Batch(b *vector.Batch) (err error) {
	for row := 0; row < b.Len && err == nil; row++ {
		if r.rows%r.batchSize == 0 {
			r.begin(`{"segmentId":null,"columns":[`, "]}")
			for i, name := range r.names {
				r.Buffer = encode.AppendString(encode.Comma(r.Buffer, i), name)
			}
			r.Buffer = append(r.Buffer, `],"events":[`...)
		} else {
			r.Buffer = append(r.Buffer, ',')
		}
		r.rows++
		r.Buffer = r.row.Append(r.Buffer, b.Columns, row)
		err = r.Spill()
	}
	return err
}

// A bucketReply writes rows whose first column is the start of their bucket.
type bucketReply struct {
	reply
	start types.Value // of the open element
}

func (q *Query) bucketReply(out encode.Stream) engine.Receiver {
	return &bucketReply{reply: newReply(out, q, true)}
}

func (r *bucketReply) Batch(b *vector.Batch) (err error) {
	opening, key, closing := `{"timestamp":`, `,"result":`, "}"
	switch r.kind {
	case groupBy:
		opening, key = `{"version":"v1","timestamp":`, `,"event":`
	case topN:
		key, closing = `,"result":[`, "]}"
	}
	for row := 0; row < b.Len && err == nil; row++ {
		if start := b.Columns[0].Value(row); r.kind == topN && r.closing != "" && start == r.start {
			r.Buffer = append(r.Buffer, ',')
		} else {
			r.begin(opening, closing)
			r.Buffer, r.start = append(encode.Style{Zone: r.zone}.AppendJSON(r.Buffer, b.Columns[0].Type(), start), key...), start
		}
		r.Buffer = r.row.Append(r.Buffer, b.Columns[1:], row)
		err = r.Spill()
	}
	return err
}
