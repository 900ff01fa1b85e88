package ingest

import (
	"slices"
	"strings"
	"time"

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
	names   []string
	kinds   []tree.Kind
	values  []tree.Node
	keys    int // how many of the values rows are rolled up by; 0 for no rollup
	metrics []native.Aggregator
	loose   []string // the dimensions whose kinds go by their values

	// named is native.Scope.Named. Other fields are read only if the shape discovers them.
	named        map[string]bool
	discovers    bool
	undiscovered []string

	// parsed is NULL for a row whose time cannot be read, and time is that after the transforms. kept tests a row.
	parsed, time, kept tree.Node
	chunks             native.Granularity
	intervals          []joda.Interval
}

// A layout is what is known of an input, and of the table that it is for.
type layout struct {
	fields []format.Field // with the types that they seem to have
	flat   *flattener
	table  *catalog.Relation // nil if there is none yet
	// partial says that more input follows, which may have other fields.
	partial bool
	missing tree.Node // see native.Scope
}

// held returns the kind of a column of the table, if it has one.
func (in layout) held(column string) tree.Kind {
	if at := fieldOf(in.table, column); at >= 0 {
		return storedKinds[in.table.Columns[at].Type]
	}
	return ""
}

// inputType returns the type in which an input holds a field.
func inputType(seeming types.Type) types.Type {
	if seeming.ID == types.Array {
		return types.Of(types.JSON)
	}
	return textType
}

// inputRows stands for the input, whatever its format: see engine.Tree.
func inputRows() tree.Node { return tree.Function(tree.Call("read_json", tree.Text("input")), "input") }

// shapeOf reads a dataSchema, for an input.
func shapeOf(schema spec.Value, in layout) *shape {
	schema.Refuse("parser", "projections")
	scope := native.NewScope()
	scope.Named, scope.Missing = map[string]bool{}, in.missing
	for _, field := range in.fields {
		switch value := tree.Ref("input", field.Name); field.Type.ID {
		case types.Array:
			scope.DefineList(field.Name, value)
		case types.Bool: // "true" casts to no number, but is truthy as it is
			scope.DefineField(field.Name, value, "")
		default:
			scope.DefineField(field.Name, value, discovered[field.Type.ID])
		}
	}
	stamp, grains := schema.Get("timestampSpec").Need(), schema.Get("granularitySpec")
	timeField := stamp.Get("column").Or("timestamp").Text()
	s := &shape{named: scope.Named, parsed: parseTime(scope.Column(timeField), scope.Has(timeField), stamp)}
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
	s.time = t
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
	s.addDimensions(scope, schema.Get("dimensionsSpec"), in, taken)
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
		s.metrics = append(s.metrics, a)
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
