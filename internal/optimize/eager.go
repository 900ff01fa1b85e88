package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// Grouping early must shrink a side by this much, and the joins must grow as much.
const eagerGain = 3

// aggregateBeforeJoin groups the sides of a join that multiplies rows, or whose keys are far
// cheaper to group by than what it adds, and then their sides in turn (Yan and Larson, "Eager
// Aggregation and Lazy Aggregation", 1995).
//
//	Aggregate b.g: sum(a.v), sum(b.w)        Aggregate b.g: sum(s), sum(b.w * n)
//	  Join a.k = b.k                   =>      Join a.k = b.k
//	    a                                        Aggregate a.k: s = sum(a.v), n = count(*)
//	    b                                        b
//
// Rows that agree on all that is read of them have the same matches. So their partial
// result is repeated exactly as often as each of them was, and a match stands for n rows.
func (o *optimizer) aggregateBeforeJoin(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || !mayGroupEarly(n) {
		return node
	}
	e := o.eagerOf(n)
	if e == nil {
		return node
	}
	if e.multiplies = e.joinedRows() >= eagerGain*largestInput(e.join); !e.multiplies && o.Mode != Always && e.join.EstimatedRows < minTransferRows {
		return node
	}
	for side := range e.sides {
		e.consider(side)
	}
	if e.sides[0].early == nil && e.sides[1].early == nil {
		return node
	}
	return e.rewrite()
}

func mayGroupEarly(n *plan.Aggregate) bool {
	return !n.Paced && all(n.Calls, func(c plan.AggCall) bool { return decomposable(c) || ignoresRepeats(c) })
}

func ignoresRepeats(c plan.AggCall) bool {
	return slices.Contains([]string{"min", "max", "any_value", "bit_and", "bit_or"}, c.Func) || c.Distinct && (c.Func == "count" || c.Func == "sum")
}

// An eager is an Aggregate, restated over the join below its projections and filters.
type eager struct {
	*optimizer
	late     *plan.Aggregate
	join     *plan.Join
	conds    []*expr.Expr
	computed substitution
	sides    [2]eagerSide
	// multiplies says that the join makes many more rows than it reads.
	multiplies bool
}

type eagerSide struct {
	columns columnSet
	early   *plan.Aggregate // nil if the side is not grouped
	below   *plan.Project   // the input of early
	rows    *expr.Expr      // that a group stands for; made on demand
}

// belowComputation returns the first node from n down that is neither a Project nor a Filter,
// the conditions on it and what is computed from it. It is nil if those cannot be moved.
func belowComputation(node plan.Node) (bottom plan.Node, conds []*expr.Expr, computed substitution) {
	switch n := node.(type) {
	case *plan.Filter:
		bottom, conds, computed = belowComputation(n.Input)
		if conds = append(conds, computed.applyAll(n.Conds)...); !all(conds, inlinable) {
			return nil, nil, nil
		}
		return bottom, conds, computed
	case *plan.Project:
		bottom, conds, computed = belowComputation(n.Input)
		exprs := computed.applyAll(n.Exprs)
		if !all(exprs, inlinable) {
			return nil, nil, nil
		}
		return bottom, conds, substitutionOf(n.Cols, exprs)
	}
	return node, nil, nil
}

func (o *optimizer) eagerOf(n *plan.Aggregate) *eager {
	bottom, conds, computed := belowComputation(n.Input)
	join, ok := bottom.(*plan.Join)
	if !ok || join.Kind.PadsLeft() || join.Paced || join.Strategy != plan.Auto || slices.ContainsFunc(join.Conds, (*expr.Expr).Volatile) ||
		join.Test != nil && join.Test.Volatile() {
		return nil
	}
	e := &eager{optimizer: o, late: n, join: join, conds: conds, computed: computed}
	e.sides[0].columns, e.sides[1].columns = setOf(join.Left.Columns()), setOf(join.Right.Columns())
	return e
}

// joinedRows estimates the most rows that the join or one of its sides has.
func (e *eager) joinedRows() float64 {
	rows := max(e.join.EstimatedRows, e.join.Left.Info().EstimatedRows, e.join.Right.Info().EstimatedRows)
	if len(e.join.Conds) == 1 && e.join.Kind.KeepsRight() && rows >= minTransferRows {
		if key, ok := splitKey(e.join.Conds[0], e.sides[0].columns); ok {
			rows += hotPairsOf(e.join, key.Left, key.Right)
		}
	}
	return rows
}

// inputs returns the values that a call reads.
func (e *eager) inputs(call plan.AggCall) []*expr.Expr {
	var refs []*expr.Expr
	eachOwnRead(&plan.Aggregate{Calls: []plan.AggCall{call}}, func(c expr.Column) { refs = append(refs, c.Ref()) })
	return e.computed.applyAll(refs)
}

// owns reports whether a side alone can give a call's partial results. It would compute the
// arguments for rows that have no match, and not for those that are padded.
func (e *eager) owns(side int, call plan.AggCall) bool {
	inputs := e.inputs(call)
	return decomposable(call) && len(inputs) > 0 && all(inputs, func(x *expr.Expr) bool { return e.computes(side, x) })
}

func (e *eager) computes(side int, x *expr.Expr) bool {
	own, padded := e.sides[side].columns, side == 1 && e.join.Kind == plan.LeftJoin
	return own.covers(x) && own.touches(x) && (x.Op == expr.OpColumn || !padded && !x.CanFail())
}

// consider decides whether to group a side.
func (e *eager) consider(side int) {
	if side == 1 && !e.join.Kind.KeepsRight() {
		return
	}
	read := columnSet{}.addReads(e.conds...).addReads(e.computed.applyAll(plan.Refs(e.late.Keys))...)
	eachOwnRead(e.join, func(c expr.Column) { read.add(c) })
	for _, call := range e.late.Calls {
		if choice := e.pivotOf(side, call); choice != nil {
			read.addReads(choice.Args[0])
		} else if !e.owns(side, call) {
			if read.addReads(e.inputs(call)...); !ignoresRepeats(call) && !canWeigh(call) {
				return
			}
		}
	}
	input := *e.join.Inputs()[side]
	keys := read.keep(input.Columns())
	// Without keys an empty side would gain a row, and grouping merges values that are equal
	// but print differently.
	if len(keys) == 0 || !all(keys, isExact) {
		return
	}
	if rows := input.Info().EstimatedRows; e.Mode == Always || e.multiplies && e.shrinks(input, keys, rows) || e.saves(side, keys, rows) {
		s := &e.sides[side]
		s.below = plan.Pick(input, keys)
		s.early = &plan.Aggregate{Input: s.below, Keys: keys, Early: true}
	}
}

// shrinks reports whether grouping a side takes enough of its rows, or of their pairs.
func (e *eager) shrinks(input plan.Node, keys []expr.Column, rows float64) bool {
	if e.values(plan.Refs(keys), rows)*eagerGain <= rows {
		return true
	}
	if len(keys) > 1 {
		return false
	}
	sources := plan.Sources(input, keys[0].ID)
	return len(sources) > 0 && hotPairs(sources[0], sources[0]) > eagerGain*eagerGain*rows
}

func isExact(c expr.Column) bool { return !c.Type.NeedsKey() && c.Type.Kind() != types.FloatKind }

func (e *eager) rewrite() plan.Node {
	above := &plan.Project{Cols: slices.Clone(e.late.Keys), Exprs: e.computed.applyAll(plan.Refs(e.late.Keys))}
	late := &plan.Aggregate{Input: above, Keys: e.late.Keys, Early: e.late.Early}
	for _, call := range e.late.Calls {
		late.Calls = append(late.Calls, e.split(call, above))
	}
	for side, input := range e.join.Inputs() {
		if s := e.sides[side]; s.early != nil {
			e.estimate(s.below)
			*input = e.aggregateBeforeJoin(e.estimate(s.early))
		}
	}
	if above.Input = e.estimate(e.join); len(e.conds) > 0 {
		above.Input = e.estimate(filter(e.join, e.conds))
	}
	e.estimate(above)
	renames := e.renameCalls(late)
	return e.estimate(emptyGroups(e.estimate(late), e.late.Keys, e.late.Calls, renames))
}

// split returns what is left of a call above the join, and adds its arguments to above.
func (e *eager) split(call plan.AggCall, above *plan.Project) plan.AggCall {
	var weights []*expr.Expr
	original, owner := call, -1
	for side, s := range e.sides {
		if s.early != nil && (e.owns(side, original) || e.pivotOf(side, original) != nil) {
			owner = side
		} else if s.early != nil && !ignoresRepeats(original) {
			weights = append(weights, e.rowsOf(side))
		}
	}
	computed := e.computed
	switch {
	case owner < 0:
		e.addInputs(above, call)
	case e.owns(owner, call):
		e.addInputs(e.sides[owner].below, call)
		partial, final := e.decompose([]plan.AggCall{call})
		early := e.sides[owner].early
		call, computed, early.Calls = final[0], nil, append(early.Calls, partial...)
		passThrough(above, call.Args)
	default:
		call, computed = e.splitPivot(owner, call, above)
	}
	if len(weights) == 0 {
		return call
	}
	value := e.weighed(call, computed.applyAll(plan.Refs(call.Args)), weights)
	column := e.ids.Column(value.String(), value.Type)
	above.Add(column, value)
	return plan.AggCall{Out: call.Out, Func: "sum", Args: []expr.Column{column}, Filter: call.Filter}
}

func (e *eager) addInputs(to *plan.Project, call plan.AggCall) {
	eachOwnRead(&plan.Aggregate{Calls: []plan.AggCall{call}}, func(c expr.Column) {
		if plan.Position(to.Cols, c.ID) < 0 {
			to.Add(c, e.computed.apply(c.Ref()))
		}
	})
}

// rowsOf returns how many rows of a side each of its groups stands for.
func (e *eager) rowsOf(side int) *expr.Expr {
	s := &e.sides[side]
	if s.rows == nil {
		count := e.ids.Column("rows", bigint)
		s.early.Calls, s.rows = append(s.early.Calls, plan.AggCall{Out: count, Func: "count"}), count.Ref()
		if side == 1 && e.join.Kind == plan.LeftJoin {
			s.rows = &expr.Expr{Op: expr.OpCoalesce, Type: bigint, Args: []*expr.Expr{s.rows, expr.Bigint(1)}}
		}
	}
	return s.rows
}

// canWeigh reports whether multiplying a call's argument is the same as repeating it.
func canWeigh(call plan.AggCall) bool {
	t := call.Out.Type
	return call.Func == "count" || call.Func == "sum" && (t.ID == types.Int8 || t.ID == types.Float8 || t.ID == types.Numeric)
}

// weighed returns what a row adds to a count or sum, when it stands for the product of the weights.
func (e *eager) weighed(call plan.AggCall, args, weights []*expr.Expr) *expr.Expr {
	// All are numbers that canWeigh has allowed, so neither the cast nor the product is refused.
	value := weights[0]
	if call.Func == "sum" {
		value, _ = expr.Coerce(args[0], call.Out.Type, expr.Implicit, e.Env)
	} else {
		weights = weights[1:]
	}
	for _, weight := range weights {
		value, _ = expr.Operator("*", value, weight, e.Env)
	}
	if call.Func == "count" && len(args) > 0 {
		return expr.Case(expr.Predicate(expr.OpIsNull, args[0]), expr.Bigint(0), value)
	}
	return value
}
