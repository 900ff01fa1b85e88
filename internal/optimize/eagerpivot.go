package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// pivotOf returns a call's argument, if it is a CASE that only chooses whether a value of the
// side counts, and the side cannot choose by itself. The choice can then be made for whole groups.
//
//	sum(CASE WHEN d.day = 1 THEN f.x END)  =>  sum(CASE WHEN d.day = 1 THEN s END), s = sum(f.x)
func (e *eager) pivotOf(side int, call plan.AggCall) *expr.Expr {
	if !decomposable(call) || len(call.Args) != 1 || call.Filter.ID != 0 || len(call.Order) > 0 || e.owns(side, call) {
		return nil
	}
	choice := e.computed.apply(call.Args[0].Ref())
	if choice.Op != expr.OpCase || len(choice.Args) != 3 || !e.computes(side, choice.Args[1]) {
		return nil
	}
	if other := choice.Args[2]; isConst(other) && (other.Value.Null || call.Func == "sum" && other.Value == types.Value{}) {
		return choice
	}
	return nil
}

// splitPivot returns what is left of such a call above the join, and what its argument is.
func (e *eager) splitPivot(side int, call plan.AggCall, above *plan.Project) (plan.AggCall, substitution) {
	choice, s := e.pivotOf(side, call), &e.sides[side]
	value := choice.Args[1]
	call.Args = []expr.Column{e.columnOf(s.below, value)}
	partial, final := e.decompose([]plan.AggCall{call})
	same := slices.IndexFunc(s.early.Calls, func(other plan.AggCall) bool { return other.Out.Type == call.Out.Type && sameCall(other, call) })
	if same < 0 {
		partial[0].Out.Name = call.Func + "(" + value.String() + ")"
		same, s.early.Calls = len(s.early.Calls), append(s.early.Calls, partial...)
	}
	chosen := expr.Case(choice.Args[0], s.early.Calls[same].Out.Ref(), expr.Const(call.Out.Type, choice.Args[2].Value))
	above.Add(final[0].Args[0], chosen)
	return final[0], substitution{final[0].Args[0].ID: chosen}
}
