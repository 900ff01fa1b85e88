package ingest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/native"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A shape is how the rows of an input become those of a table.
type shape struct {
	// The time comes first, and the metrics last.
	names  []string
	kinds  []tree.Kind
	values []tree.Node
	keys   int // how many of the values rows are rolled up by; 0 for no rollup

	// parsed is NULL for a row whose time cannot be read, and kept tests a row.
	parsed, kept tree.Node
	chunks       native.Granularity
	intervals    []joda.Interval
}

// inputRows stands for the task's input, whatever its format: see engine.Tree.
func inputRows() tree.Node {
	call := pgquery.MakeListNode([]tree.Node{tree.Call("read_json", tree.Text("input")), {}})
	from := pgquery.MakeSimpleRangeFunctionNode([]tree.Node{call})
	from.GetRangeFunction().Alias = &ast.Alias{Aliasname: "input"}
	return from
}

// shapeOf reads a dataSchema, for an input of the given fields.
func shapeOf(schema spec.Value, fields []format.Field) *shape {
	schema.Refuse("parser", "projections")
	scope := native.NewScope()
	for _, field := range fields {
		meant := discovered[field.Type.ID]
		if field.Type.ID == types.Bool { // "true" casts to no number, but is truthy as it is
			meant = ""
		}
		scope.DefineField(field.Name, tree.Ref("input", field.Name), meant)
	}
	stamp, grains := schema.Get("timestampSpec").Need(), schema.Get("granularitySpec")
	timeField := stamp.Get("column").Or("timestamp").Text()
	s := &shape{parsed: parseTime(scope.Column(timeField), scope.Has(timeField), stamp)}
	scope.Define(catalog.TimeColumn, func() tree.Node { return tree.Millis(s.parsed) })
	filter := transform(scope, schema.Get("transformSpec"))

	if kind := grains.Type(); kind != "" && kind != "uniform" {
		grains.Unsupported()
	}
	s.chunks, s.intervals = native.GranularityOf(grains.Get("segmentGranularity").Or("day")), native.IntervalsOf(grains.Get("intervals"))
	grain, t := native.GranularityOf(grains.Get("queryGranularity").Or("none")), tree.Time(scope.Column(catalog.TimeColumn))
	if grain.Period == "" {
		grains.Check(sqlerr.Unsupported(`queryGranularity "all"`))
	}
	if s.kept = tree.And(tree.Not(tree.IsNull(t)), filter); s.intervals != nil {
		s.kept = tree.And(s.kept, native.Within(t, s.wholeChunks()))
	}
	stored := grain.Floor(t)
	if s.chunks.Period != "" { // a week's start must not take a row into the month before, and replace that
		stored = tree.Call("greatest", stored, s.chunks.Floor(t))
	}
	s.add(schema, catalog.TimeColumn, tree.Instant, stored)

	metrics, taken := schema.Get("metricsSpec").List(), []string{timeField, catalog.TimeColumn}
	for _, metric := range metrics {
		for ; metric.Exists(); metric = metric.Get("aggregator") {
			taken = append(taken, metric.Get("name").Text(), metric.Get("fieldName").Text())
		}
	}
	s.addDimensions(scope, schema.Get("dimensionsSpec"), fields, taken)
	if grains.Get("rollup").Or("true").Bool() {
		s.keys = len(s.values)
	}
	for _, metric := range metrics {
		a := scope.Aggregator(metric)
		if a.Alone == nil {
			metric.Unsupported()
		} else if s.keys == 0 {
			a.Value = tree.Cast(a.Alone, a.Kind)
		}
		s.add(metric, a.Name, a.Kind, a.Value)
	}
	schema.Check(scope.Err())
	return s
}

// wholeChunks widens the intervals to the chunks that they touch. A chunk is replaced
// whole, so all its rows must be read.
func (s *shape) wholeChunks() []joda.Interval {
	if s.chunks.Period == "" {
		return s.intervals
	}
	widened := slices.Clone(s.intervals)
	for i, interval := range widened {
		if interval.Start < interval.End {
			widened[i] = s.chunks.Cover(interval)
		}
	}
	return widened
}

func (s *shape) add(from spec.Value, name string, kind tree.Kind, value tree.Node) {
	if name == "" || slices.Contains(s.names, name) {
		from.Fail("has an empty or repeated column name, %q", name)
	}
	s.names, s.kinds, s.values = append(s.names, name), append(s.kinds, kind), append(s.values, value)
}

func parseTime(text tree.Node, exists bool, stamp spec.Value) tree.Node {
	if !exists {
		text = tree.Cast(tree.Null(), tree.String)
	}
	var t tree.Node
	switch pattern := stamp.Get("format").Or("auto").Text(); strings.ToLower(pattern) {
	case "auto":
		t = tree.Coalesce(tree.Time(tree.Call("whole number", text)), tree.Call("time_parse", text))
	case "iso":
		t = tree.Call("time_parse", text)
	case "millis":
		t = tree.Time(tree.Cast(text, tree.Long))
	case "posix":
		t = tree.Time(tree.Op(tree.Cast(text, tree.Long), "*", tree.Int(1000)))
	case "micro":
		t = tree.Time(tree.Op(tree.Cast(text, tree.Long), "/", tree.Int(1000)))
	case "nano":
		t = tree.Time(tree.Op(tree.Cast(text, tree.Long), "/", tree.Int(1000_000)))
	default:
		_, err := joda.Compile(pattern, true)
		stamp.Check(err)
		t = tree.Call("time_parse", text, tree.Text(pattern))
	}
	if missing := stamp.Get("missingValue"); missing.Exists() {
		return tree.Case(nil, tree.IsNull(text), native.Instant(native.InstantOf(missing, time.UTC)), t)
	}
	return t
}

// transform adds the transforms, each of which sees only the input, and returns the filter.
func transform(scope *native.Scope, v spec.Value) tree.Node {
	transforms := v.Get("transforms").List()
	values := make([]tree.Node, len(transforms))
	for i, t := range transforms {
		if t.Type() != "expression" {
			t.Unsupported()
		}
		values[i] = scope.Expression(t.Get("expression"))
	}
	for i, t := range transforms {
		scope.Define(t.Get("name").Need().Text(), func() tree.Node { return values[i] })
	}
	return scope.Filter(v.Get("filter"))
}

func (s *shape) addDimensions(scope *native.Scope, v spec.Value, fields []format.Field, taken []string) {
	v.Refuse("spatialDimensions")
	add := func(name string, kind tree.Kind) {
		value, seeming := scope.Column(name), types.Of(types.Text)
		if at := slices.IndexFunc(fields, func(f format.Field) bool { return f.Name == name }); at >= 0 {
			seeming = fields[at].Type
		}
		kind = cmp.Or(kind, discovered[seeming.ID], tree.String)
		if seeming.ID == types.Array {
			v.Check(sqlerr.Unsupported("the multi-value dimension %q", name))
		} else if seeming.ID == types.Bool && kind != tree.String {
			value = tree.Call("is truthy", value)
		}
		s.add(v, name, kind, tree.Cast(value, kind))
	}
	listed := v.Get("dimensions").List()
	for _, d := range listed {
		switch {
		case !d.IsObject():
			add(d.Text(), tree.String)
		case d.Get("name").Text() == catalog.TimeColumn:
		case d.Type() == "auto":
			add(d.Get("name").Text(), native.KindOf(d.Get("castToType")))
		default:
			add(d.Get("name").Text(), native.KindOf(d.Get("type").Or("string")))
		}
	}
	kind := tree.String
	if v.Get("useSchemaDiscovery").Bool() {
		kind = ""
	} else if len(listed) > 0 && !v.Get("includeAllDimensions").Bool() {
		return
	}
	taken = slices.Concat(taken, s.names, v.Get("dimensionExclusions").Texts())
	for _, field := range fields {
		if !slices.Contains(taken, field.Name) {
			add(field.Name, kind)
		}
	}
}

// discovered holds the kinds that are told from values.
var discovered = map[types.ID]tree.Kind{
	types.Bool: tree.Long, types.Int4: tree.Long, types.Int8: tree.Long, types.Numeric: tree.Double, types.Float8: tree.Double,
}

// keyColumns reads the columns that are each to have a join index.
func keyColumns(tuning spec.Value) (names []string) {
	index := tuning.Get("indexSpec")
	for _, v := range []spec.Value{index.Get("segmentLoader"), index.Get("segmentizerFactory"), tuning.Get("segmentizerFactory")} {
		switch v.Type() {
		case "broadcastJoinableMMapSegmentFactory", "hashIndexedTable":
			names = append(names, v.Get("keyColumns").Need().Texts()...)
		case "mMapSegmentFactory":
		default:
			if v.Exists() {
				v.Unsupported()
			}
		}
	}
	return names
}
