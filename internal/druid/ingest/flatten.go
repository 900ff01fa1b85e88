package ingest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	pathspec "github.com/theory/jsonpath/spec"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

const jsonNull = "null"

// A flattener is a flattenSpec. If it is nil, an object's fields are its members.
type flattener struct {
	fields    []flatField
	discovers bool
}

type flatField struct {
	name string
	// A path to one value is its steps, which are followed in the text. Any other is a search.
	steps  []pathspec.Selector
	search *jsonpath.Path
}

func readFlattenSpec(v spec.Value) *flattener {
	if !v.Exists() {
		return nil
	}
	f := &flattener{discovers: v.Get("useFieldDiscovery").Or("true").Bool()}
	for _, given := range v.Get("fields").List() {
		field := readFlatField(given)
		if field.name == "" || f.defines(field.name) {
			v.Fail("has an empty or repeated field name, %q", field.name)
		}
		f.fields = append(f.fields, field)
	}
	return f
}

func readFlatField(v spec.Value) (field flatField) {
	if !v.IsObject() {
		return flatField{name: v.Text(), steps: []pathspec.Selector{pathspec.Name(v.Text())}}
	}
	field.name = v.Get("name").Need().Text()
	switch expr := v.Get("expr"); v.Get("type").Need().Text() {
	case "root":
		field.steps = append(field.steps, pathspec.Name(expr.Or(field.name).Text()))
	case "tree":
		for _, node := range v.Get("nodes").Need().Texts() {
			field.steps = append(field.steps, pathspec.Name(node))
		}
	case "path":
		if err := field.setPath(expr.Need().Text()); err != nil {
			expr.Fail("%.200q is no JSONPath of RFC 9535: %v", expr.Text(), err)
		}
	case "jq":
		if text := expr.Need().Text(); field.setPath("$"+text) != nil || field.search != nil {
			v.Check(sqlerr.Unsupported("the jq expression %.200q", text).WithHint("Only fields and indexes are, as in .a.b[0]. Use the type path."))
		}
	default:
		v.Unsupported()
	}
	return field
}

func (f *flatField) setPath(text string) error {
	if len(text) > spec.MaxNesting { // which also bounds how deep it is
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "it is longer than %d bytes", spec.MaxNesting)
	}
	path, err := jsonpath.Parse(text)
	if err != nil || path.Query().Singular() == nil {
		f.search = path
		return err
	}
	for _, segment := range path.Query().Segments() {
		f.steps = append(f.steps, segment.Selectors()...)
	}
	return nil
}

func (f *flattener) defines(name string) bool {
	return f != nil && slices.ContainsFunc(f.fields, func(field flatField) bool { return field.name == name })
}

// offers reports whether a field may become a dimension without being listed as one.
func (f *flattener) offers(name string) bool { return f == nil || f.discovers || f.defines(name) }

// each gives the fields of a valid object, as JSON. A member that is named is one even if it is not discovered.
func (f *flattener) each(object string, named map[string]bool, yield func(name, value string)) {
	for key, value := range jsonb.Members(object) {
		if _, isNamed := named[key]; f == nil || (isNamed || f.discovers && isFlat(value)) && !f.defines(key) {
			yield(key, value)
		}
	}
	if f == nil {
		return
	}
	var parsed any
	for _, field := range f.fields {
		if field.search == nil {
			yield(field.name, follow(object, field.steps))
			continue
		}
		if parsed == nil {
			decoder := json.NewDecoder(strings.NewReader(object))
			decoder.UseNumber()
			_ = decoder.Decode(&parsed) // it is valid
		}
		var found strings.Builder
		encoder := json.NewEncoder(&found)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(append([]any{}, field.search.Select(parsed)...)) // it is plain data
		yield(field.name, strings.TrimSpace(found.String()))
	}
}

// isFlat is true of a scalar, and of an array of them.
func isFlat(value string) bool {
	if jsonb.KindOf(value) == jsonb.Array {
		for item := range jsonb.Items(value) {
			if kind := jsonb.KindOf(item); kind == jsonb.Array || kind == jsonb.Object {
				return false
			}
		}
	}
	return jsonb.KindOf(value) != jsonb.Object
}

func follow(value string, steps []pathspec.Selector) string {
	for _, step := range steps {
		found := false
		if name, is := step.(pathspec.Name); is && jsonb.KindOf(value) == jsonb.Object {
			value, found = jsonb.Field(value, string(name))
		} else if index, is := step.(pathspec.Index); is && jsonb.KindOf(value) == jsonb.Array {
			value, found = jsonb.Item(value, int(index))
		}
		if !found {
			return jsonNull
		}
	}
	return value
}
