package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/plan"
)

// These ask what would let the rules plan a finished join better. They change no node.

// buildsTable reports whether a join hashes its keys, and lists the ways round that it could run.
func buildsTable(n *plan.Join) (ways []*plan.Join) {
	if n.ProbesRight() || n.Strategy == plan.Link || n.NullAware || len(n.Keys) == 0 {
		return nil
	}
	if ways = append(ways, plan.Copy(n).(*plan.Join)); n.Kind == plan.InnerJoin && !n.Paced {
		ways = append(ways, swapped(n))
	}
	return ways
}

// IndexToProbe returns the scan and the fields of an index that n would probe if it existed; else nil.
func IndexToProbe(n *plan.Join, options Options) (*plan.Scan, []int) {
	o := newOptimizer(nil, options)
	for _, join := range buildsTable(n) {
		rightFields := func(scan *plan.Scan) (fields []int) {
			for _, key := range join.Keys {
				if s := sourceOf(scan, key.Right); s.scan != nil && !key.NullsMatch && !slices.Contains(fields, s.fields[0]) {
					fields = append(fields, s.fields[0])
				}
			}
			return fields
		}
		if join.Kind == plan.SemiJoin && len(join.Conds) == 0 && join.Left.Info().EstimatedRows > join.Right.Info().EstimatedRows {
			join = swapped(join) // as probeOuterTable does
		}
		scan, _ := storedScan(join.Right)
		if scan == nil || scan.Stats.Rows() < minLinkedRows {
			continue
		}
		fields := rightFields(scan)
		if existing, _, _ := bestIndex(scan, join.Keys); len(fields) == 0 || existing >= 0 && len(scan.Table.Indexes[existing].Fields) == len(fields) {
			continue
		}
		table, imagined := *scan.Table, *scan
		table.Indexes, imagined.Table, join.Right = []catalog.Index{{Fields: fields}}, &table, &imagined
		if o.useIndex(join) {
			return scan, fields
		}
	}
	return nil, nil
}

// KeyToLink returns the scan and the fields that n would link to if they were declared
// unique; else nil. Keys that are their own slots would gain nothing.
func KeyToLink(n *plan.Join, options Options) (*plan.Scan, []int) {
	o := newOptimizer(nil, options)
	for _, join := range buildsTable(n) {
		var many, one source
		stored := all(join.Keys, func(key plan.JoinKey) bool {
			return !key.NullsMatch && many.add(sourceOf(join.Left, key.Left)) && one.add(sourceOf(join.Right, key.Right))
		})
		if !stored || o.Strategy != plan.Auto || isDense(one) || !o.linkPays(join, many, one, false) {
			continue
		}
		if !slices.ContainsFunc(one.scan.Table.Indexes, func(index catalog.Index) bool {
			return index.Unique && all(index.Fields, func(field int) bool { return slices.Contains(one.fields, field) })
		}) {
			return one.scan, one.fields
		}
	}
	return nil, nil
}

// TableToBroadcast returns the scan of the smaller table of a join that moves rows between
// nodes, if a copy of it on each would spare that; else nil.
func TableToBroadcast(n *plan.Join, options Options) (smaller *plan.Scan) {
	if options.Cluster == nil || n.Exchange == "" || !movesRows(n.Left) && !movesRows(n.Right) {
		return nil
	}
	_, siteOf := options.Cluster.Layout()
	for side, input := range n.Inputs() {
		scans, others := scansOf(*input), scansOf(*n.Inputs()[1-side])
		if len(scans) == 1 && mayCopy(n, side) && scans[0].Table != nil && siteOf(scans[0].Table) == Spread &&
			slices.ContainsFunc(others, func(other *plan.Scan) bool {
				return other.Table != nil && siteOf(other.Table) == Spread && other.Stats.Rows() > scans[0].Stats.Rows()
			}) {
			return scans[0]
		}
	}
	return nil
}

func movesRows(side plan.Node) bool {
	for {
		switch n := side.(type) {
		case *plan.Exchange:
			return n.Kind == plan.Broadcast || n.Kind == plan.Shuffle
		case *plan.Project, *plan.Sort:
			side = *n.Inputs()[0]
		default:
			return false
		}
	}
}

func scansOf(root plan.Node) (scans []*plan.Scan) {
	plan.Walk(root, func(node plan.Node) {
		if scan, ok := node.(*plan.Scan); ok {
			scans = append(scans, scan)
		}
	})
	return scans
}
