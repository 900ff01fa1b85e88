package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// CopyTo writes a query's rows to a file, or with no Path to the client.
type CopyTo struct {
	Query   *Query
	Path    string
	Format  string // empty if the statement names none
	Options []format.Option
	// Partition lists the fields that name folders, by which the Query is sorted first.
	Partition []int
}

func (b *binder) copy(n *ast.CopyStmt) (Statement, error) {
	if err := refuse(-1, feature{n.IsProgram, "COPY with PROGRAM"}, feature{n.WhereClause != nil, "COPY with WHERE"}); err != nil {
		return nil, err
	}
	var request format.Request
	if n.Filename != "" {
		request.Paths = []string{n.Filename}
	}
	var partitionBy *format.Option
	for _, option := range options(n.Options) {
		switch {
		case option.Name == "partition_by" && !n.IsFrom && n.Filename != "" && partitionBy == nil:
			partitionBy = &option
		case option.Name == "freeze" && n.IsFrom: // no row ever needs freezing later
			if _, err := option.Bool(); err != nil {
				return nil, err
			}
		case option.Name != "format":
			request.Options = append(request.Options, option)
		case request.Format != "":
			return nil, sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(option.Position - 1)
		case len(option.Values) != 1:
			return nil, sqlerr.New(sqlerr.SyntaxError, "format requires a parameter").At(option.Position - 1)
		default:
			request.Format = strings.ToLower(option.Values[0])
		}
	}
	if n.IsFrom {
		return b.copyFrom(n, request)
	}
	r, err := b.copiedRows(n)
	if err != nil {
		return nil, err
	}
	s := &CopyTo{Path: n.Filename, Format: request.Format, Options: request.Options}
	if partitionBy != nil {
		if s.Partition, err = partitionFields(r.columns, partitionBy.Values); err != nil {
			return nil, sqlerr.From(err).At(partitionBy.Position - 1)
		}
		r = b.sortedFirstBy(r, s.Partition)
	}
	s.Query, err = b.output(r)
	return s, err
}

func partitionFields(columns []column, names []string) (fields []int, _ error) {
	for _, name := range names {
		switch found := matchName(columns, name); {
		case len(found) == 0:
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, name).Suggest(name, columnNames(columns))
		case len(found) > 1:
			return nil, sqlerr.New(sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
		case slices.Contains(fields, found[0]):
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
		case columns[found[0]].value.Type.NeedsKey():
			return nil, sqlerr.Unsupported("partition_by a column of type %s", columns[found[0]].value.Type)
		default:
			fields = append(fields, found[0])
		}
	}
	if len(fields) == 0 || len(fields) == len(columns) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "partition_by must list some of the columns, and leave some for the files")
	}
	return fields, nil
}

// sortedFirstBy keeps a result's own order among rows that agree in some fields.
func (b *binder) sortedFirstBy(r *result, fields []int) *result {
	var order []plan.SortKey
	for _, field := range fields {
		order = append(order, plan.SortKey{Column: r.columns[field].value.AsColumn()})
	}
	input := r.node
	if r.sorted != nil {
		input, order = r.sorted, append(order, r.order...)
	}
	return &result{node: b.pick(sortBy(input, order), r.node.Columns()), columns: r.columns}
}

func (b *binder) copyFrom(n *ast.CopyStmt, request format.Request) (Statement, error) {
	t, err := b.writeTarget(n.Relation, n.Attlist)
	if err != nil {
		return nil, err
	}
	if len(t.fields) == 0 {
		return nil, sqlerr.Unsupported("COPY into a table with no columns")
	}
	request.Target = fields(t.chosen(storedColumns(t.relation)))
	for i, field := range t.fields {
		request.Target[i].Type = inputType(t.relation.Columns[field])
	}
	r, err := b.readFiles(request, cmp.Or(fileStem(n.Filename), "input"))
	if err != nil {
		return nil, err
	}
	return b.write(t, "COPY", nil, nil, func(*scope) (*edit, error) { return b.complete(t, newRows{result: r}) })
}

func (b *binder) copiedRows(n *ast.CopyStmt) (*result, error) {
	if query := n.Query.GetSelectStmt(); query != nil {
		return b.query(nil, query)
	} else if n.Query != nil {
		return nil, sqlerr.Unsupported("COPY of a statement that writes")
	}
	if system := b.findSystem(n.Relation); system != nil && len(n.Attlist) == 0 && b.findRelation(n.Relation) == nil {
		return b.readSystem(b.systemName(n.Relation), system, n.Relation.Relname), nil
	}
	t, err := b.target(n.Relation, n.Attlist)
	if err != nil {
		return nil, err
	}
	if t.relation.Table == nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `cannot copy from view "%s"`, n.Relation.Relname).
			WithHint("Try the COPY (SELECT ...) TO variant.").At(int(n.Relation.Location))
	}
	r, err := b.readRelation(t.relation, n.Relation.Relname)
	if err != nil {
		return nil, err
	}
	return &result{node: r.node, columns: t.chosen(r.columns)}, nil
}

// chosen returns the listed ones among a value for each of the relation's columns.
func (t *target) chosen(all []column) []column {
	columns := make([]column, len(t.fields))
	for i, field := range t.fields {
		columns[i] = all[field]
	}
	return columns
}
