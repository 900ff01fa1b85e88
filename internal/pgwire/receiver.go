package pgwire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// A receiver sends the outcome of statements to the client.
type receiver struct {
	*conn
	formats   formats
	describes bool // whether a result starts with its description, as in a simple query
	copyOut   *copyWriter
	tag       string
}

func (r *receiver) Columns(fields []format.Field) error {
	if r.describes {
		r.send(rowDescription(fields, r.formats))
	}
	r.rows.start(fields, r.formats, r.session.Zone())
	return r.broken
}

func (r *receiver) Batch(b *vector.Batch) error { return r.rows.write(b, 0, b.Len) }

func (r *receiver) Done(tag string) error {
	if r.copyOut != nil {
		r.send(&pgproto3.CopyDone{})
	}
	r.tag, r.copyOut = tag, nil
	r.complete(tag)
	if tag == "COMMIT" || tag == "ROLLBACK" { // another transaction may begin before the turn ends
		r.closePortalsIfIdle()
	}
	return r.flushIfFull()
}

func rowDescription(fields []format.Field, f formats) *pgproto3.RowDescription {
	m := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, field := range fields {
		t := field.Type
		m.Fields[i] = pgproto3.FieldDescription{Name: memory.Bytes(fieldText(field.Name)), DataTypeOID: t.OID(), DataTypeSize: t.Size(), TypeModifier: t.Modifier()}
		if f.binary(i) {
			m.Fields[i].Format = pgproto3.BinaryFormat
		}
	}
	return m
}
