package liveview

import (
	"context"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vector"
)

// A planner makes the plans for one change to one view.
type planner struct {
	ids      plan.IDs
	building bool
	// difference says how the rows that a node reads have changed. It is nil in a
	// rehearsal, which takes all to have changed, so as to find every index.
	difference func(*stored) table.Difference
	// versions are what the plans scan. A scan's table id is a place here.
	versions []*table.Version
	// trials are plans that a build runs only to see that they do not fail.
	trials []plan.Node
}

// try notes a side of a join that a build only searches. A row there that an expression
// fails on must fail the build, though it joins to nothing: it could never be removed.
func (p *planner) try(n node, at moment) {
	for _, rows := range n.changed(p, at) {
		if canFail(rows) {
			p.trials = append(p.trials, rows)
		}
	}
}

func canFail(rows plan.Node) (found bool) {
	plan.Walk(rows, plan.Parts{Expr: func(e **expr.Expr) { found = found || (*e).CanFail() }}.Visit)
	return found
}

func (p *planner) version(id catalog.TableID) *table.Version { return p.versions[id] }

func (p *planner) hasChanged(n *stored) bool { return p.difference == nil || !p.difference(n).Empty() }

func (p *planner) scanOf(n *stored, v *table.Version) *plan.Scan {
	scan := &plan.Scan{Table: &catalog.Table{ID: catalog.TableID(len(p.versions))}, Stats: stats.RowCount(0), Cols: n.cols, Fields: n.fields}
	if p.versions = append(p.versions, v); v != nil {
		scan.Stats = stats.RowCount(v.Rows())
	}
	return scan
}

// scan returns all rows of n's table at a moment, with their positions.
func (p *planner) scan(n *stored, at moment) *plan.Scan {
	var d table.Difference
	if p.difference != nil {
		d = p.difference(n)
	}
	scan := p.scanOf(n, [...]*table.Version{before: d.Old, kept: d.Kept, after: d.New}[at])
	scan.Cols, scan.Fields = append(n.identity(), n.cols...), append([]int{catalog.PositionField}, n.fields...)
	return scan
}

// changedRows returns the rows of n that are removed or added; nil if it is sure of none.
func (p *planner) changedRows(n *stored, at moment) plan.Node {
	if p.difference == nil {
		return p.scanOf(n, nil)
	}
	var scan *plan.Scan
	switch d := p.difference(n); {
	case at == after && len(d.Added.Parts()) > 0:
		scan = p.scanOf(n, d.Added)
	case at == before && len(d.Removed) > 0:
		rows := removedRows{d}
		scan = &plan.Scan{Files: rows, Stats: rows.Stats(), Cols: n.cols, Fields: n.fields}
	default:
		return nil
	}
	scan.Conds = n.conds
	return scan
}

// removedRows lets a plan read them as it would a file.
type removedRows struct{ difference table.Difference }

func (removedRows) Name() string           { return "removed rows" }
func (removedRows) Fields() []format.Field { return nil }
func (removedRows) Guessed() bool          { return false }
func (r removedRows) Stats() stats.Table   { return stats.RowCount(r.difference.RemovedRows()) }

func (r removedRows) Scan(_ context.Context, options format.ScanOptions) (format.Scan, error) {
	return removedScan{r.difference.RemovedSource(options.Fields)}, nil
}

type removedScan struct{ vector.Source }

func (removedScan) Progress() float64 { return 0 }
func (removedScan) Close() error      { return nil }

// pick returns the plan of just the given columns, which may repeat.
func (p *planner) pick(rows plan.Node, columns []expr.Column) plan.Node {
	return p.project(rows, plan.Refs(columns))
}

func (p *planner) project(rows plan.Node, values []*expr.Expr) plan.Node {
	fresh := mapped(values, func(e *expr.Expr) expr.Column { return p.ids.Column("value", e.Type) })
	return &plan.Project{Input: rows, Cols: fresh, Exprs: values}
}

// unite returns the plan whose columns are some values of the rows of all plans.
func (p *planner) unite(columns []expr.Column, plans []plan.Node, values []*expr.Expr) *plan.Union {
	return &plan.Union{Cols: columns, Branches: mapped(plans, func(rows plan.Node) plan.Node { return p.project(rows, values) })}
}
