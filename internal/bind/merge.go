package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A merger binds a MERGE as one join of its source and target. Each joined row is given
// the number of the first WHEN that it meets, which then picks each of its new values.
type merger struct {
	*binder
	target *target
	*edit
	sources []*relation
	// inSource is true, or NULL in a row that only the target has.
	inSource *expr.Expr
}

func (b *binder) merge(n *ast.MergeStmt) (Statement, error) {
	t, err := b.writeTarget(n.Relation, nil)
	if err != nil {
		return nil, err
	}
	if n.WithClause.GetRecursive() {
		return nil, sqlerr.New(sqlerr.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement")
	}
	clauses := make([]*ast.MergeWhenClause, len(n.MergeWhenClauses))
	for i, node := range n.MergeWhenClauses {
		clauses[i] = node.GetMergeWhenClause()
		if slices.ContainsFunc(clauses[:i], func(c *ast.MergeWhenClause) bool { return c.MatchKind == clauses[i].MatchKind && c.Condition == nil }) {
			return nil, sqlerr.New(sqlerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
	}
	statement, err := b.write(t, "MERGE", n.WithClause, n.ReturningClause, func(outer *scope) (*edit, error) {
		m := &merger{binder: b, target: t, edit: &edit{scope: newLevel(outer, "FROM clause of their own query level"), adds: true}}
		if err := m.joinSource(n, clauses); err != nil {
			return nil, err
		}
		action, err := m.chooseAction(clauses)
		if err != nil {
			return nil, err
		}
		return m.edit, m.makeRow(clauses, action)
	})
	return statement, placed(err, int(n.Relation.Location))
}

func (m *merger) joinSource(n *ast.MergeStmt, clauses []*ast.MergeWhenClause) (err error) {
	rows, position := m.scanWithPositions(m.target.relation, aliasOr(n.Relation.Alias, n.Relation.Relname))
	if m.self, err = m.offerTarget(m.scope, m.target, n.Relation, rows); err != nil {
		return err
	}
	from, err := m.from(m.scope, []*ast.Node{n.SourceRelation})
	if err != nil {
		return err
	}
	if err := checkNamesDiffer(from.relations, []*relation{m.self}); err != nil {
		return err
	}
	m.sources, m.scope.relations = from.relations, append(slices.Clone(from.relations), m.self)
	on, err := m.condition(m.scope, n.JoinCondition, clause{name: "JOIN/ON"})
	if err != nil {
		return err
	}
	acts := func(kind ast.MergeMatchKind) bool {
		return slices.ContainsFunc(clauses, func(c *ast.MergeWhenClause) bool { return c.MatchKind == kind })
	}
	kind := map[[2]bool]plan.JoinKind{{}: plan.InnerJoin, {true, false}: plan.LeftJoin, {false, true}: plan.RightJoin, {true, true}: plan.FullJoin}[[2]bool{
		acts(ast.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET), acts(ast.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE),
	}]
	marked := m.extend(from.node)
	m.inSource, m.position = marked.add("in source", expr.True).Ref(), position
	m.node = &plan.Join{Kind: kind, Left: marked.finish(), Right: rows.node, Conds: on.Conjuncts(), KeepsOrder: kind == plan.LeftJoin}
	return nil
}

// scopeOf returns what a WHEN sees, and the condition under which a row is of its kind.
func (m *merger) scopeOf(c *ast.MergeWhenClause) (*scope, *expr.Expr) {
	switch c.MatchKind {
	case ast.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET:
		return m.scope.seeing(m.sources), isNull(m.position)
	case ast.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE:
		return m.scope.seeing([]*relation{m.self}), isNull(m.inSource)
	default:
		return m.scope, expr.Predicate(expr.OpNot, expr.Or(isNull(m.position), isNull(m.inSource)))
	}
}

// chooseAction drops the rows to which nothing is done, and numbers the WHEN of the others.
func (m *merger) chooseAction(clauses []*ast.MergeWhenClause) (*expr.Expr, error) {
	var cases []*expr.Expr
	for i, c := range clauses {
		s, applies := m.scopeOf(c)
		condition, err := m.condition(s, c.Condition, clause{name: "MERGE WHEN conditions"})
		if err != nil {
			return nil, err
		}
		if condition != nil { // which must not be computed, and perhaps fail, for another kind of row
			applies = expr.Case(applies, condition, expr.False)
		}
		if cases = append(cases, applies, expr.Bigint(int64(i))); c.CommandType == ast.CmdType_CMD_NOTHING {
			cases[len(cases)-1] = null(bigintType)
		}
	}
	p := m.extend(m.node)
	action := p.add("action", expr.Case(append(cases, null(bigintType))...)).Ref()
	m.node = filter(p.finish(), expr.Predicate(expr.OpNot, isNull(action)))
	m.volatile = isVolatile(m.node)
	return action, nil
}

// makeRow computes the row that is added; or, for RETURNING, the one that is deleted.
func (m *merger) makeRow(clauses []*ast.MergeWhenClause, action *expr.Expr) error {
	cases := make([][]*expr.Expr, len(m.target.columns))
	m.deleted = expr.False
	for i, c := range clauses {
		s, _ := m.scopeOf(c)
		chosen := expr.Predicate(expr.OpEq, action, expr.Bigint(int64(i)))
		var row []*expr.Expr
		var err error
		switch c.CommandType {
		case ast.CmdType_CMD_UPDATE:
			row, err = m.assignments(s, m.target, m.self.columns, c.TargetList)
		case ast.CmdType_CMD_INSERT:
			row, err = m.insertedRow(s, c)
		case ast.CmdType_CMD_DELETE:
			m.deleted = expr.Or(m.deleted, chosen)
		default:
		}
		if err != nil {
			return err
		}
		for field, value := range row {
			cases[field] = append(cases[field], chosen, value)
		}
	}
	for field, c := range m.target.columns {
		args := append(cases[field], m.self.columns[field].value)
		for i := range args { // a later WHEN may have stretched the column
			if isValue := i%2 == 1 || i == len(args)-1; isValue {
				var err error
				if args[i], err = m.coerce(args[i], c.Type, expr.Assignment); err != nil {
					return err
				}
			}
		}
		if m.edit.row = append(m.edit.row, args[0]); len(args) > 1 {
			m.edit.row[field] = expr.Case(args...)
		}
	}
	return nil
}

func (m *merger) insertedRow(s *scope, c *ast.MergeWhenClause) ([]*expr.Expr, error) {
	defer s.level.enter(clause{name: "VALUES"})()
	listed, err := targetOf(m.target.relation, c.TargetList, -1)
	if err != nil {
		return nil, err
	}
	given, err := each(c.Values, func(node *ast.Node) (*expr.Expr, error) { return m.valueOrDefault(s, node) })
	if err != nil {
		return nil, err
	}
	if err := listed.checkCount(len(given), func(i int) int { return location(c.Values[i]) }); err != nil {
		return nil, err
	}
	rows := newRows{result: &result{columns: make([]column, len(given))}, defaulted: map[int]*expr.Expr{}}
	for i, value := range given {
		if value == nil {
			rows.defaulted[i] = expr.True
		}
	}
	if err := listed.override(rows, c.Override); err != nil {
		return nil, err
	}
	row := make([]*expr.Expr, len(listed.columns))
	for field, stored := range m.target.columns {
		if i := slices.Index(listed.fields[:len(given)], field); i >= 0 && rows.defaulted[i] == nil {
			row[field] = given[i]
		} else if row[field], err = m.defaultOf(stored); err != nil {
			return nil, err
		}
		if err := m.fit(m.target, field, row[field:field+1]); err != nil {
			return nil, err
		}
	}
	return row, nil
}
