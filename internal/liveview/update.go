package liveview

import (
	"fmt"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vector"
)

// batchRows is how many rows or groups a stage gathers before it writes them.
const batchRows = 1 << 17

// A stage keeps one table equal to a part of the view's query.
type stage interface {
	target() *source
	inputs() []node
	apply(*update) error
}

// An update brings one view up to date.
type update struct {
	*Maintainer
	planner
	pass *store.Pass
	*program
	// differences go by the column of a node's positions, which its filtered copies share.
	differences map[expr.ColumnID]table.Difference
	err         error // from finding a difference
}

func (m *Maintainer) update(pass *store.Pass, p *program) error {
	u := &update{Maintainer: m, pass: pass, program: p, differences: map[expr.ColumnID]table.Difference{}}
	u.planner = planner{ids: p.lastID, building: pass.Before == nil, difference: u.differenceOf}
	for _, s := range p.stages {
		if err := s.apply(u); err != nil {
			return err
		}
	}
	for _, rows := range u.trials {
		if err := u.run(rows, rows.Columns(), exec.Emit(func(*vector.Batch) error { return nil })); err != nil {
			return err
		}
	}
	for i := 0; i < len(p.sources) && u.building && u.err == nil; i++ {
		u.err = u.current(p.sources[i]).BuildIndexes(parallel.Threads(u.threads)) // or a commit would wait for them
	}
	return u.err
}

func (u *update) current(s *source) *table.Version {
	return u.pass.View().Tables[s.def.ID].WithIndexesOf(&s.def)
}

// differenceOf is asked only once the stages before have written their tables.
func (u *update) differenceOf(n *stored) table.Difference {
	d, known := u.differences[n.position.ID]
	if known {
		return d
	}
	now := u.current(n.source)
	old := now.With(nil)
	if !u.building {
		old = u.pass.Before(n.source.def.ID).WithIndexesOf(&n.source.def)
	}
	d, err := now.DifferenceFrom(old).Cancel(n.fields, u.budget)
	if u.differences[n.position.ID] = d; u.err == nil {
		u.err = err
	}
	return d
}

// run sends some columns of a plan to a sink.
func (u *update) run(rows plan.Node, columns []expr.Column, sink exec.Sink) error {
	account := memory.Temporary(u.budget)
	defer account.Close()
	options := exec.Options{Threads: u.threads, Env: u.env, Memory: account, Spill: &spill.Space{Disk: u.disk}, Tables: u.version}
	return exec.Run(u.pass.Context, u.pick(rows, columns), options, sink)
}

// write changes a table. Its fill adds rows, and returns the positions of those to remove.
func (u *update) write(into *source, fill func(*table.Loader) ([]int64, error)) error {
	account := memory.Temporary(u.budget)
	defer account.Close()
	loader := u.pass.NewLoader(u.pass.Context, u.defined[into.def.ID], u.threads, account)
	defer loader.Close()
	removed, err := fill(loader)
	if err != nil {
		return err
	}
	runs, err := loader.Finish()
	if err != nil {
		return err
	}
	return u.pass.Write(into.def.ID, removed, runs, u.threads)
}

// replace removes rows of a table by their positions, and adds some columns of plans.
func (u *update) replace(in *source, positions []int64, plans []plan.Node, columns []expr.Column) error {
	return u.write(in, func(loader *table.Loader) ([]int64, error) {
		for _, rows := range plans {
			if err := u.run(rows, columns, exec.Fill(loader)); err != nil {
				return nil, err
			}
		}
		return positions, loader.Flush()
	})
}

// inconsistent returns the cause, if there is one, of a row's not being where it should.
func (u *update) inconsistent(cause error) error {
	if cause != nil {
		return cause
	}
	return outOfStep(u.name)
}

func outOfStep(view catalog.Name) error {
	return sqlerr.New(sqlerr.InternalError, `materialized view "%s" is out of step with its query`, view.Name).
		WithHint("Run REFRESH MATERIALIZED VIEW %s.", expr.QuoteIdentifier(view.Name))
}

// blame says in an error which view it is from, as the statement names none.
func blame(view catalog.Name, err error) error {
	e := sqlerr.From(err)
	e.Position, e.Detail = 0, fmt.Sprintf(`While updating materialized view "%s". %s`, view.Name, e.Detail)
	return e
}
