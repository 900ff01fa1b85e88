package native

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
)

// An Aggregator is one of a query's aggregations, or of a task's metrics.
type Aggregator struct {
	Name string
	Kind tree.Kind
	// Value is the aggregate. Alone is what it gives for a group of one row, and is
	// nil if its results cannot be aggregated again.
	Value, Alone tree.Node
	counts       bool   // it gives 0, not NULL, for no rows
	again        string // the function that aggregates its results
}

// Again aggregates results, which it may if the aggregator has Alone.
func (a Aggregator) Again(results tree.Node) tree.Node {
	if a.Kind == tree.Float {
		results = tree.Cast(results, tree.Double)
	}
	return tree.Cast(tree.Call(a.again, results), a.Kind)
}

var typedAggregator = regexp.MustCompile(`^(long|float|double|string)(Sum|Min|Max|First|Last|Any)$`)

// Aggregator reads an aggregator.
func (s *Scope) Aggregator(v spec.Value) Aggregator { return s.aggregator(v, nil, "") }

func (s *Scope) aggregator(v spec.Value, filter tree.Node, name string) Aggregator {
	a := Aggregator{Name: cmp.Or(name, v.Get("name").Text()), Kind: tree.Long, counts: true}
	call := tree.CountRows()
	switch kind, typed := v.Need().Type(), typedAggregator.FindStringSubmatch(v.Type()); {
	case kind == "filtered":
		return s.aggregator(v.Get("aggregator"), tree.And(filter, s.Filter(v.Get("filter").Need())), a.Name)
	case kind == "count":
		a.Alone, a.again = tree.Case(nil, tree.And(filter), tree.Int(1), tree.Int(0)), "sum"
	case kind == "cardinality", kind == "hyperUnique", kind == "HLLSketchBuild", kind == "thetaSketch":
		fields := v.Get("fields", "fieldNames", "fieldName").Need().List()
		if len(fields) != 1 {
			v.Fail("of type %s must have one field: join several in a virtual column", kind)
			break
		}
		if call = tree.CountDistinct(s.dimension(fields[0]).key); !v.Get("round").Bool() {
			a.Kind = tree.Double
		}
	case typed != nil:
		a.Kind, a.counts = tree.Kind(strings.ToUpper(typed[1])), false
		var x tree.Node
		if x, call = s.typedCall(v, a.Kind, typed[2]); len(call.GetFuncCall().Args) == 1 {
			a.Alone, a.again = tree.Case(nil, tree.And(filter), x), call.GetFuncCall().Funcname[0].GetString_().Sval
		}
	default:
		v.Unsupported()
	}
	if a.Name == "" {
		v.Get("name").Fail("of an aggregator is required")
	}
	call.GetFuncCall().AggFilter = filter
	a.Value = tree.Cast(call, a.Kind)
	return a
}

// typedCall returns the input and the call of an aggregator such as longSum.
func (s *Scope) typedCall(v spec.Value, kind tree.Kind, action string) (x, call tree.Node) {
	if v.Get("expression").Exists() {
		x = s.Expression(v.Get("expression"))
	} else {
		x = s.Column(v.Get("fieldName").Need().Text())
	}
	x = tree.Cast(x, kind)
	switch {
	case action == "First", action == "Last":
		time := tree.Time(s.Column(v.Get("timeColumn").Or(catalog.TimeColumn).Text()))
		return x, tree.Call(map[string]string{"First": "earliest_by", "Last": "latest_by"}[action], x, time)
	case action == "Any":
		return x, tree.Call("any_value", x)
	case action == "Sum" && kind == tree.Float: // a float would lose digits as it grows
		return x, tree.Call("sum", tree.Cast(x, tree.Double))
	}
	return x, tree.Call(strings.ToLower(action), x)
}

func (s *Scope) postAggregator(v spec.Value) tree.Node {
	fields := func(kind tree.Kind) []tree.Node {
		list := each(v.Get("fields").List(), func(field spec.Value) tree.Node { return tree.Cast(s.postAggregator(field), kind) })
		if len(list) == 0 {
			v.Get("fields").Fail("is required")
			return []tree.Node{tree.Null()}
		}
		return list
	}
	switch kind := v.Need().Type(); kind {
	case "fieldAccess", "finalizingFieldAccess", "hyperUniqueCardinality":
		return s.known(v.Get("fieldName"))
	case "constant":
		return number(v.Get("value"))
	case "expression":
		return tree.Cast(s.Expression(v.Get("expression")), KindOf(v.Get("outputType")))
	case "doubleGreatest", "doubleLeast":
		return tree.Call(strings.ToLower(kind[len("double"):]), fields(tree.Double)...)
	case "longGreatest", "longLeast":
		return tree.Call(strings.ToLower(kind[len("long"):]), fields(tree.Long)...)
	case "arithmetic":
		v.Refuse("ordering")
		return arithmetic(v.Get("fn"), fields(tree.Double))
	}
	v.Unsupported()
	return tree.Null()
}

func arithmetic(fn spec.Value, operands []tree.Node) tree.Node {
	result := operands[0]
	for _, operand := range operands[1:] {
		switch symbol := fn.Text(); symbol {
		case "+", "-", "*":
			result = tree.Op(result, symbol, operand)
		case "quotient":
			result = tree.Op(result, "/", operand)
		case "/":
			result = tree.Call("divide or zero", result, operand)
		case "pow":
			result = tree.Call(symbol, result, operand)
		default:
			fn.Unsupported()
		}
	}
	return result
}
