package expr

import (
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

func (r *registry) addJSON() {
	for _, t := range []string{"json", "jsonb"} {
		for _, step := range []string{"text", "int4"} {
			r.define("->("+t+","+step+") "+t, stepInto).safe()
			r.define("->>("+t+","+step+") text", stepInto).safe()
		}
		r.define("#>("+t+",text[]) "+t, followPath).safe()
		r.define("#>>("+t+",text[]) text", followPath).safe()
		r.define(t+"_extract_path("+t+",text,text...) "+t, followPath).safe()
		r.define(t+"_extract_path_text("+t+",text,text...) text", followPath).safe()
		r.define(t+"_typeof("+t+") text", func(_ *call, a []value) (value, error) { return text(jsonb.KindOf(a[0].Str).String()) }).safe()
		r.define(t+"_array_length("+t+") int4", func(c *call, a []value) (value, error) {
			return checked(int64(jsonb.Len(a[0].Str)), c.needJSON(a[0], jsonb.Array))
		})
		r.define("to_"+t+"(any) "+t, toJSON)
		r.define(t+"_build_array(any...) "+t, buildJSONArray).onNulls()
		r.define(t+"_build_object(any...) "+t, buildJSONObject).onNulls()
		r.define(t+"_strip_nulls("+t+") "+t, func(c *call, a []value) (value, error) {
			return c.keepJSON(appendWithoutNulls(c.buffer(), a[0].Str))
		})
		for _, form := range [...]struct{ suffix, result string }{{"", t}, {"_text", "text"}} {
			key, item := Column{Name: "key", Type: textType}, Column{Name: "value", Type: parseParam(form.result).typ}
			r.defineSet(t+"_array_elements"+form.suffix+"("+t+") "+form.result, listed(listJSONItems), item)
			r.defineSet(t+"_each"+form.suffix+"("+t+") "+form.result, listed(listJSONMembers), key, item)
		}
		r.defineSet(t+"_object_keys("+t+") text", listed(listJSONMembers))
	}
	r.define("array_to_json(T[]) json", toJSON)
	r.define("json kind(text) text", func(_ *call, a []value) (value, error) {
		if valid := jsonb.Validate(a[0].Str) == nil; !valid {
			return text("")
		}
		return text(jsonb.KindOf(a[0].Str).String())
	}).safe()
	r.define("record field(any,text) any", recordField)
	r.addJSONB()
}

func (r *registry) addJSONB() {
	r.define("@>(jsonb,jsonb) bool", func(_ *call, a []value) (value, error) { return boolean(jsonb.Contains(a[0].Str, a[1].Str)) }).safe()
	r.commuted("<@(jsonb,jsonb) bool", "@>")
	r.define("?(jsonb,text) bool", hasJSONKeys).safe()
	r.define("?|(jsonb,text[]) bool", hasJSONKeys).safe()
	r.define("?&(jsonb,text[]) bool", hasJSONKeys).safe()
	r.define("||(jsonb,jsonb) jsonb", concatenateJSON)
	for _, t := range []string{"text", "text[]", "int4"} {
		r.define("-(jsonb,"+t+") jsonb", deleteFromJSON)
	}
	r.withDefaults("jsonb_set(jsonb,text[],jsonb) jsonb", True)
	r.define("jsonb_set(jsonb,text[],jsonb,bool) jsonb", editJSON)
	r.define("#-(jsonb,text[]) jsonb", editJSON)
	r.withDefaults("jsonb_insert(jsonb,text[],jsonb) jsonb", False)
	r.define("jsonb_insert(jsonb,text[],jsonb,bool) jsonb", editJSON)
	r.define("jsonb_pretty(jsonb) text", func(c *call, a []value) (value, error) { return c.keep(appendPretty(c.buffer(), a[0].Str, "\n")) })
}

func (c *call) needJSON(v value, kind jsonb.Kind) error {
	if got := jsonb.KindOf(v.Str); got != kind {
		return sqlerr.New(sqlerr.InvalidParameterValue, "cannot call %s on a JSON %s: it needs an %s", c.Func, got, kind)
	}
	return nil
}

// keepJSON returns JSON text as the result, in normal form if that is jsonb.
func (c *call) keepJSON(b []byte) (value, error) {
	v, err := c.keep(b)
	if err != nil || c.Type == jsonType {
		return v, err
	}
	return checkedText(jsonb.Normalize(v.Str))
}

// jsonPart returns a part of a document as the result, which may be text.
func (c *call) jsonPart(part string, found bool) value {
	switch {
	case !found || c.Type == textType && part == "null":
		return types.Null
	case c.Type == textType:
		return value{Str: jsonb.Unquote(part)}
	}
	return value{Str: part}
}

func stepInto(c *call, a []value) (value, error) {
	if c.argType(1).IsText() {
		return c.jsonPart(jsonb.Field(a[0].Str, a[1].Str)), nil
	}
	if c.argType(0) == jsonbType && jsonb.KindOf(a[0].Str) < jsonb.Array { // a scalar is an array of itself
		return c.jsonPart(a[0].Str, a[1].Int == 0 || a[1].Int == -1), nil
	}
	return c.jsonPart(jsonb.Item(a[0].Str, int(a[1].Int))), nil
}

// keys returns the texts after the first argument, or those in an array there.
func (c *call) keys(a []value) []value {
	if c.argType(1).ID == types.Array {
		return c.elements(1, a)
	}
	return a[1:]
}

func followPath(c *call, a []value) (value, error) {
	part, found := strings.TrimSpace(a[0].Str), true
	for _, step := range c.keys(a) {
		if !found || step.Null {
			return types.Null, nil
		}
		if index, err := strconv.Atoi(step.Str); err == nil && jsonb.KindOf(part) == jsonb.Array {
			part, found = jsonb.Item(part, index)
		} else {
			part, found = jsonb.Field(part, step.Str)
		}
	}
	return c.jsonPart(part, found), nil
}

func toJSON(c *call, a []value) (value, error) {
	return c.keepJSON(types.AppendJSON(c.buffer(), c.argType(0), a[0], c.env.Zone))
}

func buildJSONArray(c *call, a []value) (value, error) {
	out, separator := append(c.buffer(), '['), ""
	for i, v := range a {
		out, separator = types.AppendJSON(append(out, separator...), c.argType(i), v, c.env.Zone), ", "
	}
	return c.keepJSON(append(out, ']'))
}

func buildJSONObject(c *call, a []value) (value, error) {
	if len(a)%2 != 0 {
		return fail(sqlerr.InvalidParameterValue, "argument list must have even number of elements")
	}
	out, separator := append(c.buffer(), '{'), ""
	for i := 0; i < len(a); i += 2 {
		if a[i].Null {
			return fail(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		}
		key := jsonb.Unquote(string(types.AppendJSON(nil, c.argType(i), a[i], c.env.Zone)))
		out, separator = append(jsonb.AppendQuoted(append(out, separator...), key), " : "...), ", "
		out = types.AppendJSON(out, c.argType(i+1), a[i+1], c.env.Zone)
	}
	return c.keepJSON(append(out, '}'))
}

func listJSONItems(c *call, a []value) (rows []value, _ error) {
	for item := range jsonb.Items(a[0].Str) {
		rows = append(rows, c.jsonPart(item, true))
	}
	return rows, c.needJSON(a[0], jsonb.Array)
}

func listJSONMembers(c *call, a []value) (rows []value, _ error) {
	for key, member := range jsonb.Members(a[0].Str) {
		if rows = append(rows, value{Str: key}); len(c.function().outs) == 2 {
			rows = append(rows, c.jsonPart(member, true))
		}
	}
	return rows, c.needJSON(a[0], jsonb.Object)
}

// JSONKind returns what json_typeof says of a text, or an empty text if it is no JSON.
func JSONKind(e *Expr, env *Env) (*Expr, error) {
	if t := e.Type; t.ID != types.Unknown && !t.IsText() && t != jsonType && t != jsonbType {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", t.Name())
	}
	return internal("json kind").node(textType, cast(e, textType, castChecked, env)), nil
}

// RecordField returns a member of a JSON object as type t, and fails on any other JSON.
func RecordField(object *Expr, name string, t types.Type, env *Env) (*Expr, error) {
	if t == jsonType || t == jsonbType {
		return Coerce(internal("record field").node(jsonType, object, textConst(name)), t, Explicit, env)
	}
	return cast(internal("record field").node(textType, object, textConst(name)), t, castChecked, env), nil
}

func recordField(c *call, a []value) (value, error) {
	part, found := jsonb.Field(a[0].Str, a[1].Str)
	return c.jsonPart(part, found && part != "null"), c.needJSON(a[0], jsonb.Object)
}
