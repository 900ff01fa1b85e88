package engine

import (
	"context"
	"runtime"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// An Ingestion is the transaction in which a subscription writes a batch of messages.
type Ingestion struct {
	// Memory is counted against the budget, and lasts until the transaction ends.
	Memory *memory.Account

	ctx     context.Context
	session *Session
	unit    unit
}

// Ingest commits what work writes, unless it fails. If another transaction gets in
// its way, work is called again, alone.
func (db *Database) Ingest(ctx context.Context, work func(*Ingestion) error) error {
	try := func(alone bool) error {
		if alone {
			db.commits.Lock()
			defer db.commits.Unlock()
		}
		t := db.store.Begin()
		defer t.Rollback()
		if db.store.IsShared() { // no other node can wait for this one to stop
			t.PinCatalog()
		}
		defer runtime.KeepAlive(t.View()) // and with it the mappings
		in := &Ingestion{
			Memory: db.budget.Child(), ctx: ctx, unit: unit{transaction: t, started: time.Now(), commit: func() error { return nil }},
			session: &Session{db: db, user: catalog.Superuser, settings: db.defaultSettings(catalog.Superuser)},
		}
		defer in.Memory.Close()
		return sqlerr.Guard(func() error {
			if err := work(in); err != nil {
				return err
			}
			if !alone && !t.BuildsAside() { // see commitBlock
				db.commits.RLock()
				defer db.commits.RUnlock()
			}
			return t.CommitContext(ctx)
		})
	}
	before := db.store.Current().Catalog.Serial()
	err := try(false)
	for losses := 1; db.triesAgain(ctx, err, losses); losses++ {
		err = try(true)
	}
	if db.store.Current().Catalog.Serial() != before {
		db.joins.Refresh() // or a replaced table's memory would wait for the next join
	}
	if err == nil {
		db.subscribed.announce()
	}
	return err
}

func (in *Ingestion) attempt() *attempt {
	a := in.session.newAttempt(in.ctx, in.unit.transaction.View(), in.unit.started, true)
	a.unit, a.listed = &in.unit, &running{writes: true}
	return a
}

// Try takes back what work has written if it fails. Either way it frees the Memory that work has used.
func (in *Ingestion) Try(work func() error) error {
	before, outer := in.unit.transaction.View(), in.Memory
	in.Memory = memory.Temporary(outer)
	defer func() {
		in.Memory.Close()
		in.Memory = outer
	}()
	err := work()
	if err != nil {
		in.unit.transaction.Restore(before)
	}
	return err
}

// Table returns a table that messages may be written to.
func (in *Ingestion) Table(name catalog.Name) (*catalog.Relation, error) {
	return bind.FeedTable(name, in.attempt().bindOptions())
}

// Matching calls met with the number of each message that meets a condition.
func (in *Ingestion) Matching(condition *ast.Node, messages format.Table, met func(number int64)) error {
	a := in.attempt()
	q, err := bind.Matching(condition, messages, a.bindOptions())
	if err == nil {
		_, err = a.execute(q, exec.Emit(func(b *vector.Batch) error {
			for _, number := range b.Columns[0].Ints() {
				met(number)
			}
			return nil
		}))
	}
	return err
}

// Shape returns a feed as whole rows of its table, each followed by its message's
// number. It may first replace the table by one with wider numerics.
func (in *Ingestion) Shape(f bind.Feed) (*catalog.Table, *vector.Rows, error) {
	a := in.attempt()
	c, err := bind.Rows(f, a.bindOptions())
	if err == nil {
		_, err = a.apply(&bind.Change{Catalog: c.Catalog, Copies: c.Copies}, in.Memory)
	}
	if err != nil {
		return nil, nil, err
	}
	rows := vector.NewRows(format.Types(c.Write.Query.Fields), in.Memory)
	_, err = a.execute(c.Write.Query, exec.Emit(func(b *vector.Batch) error {
		rows.Append(b)
		return in.Memory.Err()
	}))
	return c.Write.Table, rows, err
}

// PinCatalog makes the commit a conflict if any definition has changed meanwhile.
func (in *Ingestion) PinCatalog() { in.unit.transaction.PinCatalog() }

// Replicating lets the transaction write to the copies of PostgreSQL's tables.
func (in *Ingestion) Replicating() { in.session.replicating = true }

// Clear deletes all of a table's rows.
func (in *Ingestion) Clear(name catalog.Name) error {
	n := &ast.DeleteStmt{Relation: &ast.RangeVar{Schemaname: name.Schema, Relname: name.Name, Inh: true, Location: -1}}
	_, err := in.attempt().bindAndRun(&statement{tree: &ast.Node{Node: &ast.Node_DeleteStmt{DeleteStmt: n}}}, Discard{})
	return err
}
