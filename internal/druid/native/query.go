// Package native owns Druid's native queries. Each becomes one parse tree, and so
// gets the plan that the same question in SQL would.
package native

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/encode"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types/joda"
)

// The types of query.
const (
	scan            = "scan"
	timeseries      = "timeseries"
	topN            = "topN"
	groupBy         = "groupBy"
	timeBoundary    = "timeBoundary"
	segmentMetadata = "segmentMetadata"
)

// A Query is a native query that is ready to run.
type Query struct {
	kind      string
	statement *ast.SelectStmt
	// names are those of the statement's columns, after the bucket's start if it has one.
	names []string
	zone  *time.Location // in which that start is printed
	// reply returns the Receiver that writes the rows.
	reply func(encode.Stream) engine.Receiver
}

// Compile translates a request, over the tables that find gives.
func Compile(request spec.Value, find func(catalog.Name) *catalog.Relation) (*Query, error) {
	all := NewScope()
	q := (&compiler{find: find, size: all.size}).query(request)
	request.Check(all.Err())
	return q, request.Err()
}

// Tree returns the statement, which is to be bound by Druid's rules and in UTC.
func (q *Query) Tree() tree.Node { return tree.Statement(q.statement) }

// Reply returns the Receiver that writes the statement's rows as Druid's reply.
func (q *Query) Reply(out io.Writer) engine.Receiver { return q.reply(encode.Stream{Out: out}) }

func (c *compiler) query(v spec.Value) *Query {
	q := &Query{kind: v.Get("queryType").Need().Text(), zone: time.UTC}
	if !slices.Contains([]string{scan, timeseries, topN, groupBy, timeBoundary, segmentMetadata}, q.kind) {
		v.Get("queryType").Unsupported()
		return q
	}
	v.Get("context").Refuse("bySegment", "grandTotal", "resultAsArray", "serializeDateTimeAsLong", "timestampResultField")
	var intervals []joda.Interval
	if given := v.Get("intervals"); given.Exists() || q.kind != timeBoundary && q.kind != segmentMetadata {
		intervals = append([]joda.Interval{}, IntervalsOf(given.Need())...)
	}
	s := c.source(v.Get("dataSource"), intervals)
	s.defineVirtual(v.Get("virtualColumns").List())
	s.where = tree.And(s.where, s.Filter(v.Get("filter")))
	switch q.kind {
	case scan:
		q.scan(v, s)
	case timeBoundary:
		q.boundary(v, s)
	case segmentMetadata:
		q.metadata(v, s)
	default:
		c.aggregate(q, v, s, intervals)
	}
	return q
}

// limit applies the fields limit and offset. As in Druid, a limit of 0 is none.
func limit(s *ast.SelectStmt, v spec.Value) {
	if n := v.Get("limit").Count(); n > 0 {
		s.LimitCount = tree.Int(n)
	}
	if n := v.Get("offset").Count(); n > 0 {
		s.LimitOffset = tree.Int(n)
	}
}

func isDescending(direction spec.Value) bool {
	text := strings.ToLower(direction.Or("asc").Text())
	if !slices.Contains([]string{"asc", "ascending", "desc", "descending"}, text) {
		direction.Fail("must be ascending or descending")
	}
	return strings.HasPrefix(text, "desc")
}

func (q *Query) scan(v spec.Value, s *source) {
	v.Refuse("legacy")
	if q.names = v.Get("columns").Texts(); len(q.names) == 0 {
		q.names = s.names()
	}
	q.statement = s.pick(q.names)
	for _, key := range v.Get("orderBy").List() {
		value := tree.Coalesce(s.Column(key.Get("columnName").Need().Text())) // a bare number would be a position
		q.statement.SortClause = append(q.statement.SortClause, tree.Sort(value, isDescending(key.Get("order"))))
	}
	if order := v.Get("order").Or("none"); !strings.EqualFold(order.Text(), "none") && q.statement.SortClause == nil {
		q.statement.SortClause = []tree.Node{tree.Sort(s.time(), isDescending(order))}
	}
	limit(q.statement, v)
	format := v.Get("resultFormat").Or("list")
	if format.Text() != "list" && format.Text() != "compactedList" {
		format.Unsupported()
	}
	batchSize := v.Get("batchSize").Count()
	if batchSize == 0 {
		batchSize = 20480
	}
	q.reply = func(out encode.Stream) engine.Receiver {
		return &scanReply{reply: newReply(out, q, format.Text() == "list"), batchSize: batchSize}
	}
}

func (q *Query) boundary(v spec.Value, s *source) {
	var ends []tree.Node
	for _, end := range []string{"min", "max"} {
		if bound := v.Get("bound").Text(); bound == "" || bound == end+"Time" {
			q.names, ends = append(q.names, end+"Time"), append(ends, tree.Call(end, s.time()))
		}
	}
	if ends == nil {
		v.Get("bound").Fail("must be minTime or maxTime")
		return
	}
	q.statement = tree.Select(append([]tree.Node{ends[0]}, ends...), s.from, s.where)
	q.statement.HavingClause = tree.Not(tree.IsNull(ends[0]))
	q.reply = q.bucketReply
}
