package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// newRows are the rows that an INSERT or COPY gives, for its first listed columns.
type newRows struct {
	*result
	// defaulted holds, for some of the columns, a condition under which a row takes
	// the default instead.
	defaulted map[int]*expr.Expr
}

func (b *binder) insert(n *ast.InsertStmt) (Statement, error) {
	t, err := b.writeTarget(n.Relation, n.Cols)
	if err != nil {
		return nil, err
	}
	statement, err := b.write(t, "INSERT 0", n.WithClause, n.ReturningClause, func(outer *scope) (*edit, error) {
		given, err := b.insertedRows(outer, t, n.SelectStmt.GetSelectStmt())
		if err != nil {
			return nil, err
		}
		if err := t.override(given, n.Override); err != nil {
			return nil, err
		}
		e, err := b.complete(t, given)
		if err != nil {
			return nil, err
		}
		e.scope = newLevel(outer, "ON CONFLICT")
		old, position := b.scanWithPositions(t.relation, aliasOr(n.Relation.Alias, n.Relation.Relname))
		if e.self, err = b.offerTarget(e.scope, t, n.Relation, old); err != nil {
			return nil, err
		}
		e.scope.relations = []*relation{e.self}
		c := n.OnConflictClause
		if parse.IsUpsert(n) {
			c, err = upsertClause(t, len(given.columns))
		}
		if c != nil {
			err = placed(b.onConflict(e, t, c, old.node, position), int(c.Location))
		}
		return e, err
	})
	return statement, placed(err, int(n.Relation.Location))
}

func (b *binder) insertedRows(outer *scope, t *target, stmt *ast.SelectStmt) (newRows, error) {
	rows := newRows{result: &result{node: plan.OneRow()}, defaulted: map[int]*expr.Expr{}}
	var err error
	switch {
	case stmt == nil: // DEFAULT VALUES
	case len(stmt.ValuesLists) > 0 && !hasTail(stmt) && stmt.WithClause == nil:
		return b.insertedValues(outer, t, stmt.ValuesLists)
	default:
		if rows.result, err = b.query(outer, stmt); err == nil {
			err = t.checkCount(len(rows.columns), func(i int) int { return offset(rows.columns[i].value) })
		}
	}
	return rows, err
}

// checkCount compares the number of values in a row with that of the columns.
func (t *target) checkCount(n int, place func(int) int) error {
	switch {
	case n > len(t.fields):
		return sqlerr.New(sqlerr.SyntaxError, "INSERT has more expressions than target columns").At(place(len(t.fields)))
	case n < len(t.listed):
		return sqlerr.New(sqlerr.SyntaxError, "INSERT has more target columns than expressions").At(location(t.listed[n]))
	}
	return nil
}

// insertedValues binds the VALUES of an INSERT, in which each cell is cast to its
// column's type, not to that of the cells above and below. A DEFAULT is left for
// later, so that the rows stay constant, and take an identity's numbers in order.
func (b *binder) insertedValues(outer *scope, t *target, lists []*ast.Node) (newRows, error) {
	s := newLevel(outer, "VALUES")
	rows, err := b.valuesRows(lists, func(node *ast.Node) (*expr.Expr, error) { return b.valueOrDefault(s, node) })
	if err != nil {
		return newRows{}, err
	}
	width := len(rows[0])
	if err := t.checkCount(width, func(i int) int { return location(lists[0].GetList().Items[i]) }); err != nil {
		return newRows{}, err
	}
	given := newRows{defaulted: map[int]*expr.Expr{}}
	var flagged []int // the columns with some DEFAULT, each of which gets one of flags
	cells := make([]*expr.Expr, len(rows))
	for i, field := range t.fields[:width] {
		defaults := 0
		for j, row := range rows {
			if cells[j] = row[i]; row[i] == nil {
				cells[j] = null(types.Of(types.Unknown))
				defaults++
			}
		}
		flag := defaults > 0 && defaults < len(rows)
		if flag {
			flagged = append(flagged, i)
		} else if defaults > 0 {
			given.defaulted[i] = expr.True
		}
		b.stretch(t, field, cells...)
		for j := range rows {
			if flag {
				rows[j] = append(rows[j], expr.Const(expr.Boolean, types.BoolValue(rows[j][i] == nil)))
			}
			if rows[j][i], err = b.assigned(t.columns[field].Name, t.columns[field].Type, cells[j]); err != nil {
				return newRows{}, err
			}
		}
	}
	if given.result, err = b.planValues(rows); err != nil {
		return newRows{}, err
	}
	for k, i := range flagged {
		given.defaulted[i] = given.columns[width+k].value
	}
	given.columns = given.columns[:width]
	return given, nil
}

// override applies the rules for values that are given to identity columns.
func (t *target) override(given newRows, kind ast.OverridingKind) error {
	for i, field := range t.fields[:len(given.columns)] {
		switch c := t.columns[field]; {
		case c.Identity != nil && kind == ast.OverridingKind_OVERRIDING_USER_VALUE:
			given.defaulted[i] = expr.True
		case t.alwaysGenerated(field) && kind != ast.OverridingKind_OVERRIDING_SYSTEM_VALUE && given.defaulted[i] != expr.True:
			return sqlerr.New(sqlerr.GeneratedAlways, `cannot insert a non-DEFAULT value into column "%s"`, c.Name).
				WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, c.Name).WithHint("Use OVERRIDING SYSTEM VALUE to override.")
		}
	}
	return nil
}

// complete returns the edit that adds the given rows, with defaults in the other
// columns. Its node is a Project of just the new row.
func (b *binder) complete(t *target, given newRows) (*edit, error) {
	places := make(map[int]int, len(given.columns))
	for i := range given.columns {
		places[t.fields[i]] = i
	}
	p := b.project(given.node)
	e := &edit{node: p.node, adds: true}
	for field, c := range t.columns {
		i, listed := places[field]
		defaulted := given.defaulted[i]
		var choices []*expr.Expr
		if !listed || defaulted != nil {
			value, err := b.defaultOf(c)
			if err != nil {
				return nil, err
			}
			choices = append(choices, value)
		}
		if listed && defaulted != expr.True {
			choices = append(choices, given.columns[i].untyped())
		}
		if err := b.fit(t, field, choices); err != nil {
			return nil, err
		}
		value := choices[0]
		if len(choices) > 1 {
			value = expr.Case(defaulted, choices[0], choices[1])
		}
		e.row = append(e.row, p.add(c.Name, value).Ref())
	}
	return e, nil
}
