package pgwire

import (
	"math"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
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
		r.describeRows(fields, r.formats)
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

// describeRows sends a RowDescription.
func (s *stream) describeRows(fields []format.Field, f formats) {
	if len(fields) > math.MaxUint16 {
		_ = s.breakWith(sqlerr.New(sqlerr.ProgramLimitExceeded, "cannot send a result of %d columns", len(fields)))
		return
	}
	start := s.open('T')
	out := be.AppendUint16(s.out, uint16(len(fields)))
	for i, field := range fields {
		t, form := field.Type, uint16(pgproto3.TextFormat)
		if f.binary(i) {
			form = pgproto3.BinaryFormat
		}
		out = append(append(out, fieldText(field.Name)...), 0)
		out = be.AppendUint16(be.AppendUint32(out, 0), 0) // it is of no table
		out = be.AppendUint32(be.AppendUint16(be.AppendUint32(out, t.OID()), uint16(t.Size())), uint32(t.Modifier()))
		out = be.AppendUint16(out, form)
	}
	s.out = out
	s.seal(start)
}
