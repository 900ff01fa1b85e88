package liveview

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A program is a view, compiled. Once it is attached, it never changes.
type program struct {
	name   catalog.Name
	env    *expr.Env
	lastID plan.IDs
	// stages are in the order they run. The last writes the view's own table.
	stages []stage
	// sources are the tables that the query reads.
	sources []*source
	// defined has the tables that are written, as the catalog has them.
	defined map[catalog.TableID]*catalog.Table
}

const readsCatalog = "it reads a setting or the catalog"

func cannotMaintain(view *catalog.Relation, reason string) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, `materialized view "%s" cannot be kept current: %s`, view.Name.Name, reason).
		WithHint("Put that part in a query or an ordinary view over the materialized one, or use CREATE TABLE AS for a copy that does not change.")
}

// compile returns a program whose hidden tables have no ids yet.
func compile(in catalog.Catalog, view *catalog.Relation) (*program, error) {
	for _, name := range in.Beneath(view) {
		if r := in.Find(name); r == nil || r.Temporary() {
			return nil, cannotMaintain(view, "it reads "+name.Name+", which is a system table or temporary")
		}
	}
	env, err := envOf(in, view)
	if err != nil {
		return nil, err
	}
	root, ids, err := normalPlan(in, view, env)
	c := &compiler{ids: ids, renamed: renaming{}, sources: map[catalog.TableID]*source{}, shared: map[*plan.Shared]*stored{}}
	c.keysRepeat = view.Live().KeepsHistory
	switch {
	case env.Objects.(*noObjects).asked:
		return nil, cannotMaintain(view, readsCatalog)
	case err != nil:
		return nil, err
	case env.ReadClock():
		return nil, cannotMaintain(view, "it depends on the current time")
	}
	top := c.convert(root)
	if view.Live().KeepsHistory {
		if err := c.checkHistory(in, view, root); err != nil {
			return nil, err
		}
	}
	if len(root.Columns()) == 0 {
		c.refuse("it has no column", nil)
	}
	if c.refusal != "" {
		return nil, cannotMaintain(view, c.refusal)
	}
	own := &source{def: *view.Table}
	own.def.Columns = slices.Clone(view.Columns)
	for i, column := range root.Columns() {
		own.def.Columns[i].Type = column.Type
	}
	p := &program{name: view.Name, env: &expr.Env{Zone: env.Zone, User: env.User}}
	p.stages = append(c.stages, c.newRowStage(top, c.columns(root.Columns()), own))
	p.sources = slices.SortedFunc(maps.Values(c.sources), func(a, b *source) int { return cmp.Compare(a.def.ID, b.def.ID) })
	p.lastID = *ids
	return p, nil
}

func envOf(in catalog.Catalog, view *catalog.Relation) (*expr.Env, error) {
	zone, err := types.LoadZone(view.Live().Zone)
	return &expr.Env{Zone: zone, Now: time.Now(), User: in.Owner(view.Name), Objects: new(noObjects)}, err
}

// normalPlan returns the view's query with joins for its subqueries. It relies on what
// the tables declare, and on nothing that they happen to hold.
func normalPlan(in catalog.Catalog, view *catalog.Relation, env *expr.Env) (plan.Node, *plan.IDs, error) {
	tables := map[catalog.TableID]*catalog.Table{}
	for _, name := range in.Beneath(view) {
		if t := in.Find(name).Table; t != nil {
			tables[t.ID] = t
		}
	}
	limits := bind.DefaultLimits()
	q, err := bind.ViewQuery(view, bind.Options{
		Catalog: in, Env: env, Limits: limits, Stats: func(id catalog.TableID) stats.Table { return declared{tables[id]} },
		OpenFiles: func(format.Request) (format.Table, error) { return nil, cannotMaintain(view, "it reads files") },
	})
	if err != nil {
		return nil, nil, err
	}
	return optimize.Normalize(q.Root, q.IDs, env), q.IDs, nil
}

func (p *program) own() *source { return p.stages[len(p.stages)-1].target() }

func (p *program) hidden() []*source {
	return mapped(p.stages[:len(p.stages)-1], stage.target)
}

// fits reports whether a view's tables are those that p would make.
func (p *program) fits(view *catalog.Relation) bool {
	return slices.Equal(p.own().def.Types(), view.Table.Types()) && slices.EqualFunc(p.hidden(), view.Live().State, func(s *source, t *catalog.Table) bool {
		made := s.def.Indexes[0]
		return slices.Equal(s.def.Types(), t.Types()) && len(t.Indexes) > 0 &&
			slices.Equal(made.Fields, t.Indexes[0].Fields) && made.Exact == t.Indexes[0].Exact && made.Ordered == t.Indexes[0].Ordered
	})
}

// attach gives p the tables of a view that fits it, and finds every index that it needs.
func (p *program) attach(view *catalog.Relation) {
	p.own().def.ID, p.defined = view.Table.ID, map[catalog.TableID]*catalog.Table{}
	for i, s := range p.hidden() {
		s.def = *view.Live().State[i]
	}
	for _, t := range view.Tables() {
		p.defined[t.ID] = t
	}
	// A later plan may pick an index that an earlier one added, so once is not enough.
	for known := -1; known != p.indexes(); {
		known = p.indexes()
		rehearsal := &planner{ids: p.lastID}
		for _, s := range p.stages {
			for _, input := range s.inputs() {
				input.changed(rehearsal, before)
				input.changed(rehearsal, after)
			}
		}
	}
	for _, s := range p.tables() {
		s.frozen = true
	}
}

func (p *program) tables() []*source { return slices.Concat(p.sources, mapped(p.stages, stage.target)) }

func (p *program) indexes() (n int) {
	for _, s := range p.tables() {
		n += len(s.def.Indexes)
	}
	return n
}

// declared is what a table's definition says of all the rows it may ever hold.
type declared struct{ def *catalog.Table }

func (declared) Rows() float64            { return 0 }
func (declared) Distinct(int) float64     { return 0 }
func (declared) Sample(int) vector.Column { return nil }

func (d declared) Column(field int) stats.Column {
	return stats.Column{NotNull: field >= 0 && field < len(d.def.Columns) && d.def.Columns[field].NotNull}
}

// noObjects notes that a query asks about the catalog or the session.
type noObjects struct{ asked bool }

func (o *noObjects) ask() string {
	o.asked = true
	return ""
}

func (o *noObjects) NameOf(types.Reg, int64) string { return o.ask() }
func (o *noObjects) OIDOf(types.Reg, string) int64  { return int64(len(o.ask())) }
func (o *noObjects) Visible(int64) bool             { return o.ask() != "" }
func (o *noObjects) Definition(int64, int) string   { return o.ask() }
func (o *noObjects) Comment(int64, int) string      { return o.ask() }
func (o *noObjects) Size(int64) (expr.Size, bool)   { return expr.Size{}, o.ask() != "" }
func (o *noObjects) Superuser(string) (bool, bool)  { return o.ask() != "", false }
func (o *noObjects) SearchPath() []string           { return []string{o.ask()} }
func (o *noObjects) ProcessID() int64               { return int64(len(o.ask())) }
func (o *noObjects) UserName(int64) string          { return o.ask() }
func (o *noObjects) Setting(string) (string, error) { return o.ask(), nil }
func (o *noObjects) Keywords() []string             { return []string{o.ask()} }
