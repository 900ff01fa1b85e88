package native

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
)

// Filter reads a filter; nil if it is absent. Its logic has three values, as SQL's.
func (s *Scope) Filter(f spec.Value) tree.Node {
	if !f.Exists() {
		return nil
	}
	inner := func(v spec.Value) tree.Node { return cmp.Or(s.Filter(v.Need()), tree.Null()) }
	switch kind := f.Type(); kind {
	case "and":
		return tree.And(each(f.Get("fields").Need().List(), inner)...)
	case "or":
		return tree.Or(each(f.Get("fields").Need().List(), inner)...)
	case "not":
		return tree.Not(inner(f.Get("field")))
	case "istrue":
		return tree.Coalesce(inner(f.Get("field")), tree.Bool(false))
	case "isfalse":
		return tree.Not(tree.Coalesce(inner(f.Get("field")), tree.Bool(true)))
	case "true", "false":
		return tree.Bool(kind == "true")
	case "expression":
		return s.parse(f.Get("expression")).condition()
	case "columnComparison":
		values := each(f.Get("dimensions").Need().List(), func(v spec.Value) tree.Node { return s.dimension(v).value() })
		if len(values) != 2 {
			f.Fail("of type columnComparison must have two dimensions")
			return nil
		}
		return tree.Op(values[0], "=", values[1])
	}
	return s.columnFilter(f)
}

func (s *Scope) columnFilter(f spec.Value) tree.Node {
	name := f.Get("dimension", "column")
	defer name.Need() // after the type, which is the likelier fault
	if list := s.List(name.Text(), "ARRAY"); list != nil {
		return s.anyValue(f, name.Text(), list)
	}
	x := extracted(s.Column(name.Text()), f.Get("extractionFn"))
	text := tree.Cast(x, tree.String)
	amongTexts := func(values ...spec.Value) tree.Node {
		if s.holdsNumbers(name.Text()) && !f.Get("extractionFn").Exists() && slices.ContainsFunc(values, isWord) {
			// No number equals a word, which SQL would read as NULL, and so fail a "not" too.
			return tree.Or(among(x, slices.DeleteFunc(values, isWord), tree.String), tree.Op(x, "<>", x))
		}
		return among(x, values, tree.String)
	}
	switch f.Type() {
	case "selector", "dimSelector":
		return amongTexts(f.Get("value"))
	case "in":
		return amongTexts(f.Get("values").Need().List()...)
	case "inType":
		return among(x, f.Get("sortedValues", "values").Need().List(), KindOf(f.Get("matchValueType")))
	case "equals":
		return tree.Op(x, "=", match(f.Get("matchValue"), KindOf(f.Get("matchValueType"))))
	case "null":
		return tree.IsNull(x)
	case "bound":
		f.Refuse("alphaNumeric")
		if isNumeric(f.Get("ordering")) {
			return between(x, f, "Strict", tree.Double)
		}
		return between(text, f, "Strict", tree.String)
	case "range":
		return between(x, f, "Open", KindOf(f.Get("matchValueType")))
	case "like":
		return like(x, tree.Text(f.Get("pattern").Need().Text()), tree.Text(f.Get("escape").Text()))
	case "regex":
		return tree.Call("regexp_like", text, tree.Text(f.Get("pattern").Need().Text()))
	case "search":
		return search(text, f.Get("query").Need())
	case "interval":
		return Within(tree.Time(x), IntervalsOf(f.Get("intervals").Need()))
	}
	f.Unsupported()
	return nil
}

func isWord(v spec.Value) bool {
	_, err := strconv.ParseFloat(strings.TrimSpace(v.Text()), 64)
	return v.Exists() && err != nil
}

// match reads what a column is compared with. Text takes the column's type.
func match(v spec.Value, kind tree.Kind) tree.Node {
	if kind == tree.String || kind == "" && !v.IsNumber() {
		return tree.Text(v.Need().Text())
	}
	return number(v)
}

func among(x tree.Node, values []spec.Value, kind tree.Kind) tree.Node {
	var list []tree.Node
	var isNull tree.Node
	for _, v := range values {
		if v.Exists() {
			list = append(list, match(v, kind))
		} else {
			isNull = tree.IsNull(x)
		}
	}
	switch {
	case len(list) == 1:
		return tree.Or(tree.Op(x, "=", list[0]), isNull)
	case len(list) == 0:
		return tree.Or(isNull)
	}
	return tree.Or(tree.In(x, list), isNull)
}

// between reads the ends of a range. Fields that end in suffix leave them out.
func between(x tree.Node, f spec.Value, suffix string, kind tree.Kind) tree.Node {
	end := func(name, symbol string) tree.Node {
		if !f.Get(name).Exists() {
			return nil
		}
		if !f.Get(name + suffix).Bool() {
			symbol += "="
		}
		return tree.Op(x, symbol, match(f.Get(name), kind))
	}
	if !f.Get("lower", "upper").Exists() {
		f.Fail("of type %s needs lower or upper", f.Type())
	}
	return tree.And(end("lower", ">"), end("upper", "<"))
}

func search(text tree.Node, q spec.Value) tree.Node {
	contains := func(part spec.Value) tree.Node {
		if q.Type() != "insensitive_contains" && q.Get("caseSensitive", "case_sensitive").Bool() {
			return tree.Call("contains_string", text, tree.Text(part.Need().Text()))
		}
		return tree.Call("icontains_string", text, tree.Text(part.Need().Text()))
	}
	switch q.Type() {
	case "contains", "insensitive_contains":
		return contains(q.Get("value"))
	case "fragment":
		return tree.And(each(q.Get("values").List(), contains)...)
	}
	q.Unsupported()
	return nil
}

// isNumeric reads an ordering, which is otherwise lexicographic.
func isNumeric(ordering spec.Value) bool {
	name := ordering.Or("lexicographic")
	if ordering.IsObject() {
		name = ordering.Get("type")
	}
	numeric := strings.EqualFold(name.Text(), "numeric")
	if !numeric && !strings.EqualFold(name.Text(), "lexicographic") {
		ordering.Unsupported()
	}
	return numeric
}

// having reads a condition on groups; nil if it is absent.
func (s *Scope) having(h spec.Value) tree.Node {
	if !h.Exists() {
		return nil
	}
	inner := func(v spec.Value) tree.Node { return cmp.Or(s.having(v.Need()), tree.Null()) }
	switch kind := h.Type(); kind {
	case "and":
		return tree.And(each(h.Get("havingSpecs").Need().List(), inner)...)
	case "or":
		return tree.Or(each(h.Get("havingSpecs").Need().List(), inner)...)
	case "not":
		return tree.Not(inner(h.Get("havingSpec")))
	case "always", "never":
		return tree.Bool(kind == "always")
	case "filter":
		return s.Filter(h.Get("filter").Need())
	case "dimSelector":
		return s.columnFilter(h)
	case "greaterThan", "lessThan", "equalTo":
		symbol := map[string]string{"greaterThan": ">", "lessThan": "<", "equalTo": "="}[kind]
		return tree.Coalesce(tree.Op(s.known(h.Get("aggregation")), symbol, number(h.Get("value"))), tree.Bool(false))
	}
	h.Unsupported()
	return nil
}

// known is Column for a name that must be among a query's own outputs.
func (s *Scope) known(name spec.Value) tree.Node {
	if !s.Has(name.Need().Text()) {
		name.Fail("%q is no dimension, aggregator or post-aggregator of the query", name.Text())
	}
	return s.Column(name.Text())
}
