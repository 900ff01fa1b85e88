package engine

import (
	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
)

func (a *attempt) createTable(s *bind.CreateTable) (tag string, err error) {
	r := &s.Relation
	a.db.lastTable++
	empty := a.defineTable(r, a.db.lastTable)
	if s.Query != nil {
		return counted("SELECT")(a.load(r.Table, empty, s.Query, r))
	}
	a.publish(r.Table, empty, r)
	return "CREATE TABLE", nil
}

// defineTable gives a relation its Table, and returns a version with no rows.
func (a *attempt) defineTable(r *catalog.Relation, id catalog.TableID) *table.Version {
	r.Table = &catalog.Table{ID: id, Schema: r.Name.Schema, Name: r.Name.Name, Columns: r.Columns}
	columns := make([]types.Type, len(r.Columns))
	for i, c := range r.Columns {
		columns[i] = c.Type
	}
	return table.Empty(columns, a.db.budget)
}

func (a *attempt) insert(s *bind.Insert) (int64, error) {
	old := a.table(s.Table.ID)
	if s.Widened == nil {
		return a.load(s.Table, old, s.Query, nil)
	}
	empty := a.defineTable(s.Widened, s.Table.ID)
	rows, err := a.load(s.Widened.Table, empty, s.Query, s.Widened)
	if err != nil {
		return 0, err
	}
	old.Release()
	return rows - int64(old.Rows()), nil
}

// load adds a query's rows to a version of a table, and publishes the outcome.
// If the table is new or rewritten, created is its relation.
func (a *attempt) load(t *catalog.Table, base *table.Version, q *bind.Query, created *catalog.Relation) (int64, error) {
	notNull := make([]bool, len(t.Columns))
	for i, c := range t.Columns {
		notNull[i] = c.NotNull
	}
	loader := base.NewLoader(notNull, func(field int) error {
		return sqlerr.New(sqlerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, t.Columns[field].Name, t.Name)
	})
	defer loader.Abort()
	rows, err := a.execute(q, exec.Load(loader))
	if err != nil {
		return 0, err
	}
	a.publish(t, loader.Commit(), created)
	return rows, nil
}

func (a *attempt) publish(t *catalog.Table, version *table.Version, created *catalog.Relation) {
	a.db.commit(func(next *snapshot) {
		next.tables[t.ID] = version
		if created != nil {
			next.catalog = next.catalog.With(created)
		}
	})
}

func (a *attempt) copyTo(s *bind.CopyTo, out Receiver) (rows int64, err error) {
	files := a.db.options.Files
	fill := func(w format.Writer) (err error) {
		rows, err = a.execute(s.Query, exec.WriteTo(w))
		return err
	}
	switch {
	case s.Path != "" && files.Write != nil:
		err = files.Write(s.Path, s.Format, s.Query.Fields, s.Options, a.env.Zone, fill)
		return rows, err
	case s.Path != "" || files.NewWriter == nil:
		return 0, noFileAccess()
	}
	w, err := files.NewWriter(out.CopyOut(), s.Format, s.Query.Fields, s.Options, a.env.Zone)
	if err != nil {
		return 0, err
	}
	if err := fill(w); err != nil {
		return 0, err
	}
	return rows, w.Close()
}
