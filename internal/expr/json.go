package expr

import (
	"slices"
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

// A jsonEntry is a member of an object, or an element of an array.
type jsonEntry struct{ key, value string }

// jsonEntries takes a container apart. A scalar is an array of itself.
func jsonEntries(s string) (entries []jsonEntry, isObject bool) {
	if jsonb.KindOf(s) < jsonb.Array {
		return []jsonEntry{{jsonb.Unquote(s), s}}, false
	}
	for item := range jsonb.Items(s) {
		entries = append(entries, jsonEntry{jsonb.Unquote(item), item})
	}
	for key, member := range jsonb.Members(s) {
		entries = append(entries, jsonEntry{key, member})
	}
	return entries, jsonb.KindOf(s) == jsonb.Object
}

func appendJSONEntries(dst []byte, entries []jsonEntry, isObject bool) []byte {
	brackets := "[]"
	if isObject {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, entry := range entries {
		if i > 0 {
			dst = append(dst, ',')
		}
		if isObject {
			dst = append(jsonb.AppendQuoted(dst, entry.key), ':')
		}
		dst = append(dst, entry.value...)
	}
	return append(dst, brackets[1])
}

// isNamed reports whether an entry is a member with one of the keys, or a string
// element that equals one.
func (e jsonEntry) isNamed(keys []value, inObject bool) bool {
	return (inObject || jsonb.KindOf(e.value) == jsonb.String) &&
		slices.ContainsFunc(keys, func(key value) bool { return !key.Null && key.Str == e.key })
}

func hasJSONKeys(c *call, a []value) (value, error) {
	entries, isObject := jsonEntries(a[0].Str)
	keys, all := c.keys(a), c.Func == "?&"
	for i, key := range keys {
		if !key.Null && slices.ContainsFunc(entries, func(e jsonEntry) bool { return e.isNamed(keys[i:i+1], isObject) }) != all {
			return boolean(!all)
		}
	}
	return boolean(all)
}

func concatenateJSON(c *call, a []value) (value, error) {
	var all []jsonEntry
	merge := jsonb.KindOf(a[0].Str) == jsonb.Object && jsonb.KindOf(a[1].Str) == jsonb.Object
	for _, v := range a {
		entries, isObject := jsonEntries(v.Str)
		if isObject && !merge {
			entries = []jsonEntry{{value: v.Str}}
		}
		all = append(all, entries...)
	}
	return c.keepJSON(appendJSONEntries(c.buffer(), all, merge))
}

func deleteFromJSON(c *call, a []value) (value, error) {
	switch kind := jsonb.KindOf(a[0].Str); {
	case kind < jsonb.Array || kind == jsonb.Object && c.argType(1).IsInteger():
		return fail(sqlerr.InvalidParameterValue, "cannot delete from a JSON %s in this way", kind)
	case c.argType(1).IsInteger():
		return checkedJSONB(editAt(a[0].Str, []value{{Str: strconv.FormatInt(a[1].Int, 10)}}, "", false))
	}
	entries, isObject := jsonEntries(a[0].Str)
	keys := c.keys(a)
	entries = slices.DeleteFunc(entries, func(e jsonEntry) bool { return e.isNamed(keys, isObject) })
	return c.keepJSON(appendJSONEntries(c.buffer(), entries, isObject))
}

func checkedJSONB(s string, err error) (value, error) {
	if err != nil {
		return types.Null, err
	}
	return checkedText(jsonb.Normalize(s))
}

func editJSON(c *call, a []value) (value, error) {
	if jsonb.KindOf(a[0].Str) < jsonb.Array {
		return fail(sqlerr.InvalidParameterValue, "cannot follow a path in a JSON scalar")
	}
	return checkedJSONB(editAt(a[0].Str, c.keys(a), optional(a, 2).Str, optional(a, 3).Int != 0))
}

// editAt replaces what is at a path, or deletes it if the replacement is empty.
func editAt(s string, path []value, replacement string, create bool) (_ string, err error) {
	if len(path) == 0 || jsonb.KindOf(s) < jsonb.Array {
		return s, nil
	}
	step := path[0].Str
	entries, isObject := jsonEntries(s)
	at := slices.IndexFunc(entries, func(e jsonEntry) bool { return e.key == step })
	if !isObject {
		if at, err = strconv.Atoi(step); at < 0 {
			at += len(entries)
		}
	}
	switch found := at >= 0 && at < len(entries); {
	case path[0].Null:
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "a path element is null")
	case err != nil:
		return "", sqlerr.New(sqlerr.InvalidTextRepresentation, `path element is not an integer: "%s"`, step)
	case found && len(path) > 1:
		entries[at].value, err = editAt(entries[at].value, path[1:], replacement, create)
	case found && replacement == "":
		entries = slices.Delete(entries, at, at+1)
	case found:
		entries[at].value = replacement
	case create && len(path) == 1:
		entries = slices.Insert(entries, min(max(at, 0), len(entries)), jsonEntry{step, replacement})
	}
	return string(appendJSONEntries(nil, entries, isObject)), err
}

func appendWithoutNulls(dst []byte, s string) []byte {
	if jsonb.KindOf(s) < jsonb.Array {
		return append(dst, s...)
	}
	entries, isObject := jsonEntries(s)
	entries = slices.DeleteFunc(entries, func(e jsonEntry) bool { return isObject && e.value == "null" })
	for i, entry := range entries {
		entries[i].value = string(appendWithoutNulls(nil, entry.value))
	}
	return appendJSONEntries(dst, entries, isObject)
}
