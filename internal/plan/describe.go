package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
)

// Describe returns a node's line in EXPLAIN, and the lines that go under it.
func Describe(node Node) (title string, details []string) {
	add := func(label, text string) {
		if text != "" {
			details = append(details, label+": "+text)
		}
	}
	switch n := node.(type) {
	case *Scan:
		title = "Scan " + n.Name()
		add("columns", lists.Commas(n.Cols, columnName))
		if n.Seek != nil {
			n.Seek.describe(add)
		}
		add("filter", conditions(n.Conds))
	case *Values:
		title = "Values"
	case *Filter:
		title = "Filter " + conditions(n.Conds)
	case *Project:
		title = "Project " + lists.Commas(n.Exprs, (*expr.Expr).String)
	case *Join:
		title = fmt.Sprintf("Join %s, %s", n.Kind, n.Strategy)
		if n.Strategy == Index {
			scan := n.Right.(*Scan)
			add("index", scan.Table.Indexes[n.Index].Name+" of "+scan.Name())
		}
		if n.Strategy == SeekJoin {
			add("table", n.Right.(*Scan).Name())
			n.Right.(*Scan).Seek.describe(add)
		}
		if n.Linked != nil {
			add("keys", lists.Commas(n.Linked, JoinKey.String)+", by their slots")
		} else {
			add("keys", lists.Commas(n.Keys, JoinKey.String))
		}
		add("exchange", n.Exchange)
		n.Merge.describe(add)
		n.describe(add)
		add("condition", conditions(slices.DeleteFunc(slices.Clone(n.Conds), n.Settles)))
		if n.Test != nil {
			add("test", n.Test.String())
		}
	case *AsOfJoin:
		_, details = Describe(&n.Join)
		title = fmt.Sprintf("Join asof %s, %s", n.Kind, n.Strategy)
	case *Intersect:
		title = "Join inner, intersect"
		n.describe(add)
	case *Exchange:
		title = n.describe(add)
	case *Transfer:
		title = "Transfer filters"
		n.describe(add)
	case *Aggregate:
		title = strings.TrimSpace("Aggregate " + lists.Commas(n.Calls, AggCall.String))
		add("group by", lists.Commas(n.Keys, columnName))
	case *Window:
		title = "Window " + lists.Commas(n.Calls, WindowCall.String)
		add("partition by", lists.Commas(n.Partition, columnName))
		if add("order by", lists.Commas(n.Order, SortKey.String)); n.Top > 0 {
			add("top", fmt.Sprint(n.Top))
		}
	case *Sort:
		if title = "Sort " + lists.Commas(n.Keys, SortKey.String); n.Top > 0 {
			add("top", fmt.Sprint(n.Top))
		}
		if n.Paced {
			add("input", "in order, a chunk at a time")
		} else if n.KeyOffset {
			add("key offset", "does not seek; found by filter and top-N")
		}
	case *Limit:
		if title = "Limit all"; n.Count >= 0 {
			title = fmt.Sprint("Limit ", n.Count)
		}
		if n.Offset > 0 {
			title += fmt.Sprint(" offset ", n.Offset)
		}
	case *Union:
		title = "Union all"
	case *Expand:
		title = "Expand " + lists.Commas(n.Calls, func(c SetCall) string { return c.Call.String() })
	case *SharedScan:
		title = "Shared " + n.Shared.Name
	case *Recursive:
		title = "Recursive " + n.Name
	case *WorkScan:
		title = "Previous round"
	}
	return title, details
}

// Name returns what the scan reads, and its alias.
func (n *Scan) Name() (name string) {
	if n.Table != nil {
		name = n.Table.Name
	} else {
		name = n.Files.Name()
	}
	if n.Alias != "" && n.Alias != name {
		name += " as " + n.Alias
	}
	return name
}

func columnName(c expr.Column) string { return c.Name }

func conditions(conds []*expr.Expr) string {
	if len(conds) == 0 {
		return ""
	}
	return expr.And(conds...).String()
}

// Condition returns the key as an expression.
func (k JoinKey) Condition() *expr.Expr {
	if k.NullsMatch {
		return expr.Predicate(expr.OpNotDistinct, k.Left, k.Right)
	}
	return expr.Predicate(expr.OpEq, k.Left, k.Right)
}

func (k JoinKey) String() string { return k.Condition().String() }

func (k SortKey) String() string {
	text := k.Column.Name
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsFirst && !k.Descending:
		text += " NULLS FIRST"
	case !k.NullsFirst && k.Descending:
		text += " NULLS LAST"
	}
	return text
}

func (c AggCall) String() string {
	args := lists.Commas(c.Args, columnName)
	switch {
	case c.Distinct:
		args = "DISTINCT " + args
	case args == "" && c.Func == "count":
		args = "*"
	}
	if len(c.Order) > 0 {
		args += " ORDER BY " + lists.Commas(c.Order, SortKey.String)
	}
	if c.Filter.ID != 0 {
		args += ") FILTER (WHERE " + c.Filter.Name
	}
	return c.Func + "(" + args + ")"
}

// OnlyPicks reports whether n computes nothing.
func (n *Project) OnlyPicks() bool {
	return !slices.ContainsFunc(n.Exprs, func(e *expr.Expr) bool { return e.Op != expr.OpColumn })
}
