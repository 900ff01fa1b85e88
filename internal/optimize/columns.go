package optimize

import (
	"maps"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

type columnSet map[expr.ColumnID]struct{}

func setOf(columns []expr.Column) columnSet { return make(columnSet, len(columns)).add(columns...) }

func (s columnSet) has(id expr.ColumnID) bool {
	_, ok := s[id]
	return ok
}

func (s columnSet) add(columns ...expr.Column) columnSet {
	for _, c := range columns {
		s[c.ID] = struct{}{}
	}
	return s
}

func (s columnSet) addReads(exprs ...*expr.Expr) columnSet {
	for _, e := range exprs {
		eachRead(e, func(c expr.Column) { s[c.ID] = struct{}{} })
	}
	return s
}

// covers reports whether e reads no column outside s.
func (s columnSet) covers(e *expr.Expr) bool {
	return !e.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !s.has(e.Column) })
}

// touches reports whether e reads a column in s.
func (s columnSet) touches(e *expr.Expr) bool {
	return e.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && s.has(e.Column) })
}

func (s columnSet) keep(columns []expr.Column) []expr.Column {
	return s.appendKept(make([]expr.Column, 0, min(len(s), len(columns))), columns)
}

func (s columnSet) appendKept(kept, columns []expr.Column) []expr.Column {
	for i := range columns {
		if s.has(columns[i].ID) {
			kept = append(kept, columns[i])
		}
	}
	return kept
}

// keepOf is keep for the columns of a node.
func (s columnSet) keepOf(n plan.Node) []expr.Column {
	kept := make([]expr.Column, 0, len(s)/2)
	plan.EachColumns(n, func(columns []expr.Column) { kept = s.appendKept(kept, columns) })
	return kept
}

// sides divides the columns that some conditions read between the inputs of a join. It
// does not look at the left, which may be a long chain of joins.
func sides(n *plan.Join, conds ...*expr.Expr) (left, right columnSet) {
	left = columnSet{}.addReads(conds...)
	right = setOf(left.keepOf(n.Right))
	maps.DeleteFunc(left, func(id expr.ColumnID, _ struct{}) bool { return right.has(id) || id == n.Mark.ID })
	return left, right
}

// eachRead calls f for each column that e reads, its subqueries included.
func eachRead(e *expr.Expr, f func(expr.Column)) {
	switch e.Op {
	case expr.OpColumn:
		f(e.AsColumn())
	case expr.OpSubquery:
		sub := e.Subquery.(*plan.Subquery)
		for _, c := range freeColumns(sub.Plan) {
			f(c)
		}
		if own := setOf(sub.Plan.Columns()); sub.Test != nil {
			eachRead(sub.Test, func(c expr.Column) {
				if !own.has(c.ID) {
					f(c)
				}
			})
		}
	}
	for _, arg := range e.Args {
		eachRead(arg, f)
	}
}

// eachOwnRead calls f for each column that n itself reads.
func eachOwnRead(n plan.Node, f func(expr.Column)) {
	plan.Parts{Expr: func(e **expr.Expr) { eachRead(*e, f) }, Read: func(c *expr.Column) { f(*c) }}.Visit(n)
}

func definedIn(n plan.Node) columnSet {
	defined := columnSet{}
	plan.Walk(n, func(n plan.Node) { plan.Parts{Defined: func(c *expr.Column) { defined.add(*c) }}.Visit(n) })
	return defined
}

// freeColumns returns the columns that n reads from around it.
func freeColumns(n plan.Node) (free []expr.Column) {
	known := definedIn(n)
	plan.Walk(n, func(n plan.Node) {
		eachOwnRead(n, func(c expr.Column) {
			if !known.has(c.ID) {
				known.add(c)
				free = append(free, c)
			}
		})
	})
	return free
}

// A substitution replaces columns by expressions.
type substitution map[expr.ColumnID]*expr.Expr

func substitutionOf(columns []expr.Column, exprs []*expr.Expr) substitution {
	s := substitution{}
	for i, c := range columns {
		if e := exprs[i]; e.Op != expr.OpColumn || e.Column != c.ID {
			s[c.ID] = e
		}
	}
	return s
}

func (s substitution) apply(e *expr.Expr) *expr.Expr {
	if len(s) == 0 {
		return e
	}
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if to, ok := s[e.Column]; ok && e.Op == expr.OpColumn {
			return to
		}
		return e
	})
}

func (s substitution) applyAll(exprs []*expr.Expr) []*expr.Expr {
	out := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		out[i] = s.apply(e)
	}
	return out
}

// maxInlined is the most nodes that substitution may grow an expression to. Layers
// that each read a column twice would otherwise double it every time.
const maxInlined = 1000

// inlinable reports whether the result of a substitution may be used.
func inlinable(e *expr.Expr) bool {
	nodes := 0
	return !e.Contains(func(part *expr.Expr) bool {
		nodes += min(len(part.Args), 4) // a long IN list does not multiply
		return nodes > maxInlined
	}) && !e.Volatile()
}

// rename applies a substitution of columns by columns to n itself.
func (s substitution) rename(n plan.Node) {
	column := func(c *expr.Column) {
		if to, ok := s[c.ID]; ok {
			c.ID = to.Column
		}
	}
	plan.Detach(n)
	plan.Parts{Expr: func(e **expr.Expr) { *e = s.apply(*e) }, Read: column, Defined: column}.Visit(n)
}

// clone copies a plan with no subqueries, under new ids. The substitution maps the
// old ones to them.
func (o *optimizer) clone(root plan.Node) (plan.Node, substitution) {
	renames, copies := substitution{}, map[*plan.Shared]*plan.Shared{}
	var visit func(plan.Node) plan.Node
	visit = func(original plan.Node) plan.Node {
		n := plan.Copy(original)
		for _, input := range n.Inputs() {
			*input = visit(*input)
		}
		// A Shared that reads rows around it is part of the plan that it is in.
		if scan, ok := n.(*plan.SharedScan); ok && (plan.Iterates(scan) || len(freeColumns(scan)) > 0) {
			if copies[scan.Shared] == nil {
				copies[scan.Shared] = &plan.Shared{Name: scan.Shared.Name, Plan: visit(scan.Shared.Plan)}
			}
			scan.Shared = copies[scan.Shared]
			o.unnested[scan.Shared] = true
		}
		plan.Parts{Defined: func(c *expr.Column) {
			if renames[c.ID] == nil {
				renames[c.ID] = o.ids.Column(c.Name, c.Type).Ref()
			}
		}}.Visit(n)
		renames.rename(n)
		return n
	}
	return visit(root), renames
}

// appendNew appends the columns that are not there yet.
func appendNew(columns []expr.Column, more ...expr.Column) []expr.Column {
	columns = slices.Clip(columns)
	for _, c := range more {
		if plan.Position(columns, c.ID) < 0 {
			columns = append(columns, c)
		}
	}
	return columns
}

// passThrough makes p also produce the given columns of its input.
func passThrough(p *plan.Project, columns []expr.Column) {
	p.Cols, p.Exprs = slices.Clip(p.Cols), slices.Clip(p.Exprs)
	for _, c := range columns {
		if plan.Position(p.Cols, c.ID) < 0 {
			p.Add(c, c.Ref())
		}
	}
}
