package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A keyOffset is OFFSET (columns) = (values).
type keyOffset struct {
	columns, values []*expr.Expr
	at              int
}

// isKeyOffset tells the clause from a row count, which is never a comparison.
func isKeyOffset(node *ast.Node) bool {
	n := node.GetAExpr()
	return n != nil && (n.Lexpr.GetRowExpr() != nil || slices.Contains([]string{"=", "<", ">", "<=", ">=", "<>"}, lastText(n.Name)))
}

func rowItems(node *ast.Node) []*ast.Node {
	if row := node.GetRowExpr(); row != nil {
		return row.Args
	}
	return []*ast.Node{node}
}

func (b *binder) keyOffset(s *scope, n *ast.A_Expr, item func(*ast.Node) (*expr.Expr, error)) (_ *keyOffset, err error) {
	k, columns, values := &keyOffset{at: location(n.Lexpr)}, rowItems(n.Lexpr), rowItems(n.Rexpr)
	if n.Kind != ast.A_Expr_Kind_AEXPR_OP || lastText(n.Name) != "=" {
		return nil, sqlerr.New(sqlerr.SyntaxError, "an OFFSET by key takes only =").At(int(n.Location)).
			WithHint("OFFSET (a, b) = (1, 2) gives the rows after that key. To page backwards, reverse the ORDER BY.")
	}
	if len(columns) != len(values) || len(columns) == 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "OFFSET names %d columns and gives %d values", len(columns), len(values)).At(location(n.Rexpr)).
			WithHint("Give one value for each column.")
	}
	s.level.clause.name = "OFFSET"
	k.columns, err = each(columns, func(node *ast.Node) (*expr.Expr, error) {
		if node.GetAConst() != nil {
			return nil, sqlerr.New(sqlerr.SyntaxError, "the left side of an OFFSET by key must name columns").At(location(node))
		}
		return item(node)
	})
	if err != nil {
		return nil, err
	}
	defer s.level.enter(clause{name: "OFFSET"})()
	k.values, err = each(values, func(node *ast.Node) (*expr.Expr, error) {
		e, err := b.expr(s, node)
		if err == nil && (!isConstant(e) || e.Volatile()) {
			err = sqlerr.New(sqlerr.InvalidColumnReference, "the values of an OFFSET by key must be literals or parameters").At(location(node))
		}
		return e, err
	})
	if err != nil {
		return nil, err
	}
	return k, checkComparable("ordering", k.columns...)
}

// planKeyOffset returns the rows after the key, and their whole order. The offset's
// columns are given as those of the node.
func (b *binder) planKeyOffset(k *keyOffset, columns []expr.Column, node plan.Node, given []plan.SortKey) (plan.Node, []plan.SortKey, error) {
	for i, c := range columns {
		if plan.Position(columns, c.ID) < i {
			return nil, nil, sqlerr.New(sqlerr.InvalidColumnReference, "OFFSET names a column twice").At(offset(k.columns[i]))
		}
	}
	fit := b.newKeyFit(node, columns, given)
	byKey := fit.order()
	if byKey == nil && !slices.EqualFunc(given, columns, func(key plan.SortKey, c expr.Column) bool { return key.Column.ID == c.ID }) {
		return nil, nil, fit.misfit().At(k.at)
	}
	order := withKeys(given, byKey)
	var after expr.After
	for i, c := range columns {
		part := expr.AfterPart{Column: c.Ref(), Descending: order[i].Descending, NullsFirst: order[i].NullsFirst}
		side, err := b.offsetValue(&part, k.values[i], fit.from[i])
		if err != nil {
			return nil, nil, placed(err, offset(k.values[i]))
		}
		if after.Parts = append(after.Parts, part); side != 0 {
			after.Inclusive = side > 0 // no row equals the value, so the later columns do not count
			break
		}
	}
	return filter(node, after.Expr()), order, nil
}

// offsetValue casts a value as an INSERT would. Where that would have widened the
// column instead of rounding or failing, side says on which side of the value the result lies.
func (b *binder) offsetValue(part *expr.AfterPart, value *expr.Expr, from provenance) (side int, err error) {
	stored, to := from.column(), part.Column.Type
	widens := to.ID == types.Numeric && (stored == nil || stored.Elastic)
	if stored == nil {
		part.Value, err = b.assigned(part.Column.Name, to, value)
	} else {
		part.Value, err = b.storable(*stored, value)
	}
	// The side depends on the value, so a plan that needs it is not kept.
	if err == nil && (b.describing() || !widens && b.Parameters != nil && part.Value.Contains((*expr.Expr).IsParameter)) {
		return 0, nil
	}
	var held types.Value
	if err == nil {
		held, err = b.evaluate(part.Value)
	}
	if widens && hasCode(err, sqlerr.NumericValueOutOfRange) {
		held, err = b.nearestEnd(to, value)
	}
	if part.Value = expr.Const(to, held); err != nil {
		return 0, err
	}
	if held.Null && stored != nil && stored.NotNull && !from.padded {
		return 0, sqlerr.New(sqlerr.NullValueNotAllowed, `OFFSET gives NULL for column "%s", which is NOT NULL`, stored.Name).
			WithHint("For the first page, leave OFFSET out and order by the key.")
	}
	if held.Null || !widens {
		return 0, nil
	}
	if side, err = b.compareConstants(part.Value, value); part.Descending {
		side = -side
	}
	return side, err
}

// nearestEnd returns a numeric type's least or greatest value, for one that lies beyond it.
func (b *binder) nearestEnd(t types.Type, value *expr.Expr) (types.Value, error) {
	end := strings.Repeat("9", int(t.Precision)) + "e" + strconv.Itoa(-int(t.Scale))
	side, err := b.compareConstants(expr.Const(t, types.Value{}), value)
	if err != nil {
		return types.Null, err
	}
	if side > 0 {
		end = "-" + end
	}
	return types.Parse(t, end, b.Env.Zone)
}

// compareConstants returns the sign of x - y.
func (b *binder) compareConstants(x, y *expr.Expr) (int, error) {
	for sign, operator := range map[int]string{-1: "<", 1: ">"} {
		test, err := expr.Operator(operator, x, y, b.Env)
		if err != nil {
			return 0, err
		}
		if result, err := b.evaluate(test); err != nil || result.Int != 0 {
			return sign, err
		}
	}
	return 0, nil
}
