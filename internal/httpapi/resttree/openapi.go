package resttree

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// An object is a part of the description, which is only ever printed.
type object = map[string]any

// errorSchema cannot be what componentName makes of a table's name.
const errorSchema = "tenon-error"

type description struct {
	*schema
	user           string
	paths, schemas object
}

// describe returns, in OpenAPI 3.1, each table that a user may read and one step from it.
func describe(s *schema, user, version string) Reply {
	d := description{schema: s, user: user, paths: object{}, schemas: object{errorSchema: object{
		"type": "object", "required": []string{"errorMessage"},
		"properties": object{"errorMessage": object{"type": "string"}, "context": object{"type": "object"}},
	}}}
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		if t := s.tables[name]; s.mayRead(user, t) {
			d.addTable(t)
		}
	}
	document := object{
		"openapi": "3.1.0",
		"info": object{"title": "Tenon REST tree", "version": version,
			"description": "The path of any row may be continued by any relationship of its table, to any length."},
		"paths":      d.paths,
		"security":   []object{{}, {"basic": []string{}}},
		"components": object{"schemas": d.schemas, "securitySchemes": object{"basic": object{"type": "http", "scheme": "basic"}}},
	}
	return Reply{Send: func(w io.Writer) error { return json.NewEncoder(w).Encode(document) }, Close: func() {}}
}

func (d description) addTable(t *table) {
	properties, required := object{}, []string{}
	for field, c := range t.Columns {
		properties[c.Name], required = valueSchema(c.Type, !c.NotNull && !slices.Contains(t.key.Fields, field)), append(required, c.Name)
	}
	d.schemas[componentName(t)] = object{"type": "object", "title": t.name, "properties": properties, "required": required}

	path, keys := d.addPaths(root, nil, t, t.name, plural(t.name, d.isTaken))
	for _, r := range t.relationships {
		if !d.mayFollow(d.user, r) {
			continue
		}
		nested := object{"anyOf": []object{reference(componentName(r.target())), {"type": "null"}}}
		if d.addPaths(path, keys, r.target(), r.name, t.listName(r)); r.toMany() {
			nested = arrayOf(reference(componentName(r.target())))
		}
		if !r.bare {
			properties[r.member] = nested
		}
	}
}

// addPaths describes a list and its rows, and returns a row's path with its parameters.
func (d description) addPaths(above string, keysAbove []object, t *table, name, listName string) (path string, keys []object) {
	row, depth := reference(componentName(t)), inQuery(depthParameter, "Levels of related rows to nest.", object{"type": "integer", "minimum": 0, "default": 0})
	d.paths[above+"/"+escape(listName)] = operation("A page of "+t.name+", in key order", arrayOf(row),
		object{"Link": object{"description": `The next page, as rel="next", unless this is the last.`, "schema": object{"type": "string"}}},
		append(slices.Clone(keysAbove), depth,
			inQuery(limitParameter, "Rows in the page.", object{"type": "integer", "minimum": 1, "default": defaultLimit}),
			inQuery(afterParameter, "The key that the page follows, a value for each column.", arrayOf(object{"type": "string"}))))

	keys = slices.Clone(keysAbove)
	var templates []string
	for _, field := range t.key.Fields {
		parameter := fmt.Sprint("key", len(keys)+1)
		value := object{"type": "string"}
		if t.Columns[field].Type.IsInteger() {
			value = valueSchema(t.Columns[field].Type, false)
		}
		templates = append(templates, "{"+parameter+"}")
		keys = append(keys, object{"name": parameter, "in": "path", "required": true, "description": t.name + "." + t.Columns[field].Name, "schema": value})
	}
	path = above + "/" + escape(name) + "/" + strings.Join(templates, ",")
	d.paths[path] = operation("One row of "+t.name, row, object{}, append(slices.Clone(keys), depth))
	return path, keys
}

func operation(summary string, body, headers object, parameters []object) object {
	content := func(schema object) object { return object{"application/json": object{"schema": schema}} }
	return object{"get": object{"summary": summary, "parameters": parameters, "responses": object{
		"200":     object{"description": summary, "headers": headers, "content": content(body)},
		"404":     object{"description": "A row or a link on the path does not exist.", "content": content(reference(errorSchema))},
		"default": object{"description": "Any other error.", "content": content(reference(errorSchema))},
	}}}
}

func inQuery(name, meaning string, schema object) object {
	return object{"name": name, "in": "query", "description": meaning, "schema": schema}
}

func reference(component string) object { return object{"$ref": "#/components/schemas/" + component} }

func arrayOf(items object) object { return object{"type": "array", "items": items} }

// componentName spells the bytes that OpenAPI does not allow there as a dash and two hex digits.
func componentName(t *table) string {
	var name strings.Builder
	for _, b := range []byte(t.name) {
		if b == '_' || b == '.' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' {
			name.WriteByte(b)
		} else {
			fmt.Fprintf(&name, "-%02X", b)
		}
	}
	return name.String()
}

// valueSchema describes what types.AppendJSON prints.
func valueSchema(t types.Type, nullable bool) object {
	schema, kinds := object{"description": t.Name()}, []string{"string"}
	switch t.ID {
	case types.JSON, types.JSONB:
		kinds, nullable = []string{"object", "array", "string", "number", "boolean"}, true
	case types.Bool:
		kinds = []string{"boolean"}
	case types.Int2, types.Int4:
		kinds, schema["format"] = []string{"integer"}, "int32"
	case types.Int8:
		kinds, schema["format"] = []string{"integer"}, "int64"
	case types.Numeric:
		kinds = []string{"number"}
	case types.Float4, types.Float8:
		kinds = []string{"number", "string"} // NaN and the infinities are text
	case types.Array:
		kinds, schema["items"] = []string{"array"}, valueSchema(t.Element(), true)
	}
	if nullable {
		kinds = append(kinds, "null")
	}
	if schema["type"] = kinds; len(kinds) == 1 {
		schema["type"] = kinds[0]
	}
	return schema
}
