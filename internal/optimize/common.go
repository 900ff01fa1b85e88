package optimize

import (
	"reflect"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// shareCommonGroupings runs once an Aggregate that the query has written out several times.
//
// A Shared takes no run-time filter. So one of the copies must be summed up or ranked as a
// whole, and thus be likely to run in full anyway.
func (o *optimizer) shareCommonGroupings(main *plan.Shared) {
	var places []*plan.Node // outer ones first
	var summed []plan.Node
	var visit func(place *plan.Node, whole bool)
	visit = func(place *plan.Node, whole bool) {
		switch n := (*place).(type) {
		case *plan.Aggregate:
			if places = append(places, place); whole || len(n.Keys) == 0 {
				summed = append(summed, n)
			}
			whole = true
		case *plan.Window:
			whole = true
		case *plan.Project, *plan.Filter:
		case *plan.Join:
			whole = whole && hasOneRow(n.Right)
		default:
			whole = false
		}
		for _, input := range (*place).Inputs() {
			visit(input, whole)
		}
	}
	for _, shared := range sharedPlans(main) {
		visit(&shared.Plan, false)
	}
	for _, original := range summed {
		var copies []*plan.Node
		for _, place := range places {
			if *place == original || (substitution{}).matches(original, *place) {
				copies = append(copies, place)
			}
		}
		if len(copies) > 1 && !isVolatile(original) && (o.Mode == Always || readsMuch(original)) {
			o.shareCopies(copies)
			o.shareCommonGroupings(main) // the places have changed
			return
		}
	}
}

func (o *optimizer) shareCopies(copies []*plan.Node) {
	common, _ := o.clone(*copies[0])
	shared := o.share("common grouping", common)
	for _, place := range copies {
		reader := o.scanOf(shared)
		reader.Cols, *place = (*place).Columns(), reader
	}
}

func readsMuch(root plan.Node) (much bool) {
	plan.Walk(root, func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		much = much || ok && scan.Stats.Rows() >= minTransferRows
	})
	return much
}

// matches reports whether two plans differ only in their ids, and notes the way from a's to b's.
func (s substitution) matches(a, b plan.Node) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) || !sameShape(a, b) ||
		!slices.EqualFunc(a.Inputs(), b.Inputs(), func(x, y *plan.Node) bool { return s.matches(*x, *y) }) {
		return false
	}
	definedA, readA := partsOf(a)
	definedB, readB := partsOf(b)
	if !slices.EqualFunc(definedA, definedB, func(x, y expr.Column) bool { return x.Type == y.Type }) {
		return false
	}
	for i, c := range definedA {
		s[c.ID] = definedB[i].Ref()
	}
	equal := func(x, y *expr.Expr) bool { return s.apply(x).Equal(y) }
	return slices.EqualFunc(readA, readB, equal) && slices.EqualFunc(plan.Refs(a.Columns()), plan.Refs(b.Columns()), equal)
}

func partsOf(n plan.Node) (defined []expr.Column, read []*expr.Expr) {
	plan.Parts{
		Defined: func(c *expr.Column) { defined = append(defined, *c) },
		Read:    func(c *expr.Column) { read = append(read, c.Ref()) },
		Expr:    func(e **expr.Expr) { read = append(read, *e) },
	}.Visit(n)
	return defined, read
}

// sameShape compares all of two nodes of one type but their parts and inputs.
func sameShape(node, other plan.Node) bool {
	switch a := node.(type) {
	case *plan.Scan:
		b := other.(*plan.Scan)
		return a.Table != nil && b.Table != nil && a.Table.ID == b.Table.ID && slices.Equal(a.Fields, b.Fields)
	case *plan.SharedScan:
		b := other.(*plan.SharedScan)
		return a.Shared == b.Shared && slices.Equal(a.Fields, b.Fields) && !plan.Iterates(a)
	case *plan.Join:
		b := other.(*plan.Join)
		return a.Kind == b.Kind && len(a.Conds) == len(b.Conds) && !a.KeepsOrder && !b.KeepsOrder
	case *plan.Aggregate:
		return slices.EqualFunc(a.Calls, other.(*plan.Aggregate).Calls, func(x, y plan.AggCall) bool {
			return x.Func == y.Func && x.Distinct == y.Distinct && len(x.Args) == len(y.Args) &&
				(x.Filter.ID == 0) == (y.Filter.ID == 0) && len(x.Order)+len(y.Order) == 0
		})
	case *plan.Filter, *plan.Project, *plan.Union:
		return true
	}
	return false
}
