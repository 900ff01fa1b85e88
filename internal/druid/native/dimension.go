package native

import (
	"cmp"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
)

// A dimension is what rows are grouped by.
type dimension struct {
	name string
	key  tree.Node
	// kind is what a key is cast to after grouping, as that merges no groups.
	kind tree.Kind
}

func (d dimension) value() tree.Node { return tree.Cast(d.key, d.kind) }

// dimension reads a dimension. As in Druid, it is text unless outputType says otherwise.
func (s *Scope) dimension(v spec.Value) dimension {
	if !v.IsObject() {
		return dimension{v.Text(), s.Column(v.Need().Text()), tree.String}
	}
	name := v.Get("dimension").Text()
	d := dimension{cmp.Or(v.Get("outputName").Text(), name), s.Column(name), KindOf(v.Get("outputType").Or("STRING"))}
	switch v.Type() {
	case "", "default":
	case "extraction":
		d.key = extracted(d.key, v.Get("extractionFn").Need())
	case "lookup":
		d.key = lookedUp(d.key, v, v.Get("name", "lookup"))
	default:
		v.Unsupported()
	}
	if v.Get("dimension").Need(); d.kind != tree.String {
		d.key = d.value()
	}
	return d
}

// extracted applies an extraction function, if there is one.
func extracted(x tree.Node, f spec.Value) tree.Node {
	text := tree.Cast(x, tree.String)
	f.Refuse("locale")
	switch kind := f.Type(); {
	case !f.Exists():
		return x
	case kind == "registeredLookup", kind == "lookup":
		return lookedUp(x, f, f.Get("lookup"))
	case kind == "upper", kind == "lower", kind == "strlen":
		return tree.Call(kind, text)
	case kind == "substring":
		rest := substring(text, tree.Int(f.Get("index").Count()), number(f.Get("length").Or("-1")))
		return tree.Call("nullif", rest, tree.Text(""))
	case kind == "regex":
		found := tree.Call("regexp_extract", text, tree.Text(f.Get("expr").Need().Text()), tree.Int(f.Get("index").Or("1").Count()))
		if f.Get("replaceMissingValue").Bool() {
			text = textOrNull(f.Get("replaceMissingValueWith"))
		}
		return tree.Coalesce(found, text)
	case kind == "timeFormat":
		asMillis := f.Get("asMillis").Bool()
		if asMillis {
			x = tree.Cast(x, tree.Long)
		}
		t := tree.Time(x)
		if g := GranularityOf(f.Get("granularity").Or("none")); g.Period != finest {
			t = g.Floor(t)
		}
		if asMillis && !f.Get("format").Exists() {
			return tree.Millis(t)
		}
		return tree.Call("time_format", t, textOrNull(f.Get("format")), textOrNull(f.Get("timeZone")))
	}
	f.Unsupported()
	return x
}

// lookedUp maps a value through a lookup, which is named or else written out.
func lookedUp(x tree.Node, options, lookup spec.Value) tree.Node {
	key := tree.Cast(x, tree.String)
	missing := textOrNull(options.Get("replaceMissingValueWith"))
	if options.Get("retainMissingValue").Bool() {
		missing = key
	}
	if !lookup.IsObject() {
		return tree.Call(catalog.Lookups, key, tree.Text(lookup.Need().Text()), missing)
	}
	if lookup.Type() != "map" {
		lookup.Unsupported()
	}
	entries := lookup.Get("map").Need()
	pairs := []tree.Node{tree.Null(), tree.Null()} // there may be no others
	for _, k := range entries.Keys() {
		pairs = append(pairs, tree.Text(k), textOrNull(entries.Get(k)))
	}
	return tree.Coalesce(tree.Case(key, pairs...), missing)
}
