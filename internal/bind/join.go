package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

var joinKinds = map[ast.JoinType]plan.JoinKind{
	ast.JoinType_JOIN_INNER: plan.InnerJoin,
	ast.JoinType_JOIN_LEFT:  plan.LeftJoin,
	ast.JoinType_JOIN_RIGHT: plan.RightJoin,
	ast.JoinType_JOIN_FULL:  plan.FullJoin,
}

func (b *binder) join(s *scope, n *ast.JoinExpr) (source, error) {
	kind := joinKinds[n.Jointype]
	left, right, err := b.joinSides(s, n, kind)
	if err != nil {
		return source{}, err
	}
	join := &plan.Join{Kind: kind, Left: left.node, Right: right.node, Written: true}
	joined := source{node: join, relations: slices.Concat(left.relations, right.relations)}
	asOfAt, isAsOf := parse.AsOf(n)
	if isAsOf {
		asOf := &plan.AsOfJoin{Join: *join}
		joined.node, join = asOf, &asOf.Join
	}
	if n.IsNatural || len(n.UsingClause) > 0 {
		merged, err := b.using(s, n, join, visibleColumns(left.relations), visibleColumns(right.relations))
		if err == nil {
			err = checkNamesDiffer(joined.relations, merged)
		}
		if err != nil {
			return source{}, placed(err, joinLocation(n))
		}
		for _, r := range joined.relations {
			r.qualifiedOnly = true
		}
		joined.relations = append(joined.relations, merged...)
	} else if n.Quals != nil {
		on, err := b.condition(s.seeing(joined.relations), n.Quals, clause{name: "JOIN/ON"})
		if err != nil {
			return source{}, err
		}
		join.Conds = on.Conjuncts()
	}
	if isAsOf {
		if err := takeNearest(join); err != nil {
			return source{}, placed(err, asOfAt)
		}
	}
	if kind.PadsLeft() {
		markPadded(left.relations, &join.Left)
	}
	if kind.PadsRight() {
		markPadded(right.relations, &join.Right)
	}
	if n.Alias != nil {
		return b.offer(s, &result{node: joined.node, columns: visibleColumns(joined.relations)}, &relation{}, n.Alias)
	}
	return joined, nil
}

// joinLocation returns a place near a join, which has none of its own.
func joinLocation(n *ast.JoinExpr) int { return max(location(n.Rarg), location(n.Larg)) }

func (b *binder) joinSides(s *scope, n *ast.JoinExpr, kind plan.JoinKind) (left, right source, err error) {
	if left, err = b.fromItem(s, n.Larg); err != nil {
		return left, right, err
	}
	for _, r := range left.relations {
		r.barred = kind.PadsLeft()
	}
	if right, err = b.fromItem(s.seeing(slices.Concat(s.relations, left.relations)), n.Rarg); err != nil {
		return left, right, err
	}
	for _, r := range left.relations {
		r.barred = false
	}
	if err = checkNamesDiffer(left.relations, right.relations); err != nil {
		err = placed(err, joinLocation(n))
	}
	return left, right, err
}

func markPadded(relations []*relation, input *plan.Node) {
	for _, r := range relations {
		if r.padded == nil {
			r.padded = input
		}
	}
}

// using adds the conditions of USING or NATURAL to a join, and returns the
// relations that offer its columns: the merged ones, and then the rest.
func (b *binder) using(s *scope, n *ast.JoinExpr, join *plan.Join, left, right []column) ([]*relation, error) {
	names := texts(n.UsingClause)
	if n.IsNatural {
		for _, c := range left {
			if slices.ContainsFunc(right, func(other column) bool { return other.name == c.name }) && !slices.Contains(names, c.name) {
				names = append(names, c.name)
			}
		}
	}
	var merged []column
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		l, err := takeUsingColumn(&left, name, "left")
		if err != nil {
			return nil, err
		}
		r, err := takeUsingColumn(&right, name, "right")
		if err != nil {
			return nil, err
		}
		use(l, r)
		operator := "="
		if _, isAsOf := parse.AsOf(n); isAsOf && i == len(names)-1 {
			operator = ">="
		}
		c, err := b.mergeColumns(join, operator, l, r)
		if err != nil {
			return nil, err
		}
		merged = append(merged, c)
	}
	relations := []*relation{b.register(s, &relation{columns: slices.Concat(merged, left, right)})}
	if alias := n.JoinUsingAlias; alias != nil {
		relations = append(relations, b.register(s, &relation{name: alias.Aliasname, columns: merged, qualifiedOnly: true}))
	}
	return relations, nil
}

// takeUsingColumn removes the named column from one side's.
func takeUsingColumn(columns *[]column, name, side string) (column, error) {
	switch found := matchName(*columns, name); len(found) {
	case 0:
		return column{}, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side).
			Suggest(name, columnNames(*columns))
	case 1:
		c := (*columns)[found[0]]
		*columns = slices.Delete(*columns, found[0], found[0]+1)
		return c, nil
	}
	return column{}, sqlerr.New(sqlerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
}

// mergeColumns joins on two columns and returns the one that stands for both. Its
// value is NULL when both are, so it may be computed above any later outer join.
func (b *binder) mergeColumns(join *plan.Join, operator string, left, right column) (column, error) {
	pair := []*expr.Expr{left.value, right.value}
	if err := b.unify("JOIN/USING", pair); err != nil {
		return column{}, err
	}
	cond, err := expr.Operator(operator, left.value, right.value, b.Env)
	if err != nil {
		return column{}, err
	}
	join.Conds = append(join.Conds, cond)
	merged := left
	switch {
	case join.Kind == plan.FullJoin:
		merged.value = coalesce(pair...)
	case join.Kind == plan.RightJoin,
		join.Kind == plan.InnerJoin && operator == "=" && pair[0].Type.ID != left.value.Type.ID && pair[1].Op == expr.OpColumn:
		merged.value = pair[1]
	default:
		merged.value = pair[0]
	}
	return merged, nil
}
