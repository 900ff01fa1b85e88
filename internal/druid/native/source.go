package native

import (
	"slices"
	"strconv"
	"strings"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A source is the rows of a FROM item that meet a condition.
type source struct {
	Scope
	from, where tree.Node
}

// pick selects some of the columns.
func (s *source) pick(names []string) *ast.SelectStmt {
	return tree.Select(s.values(names), s.from, s.where)
}

// A compiler turns one request into a parse tree.
type compiler struct {
	find    func(catalog.Name) *catalog.Relation
	size    *int
	aliases int
}

func (c *compiler) alias() string {
	c.aliases++
	return "t" + strconv.Itoa(c.aliases)
}

// outputs returns the source whose columns are those that tree.Select has named.
func (c *compiler) outputs(from tree.Node, alias string, names []string) *source {
	s := &source{Scope: Scope{size: c.size}, from: from}
	for i, name := range names {
		s.columns = append(s.columns, column{name: name, value: tree.Ref(alias, tree.Output(i))})
	}
	return s
}

func (c *compiler) subquery(q *ast.SelectStmt, names []string) *source {
	alias := c.alias()
	return c.outputs(tree.Subquery(q, alias), alias, names)
}

// settled returns a source that has met its condition before any join.
func (c *compiler) settled(s *source) *source {
	if s.where == nil {
		return s
	}
	return c.subquery(s.pick(s.names()), s.names())
}

// source reads a datasource. Unless intervals is nil, it restricts the rows that have
// a time; in a join, those of the leftmost source.
func (c *compiler) source(v spec.Value, intervals []joda.Interval) (s *source) {
	switch {
	case !v.Need().IsObject():
		s = c.table(v, catalog.Public)
	case v.Type() == "table", v.Type() == "globalTable":
		s = c.table(v.Get("name"), catalog.Public)
	case v.Type() == "lookup":
		s = c.table(v.Get("lookup"), catalog.Lookups)
	case v.Type() == "inline":
		s = c.inline(v)
	case v.Type() == "query":
		s = c.nested(v.Get("query").Need())
	case v.Type() == "union":
		return c.union(v.Get("dataSources"), intervals)
	case v.Type() == "join":
		return c.join(v, intervals)
	default:
		v.Unsupported()
		return &source{Scope: Scope{size: c.size}}
	}
	if intervals != nil && s.Has(catalog.TimeColumn) {
		s.where = tree.And(s.where, Within(s.time(), intervals))
	}
	return s
}

func (c *compiler) table(v spec.Value, schema string) *source {
	name, alias := v.Need().Text(), c.alias()
	s := &source{Scope: Scope{size: c.size}}
	r := c.find(catalog.Name{Schema: schema, Name: name})
	if other, rest, dotted := strings.Cut(name, "."); r == nil && dotted && schema == catalog.Public {
		r = c.find(catalog.Name{Schema: other, Name: rest})
	}
	if r == nil {
		v.Check(sqlerr.New(sqlerr.UndefinedTable, "datasource %q does not exist", name))
		return s
	}
	s.from = tree.Table(r.Name.Schema, r.Name.Name, alias)
	for field, stored := range r.Columns {
		t := catalog.DruidTypeOf(stored.Type)
		col := column{name: r.DruidName(field), value: tree.Ref(alias, r.DruidName(field))}
		switch t.SQL {
		case "TIMESTAMP", "DATE":
			col.value, col.kind = tree.Millis(col.value), tree.Long
		case "BOOLEAN", "ARRAY":
		default:
			col.kind = tree.Kind(t.Native)
		}
		s.columns = append(s.columns, col)
	}
	return s
}

// inline holds its values as text, and casts each column as a whole.
func (c *compiler) inline(v spec.Value) *source {
	names, declared := v.Get("columnNames").Need().Texts(), v.Get("columnTypes").List()
	if len(names) == 0 || len(declared) != 0 && len(declared) != len(names) {
		v.Fail("of type inline must have columnNames, and as many columnTypes if any")
		return &source{Scope: Scope{size: c.size}}
	}
	values, kinds := new(ast.SelectStmt), make([]tree.Kind, len(names))
	for _, row := range v.Get("rows").Need().List() {
		cells := row.List()
		if len(cells) != len(names) {
			row.Fail("must each have %d values", len(names))
			continue
		}
		for i, cell := range cells {
			kinds[i] = widest(kinds[i], kindOfValue(cell))
		}
		values.ValuesLists = append(values.ValuesLists, pgquery.MakeListNode(each(cells, textOrNull)))
	}
	if values.ValuesLists == nil {
		values.ValuesLists, values.LimitCount = []tree.Node{pgquery.MakeListNode(slices.Repeat([]tree.Node{tree.Null()}, len(names)))}, tree.Int(0)
	}
	alias := c.alias()
	s := &source{Scope: Scope{size: c.size}, from: tree.Subquery(values, alias)}
	for i, name := range names {
		if len(declared) > 0 && declared[i].Exists() {
			kinds[i] = KindOf(declared[i])
		}
		s.columns = append(s.columns, column{name: name, value: tree.Cast(tree.Ref(alias, "column"+strconv.Itoa(i+1)), kinds[i]), kind: kinds[i]})
	}
	return s
}

func kindOfValue(v spec.Value) tree.Kind {
	switch {
	case !v.Exists():
		return ""
	case !v.IsNumber():
		return tree.String
	case strings.ContainsAny(v.Text(), ".eE"):
		return tree.Double
	}
	return tree.Long
}

// widest returns the kind that holds the values of two.
func widest(a, b tree.Kind) tree.Kind {
	switch {
	case a == b || b == "":
		return a
	case a == "":
		return b
	case a == tree.String || b == tree.String:
		return tree.String
	}
	return tree.Double
}

func (c *compiler) nested(v spec.Value) *source {
	q := c.query(v)
	if q.kind == timeBoundary || q.kind == segmentMetadata {
		v.Check(sqlerr.Unsupported("a %s query as a datasource", q.kind))
	}
	if q.kind == scan {
		return c.subquery(q.statement, q.names)
	}
	s := c.subquery(q.statement, append([]string{catalog.TimeColumn}, q.names...))
	s.columns[0].value = tree.Millis(s.columns[0].value)
	return s
}

func (c *compiler) union(v spec.Value, intervals []joda.Interval) *source {
	parts := each(v.List(), func(part spec.Value) *source { return c.source(part, intervals) })
	var names []string
	kinds := map[string]tree.Kind{}
	for _, part := range parts {
		for _, col := range part.columns {
			if _, seen := kinds[col.name]; !seen {
				names = append(names, col.name)
			}
			kinds[col.name] = widest(kinds[col.name], col.kind)
		}
	}
	var all *ast.SelectStmt
	for _, part := range parts {
		next := tree.Select(each(names, func(name string) tree.Node {
			if !part.Has(name) {
				return tree.Cast(tree.Null(), kinds[name])
			}
			return tree.Cast(part.Column(name), kinds[name])
		}), part.from, part.where)
		if all != nil {
			next = &ast.SelectStmt{Op: ast.SetOperation_SETOP_UNION, All: true, Larg: all, Rarg: next}
		}
		all = next
	}
	if all == nil {
		v.Fail("must name a datasource")
	}
	return c.subquery(all, names)
}

var joinTypes = map[string]ast.JoinType{
	"INNER": ast.JoinType_JOIN_INNER, "LEFT": ast.JoinType_JOIN_LEFT, "RIGHT": ast.JoinType_JOIN_RIGHT, "FULL": ast.JoinType_JOIN_FULL,
}

func (c *compiler) join(v spec.Value, intervals []joda.Interval) *source {
	kind, known := joinTypes[strings.ToUpper(v.Get("joinType").Need().Text())]
	if !known {
		v.Get("joinType").Unsupported()
	}
	left, right := c.source(v.Get("left"), intervals), c.settled(c.source(v.Get("right"), nil))
	if filter := left.Filter(v.Get("leftFilter")); filter != nil {
		left.where = tree.And(left.where, filter)
	}
	if kind == ast.JoinType_JOIN_RIGHT || kind == ast.JoinType_JOIN_FULL {
		left = c.settled(left)
	}
	prefix := v.Get("rightPrefix").Need().Text()
	if strings.HasPrefix(catalog.TimeColumn, prefix) {
		v.Get("rightPrefix").Fail("must not be empty, __time or a start of it")
	}
	left.columns = slices.DeleteFunc(left.columns, func(col column) bool { return strings.HasPrefix(col.name, prefix) && col.name != prefix })
	for _, col := range right.columns {
		col.name = prefix + col.name
		left.columns = append(left.columns, col)
	}
	left.from = pgquery.MakeJoinExprNode(kind, left.from, right.from, left.parse(v.Get("condition")).condition())
	return left
}
