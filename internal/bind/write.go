package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// An edit is the rows that a statement changes.
type edit struct {
	node     plan.Node
	position *expr.Expr   // of the row to remove; nil if the statement removes none
	row      []*expr.Expr // the row to add, if adds
	adds     bool
	arbiters []int
	deleted  *expr.Expr // nil except in MERGE, where it is true of the rows that add nothing
	// scope is what RETURNING sees, and self the target there.
	scope *scope
	self  *relation
	// repeats says that a position may come more than once, and volatile that a
	// second run may give other positions.
	repeats, volatile bool
}

// write binds a statement that changes rows. It calls bindEdit a second time if
// the table must be widened without the rows that the edit replaces.
func (b *binder) write(t *target, tag string, with *ast.WithClause, returning *ast.ReturningClause, bindEdit func(*scope) (*edit, error)) (Statement, error) {
	w := &Write{Table: t.relation.Table}
	var e *edit
	r, err := b.with(nil, with, func(s *scope) (r *result, err error) {
		if e, err = bindEdit(s); err != nil {
			return nil, err
		}
		return b.writtenRows(w, t, e, returning)
	})
	if err == nil {
		w.Query, err = b.finish(r)
	}
	change := &Change{Write: w, Tag: tag}
	if err != nil || !t.widened() {
		return change, err
	}
	return change, b.widen(change, t, func() (*result, error) {
		if e.volatile {
			return nil, t.cannotWiden()
		}
		b.tables = 0
		return b.with(nil, with, func(s *scope) (*result, error) {
			again, err := bindEdit(s)
			if err != nil {
				return nil, err
			}
			return &result{node: b.pick(again.node, []expr.Column{again.position.AsColumn()}), columns: []column{{value: again.position}}}, nil
		})
	})
}

// writtenRows describes an edit in w, and returns the rows of w's query.
func (b *binder) writtenRows(w *Write, t *target, e *edit, returning *ast.ReturningClause) (*result, error) {
	w.Removes, w.Adds, w.Arbiters = e.position != nil, e.adds, e.arbiters
	// The new row gets columns of its own, so that RETURNING reads what is stored.
	var stored []expr.Column
	var outputs []column
	if e.adds {
		for _, c := range t.columns {
			stored = append(stored, b.ids.Column(c.Name, c.Type))
		}
		outputs = withColumns(storedColumns(t.relation), stored)
	}
	returned, err := b.returning(e, outputs, returning)
	if err != nil {
		return nil, err
	}
	if returning != nil {
		w.Returning = fields(returned)
	}
	node, position := e.node, e.position
	if w.Merges = e.deleted != nil; w.Merges {
		outputs = slices.Insert(slices.Clone(outputs), 0, column{name: "deleted", value: e.deleted})
	} else if w.Removes && t.widened() { // the new table never gets the old rows
		if e.repeats {
			numbered := &plan.Window{Input: node, Partition: []expr.Column{position.AsColumn()}}
			node = filter(numbered, expr.Predicate(expr.OpEq, b.addRanking(numbered, "row_number"), expr.Bigint(1)))
		}
		position = null(bigintType)
	}
	if w.Removes {
		outputs = slices.Insert(slices.Clone(outputs), 0, column{name: "position", value: position})
	}
	computed := b.extend(node)
	for i, c := range stored {
		value, err := b.coerce(e.row[i], c.Type, expr.Assignment)
		if err != nil {
			return nil, err
		}
		computed.node.Add(c, value)
	}
	p := b.project(computed.finish())
	outputs = slices.Concat(outputs, returned)
	for _, c := range outputs {
		p.add(c.name, c.value)
	}
	return &result{node: p.finish(), columns: withColumns(outputs, p.node.Cols)}, nil
}

// returning binds the clause, which may be nil. If the edit adds a row, the target stands for that.
func (b *binder) returning(e *edit, added []column, n *ast.ReturningClause) ([]column, error) {
	if n == nil {
		return nil, nil
	}
	if len(n.Options) > 0 {
		return nil, sqlerr.Unsupported("RETURNING WITH").At(location(n.Options[0]))
	}
	if e.adds {
		e.self.columns = added
		b.register(e.scope, e.self)
	}
	e.scope.level.clause = clause{name: "RETURNING"}
	returned, err := b.selectList(e.scope, n.Exprs)
	if err == nil && len(returned) == 0 {
		err = sqlerr.New(sqlerr.SyntaxError, "RETURNING must have at least one column")
	}
	return returned, err
}
