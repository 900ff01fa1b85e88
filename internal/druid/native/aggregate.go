package native

import (
	"slices"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/types/joda"
)

// An aggregation is a timeseries, topN or groupBy query as it is built.
type aggregation struct {
	*compiler
	request     spec.Value
	intervals   []joda.Interval
	granularity Granularity
	dimensions  []dimension
	aggregators []Aggregator

	// groups has the outputs so far, and __time. Its rows start at bucket.
	groups *source
	bucket tree.Node
	// subtotal numbers each row's set in subtotalsSpec, if there is one.
	subtotal tree.Node
}

func (c *compiler) aggregate(q *Query, v spec.Value, s *source, intervals []joda.Interval) {
	a := &aggregation{compiler: c, request: v, intervals: intervals, granularity: GranularityOf(v.Get("granularity").Or("all"))}
	switch q.kind {
	case topN:
		a.dimensions = []dimension{s.dimension(v.Get("dimension"))}
	case groupBy:
		a.dimensions = each(v.Get("dimensions").List(), s.dimension)
	}
	a.aggregators = each(v.Get("aggregations").List(), s.Aggregator)
	posts := v.Get("postAggregations").List()
	q.names = slices.Concat(
		each(a.dimensions, func(d dimension) string { return d.name }),
		each(a.aggregators, func(a Aggregator) string { return a.Name }),
		each(posts, func(post spec.Value) string { return post.Get("name").Need().Text() }))
	for i, name := range q.names {
		if slices.Index(q.names, name) < i || name == catalog.TimeColumn {
			v.Fail("has more than one output named %q", name)
		}
	}
	a.group(s, q.kind, q.names[:len(q.names)-len(posts)])
	a.groups.Define(catalog.TimeColumn, func() tree.Node { return tree.Millis(a.bucket) })
	a.groups.awaited = map[string]func(){}
	for _, post := range posts {
		a.groups.awaited[post.Get("name").Text()] = func() { post.Fail("use %q before it is defined", post.Get("name").Text()) }
	}
	for _, post := range posts {
		a.groups.Define(post.Get("name").Text(), func() tree.Node { return a.groups.postAggregator(post) })
		delete(a.groups.awaited, post.Get("name").Text())
	}
	q.statement = tree.Select(append([]tree.Node{a.bucket}, a.groups.values(q.names)...), a.groups.from, a.groups.where)
	switch q.kind {
	case timeseries:
		q.statement.SortClause = a.byTime(v.Get("descending").Bool())
		limit(q.statement, v)
	case topN:
		q.statement = a.top(q.statement)
	case groupBy:
		q.statement.WhereClause = a.groups.having(v.Get("having"))
		a.orderGroups(q.statement)
	}
	q.zone, q.reply = a.granularity.zone, q.bucketReply
}

// group computes the dimensions and aggregators, which have the given names.
func (a *aggregation) group(s *source, kind string, names []string) {
	values := each(a.dimensions, func(d dimension) tree.Node { return d.key })
	for _, aggregator := range a.aggregators {
		values = append(values, aggregator.Value)
	}
	bucketed, keys := a.granularity.Period != "", tree.Positions(len(a.dimensions))
	skipsEmpty := a.request.Get("context").Get("skipEmptyBuckets").Bool()
	sets, subtotal := a.subtotals(values)
	if sets != nil {
		keys = []tree.Node{sets}
	}
	start := tree.CountRows() // there must be one row, even with no aggregator
	if bucketed {
		start, keys = a.granularity.Floor(s.time()), append(keys, tree.Int(len(names)+1))
	}
	grouped := tree.Select(append(values, start, subtotal), s.from, s.where)
	if grouped.GroupClause = keys; kind == timeseries && skipsEmpty && !bucketed {
		grouped.HavingClause = tree.Op(start, ">", tree.Int(0))
	}
	alias := a.alias()
	a.groups, a.bucket = a.outputs(tree.Subquery(grouped, alias), alias, names), tree.Ref(alias, tree.Output(len(names)))
	if sets != nil {
		a.subtotal = tree.Ref(alias, tree.Output(len(names)+1))
	}
	for i, d := range a.dimensions {
		a.groups.columns[i].value = tree.Cast(a.groups.columns[i].value, d.kind)
	}
	switch {
	case !bucketed && len(a.intervals) == 0:
		a.bucket = Instant(0)
	case !bucketed:
		a.bucket = Instant(a.intervals[0].Start)
	case kind == timeseries && !skipsEmpty && a.granularity.Period != finest:
		a.fillGaps(grouped, names)
	}
}

// subtotals reads subtotalsSpec, and returns its grouping sets and their numbering.
func (a *aggregation) subtotals(values []tree.Node) (sets, number tree.Node) {
	lists, n := a.request.Get("subtotalsSpec").List(), len(a.dimensions)
	if len(lists) == 0 || n == 0 {
		return nil, tree.Int(0)
	}
	set := func(kind ast.GroupingSetKind, content []tree.Node) tree.Node {
		return &ast.Node{Node: &ast.Node_GroupingSet{GroupingSet: &ast.GroupingSet{Kind: kind, Content: content}}}
	}
	var members, numbers []tree.Node
	for i, list := range lists {
		var keys []tree.Node
		absent := int64(1)<<min(n, 62) - 1
		for _, name := range list.Texts() {
			at := slices.IndexFunc(a.dimensions, func(d dimension) bool { return d.name == name })
			if at < 0 {
				list.Fail("names %q, which is no dimension", name)
				break
			}
			keys, absent = append(keys, tree.Int(at+1)), absent&^(1<<(n-1-at))
		}
		member := set(ast.GroupingSetKind_GROUPING_SET_EMPTY, nil)
		if keys != nil {
			member = &ast.Node{Node: &ast.Node_RowExpr{RowExpr: &ast.RowExpr{Args: keys, RowFormat: ast.CoercionForm_COERCE_IMPLICIT_CAST}}}
		}
		members, numbers = append(members, member), append(numbers, tree.Int(absent), tree.Int(i))
	}
	for i := range n { // SQL lets a query show only what some set groups by
		if !slices.ContainsFunc(lists, func(list spec.Value) bool { return slices.Contains(list.Texts(), a.dimensions[i].name) }) {
			values[i] = tree.Null()
			for j := 0; j < len(numbers); j += 2 {
				numbers[j] = tree.Op(numbers[j], "-", tree.Int(int64(1)<<(n-1-i)))
			}
		}
	}
	return set(ast.GroupingSetKind_GROUPING_SET_SETS, members), tree.Case(mask(values[:n]), numbers...)
}

// mask gives a bit for each key that a row is not grouped by, the last one lowest.
func mask(keys []tree.Node) tree.Node {
	sum := tree.Int(0)
	for _, key := range keys {
		if sum = tree.Op(sum, "*", tree.Int(2)); !key.GetAConst().GetIsnull() {
			sum = tree.Op(sum, "+", &ast.Node{Node: &ast.Node_GroupingFunc{GroupingFunc: &ast.GroupingFunc{Args: []tree.Node{key}}}})
		}
	}
	return sum
}

// fillGaps adds the empty buckets between the first and the last that have rows:
//
//	WITH g AS (grouped)
//	SELECT … FROM (SELECT unnest(buckets(min(start), max(start))) FROM g) b LEFT JOIN g ON …
func (a *aggregation) fillGaps(grouped *ast.SelectStmt, names []string) {
	g, b := a.alias(), a.alias()
	start := tree.Ref(g, tree.Output(len(names)))
	ends := tree.Select([]tree.Node{tree.Call("min", start), tree.Call("max", start)}, tree.Table("", g, g), nil)
	starts := tree.Call("unnest", a.granularity.call("time buckets", tree.Ref(tree.Output(0)), tree.Ref(tree.Output(1))))
	buckets, bucket := tree.Select([]tree.Node{starts}, tree.Subquery(ends, a.alias()), nil), tree.Ref(b, tree.Output(0))

	joined := a.outputs(pgquery.MakeJoinExprNode(ast.JoinType_JOIN_LEFT, tree.Subquery(buckets, b), tree.Table("", g, g), tree.Op(bucket, "=", start)), g, names)
	values := joined.values(names)
	for i, aggregator := range a.aggregators {
		if aggregator.counts {
			values[i] = tree.Coalesce(values[i], tree.Int(0))
		}
	}
	touched := each(a.intervals, func(i joda.Interval) joda.Interval {
		return joda.Interval{Start: a.granularity.Grain.Bucket(max(i.Start, earliest)).Start, End: i.End}
	})
	filled := tree.Select(append(values, bucket), joined.from, tree.Or(tree.Not(tree.IsNull(start)), Within(bucket, touched)))
	shared := &ast.CommonTableExpr{Ctename: g, Ctequery: tree.Statement(grouped), Ctematerialized: ast.CTEMaterialize_CTEMaterializeAlways}
	filled.WithClause = &ast.WithClause{Ctes: []tree.Node{{Node: &ast.Node_CommonTableExpr{CommonTableExpr: shared}}}}
	alias := a.alias()
	a.groups, a.bucket = a.outputs(tree.Subquery(filled, alias), alias, names), tree.Ref(alias, tree.Output(len(names)))
}
