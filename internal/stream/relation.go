package stream

import (
	"context"
	"encoding/hex"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// A messageTable is the relation "message". It makes only the columns that are read,
// and copies no value.
type messageTable struct {
	messages []message
	numbers  []int
}

func (b *batch) asTable(numbers []int) format.Table { return &messageTable{b.messages, numbers} }

func (*messageTable) Name() string { return "messages" }

func (*messageTable) Fields() []format.Field { return bind.MessageFields }

func (t *messageTable) Stats() stats.Table { return stats.RowCount(len(t.numbers)) }

func (*messageTable) Guessed() bool { return false }

func (t *messageTable) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	return messageScan{vector.Ranges(len(t.numbers), func() vector.RangeFunc {
		out := vector.NewBatch(len(options.Fields))
		return func(start, n int) (*vector.Batch, error) {
			for i, field := range options.Fields {
				out.Columns[i].Reset(bind.MessageFields[field].Type, n)
				for row, number := range t.numbers[start : start+n] {
					out.Columns[i].Set(row, t.value(number, field))
				}
			}
			out.Len = n
			return out, nil
		}
	})}, nil
}

func (t *messageTable) value(number, field int) types.Value {
	switch m := &t.messages[number]; field {
	case bind.MessageKey:
		return types.Value{Str: asText(m.Key), Null: m.record.Key == nil}
	case bind.MessageValue:
		return types.Value{Str: m.Value, Null: m.Value == ""}
	case bind.MessageHeaders:
		return types.Value{Str: headersObject(m.record.Headers)}
	case bind.MessagePartition:
		return types.Value{Int: int64(m.record.Partition)}
	case bind.MessageOffset:
		return types.Value{Int: m.record.Offset}
	case bind.MessageTime:
		const year10000 = 253402300800000
		millis := m.record.Timestamp.UnixMilli() // -1 if the producer gave none
		return types.Value{Int: millis * 1000, Null: millis < 0 || millis >= year10000}
	}
	return types.Value{Int: int64(number)}
}

type messageScan struct{ vector.Source }

func (messageScan) Progress() float64 { return 1 }

func (messageScan) Close() error { return nil }

// asText writes bytes that text cannot hold as bytea does.
func asText(bytes string) string {
	if types.CheckText(bytes) == nil {
		return bytes
	}
	return `\x` + hex.EncodeToString(memory.Bytes(bytes))
}

func appendTextMember(dst []byte, key, bytes string) []byte {
	return jsonb.AppendQuoted(append(jsonb.AppendQuoted(dst, key), ':'), asText(bytes))
}

func headersObject(headers []kgo.RecordHeader) string {
	if len(headers) == 0 {
		return "{}"
	}
	var out []byte
	for _, h := range headers {
		if out = append(out, ','); h.Value == nil {
			out = append(jsonb.AppendQuoted(out, asText(h.Key)), ":null"...)
		} else {
			out = appendTextMember(out, asText(h.Key), memory.String(h.Value))
		}
	}
	out[0] = '{'
	return memory.String(append(out, '}'))
}
