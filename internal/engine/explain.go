package engine

import (
	"context"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/explain"
	"github.com/tenondb/tenon/internal/explain/advice"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// minAdviceTime is how long advice that nobody asked for may take, unless the query took longer.
const minAdviceTime = 3 * time.Second

func (a *attempt) explain(e *bind.Explain, out Receiver) error {
	report, err := a.report(e)
	if err != nil {
		return err
	}
	if !e.JSON {
		return SendTexts(out, []string{bind.PlanColumn}, report.Lines())
	}
	text, err := report.JSON()
	if err != nil {
		return err
	}
	fields, _ := bind.Result(e)
	if err := out.Columns(fields); err != nil {
		return err
	}
	return out.Batch(&vector.Batch{Len: 1, Columns: []*vector.Vector{vector.New(fields[0].Type, types.Value{Str: text})}})
}

func (a *attempt) report(e *bind.Explain) (_ *explain.Report, err error) {
	q, isQuery := e.Statement.(*bind.Query)
	if change, ok := e.Statement.(*bind.Change); ok && change.Write != nil {
		q = change.Write.Query
	}
	if !e.Analyze {
		if q != nil {
			err = a.plan(q)
		}
		return &explain.Report{Root: a.root}, err
	}
	var written plan.Node
	if q != nil && e.Advice != bind.NoAdvice {
		written = plan.CopyAll(q.Root)
	}
	if a.profile = new(exec.Profile); isQuery {
		_, err = a.execute(q, exec.Emit(func(*vector.Batch) error { return nil }))
	} else {
		_, err = a.run(e.Statement, Discard{})
	}
	if err != nil || q == nil {
		return &explain.Report{}, err
	}
	report := &explain.Report{Root: a.root, Profile: a.profile, Planning: a.planned.Sub(a.begun), Execution: time.Since(a.planned)}
	if written == nil {
		return report, nil
	}
	ctx := a.ctx
	if e.Advice == bind.QuickAdvice {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(minAdviceTime, report.Execution))
		defer cancel()
	}
	if report.Advice = a.advise(ctx, written, q.IDs); isQuery { // a write has committed, and must not seem to have failed
		err = a.ctx.Err()
	}
	return report, err
}

// advise runs its queries apart from the statement's, and leaves no trace in the join cache.
func (a *attempt) advise(ctx context.Context, written plan.Node, ids *plan.IDs) []advice.Note {
	advisor := &advice.Advisor{Written: written, Planned: a.root, IDs: ids, Options: a.planOptions(), Standing: a.standingOf}
	advisor.Run = func(query plan.Node, emit func(*vector.Batch) error) error {
		check := a.newAttempt(ctx, a.snapshot, a.env.Now, a.thorough)
		check.unit, check.listed, check.env.Arguments = a.unit, a.listed, a.env.Arguments
		check.settings.joinCache, check.settings.joinStrategy = false, "hash"
		err := sqlerr.Guard(func() error {
			_, err := check.execute(&bind.Query{Root: query, IDs: ids}, exec.Emit(emit))
			return err
		})
		if err != nil && ctx.Err() != nil {
			return context.DeadlineExceeded
		}
		return err
	}
	return advisor.Notes()
}

func (a *attempt) standingOf(t *catalog.Table) advice.Standing {
	name := catalog.Name{Schema: t.Schema, Name: t.Name}
	r := a.snapshot.Catalog.Find(name)
	return advice.Standing{Name: a.spelling(name), Right: a.Right(name), View: r != nil && r.View != nil}
}
