package ingest

import (
	"cmp"
	"slices"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

var (
	textType, listType = types.Of(types.Text), types.ArrayOf(types.Of(types.Text))
	// storedKinds holds the kind of each type that holds one exactly.
	storedKinds = map[types.Type]tree.Kind{
		types.Of(types.Int8): tree.Long, types.Of(types.Float4): tree.Float, types.Of(types.Float8): tree.Double,
		textType: tree.String, listType: tree.Strings, types.Of(types.Timestamptz): tree.Instant,
	}
)

func dataSourceOf(schema spec.Value) catalog.Name {
	return catalog.Name{Schema: catalog.Public, Name: nameOf(schema.Get("dataSource").Need())}
}

func nameOf(v spec.Value) string {
	if n := len(v.Text()); n == 0 || n > parse.MaxNameBytes {
		v.Fail("must have 1 to %d bytes", parse.MaxNameBytes)
	}
	return v.Text()
}

// fieldOf returns the place of a column, or -1. The table may be nil.
func fieldOf(r *catalog.Relation, column string) int {
	if r == nil {
		return -1
	}
	if column == catalog.TimeColumn {
		return r.TimeField()
	}
	return slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Name == column })
}

// partitionPeriods holds the partitions of a new table for the usual time chunks.
var partitionPeriods = map[string]catalog.Period{
	"PT1H": catalog.Hour, "P1W": catalog.Week, "P1M": catalog.Month, "P3M": catalog.Month, "P1Y": catalog.Year, "": catalog.Year,
}

// definitions returns the statements that give a table, which may be nil, all its columns and indexes.
func (s *shape) definitions(r *catalog.Relation, name *ast.RangeVar, indexed []string) (statements []tree.Node, timeColumn string, err error) {
	if r != nil && (r.Table == nil || r.TimeField() < 0) {
		return nil, "", sqlerr.New(sqlerr.WrongObjectType, "%q exists, and is not a table with a time column", name.Relname)
	}
	var columns []tree.Node
	alter := &ast.AlterTableStmt{Relation: name, Objtype: ast.ObjectType_OBJECT_TABLE}
	change := func(c *ast.AlterTableCmd) {
		alter.Cmds = append(alter.Cmds, &ast.Node{Node: &ast.Node_AlterTableCmd{AlterTableCmd: c}})
	}
	for i, column := range s.names {
		at, kind := fieldOf(r, column), s.kinds[i]
		if at < 0 {
			columns = append(columns, tree.ColumnDef(column, kind))
			change(&ast.AlterTableCmd{Subtype: ast.AlterTableType_AT_AddColumn, Def: columns[len(columns)-1]})
			continue
		}
		switch held := r.Columns[at].Type; {
		case held.IsText() && kind == tree.Strings, held.ID == types.Int8 && kind == tree.Double && slices.Contains(s.loose, column):
			change(&ast.AlterTableCmd{Subtype: ast.AlterTableType_AT_AlterColumnType, Name: column}) // with no type, it is loosened
		case held.IsInteger() && (kind == tree.Double || kind == tree.Float):
			return nil, "", sqlerr.New(sqlerr.DatatypeMismatch, "column %q is of type %s, which would round the input's %s values", column, held.Name(), kind)
		}
	}
	if timeColumn = catalog.TimeColumn; r == nil {
		period := cmp.Or(partitionPeriods[s.chunks.Period], catalog.Day)
		statements = append(statements, tree.CreateTable(name, columns, "time_column", timeColumn, "partition_by", string(period)))
	} else if timeColumn = r.Columns[r.TimeField()].Name; alter.Cmds != nil {
		statements = append(statements, &ast.Node{Node: &ast.Node_AlterTableStmt{AlterTableStmt: alter}})
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(indexed))) {
		if r == nil || !slices.ContainsFunc(r.Table.Indexes, func(index catalog.Index) bool { return slices.Equal(index.Fields, []int{fieldOf(r, key)}) }) {
			statements = append(statements, joinIndex(name, key))
		}
	}
	return statements, timeColumn, nil
}

func joinIndex(name *ast.RangeVar, column string) tree.Node {
	key := &ast.IndexElem{Name: column, Ordering: ast.SortByDir_SORTBY_DEFAULT, NullsOrdering: ast.SortByNulls_SORTBY_NULLS_DEFAULT}
	n := &ast.IndexStmt{Relation: name, AccessMethod: "hash", IndexParams: []tree.Node{{Node: &ast.Node_IndexElem{IndexElem: key}}}}
	return &ast.Node{Node: &ast.Node_IndexStmt{IndexStmt: n}}
}

// query returns the table's rows for the input.
func (s *shape) query() *ast.SelectStmt {
	query := tree.Select(s.values, inputRows(), s.kept)
	query.GroupClause = tree.Positions(s.keys)
	return query
}

// insert adds rows that have the shape's columns.
func (s *shape) insert(name *ast.RangeVar, timeColumn string, rows *ast.SelectStmt) tree.Node {
	insert := &ast.InsertStmt{Relation: name, SelectStmt: tree.Statement(rows), Override: ast.OverridingKind_OVERRIDING_NOT_SET}
	for _, column := range append([]string{timeColumn}, s.names[1:]...) {
		insert.Cols = append(insert.Cols, pgquery.MakeResTargetNodeWithName(column, -1))
	}
	return &ast.Node{Node: &ast.Node_InsertStmt{InsertStmt: insert}}
}
