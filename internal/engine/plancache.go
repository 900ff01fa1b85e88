package engine

import (
	"slices"
	"weak"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
)

// maxScannedRows is the most that a plan may read without an index and still be
// used for any arguments. Planning costs little beside a larger query, and knowing
// the arguments makes its plan better.
const maxScannedRows = 10_000

// A keptPlan is a prepared statement's plan for all arguments, and what that rests on.
// It holds no version of any table.
type keptPlan struct {
	statement bind.Statement // nil if it is better planned for each run
	demand    optimize.Demand
	reads     []read
	reuse     *exec.Reuse

	catalog  int64
	settings settings
	tables   []*assumption
}

// An assumption notes what the planner is told of one table.
type assumption struct {
	*table.Version // only while planning
	id             catalog.TableID
	rows           float64
	notNull        []int
	checked        weak.Pointer[table.Version]
}

func (s *assumption) Column(field int) stats.Column {
	c := s.Version.Column(field)
	if c.NotNull && !slices.Contains(s.notNull, field) {
		s.notNull = append(s.notNull, field)
	}
	return c
}

func (s *assumption) holdsFor(v *table.Version) bool {
	if s.checked.Value() == v {
		return true
	}
	if rows := v.Rows(); rows > 2*s.rows+100 || s.rows > 2*rows+100 || v.Runs() == 0 ||
		slices.ContainsFunc(s.notNull, func(field int) bool { return !v.Column(field).NotNull }) {
		return false
	}
	s.checked = weak.Make(v)
	return true
}

// keptPlan returns the plan that serves any arguments but NULL, or nil. It is made on a
// statement's second run, as many are run only once.
func (a *attempt) keptPlan(st *statement) *keptPlan {
	p := st.prepared
	if p == nil || a.readsOwnSegments() || !bind.TakesParameters(p.tree) || slices.ContainsFunc(st.arguments, func(x Argument) bool { return x.Value.Null }) {
		return nil
	}
	if p.runs++; p.runs == 1 {
		return nil
	}
	kept := p.kept
	if kept == nil || kept.catalog != a.snapshot.Catalog.Serial() || kept.settings != a.settings ||
		slices.ContainsFunc(kept.tables, func(s *assumption) bool { return !s.holdsFor(a.table(s.id)) }) {
		planning := a.newAttempt(a.ctx, a.snapshot, a.env.Now, true)
		planning.unit = a.unit
		kept = planning.planForAnyArguments(p)
		p.kept = kept
	}
	if kept.statement == nil {
		return nil
	}
	return kept
}

// An unreadSystem gives no table, as a plan would keep its rows. Its names still hide others.
type unreadSystem struct{ bind.System }

func (unreadSystem) SystemTable(catalog.Name) format.Table { return nil }

func (a *attempt) planForAnyArguments(p *Prepared) *keptPlan {
	kept := &keptPlan{catalog: a.snapshot.Catalog.Serial(), settings: a.settings}
	// A numeric's scale comes with its value.
	if slices.ContainsFunc(p.Parameters, func(t types.Type) bool { return t.ID == types.Numeric || t.Elem == types.Numeric }) {
		return kept
	}
	options := a.bindOptions()
	options.Parameters, options.System = p.Parameters, unreadSystem{a}
	options.OpenFiles = func(format.Request) (format.Table, error) { return nil, noFileAccess() }
	options.Stats = func(id catalog.TableID) stats.Table {
		v := a.table(id)
		kept.tables = append(kept.tables, &assumption{Version: v, id: id, rows: v.Rows(), checked: weak.Make(v)})
		return kept.tables[len(kept.tables)-1]
	}
	// Where a value is needed to bind or plan, as in LIMIT $1, that fails.
	statement, err := bind.Bind(p.tree, options)
	if q := onlyQuery(statement); q != nil && err == nil && p.check(statement) == nil && a.plan(q) == nil && !a.env.ReadClock() && a.demand.Scanned <= maxScannedRows {
		*q = bind.Query{Root: a.root, Fields: q.Fields}
		kept.statement, kept.demand, kept.reads = statement, a.demand, a.reads
		kept.reuse = exec.NewReuse(a.root)
		plan.Walk(a.root, func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok {
				scan.Stats = stats.RowCount(scan.Stats.Rows())
			}
		})
	}
	for _, s := range kept.tables {
		s.Version = nil
	}
	return kept
}

// onlyQuery returns the query of a statement whose binding no later run could change.
func onlyQuery(statement bind.Statement) *bind.Query {
	switch s := statement.(type) {
	case *bind.Query:
		return s
	case *bind.Change:
		// A value may widen an elastic column.
		if s != nil && s.Catalog == nil && s.Write != nil && !slices.ContainsFunc(s.Write.Table.Columns, func(c catalog.Column) bool { return c.Elastic }) {
			return s.Write.Query
		}
	}
	return nil
}

func (a *attempt) runKept(kept *keptPlan, st *statement, out Receiver) (tag string, err error) {
	a.reads = slices.Clip(kept.reads)
	if err := a.authorize(kept.statement, st.tree); err != nil {
		return "", err
	}
	a.env.Arguments = make([]types.Value, len(st.arguments))
	for i, argument := range st.arguments {
		a.env.Arguments[i] = argument.Value
	}
	a.kept = kept
	return a.run(kept.statement, out)
}
