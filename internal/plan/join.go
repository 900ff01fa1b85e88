package plan

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
)

// A JoinKind says which rows a join produces.
type JoinKind uint8

// The kinds of join. The last three produce only left rows, each at most once.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin // left rows with a match
	AntiJoin // left rows with none
	MarkJoin // all left rows, and whether each has a match
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "mark"}[k]
}

// KeepsRight reports whether the output has the right side's columns.
func (k JoinKind) KeepsRight() bool { return k <= FullJoin }

// PadsLeft reports whether right rows with no match come out, with NULLs on the left.
func (k JoinKind) PadsLeft() bool { return k == RightJoin || k == FullJoin }

// PadsRight reports whether left rows with no match come out, with NULLs on the right.
func (k JoinKind) PadsRight() bool { return k == LeftJoin || k == FullJoin }

// A Strategy says how a join runs.
type Strategy uint8

// The strategies. Auto and Hash are settings only: no finished plan has them.
const (
	Auto Strategy = iota
	BuildLeft
	BuildRight
	Symmetric // read both sides in turn, and build on the one that ends first
	Index     // probe a join index of Right, which is a Scan with no Conds
	Link      // build Right, or find it cached, on one key of dense integers
	SeekJoin  // for each row of Left, a paced Sort, walk a key of Right, a Scan with no Conds
	Merge     // read both sides in key order
	Hash      // any that builds a hash table
)

func (s Strategy) String() string {
	return [...]string{"auto", "build_left", "build_right", "symmetric", "index", "link", "seek", "merge", "hash"}[s]
}

// Join pairs rows for which all Conds are true. They may hold subqueries. Right
// may read Left's columns, unless the join is right or full.
type Join struct {
	Estimate
	Kind        JoinKind
	Left, Right Node
	Conds       []*expr.Expr
	// KeepsOrder says that the rows of Left must stay in their order, as when the first of
	// several with one key counts. Right is then a table with an index for the join.
	KeepsOrder bool
	// Written says that the query has it as an explicit JOIN.
	Written bool

	// The rest is set by the optimiser.

	// Mark is the boolean that a MarkJoin adds. Without a Test it is whether the
	// row has a match. With one, it is the OR of Test over the row's matches,
	// which may be NULL.
	Mark expr.Column
	Test *expr.Expr

	// Keys are the equalities, taken out of Conds, by which rows are looked up.
	Keys []JoinKey
	Search
	// Linked are the keys that a Link's one key stands for, unless they are dense
	// enough to be their own slots. Their columns may have been pruned.
	Linked []JoinKey
	// NullAware makes the one key of a MarkJoin, which has no Conds, its Test.
	NullAware bool
	Strategy  Strategy
	Merge     MergeOrder
	// HeadStart is how many rows a join reads of the side that it expects to be smaller,
	// before it begins to take turns with the other. It is 0 if the sides are fixed.
	HeadStart float64
	// Index is the place among the right table's indexes of the one that Keys match.
	Index int
	// Paced says that Left must be streamed: see Seek.
	Paced bool
	// Resume, unless nil, holds for the left row to which a SeekJoin's start key applies.
	Resume *expr.Expr
	// Exchange says, for EXPLAIN, how its sides meet in a cluster.
	Exchange string
}

// A JoinKey is an equality between the two sides of a join.
type JoinKey struct {
	Left, Right *expr.Expr
	NullsMatch  bool
}

// ProbesRight reports whether the right table is searched, and so never scanned.
func (n *Join) ProbesRight() bool { return n.Strategy == Index || n.Strategy == SeekJoin }

// Inputs implements Node.
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }

// Columns implements Node.
func (n *Join) Columns() []expr.Column {
	if n.Kind == SemiJoin || n.Kind == AntiJoin {
		return n.Left.Columns()
	}
	parts := make([][]expr.Column, 0, 8)
	EachColumns(n, func(part []expr.Column) { parts = append(parts, part) })
	return slices.Concat(parts...)
}

// EachColumns gives f the columns of a node in parts, so that a tree of joins is not copied at each level.
func EachColumns(node Node, f func([]expr.Column)) {
	switch n := node.(type) {
	case *Join:
		if EachColumns(n.Left, f); n.Kind.KeepsRight() {
			EachColumns(n.Right, f)
		} else if n.Kind == MarkJoin {
			f([]expr.Column{n.Mark})
		}
	case *Filter:
		EachColumns(n.Input, f)
	case *Scan:
		f(n.Cols)
	case *Project:
		f(n.Cols)
	default:
		f(node.Columns())
	}
}

// A SubqueryKind says what a subquery yields.
type SubqueryKind uint8

// The kinds of subquery. ALL is NOT ANY with the Test negated.
const (
	ScalarSubquery SubqueryKind = iota // the one column of its one row, or NULL
	ExistsSubquery
	AnySubquery // the OR of Test over its rows
)

// A Subquery is the payload of an expr.OpSubquery, which has no Args. One may be
// in several expressions; the optimiser copies its plan for each.
type Subquery struct {
	Kind SubqueryKind
	Plan Node
	// Test compares the enclosing query's values with Plan's columns. It may hold
	// subqueries.
	Test *expr.Expr
}

// IsSubquery implements expr.Subquery.
func (*Subquery) IsSubquery() {}
