package expr

import (
	"strings"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// There is no type of rows. These functions stand in for one where a row is
// only printed, turned into JSON or told from others.

// RowAsJSON returns the object that row_to_json makes, or NULL where present is.
func RowAsJSON(present *Expr, names []string, fields []*Expr) *Expr {
	args := []*Expr{present}
	for i, field := range fields {
		args = append(args, textConst(names[i]), field)
	}
	return internal("row json").node(jsonType, args...)
}

func isJSONRow(e *Expr) bool { return e.Func == "row json" }

// RowAsText returns a row's text form, or NULL where present is.
func RowAsText(present *Expr, fields []*Expr) *Expr {
	return Case(present, internal("row text").node(textType, fields...), Const(textType, types.Null))
}

// RowKey returns a bytea that orders and equals as a row does, or NULL where present is.
func RowKey(present *Expr, fields []*Expr) *Expr {
	bytea := types.Of(types.Bytea)
	return Case(present, internal("row key").node(bytea, fields...), Const(bytea, types.Null))
}

func (r *registry) addRecords() {
	r.define("row json(bool,any...) json", rowJSON).onNulls()
	r.define("row text(any...) text", rowText).onNulls()
	r.define("row key(any...) bytea", func(c *call, a []value) (value, error) {
		out := c.buffer()
		for i, v := range a {
			if out = append(out, byte(kernel.Bit(v.Null))); !v.Null {
				out = types.AppendKey(out, c.argType(i), v)
			}
		}
		return c.keep(out)
	}).onNulls()
}

func rowJSON(c *call, a []value) (value, error) {
	if a[0].Null {
		return types.Null, nil
	}
	out, separator := append(c.buffer(), '{'), ""
	for i := 1; i < len(a); i += 2 {
		out, separator = append(jsonb.AppendQuoted(append(out, separator...), a[i].Str), ':'), ","
		out = types.AppendJSON(out, c.argType(i+1), a[i+1], c.env.Zone)
	}
	return c.keep(append(out, '}'))
}

func rowText(c *call, a []value) (value, error) {
	out, separator := append(c.buffer(), '('), ""
	for i, v := range a {
		if out, separator = append(out, separator...), ","; v.Null {
			continue
		}
		start := len(out)
		out = c.appendText(out, i, a)
		if s := string(out[start:]); s == "" || strings.ContainsAny(s, "(),\"\\ \t\n\r\v\f") {
			out = append(out[:start], quoteWith(strings.ReplaceAll(s, `\`, `\\`), `"`)...)
		}
	}
	return c.keep(append(out, ')'))
}
