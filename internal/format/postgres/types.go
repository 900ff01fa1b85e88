package postgres

import (
	"context"
	"fmt"

	"github.com/tenondb/tenon/internal/types"
)

// A SourceType is a type as the server numbers it.
type SourceType struct {
	OID      uint32
	Modifier int32
}

// A Holding is how Tenon holds the values of a SourceType.
type Holding struct {
	Type types.Type
	// Printed says that the values come by their text, as the binary form is another type's.
	Printed bool
}

var textType = types.Of(types.Text)

// builtin returns the type that is the same as the server's, if there is one.
func (s SourceType) builtin() (t types.Type, ok bool) {
	if t, ok = types.ByOID(s.OID); !ok || t.ID == types.Unknown || t.Elem == types.Unknown && t.ID == types.Array {
		return t, false
	}
	const header = 4
	if precision, scale := (s.Modifier-header)>>16, (s.Modifier-header)&0xffff; t.HasScale() && s.Modifier >= header && (precision > types.MaxPrecision || scale > precision) {
		return t, false // a negative scale is a large one here
	}
	return t.WithModifier(s.Modifier), true
}

// Types finds out how a server's types are held, and remembers that. Its zero value is ready.
type Types struct{ known map[SourceType]Holding }

// Known returns what Holding would, if that needs no session.
func (ts *Types) Known(s SourceType) (_ Holding, ok bool) {
	if t, ok := s.builtin(); ok {
		return Holding{Type: t}, true
	}
	h, ok := ts.known[s]
	return h, ok
}

// Holding takes a domain for its base type, and whatever Tenon lacks for text.
func (ts *Types) Holding(ctx context.Context, c *Conn, s SourceType) (h Holding, err error) {
	if h, ok := ts.Known(s); ok {
		return h, nil
	}
	found, err := Ask[struct {
		Base, Element uint32
		Modifier      int32
	}](ctx, c, fmt.Sprintf(`SELECT t.typbasetype::int8 AS base, t.typtypmod AS modifier,
		(SELECT e.oid::int8 FROM pg_catalog.pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid AND e.typdelim = ',') AS element
		FROM pg_catalog.pg_type t WHERE t.oid = %d`, s.OID))
	switch h = (Holding{Type: textType, Printed: true}); {
	case len(found) == 0:
	case found[0].Base != 0:
		h, err = ts.Holding(ctx, c, SourceType{found[0].Base, found[0].Modifier})
	case found[0].Element != 0:
		if h, err = ts.Holding(ctx, c, SourceType{found[0].Element, s.Modifier}); h.Type.ID == types.Array {
			h.Type = textType
		}
		h = Holding{Type: types.ArrayOf(h.Type), Printed: true}
	}
	if err != nil {
		return h, err
	}
	if ts.known == nil {
		ts.known = map[SourceType]Holding{}
	}
	ts.known[s] = h
	return h, nil
}

// selected returns the SQL that gives a column in the binary form of h.Type.
func (h Holding) selected(column string) string {
	if !h.Printed {
		return column
	}
	// A cast to text may differ from the output function, which is what a publication sends.
	// And IS NULL would hold for a row whose fields are all NULL.
	return fmt.Sprintf("CASE WHEN pg_catalog.num_nulls(%[1]s) = 0 THEN pg_catalog.format('%%s', %[1]s)::%s END", column, h.Type)
}
