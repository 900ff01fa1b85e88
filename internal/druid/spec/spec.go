// Package spec owns the reading of Druid's JSON requests, as leniently as Druid
// reads them: unknown fields are ignored, and "true" and "7" serve for true and 7.
//
// A request keeps its first error, after which reads give harmless values. So a
// reader goes on to its end, and then asks Err.
package spec

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// MaxNesting is how deep a request, or an expression in it, may be.
const MaxNesting = 1000

// A Value is a part of a request, which may be absent.
type Value struct {
	data any // as encoding/json gives it
	name string
	err  *error
}

// Parse reads a request.
func Parse(body []byte) (Value, error) {
	v := Value{name: "the request", err: new(error)}
	if tooDeep(body) {
		return v, sqlerr.New(sqlerr.StatementTooComplex, "the request is nested more than %d deep", MaxNesting)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&v.data); err != nil {
		return v, sqlerr.New(sqlerr.InvalidParameterValue, "the request is not valid JSON: %v", err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return v, sqlerr.New(sqlerr.InvalidParameterValue, "the request has more text after its JSON")
	}
	if !v.IsObject() {
		return v, sqlerr.New(sqlerr.InvalidParameterValue, "the request must be a JSON object")
	}
	return v, nil
}

func tooDeep(body []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(body) && depth <= MaxNesting; i++ {
		switch c := body[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return depth > MaxNesting
}

// Object returns a request of text fields, for one that did not come as JSON.
func Object(fields map[string]string) Value {
	data := map[string]any{}
	for key, text := range fields {
		data[key] = text
	}
	return Value{data: data, name: "the request", err: new(error)}
}

// MarshalJSON gives the value as it now stands.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.data) }

// Err returns the first error of the whole request.
func (v Value) Err() error { return *v.err }

// Afresh returns the value as if nothing had failed yet, for one that is read again.
func (v Value) Afresh() Value {
	v.err = new(error)
	return v
}

// Check records an error, unless it is nil.
func (v Value) Check(err error) {
	if *v.err == nil {
		*v.err = err
	}
}

// Fail records that the value is wrong. The text follows its name.
func (v Value) Fail(format string, args ...any) {
	v.Check(sqlerr.New(sqlerr.InvalidParameterValue, "%s "+format, append([]any{v.name}, args...)...))
}

// Unsupported refuses the value: an object by its type, and text as it is.
func (v Value) Unsupported() {
	if v.IsObject() {
		v.Check(sqlerr.Unsupported("%s of type %q", v.name, v.Get("type").Need().Text()))
	} else {
		v.Check(sqlerr.Unsupported("%s %q", v.name, v.Need().Text()))
	}
}

// Refuse fails if any of some fields asks for anything: is not absent, false or empty.
func (v Value) Refuse(keys ...string) {
	for _, key := range keys {
		switch field := v.Get(key); data := field.data.(type) {
		case nil:
		case []any, map[string]any:
			if len(field.Keys()) > 0 || !field.IsObject() && len(field.List()) > 0 {
				v.Check(sqlerr.Unsupported("the field %q", key))
			}
		default:
			if data != false && data != "false" && data != "" {
				v.Check(sqlerr.Unsupported("the field %q", key))
			}
		}
	}
}

// Exists reports whether the value is there, and not null.
func (v Value) Exists() bool { return v.data != nil }

// IsObject reports whether the value is a JSON object.
func (v Value) IsObject() bool {
	_, is := v.data.(map[string]any)
	return is
}

// IsNumber reports whether the value is a JSON number.
func (v Value) IsNumber() bool {
	_, is := v.data.(json.Number)
	return is
}

// Need fails unless the value exists.
func (v Value) Need() Value {
	if !v.Exists() {
		v.Fail("is required")
	}
	return v
}

// Or returns the value, or if that is absent a text in its place.
func (v Value) Or(text string) Value {
	if !v.Exists() {
		v.data = text
	}
	return v
}

// Get returns the first of some fields that exists.
func (v Value) Get(key string, others ...string) Value {
	fields, is := v.data.(map[string]any)
	if !is && v.Exists() {
		v.Fail("must be an object")
	}
	if fields[key] == nil && len(others) > 0 {
		if other := v.Get(others[0], others[1:]...); other.Exists() {
			return other
		}
	}
	return Value{data: fields[key], name: key, err: v.err}
}

// Set gives an object's field a text.
func (v Value) Set(key, text string) {
	if fields, is := v.data.(map[string]any); is {
		fields[key] = text
	}
}

// Ensure is Get for an object, which it adds if it is absent.
func (v Value) Ensure(key string) Value {
	if fields, is := v.data.(map[string]any); is && fields[key] == nil {
		fields[key] = map[string]any{}
	}
	return v.Get(key)
}

// Type returns the field "type".
func (v Value) Type() string { return v.Get("type").Text() }

// Keys returns the names of an object's fields, in order.
func (v Value) Keys() []string {
	fields, _ := v.data.(map[string]any)
	keys := slices.Sorted(maps.Keys(fields))
	for _, key := range keys {
		v.Check(types.CheckText(key))
	}
	return keys
}

// List returns the elements of an array. Any other value is a list of itself.
func (v Value) List() (list []Value) {
	elements, is := v.data.([]any)
	if !is && v.Exists() {
		return []Value{v}
	}
	for _, element := range elements {
		list = append(list, Value{data: element, name: v.name, err: v.err})
	}
	return list
}

// Texts returns the text of each of List.
func (v Value) Texts() (texts []string) {
	for _, element := range v.List() {
		texts = append(texts, element.Text())
	}
	return texts
}

// Text returns a string, number or boolean as text; nothing if the value is absent.
func (v Value) Text() string {
	switch data := v.data.(type) {
	case nil:
	case string:
		v.Check(types.CheckText(data))
		return data
	case json.Number:
		return string(data)
	case bool:
		return strconv.FormatBool(data)
	default:
		v.Fail("must be a string or a number")
	}
	return ""
}

// Bool returns a boolean; false if the value is absent.
func (v Value) Bool() bool {
	text := strings.ToLower(v.Or("false").Text())
	if text != "true" && text != "false" {
		v.Fail("must be true or false")
	}
	return text == "true"
}

// Count returns a whole number that is not negative; 0 if the value is absent.
func (v Value) Count() int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(v.Or("0").Text(), ".0"), 10, 64)
	if err != nil || n < 0 {
		v.Fail("must be a whole number, and not negative")
		return 0
	}
	return n
}
