package pgwire

import (
	"bytes"
	"cmp"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// formats says which of some values are binary. It has none, one for all, or one for each.
type formats []int16

func (f formats) binary(i int) bool {
	return len(f) > 0 && f[min(i, len(f)-1)] == pgproto3.BinaryFormat
}

func (f formats) check(values int, what string) error {
	if len(f) > 1 && len(f) != values {
		return violation("bind message has %d formats but there are %d %s", len(f), values, what)
	}
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return nil
}

func (c *conn) parse(body []byte) error {
	var m pgproto3.Parse
	if err := c.decode(&m, body); err != nil {
		return err
	}
	c.sql = m.Query
	if m.Name == "" {
		c.session.Forget("")
	}
	declared := make([]types.Type, len(m.ParameterOIDs))
	for i, oid := range m.ParameterOIDs {
		var known bool
		if declared[i], known = types.ByOID(oid); !known {
			return sqlerr.Unsupported("the type with OID %d, of parameter $%d,", oid, i+1)
		}
	}
	ctx := c.watch.begin()
	p, err := c.session.Prepare(ctx, m.Query, declared)
	if c.watch.end(); err == nil {
		err = c.session.Name(m.Name, p)
	}
	if err == nil {
		c.send(&pgproto3.ParseComplete{})
	}
	return err
}

func (c *conn) bind(body []byte) error {
	m := &c.bindMessage
	defer func() { m.Parameters = nil }() // which point into the body
	if err := c.decode(m, body); err != nil {
		return err
	}
	p, err := c.session.Named(m.PreparedStatement)
	switch {
	case err != nil:
		return err
	case len(m.Parameters) != len(p.Parameters):
		return violation(`bind message supplies %d parameters, but prepared statement "%s" requires %d`, len(m.Parameters), m.PreparedStatement, len(p.Parameters))
	case m.DestinationPortal != "" && c.portals[m.DestinationPortal] != nil:
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, m.DestinationPortal)
	}
	given := formats(m.ParameterFormatCodes)
	if err := cmp.Or(given.check(len(m.Parameters), "parameters"), formats(m.ResultFormatCodes).check(len(p.Fields), "columns")); err != nil {
		return err
	}
	bound := &portal{prepared: p, arguments: make([]engine.Argument, len(m.Parameters)), formats: m.ResultFormatCodes}
	for i, data := range m.Parameters {
		if bound.arguments[i], err = c.argument(p.Parameters[i], data, given.binary(i)); err != nil {
			return sqlerr.From(err).WithDetail("The parameter is $%d.", i+1)
		}
	}
	c.closePortal(m.DestinationPortal)
	c.portals[m.DestinationPortal] = bound
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) argument(t types.Type, data []byte, binary bool) (engine.Argument, error) {
	if t.Kind() == types.BytesKind {
		data = bytes.Clone(data) // the value may point into it
	}
	switch {
	case data == nil:
		return engine.Argument{Type: t, Value: types.Null}, nil
	case !binary:
		return engine.ParseArgument(t, memory.String(data), c.session.Zone())
	case t.ID == types.Numeric: // which keeps its own scale
		text, err := pgbinary.NumericText(data)
		if err != nil {
			return engine.Argument{}, err
		}
		return engine.ParseArgument(t, text, nil)
	}
	value, err := pgbinary.Decode(t, data)
	return engine.Argument{Type: t, Value: value}, err
}

func (c *conn) describe(body []byte) error {
	m := &c.describeMessage
	if err := c.decode(m, body); err != nil {
		return err
	}
	switch m.ObjectType {
	case 'S':
		p, err := c.session.Named(m.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(p.Parameters))
		for i, t := range p.Parameters {
			oids[i] = t.OID()
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		c.describeResult(p, nil)
	case 'P':
		p, err := c.portal(m.Name)
		if fields, declared := c.session.CursorFields(m.Name); err != nil && declared {
			c.describeRows(fields, nil)
			return nil
		}
		if err != nil {
			return err
		}
		c.describeResult(p.prepared, p.formats)
	default:
		return violation("invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	return nil
}

func (c *conn) describeResult(p *engine.Prepared, f formats) {
	if p.HasRows {
		c.describeRows(p.Fields, f)
	} else {
		c.send(&pgproto3.NoData{})
	}
}

func (c *conn) closeNamed(body []byte) error {
	var m pgproto3.Close
	if err := c.decode(&m, body); err != nil {
		return err
	}
	switch m.ObjectType {
	case 'S':
		c.session.Forget(m.Name)
	case 'P':
		c.closePortal(m.Name)
	default:
		return violation("invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}
