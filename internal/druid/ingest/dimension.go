package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/native"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
)

type dimension struct {
	name string
	kind tree.Kind // empty if the values are to tell
	// handling is the multiValueHandling; empty for a true array. A single dimension is never an array.
	handling string
	single   bool
}

const usualHandling = "SORTED_ARRAY"

func readDimension(v spec.Value) dimension {
	if !v.IsObject() {
		return dimension{name: v.Text(), kind: tree.String, handling: usualHandling}
	}
	d := dimension{name: v.Get("name").Text()}
	switch cast, handling := v.Get("castToType"), v.Get("multiValueHandling").Or(usualHandling); {
	case d.name == catalog.TimeColumn:
	case v.Type() != "auto":
		d.kind, d.handling = native.KindOf(v.Get("type").Or("string")), strings.ToUpper(handling.Text())
		if d.single = d.kind != tree.String; !slices.Contains([]string{usualHandling, "SORTED_SET", "ARRAY"}, d.handling) {
			handling.Unsupported()
		}
	case strings.EqualFold(cast.Text(), string(tree.Strings)):
		d.kind = tree.Strings
	default:
		d.kind, d.single = native.KindOf(cast), cast.Exists()
	}
	return d
}

func (s *shape) addDimensions(scope *native.Scope, v spec.Value, in layout, taken []string) {
	v.Refuse("spatialDimensions")
	listed := v.Get("dimensions").List()
	for _, given := range listed {
		if d := readDimension(given); d.name != catalog.TimeColumn {
			s.addDimension(scope, v, in, d)
			taken = append(taken, d.name)
		}
	}
	found := dimension{kind: tree.String, handling: usualHandling}
	if v.Get("useSchemaDiscovery").Bool() {
		found = dimension{}
	} else if len(listed) > 0 && !v.Get("includeAllDimensions").Bool() {
		return
	}
	s.discovers, s.undiscovered = true, slices.Concat(taken, v.Get("dimensionExclusions").Texts())
	for _, field := range in.fields {
		if found.name = field.Name; !slices.Contains(s.undiscovered, field.Name) && in.flat.offers(field.Name) {
			s.addDimension(scope, v, in, found)
		}
	}
}

func (s *shape) addDimension(scope *native.Scope, from spec.Value, in layout, d dimension) {
	value, list, held := scope.Column(d.name), scope.List(d.name, d.handling), in.held(d.name)
	seeming, kind := types.Unknown, d.kind
	if at := slices.IndexFunc(in.fields, func(f format.Field) bool { return f.Name == d.name }); at >= 0 {
		seeming = in.fields[at].Type.ID
	}
	if kind == "" {
		if in.partial && !scope.Has(d.name) {
			return // a later message will tell its kind
		}
		kind, s.loose = cmp.Or(discovered[seeming], tree.String), append(s.loose, d.name)
		if held == tree.String || held == tree.Strings || held == tree.Double && kind == tree.Long || seeming == types.Unknown && held != "" {
			kind = held
		}
	}
	switch {
	case list != nil && !d.single:
		s.add(from, d.name, tree.Strings, list)
	case kind == tree.Strings || held == tree.Strings && !d.single:
		s.add(from, d.name, tree.Strings, tree.Call("list of one", tree.Cast(value, tree.String)))
	case kind != tree.String && seeming == types.Bool:
		s.add(from, d.name, kind, tree.Cast(tree.Call("is truthy", value), kind))
	case kind != tree.String && in.partial && (seeming == types.Text || list != nil): // a boolean must not depend on its neighbours
		text := tree.Cast(value, tree.String)
		s.add(from, d.name, kind, tree.Case(text, tree.Text("true"), tree.Cast(tree.Int(1), kind), tree.Text("false"), tree.Cast(tree.Int(0), kind), tree.Cast(value, kind)))
	default:
		s.add(from, d.name, kind, tree.Cast(value, kind))
	}
}

// discovered holds the kinds that are told from values.
var discovered = map[types.ID]tree.Kind{
	types.Bool: tree.Long, types.Int4: tree.Long, types.Int8: tree.Long, types.Numeric: tree.Double, types.Float8: tree.Double,
}
