package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A source is a bound FROM clause or a part of one.
type source struct {
	node      plan.Node
	relations []*relation
}

func (b *binder) from(s *scope, items []*ast.Node) (source, error) {
	all := source{node: plan.OneRow()}
	for i, node := range items {
		item, err := b.fromItem(s.seeing(all.relations), node)
		if err != nil {
			return source{}, err
		}
		if err := checkNamesDiffer(all.relations, item.relations); err != nil {
			return source{}, err
		}
		all.relations = append(all.relations, item.relations...)
		if i == 0 {
			all.node = item.node
		} else {
			all.node = &plan.Join{Kind: plan.InnerJoin, Left: all.node, Right: item.node}
		}
	}
	return all, nil
}

// fromItem binds one item. Its scope has what a lateral reference may read.
func (b *binder) fromItem(s *scope, node *ast.Node) (source, error) {
	defer b.ascend()
	if err := b.descend(); err != nil {
		return source{}, err
	}
	switch n := node.Node.(type) {
	case *ast.Node_RangeVar:
		item, err := b.fromName(s, n.RangeVar)
		return item, placed(err, int(n.RangeVar.Location))
	case *ast.Node_JoinExpr:
		return b.join(s, n.JoinExpr)
	case *ast.Node_RangeSubselect:
		return b.fromSubquery(s, n.RangeSubselect)
	case *ast.Node_RangeFunction:
		return b.fromFunctions(s, n.RangeFunction)
	}
	return source{}, unsupportedNode(node)
}

func (b *binder) fromSubquery(s *scope, n *ast.RangeSubselect) (source, error) {
	if !n.Lateral {
		s = s.seeing(nil)
	}
	before := b.tables
	r, err := b.subselect(s, n.Subquery)
	if err == nil && b.tables == before {
		err = b.countTable(-1) // it reads none, and so is one
	}
	if err != nil {
		return source{}, err
	}
	return b.offer(s, r, &relation{}, n.Alias)
}

// offer makes a result's columns those of a relation, under an alias if there is one.
func (b *binder) offer(s *scope, r *result, as *relation, alias *ast.Alias) (source, error) {
	if alias != nil {
		as.hidden, as.name, as.schema, as.path = as.name, alias.Aliasname, "", ""
	}
	var err error
	if as.columns, err = rename(r.columns, texts(alias.GetColnames()), "table", as.name); err != nil {
		return source{}, err
	}
	for i, c := range as.columns {
		if name := qualify(as.name, c.name); c.value.Op == expr.OpColumn && c.value.Name != name {
			as.columns[i].value = expr.Column{ID: c.value.Column, Name: name, Type: c.value.Type}.Ref()
		}
	}
	return source{node: r.node, relations: []*relation{b.register(s, as)}}, nil
}

// register makes a relation and its columns belong to the level.
func (b *binder) register(s *scope, r *relation) *relation {
	r.level = s.level
	s.level.relations = append(s.level.relations, r)
	for _, c := range r.columns {
		if c.value.Op == expr.OpColumn {
			b.origins[c.value.Column] = origin{s.level, inputRole}
		}
	}
	return r
}

// qualify names a column for EXPLAIN and for errors.
func qualify(relation, name string) string {
	if relation == "" || relation == name {
		return name
	}
	return relation + "." + name
}

// rename returns a copy of a query's columns, whose first ones take the aliases.
// From there on, their types are settled.
func rename(columns []column, aliases []string, kind, name string) ([]column, error) {
	if len(aliases) > len(columns) {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, `%s "%s" has %d columns available but %d columns specified`, kind, name, len(columns), len(aliases))
	}
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].literal = nil
		if i < len(aliases) {
			use(columns[i])
			columns[i].name, columns[i].fromFile = aliases[i], false
		}
	}
	return columns, nil
}

func checkNamesDiffer(left, right []*relation) error {
	for _, r := range right {
		for _, l := range left {
			// Tables of different schemas, or files of different paths, can still be told apart.
			differ := l.schema != r.schema && l.schema != "" && r.schema != "" || l.path != r.path && l.path != "" && r.path != ""
			if r.name != "" && l.name == r.name && !differ {
				return sqlerr.New(sqlerr.DuplicateAlias, `table name "%s" specified more than once`, r.name).WithHint("Give one of them an alias.")
			}
		}
	}
	return nil
}
