// Package liveview owns the upkeep of materialized views: what each needs stored, and
// what a change to its tables does to it. Package store decides when that is done.
//
// A view is a list of stages, each of which keeps one table. For each commit, a stage
// makes plans for the rows that its part of the query loses and gains. They start from
// the changed rows and reach all others through join indexes. docs/views.md has more.
package liveview

import (
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// A Maintainer is safe for concurrent use.
type Maintainer struct {
	threads int
	budget  *memory.Account
	disk    *spill.Disk

	mu     sync.Mutex
	recent []*edition // the last one used comes first
}

// New returns a maintainer whose work counts against a budget.
func New(threads int, budget *memory.Account, disk *spill.Disk) *Maintainer {
	return &Maintainer{threads: threads, budget: budget, disk: disk}
}

// An edition is the views of one catalog, each after those that it reads.
type edition struct {
	serial int64
	views  []compiled
	err    error
}

type compiled struct {
	*catalog.Relation
	reads []catalog.TableID
	// program waits for the first change, so that a fault in one view stops no other's tables.
	program func() (*program, error)
}

// keptEditions leaves room for the catalogs of open transactions, beside the latest.
const keptEditions = 4

func (m *Maintainer) edition(c catalog.Catalog) *edition {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := slices.IndexFunc(m.recent, func(e *edition) bool { return e.serial == c.Serial() })
	if at < 0 {
		m.recent = append(m.recent[:min(len(m.recent), keptEditions-1)], newEdition(c))
		at = len(m.recent) - 1
	}
	e := m.recent[at]
	copy(m.recent[1:at+1], m.recent[:at])
	m.recent[0] = e
	return e
}

func newEdition(c catalog.Catalog) *edition {
	names, err := inOrder(c)
	e := &edition{serial: c.Serial(), err: err}
	for _, name := range names {
		view := compiled{Relation: c.Find(name)}
		for _, read := range c.Beneath(view.Relation) {
			if r := c.Find(read); r != nil && r.Table != nil {
				view.reads = append(view.reads, r.Table.ID)
			}
		}
		view.program = sync.OnceValues(func() (*program, error) {
			p, err := compile(c, view.Relation)
			if err != nil {
				return nil, err
			}
			if !p.fits(view.Relation) {
				return nil, outOfStep(name)
			}
			p.attach(view.Relation)
			return p, nil
		})
		e.views = append(e.views, view)
	}
	return e
}

// inOrder lists the materialized views, each after those that it reads.
func inOrder(c catalog.Catalog) (names []catalog.Name, err error) {
	var open []catalog.Name
	var visit func(*catalog.Relation)
	visit = func(view *catalog.Relation) {
		if slices.Contains(open, view.Name) {
			err = sqlerr.New(sqlerr.InvalidRecursion, `materialized view "%s" would read itself`, view.Name.Name)
		}
		if err != nil || slices.Contains(names, view.Name) {
			return
		}
		open = append(open, view.Name)
		for _, name := range c.Beneath(view) {
			if r := c.Find(name); r != nil && r.Live() != nil {
				visit(r)
			}
		}
		open, names = open[:len(open)-1], append(names, view.Name)
	}
	for _, view := range c.LiveViews() {
		visit(view)
	}
	return names, err
}

// Derive is a store.Deriver.
func (m *Maintainer) Derive(pass *store.Pass) error {
	e := m.edition(pass.View().Catalog)
	if e.err != nil {
		return e.err
	}
	for _, view := range e.views {
		due := pass.Before == nil || slices.ContainsFunc(view.reads, func(id catalog.TableID) bool { return pass.Before(id) != pass.View().Tables[id] })
		if !due || !slices.ContainsFunc(pass.Views, func(r *catalog.Relation) bool { return r.Name == view.Name }) {
			continue
		}
		p, err := view.program()
		if err == nil {
			err = m.update(pass, p)
		}
		if err != nil {
			return blame(view.Name, err)
		}
	}
	return nil
}
