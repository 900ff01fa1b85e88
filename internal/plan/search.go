package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
)

// A Search says how a join finds, among the rows that its Keys give, the few that may
// meet its Conds or its Test. Those stay whole, so a join without its Search gives the
// same rows, only later. At most one of the lists is set.
type Search struct {
	// Bounds are one or two inequalities that Conds imply.
	Bounds []JoinBound
	// Nearest keeps only the right row that comes closest to the one bound. It is the
	// exception that changes the result, and only an AsOfJoin has it.
	Nearest bool
	// AnyOf has equalities for each arm of an OR in Conds.
	AnyOf [][]JoinKey
	// Lenient are equalities of the Test, in which a NULL matches anything.
	Lenient []JoinKey
}

// A JoinBound is the inequality Left Op Right + Slack. Slack counts in the units in
// which both are held, and is 0 unless they are held as integers.
type JoinBound struct {
	Left, Right *expr.Expr
	Op          expr.Op
	Slack       int64
}

// Mirror returns the same bound with its sides exchanged.
func (b JoinBound) Mirror() JoinBound {
	return JoinBound{Left: b.Right, Right: b.Left, Op: b.Op.Mirror(), Slack: -b.Slack}
}

// Condition returns the bound as an expression, apart from its Slack.
func (b JoinBound) Condition() *expr.Expr { return expr.Predicate(b.Op, b.Left, b.Right) }

func (b JoinBound) String() string {
	if b.Slack == 0 {
		return b.Condition().String()
	}
	return fmt.Sprintf("%s %+d", b.Condition(), b.Slack)
}

// Operands returns the pairs of values that the search compares.
func (s *Search) Operands() []JoinKey {
	operands := append(slices.Concat(s.AnyOf...), s.Lenient...)
	for _, b := range s.Bounds {
		operands = append(operands, JoinKey{Left: b.Left, Right: b.Right})
	}
	return operands
}

// Searches reports whether there is any search.
func (s *Search) Searches() bool { return len(s.Bounds)+len(s.AnyOf)+len(s.Lenient) > 0 }

func (s *Search) describe(add func(label, text string)) {
	if s.Nearest {
		add("nearest", s.Bounds[0].String())
		return
	}
	add("range search", lists.Commas(s.Bounds, JoinBound.String))
	var arms []string
	for _, keys := range s.AnyOf {
		arms = append(arms, lists.Commas(keys, JoinKey.String))
	}
	add("a hash table for each of", strings.Join(arms, "; "))
	add("null-aware keys", lists.Commas(s.Lenient, JoinKey.String))
}

// An AsOfJoin is an inner or left join that pairs each left row with at most one right
// row: of those that meet its equalities, the nearest by its one inequality. Dropping a
// right row can make another the nearest, so it is a node of its own, which no rule for a
// Join touches. It is bound with its one bound, and always builds its right side.
type AsOfJoin struct{ Join }

// MustBuildRight reports whether building the left side would be wrong, or would list
// all pairs where one for each left row is enough.
func (n *Join) MustBuildRight() bool {
	return n.Test != nil || n.NullAware || n.Nearest || n.Searches() && !n.Kind.KeepsRight()
}

// Settles reports whether every pair that the search finds meets cond.
func (s *Search) Settles(cond *expr.Expr) bool {
	if cond.Op == expr.OpOr && len(cond.Args) == len(s.AnyOf) {
		for i, arm := range cond.Args {
			for _, part := range arm.Conjuncts() {
				if !slices.ContainsFunc(s.AnyOf[i], func(key JoinKey) bool { return sameComparison(part, key.Condition()) }) {
					return false
				}
			}
		}
		return true
	}
	return slices.ContainsFunc(s.Bounds, func(b JoinBound) bool { return b.Slack == 0 && sameComparison(cond, b.Condition()) })
}

func sameComparison(a, b *expr.Expr) bool {
	return a.Op == b.Op && a.Args[0].Equal(b.Args[0]) && a.Args[1].Equal(b.Args[1]) ||
		a.Op == b.Op.Mirror() && a.Args[0].Equal(b.Args[1]) && a.Args[1].Equal(b.Args[0])
}
