package native

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
)

func (a *aggregation) byTime(descending bool) []tree.Node {
	if a.granularity.Period == "" {
		return nil
	}
	return []tree.Node{tree.Sort(a.bucket, descending)}
}

// sortValue returns what an output is ordered by. Only a dimension heeds the ordering.
func (a *aggregation) sortValue(name, ordering spec.Value) tree.Node {
	value := a.groups.known(name)
	switch at := slices.IndexFunc(a.dimensions, func(d dimension) bool { return d.name == name.Text() }); {
	case at < 0:
		return tree.Coalesce(value) // a bare number would be a position
	case !isNumeric(ordering):
		return tree.Cast(value, tree.String)
	case a.dimensions[at].kind == tree.String:
		return tree.Cast(value, tree.Double)
	}
	return value
}

func (a *aggregation) byDimensions() []tree.Node {
	return each(a.dimensions, func(d dimension) tree.Node { return tree.Sort(a.groups.Column(d.name), false) })
}

// orderGroups sorts by time, then as limitSpec says, and then by the dimensions.
func (a *aggregation) orderGroups(s *ast.SelectStmt) {
	limits := a.request.Get("limitSpec")
	if kind := limits.Type(); kind != "" && kind != "default" && kind != "NoopLimitSpec" {
		limits.Unsupported()
	}
	var chosen []tree.Node
	for _, key := range limits.Get("columns").List() {
		if key.IsObject() {
			chosen = append(chosen, tree.Sort(a.sortValue(key.Get("dimension"), key.Get("dimensionOrder")), isDescending(key.Get("direction"))))
		} else {
			chosen = append(chosen, tree.Sort(a.sortValue(key, limits.Get("dimensionOrder")), false))
		}
	}
	if a.subtotal != nil {
		chosen = append(chosen, tree.Sort(a.subtotal, false))
	}
	s.SortClause = slices.Concat(a.byTime(false), chosen, a.byDimensions())
	if a.request.Get("context").Get("sortByDimsFirst").Bool() {
		s.SortClause = slices.Concat(chosen, a.byDimensions(), a.byTime(false))
	} else if a.subtotal != nil && len(chosen) == 1 {
		s.SortClause = slices.Concat(chosen, a.byTime(false), a.byDimensions())
	}
	limit(s, limits)
}

// top keeps the first rows of each bucket. They are exact, unlike Druid's.
func (a *aggregation) top(s *ast.SelectStmt) *ast.SelectStmt {
	threshold := a.request.Get("threshold").Need().Count()
	if threshold == 0 {
		a.request.Get("threshold").Fail("must be greater than 0")
	}
	order := append([]tree.Node{a.metric(a.request.Get("metric").Need(), false)}, a.byDimensions()...)
	if a.granularity.Period == "" {
		s.SortClause, s.LimitCount = order, tree.Int(threshold)
		return s
	}
	rank := tree.Call("row_number")
	const defaultFrame = 0x422 // RANGE from UNBOUNDED PRECEDING to CURRENT ROW, as the grammar writes it
	rank.GetFuncCall().Over = &ast.WindowDef{PartitionClause: []tree.Node{a.bucket}, OrderClause: order, FrameOptions: defaultFrame}
	values := each(s.TargetList, func(target tree.Node) tree.Node { return target.GetResTarget().Val })
	alias := a.alias()
	ranked := tree.Subquery(tree.Select(append(values, rank), a.groups.from, nil), alias)
	for i := range values {
		values[i] = tree.Ref(alias, tree.Output(i))
	}
	rank = tree.Ref(alias, tree.Output(len(values)))
	s = tree.Select(values, ranked, tree.Op(rank, "<=", tree.Int(threshold)))
	s.SortClause = []tree.Node{tree.Sort(values[0], a.request.Get("descending").Bool()), tree.Sort(rank, false)}
	return s
}

func (a *aggregation) metric(v spec.Value, inverted bool) tree.Node {
	if !v.IsObject() {
		return tree.Sort(tree.Coalesce(a.groups.known(v)), !inverted)
	}
	v.Refuse("previousStop")
	switch v.Type() {
	case "numeric":
		return a.metric(v.Get("metric").Need(), inverted)
	case "inverted":
		return a.metric(v.Get("metric").Need(), !inverted)
	case "dimension", "lexicographic":
		return tree.Sort(a.sortValue(v.Get("dimension").Or(a.dimensions[0].name), v.Get("ordering")), inverted)
	}
	v.Unsupported()
	return nil
}
