package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/plan"
)

// A view that keeps history is not told what retention does. So it is sound only if
// retention takes rows from what it reads, and never brings any.

func (c *compiler) checkHistory(in catalog.Catalog, view *catalog.Relation, root plan.Node) error {
	if needsAbsence(in, root) {
		c.refuse("it keeps history, and also depends on rows being absent from a table with a time column", nil)
	}
	if numbersExpiring(in, root) {
		c.refuse("it keeps history, and also has a window function over a table with a time column", nil)
	}
	for pending := in.Beneath(view); len(pending) > 0; pending = pending[1:] {
		below := in.Find(pending[0])
		if below.Live() == nil {
			c.refuseWidening(below)
			continue
		}
		if below.Live().KeepsHistory {
			continue
		}
		env, err := envOf(in, below)
		if err != nil {
			return err
		}
		rows, _, err := normalPlan(in, below, env)
		if err != nil {
			return err
		}
		if needsAbsence(in, rows) || groupsExpiring(in, rows) || numbersExpiring(in, rows) {
			c.refuse(`it keeps history, and reads "`+below.Name.Name+`", whose rows retention changes`, nil)
		}
		pending = append(pending, in.Beneath(below)...)
	}
	return nil
}

// refuseWidening spares writers: a value that widened a column would have the view built
// again, and so be refused, and a subscription would never get past it.
func (c *compiler) refuseWidening(r *catalog.Relation) {
	for _, column := range r.Columns {
		if r.Table != nil && column.Elastic {
			c.refuse(`it keeps history, which needs a precision for the numeric column "`+column.Name+`" of "`+r.Name.Name+`"`, nil)
		}
	}
}

// withLastingKeys calls f while the tables have only the keys that hold of the view's rows.
func (c *compiler) withLastingKeys(f func()) {
	for _, s := range c.sources {
		if keys := s.keys; c.keysRepeat {
			s.keys = nil
			defer func() { s.keys = keys }()
		}
	}
	f()
}

func needsAbsence(in catalog.Catalog, root plan.Node) bool {
	return hasNode(root, func(j *plan.Join) bool {
		return j.Kind != plan.InnerJoin && mayExpire(in, j.Right) || j.Kind == plan.FullJoin && mayExpire(in, j.Left)
	})
}

func groupsExpiring(in catalog.Catalog, root plan.Node) bool {
	return hasNode(root, func(a *plan.Aggregate) bool { return mayExpire(in, a.Input) })
}

func numbersExpiring(in catalog.Catalog, root plan.Node) bool {
	return hasNode(root, func(w *plan.Window) bool { return mayExpire(in, w.Input) })
}

// mayExpire reports whether retention could take rows from a plan's tables.
func mayExpire(in catalog.Catalog, root plan.Node) bool {
	return hasNode(root, func(scan *plan.Scan) bool {
		return expires(in, catalog.Name{Schema: scan.Table.Schema, Name: scan.Table.Name})
	})
}

func expires(in catalog.Catalog, name catalog.Name) bool {
	r := in.Find(name)
	if live := r.Live(); live != nil {
		return !live.KeepsHistory && slices.ContainsFunc(in.Beneath(r), func(below catalog.Name) bool { return expires(in, below) })
	}
	return r.Table != nil && r.Table.Partitioning != nil
}

func hasNode[N plan.Node](root plan.Node, test func(N) bool) (found bool) {
	plan.Walk(root, func(n plan.Node) {
		if wanted, ok := n.(N); ok && !found {
			found = test(wanted)
		}
	})
	return found
}
