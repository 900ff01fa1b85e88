package bind

import (
	"math"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A limit is a query's LIMIT and OFFSET. Each is a bigint, and NULL if absent.
type limit struct {
	count, offset *expr.Expr
	ties          bool
	key           *keyOffset // in the place of offset, unless nil
	paged         bool       // see Page
}

func (b *binder) limit(s *scope, stmt *ast.SelectStmt) (limit, error) {
	l := limit{ties: stmt.LimitOption == ast.LimitOption_LIMIT_OPTION_WITH_TIES}
	var err error
	if l.offset = null(bigintType); !isKeyOffset(stmt.LimitOffset) {
		if l.offset, err = b.rowCount(s, stmt.LimitOffset, "OFFSET", sqlerr.InvalidRowCountInOffset); err != nil {
			return l, err
		}
	}
	if l.count, err = b.rowCount(s, stmt.LimitCount, "LIMIT", sqlerr.InvalidRowCountInLimit); err != nil {
		return l, err
	}
	if l.ties && l.count.Value.Null && !b.describing() {
		return l, sqlerr.New(sqlerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
	}
	return l, nil
}

func (b *binder) rowCount(s *scope, node *ast.Node, name string, negative sqlerr.Code) (*expr.Expr, error) {
	if node == nil {
		return null(bigintType), nil
	}
	defer s.level.enter(clause{name: name})()
	e, err := b.argument(s, node, name, bigintType)
	if err != nil {
		return nil, err
	}
	if found := b.findReference(origin{s.level, inputRole}, e); found != nil {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "argument of %s must not contain variables", name).At(offset(found))
	}
	if e.Volatile() && !e.HasSubquery() {
		// As a subquery it is computed once, not for each row.
		p := b.project(plan.OneRow())
		p.add(name, e)
		e = b.located(scalarSubquery(p.node), offset(e))
	}
	if e = b.located(expr.RowCount(e, name, negative), offset(e)); !isConstant(e) {
		return e, nil
	}
	value, err := expr.Eval(e, b.Env)
	return expr.Const(bigintType, value), placed(err, offset(e))
}

func sortBy(input plan.Node, order []plan.SortKey) plan.Node {
	if len(order) == 0 {
		return input
	}
	return &plan.Sort{Input: input, Keys: order}
}

// planLimit sorts the input and limits it.
func (b *binder) planLimit(l limit, input plan.Node, order []plan.SortKey) (plan.Node, error) {
	if l.ties || l.count.Op != expr.OpConst || l.offset.Op != expr.OpConst {
		return b.planNumberedLimit(l, input, order)
	}
	node := &plan.Limit{Input: input, Count: -1}
	if len(order) > 0 {
		node.Input = &plan.Sort{Input: input, Keys: order, KeyOffset: l.key != nil || l.paged}
	}
	if !l.count.Value.Null {
		node.Count = l.count.Value.Int
	}
	if !l.offset.Value.Null {
		node.Offset = l.offset.Value.Int
	}
	// OFFSET 0 stays: as in PostgreSQL, it keeps conditions from moving into a subquery.
	if node.Count < 0 && l.offset.Value.Null {
		return node.Input, nil
	}
	return node, nil
}

// planNumberedLimit numbers the rows and filters them, for what a plan.Limit cannot do.
func (b *binder) planNumberedLimit(l limit, input plan.Node, order []plan.SortKey) (plan.Node, error) {
	w := &plan.Window{Input: input, Order: order}
	number := b.addRanking(w, "row_number")
	place := number
	var conditions []*expr.Expr
	if l.ties {
		place = b.addRanking(w, "rank")
		conditions = append(conditions, coalesce(expr.Predicate(expr.OpGt, l.count, expr.Bigint(0)), expr.True))
	}
	if !l.offset.Value.Null {
		skipped := coalesce(l.offset, expr.Bigint(0))
		conditions = append(conditions, expr.Predicate(expr.OpGt, number, skipped))
		var err error
		if place, err = expr.Operator("-", place, skipped, b.Env); err != nil {
			return nil, err
		}
	}
	if !l.count.Value.Null {
		conditions = append(conditions, expr.Predicate(expr.OpLe, place, coalesce(l.count, expr.Bigint(math.MaxInt64))))
	}
	return sortBy(filter(w, expr.And(conditions...)), order), nil
}
