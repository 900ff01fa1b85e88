package expr

import (
	"slices"
	"strconv"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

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
		return checkedJSONB(editAt(a[0].Str, []value{{Str: strconv.FormatInt(a[1].Int, 10)}}, jsonEdit{}))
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
	flag, insert := optional(a, 3).Int != 0, c.Func == "jsonb_insert"
	return checkedJSONB(editAt(a[0].Str, c.keys(a), jsonEdit{value: optional(a, 2).Str, create: flag || insert, insert: insert, after: flag}))
}

// A jsonEdit says what to do at the end of a path. The zero jsonEdit deletes.
type jsonEdit struct {
	value         string
	create        bool // if nothing is there
	insert, after bool // beside what is there, not in its place
}

func editAt(s string, path []value, edit jsonEdit) (_ string, err error) {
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
		entries[at].value, err = editAt(entries[at].value, path[1:], edit)
	case found && edit.insert && isObject:
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key").WithHint("Use jsonb_set.")
	case found && edit.insert:
		entries = slices.Insert(entries, at+kernel.Bit(edit.after), jsonEntry{value: edit.value})
	case found && edit.value == "":
		entries = slices.Delete(entries, at, at+1)
	case found:
		entries[at].value = edit.value
	case edit.create && len(path) == 1:
		entries = slices.Insert(entries, min(max(at, 0), len(entries)), jsonEntry{step, edit.value})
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

// appendPretty gives each entry a line. A line at this depth starts with margin.
func appendPretty(dst []byte, s, margin string) []byte {
	if jsonb.KindOf(s) < jsonb.Array {
		return append(dst, s...)
	}
	entries, isObject := jsonEntries(s)
	inner := margin + "    "
	dst = append(dst, s[0])
	for i := 0; i < len(entries) && len(dst) <= maxValueBytes; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst = append(dst, inner...); isObject {
			dst = append(jsonb.AppendQuoted(dst, entries[i].key), ": "...)
		}
		dst = appendPretty(dst, entries[i].value, inner)
	}
	return append(append(dst, margin...), s[len(s)-1])
}
