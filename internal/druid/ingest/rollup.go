package ingest

import (
	"math"
	"slices"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/native"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types/joda"
)

// rollUp returns the query of fresh that is to be inserted. Under rollup it first moves the
// stored rows of the same keys there, so that the table does not depend on how messages are batched.
func (s *shape) rollUp(in *engine.Ingestion, table *catalog.Relation, fresh *collected) (*ast.SelectStmt, error) {
	values := make([]tree.Node, len(s.names))
	exact := true // or else a stored value might not come back as it is
	for i, name := range s.names {
		values[i] = tree.Ref("input", tree.Output(i))
		exact = exact && storedKinds[table.Columns[fieldOf(table, name)].Type] == s.kinds[i]
	}
	if s.keys == 0 || !exact || fresh.rows.Len == 0 {
		return tree.Select(values, inputRows(), nil), nil
	}
	before := fresh.rows.Len
	if err := run(in, s.takeStored(table, fresh), fresh.table(), fresh); err != nil || fresh.rows.Len == before {
		return tree.Select(values, inputRows(), nil), err
	}
	for i, metric := range s.metrics {
		values[s.keys+i] = metric.Again(values[s.keys+i])
	}
	query := tree.Select(values, inputRows(), nil)
	query.GroupClause = tree.Positions(s.keys)
	return query, nil
}

// takeStored deletes and returns the rows that have the keys of fresh ones, and nothing in other columns.
func (s *shape) takeStored(table *catalog.Relation, fresh *collected) tree.Node {
	span := joda.Interval{Start: math.MaxInt64, End: math.MinInt64}
	for row := range fresh.rows.Len {
		t := fresh.rows.Columns[0].Value(row).Int
		span.Start, span.End = min(span.Start, t), max(span.End, t+joda.Milli)
	}
	stored := func(field int) tree.Node { return tree.Ref("stored", table.Columns[field].Name) }
	conditions := []tree.Node{native.Within(stored(table.TimeField()), []joda.Interval{span})}
	n := &ast.DeleteStmt{Relation: tree.Name(table.Name.Schema, table.Name.Name), UsingClause: []tree.Node{inputRows()}}
	n.Relation.Alias, n.ReturningClause = &ast.Alias{Aliasname: "stored"}, new(ast.ReturningClause)
	var fields []int
	for i, name := range s.names {
		fields = append(fields, fieldOf(table, name))
		n.ReturningClause.Exprs = append(n.ReturningClause.Exprs, pgquery.MakeResTargetNodeWithVal(stored(fields[i]), -1))
		if i < s.keys {
			same := tree.Op(stored(fields[i]), "=", tree.Ref("input", tree.Output(i)))
			if i > 0 {
				same.GetAExpr().Kind = ast.A_Expr_Kind_AEXPR_NOT_DISTINCT
			}
			conditions = append(conditions, same)
		}
	}
	for field := range table.Columns {
		if !slices.Contains(fields, field) {
			conditions = append(conditions, tree.IsNull(stored(field)))
		}
	}
	n.WhereClause = tree.And(conditions...)
	return &ast.Node{Node: &ast.Node_DeleteStmt{DeleteStmt: n}}
}
