package exchange

import (
	"cmp"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster/placement"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
)

// A tableOrder names a version of a table, and the segments of it that one node is to scan.
type tableOrder struct {
	ID    catalog.TableID
	Name  string
	Stamp store.Stamp
	// Description, unless nil, stands in for a stamp that the node may have forgotten.
	Description []byte
	// Partitions, unless 0, says that the segments follow from the job's routing.
	Partitions int
	Files      []fileShare
	// Heap gives the node all rows that are in no file, as each node cuts those in its own way.
	Heap bool
}

type fileShare struct {
	File     string
	Segments []int
}

// share says which of a version's segments the order is for.
func (t tableOrder) share(v *table.Version, routing exec.Routing) []bool {
	files, share := map[string][]int{}, []bool{}
	for _, f := range t.Files {
		files[f.File] = f.Segments
	}
	owners := routing.OwnersOf(t.Partitions)
	for _, part := range v.Parts() {
		for number, s := range part.Run.Segments {
			_, listed := slices.BinarySearch(files[part.Run.File], number)
			share = append(share, listed || part.Run.File == "" && t.Heap || owners != nil && int(owners[s.Bucket()]) == routing.Self)
		}
	}
	return share
}

func placementOf(peers []Peer, q *engine.Distributed) *placement.Map {
	nodes := make([]placement.Node, len(peers))
	for i, p := range peers {
		nodes[i] = placement.Node{Name: p.Name, Tier: p.Tier, Data: p.Data}
	}
	return placement.New(nodes, q.Catalog, time.UnixMicro(q.Settings.NowMicros))
}

// A division gives each segment that a job scans to exactly one node that holds it.
type division struct {
	places *placement.Map
	// tables has each peer's orders, and rows how many it has been given.
	tables [][]tableOrder
	rows   []int
	busy   []bool
	owners [][]int32
}

// divide returns an order for each node that has a part in a job. All tables with one number
// of partitions follow the first of them, so that matching partitions are always together.
func divide(base order, peers []Peer, remote []plan.Node, q *engine.Distributed) (orders []order) {
	d := &division{places: placementOf(peers, q), rows: make([]int, len(peers)), busy: make([]bool, len(peers))}
	for range peers {
		d.tables = append(d.tables, slices.Clone(base.Tables))
	}
	divided, shuffles := map[catalog.TableID]bool{}, false
	for _, node := range remote {
		switch n := node.(type) {
		case *plan.Exchange:
			shuffles = shuffles || n.Kind == plan.Shuffle
		case *plan.Scan:
			if n.Share && !divided[n.Table.ID] {
				divided[n.Table.ID] = true
				d.add(n.Table, q.Tables(n.Table.ID), slices.IndexFunc(base.Tables, func(t tableOrder) bool { return t.ID == n.Table.ID }))
			}
		}
	}
	numbers := make([]int32, len(peers))
	for i, peer := range peers {
		if d.busy[i] || shuffles && peer.Data {
			numbers[i], base.Nodes = int32(len(base.Nodes)), append(base.Nodes, peer)
		}
	}
	for _, owners := range d.owners {
		for bucket, owner := range owners {
			owners[bucket] = numbers[owner]
		}
	}
	for i, peer := range peers {
		if d.busy[i] || shuffles && peer.Data {
			base.Routing, base.Tables = exec.Routing{Self: len(orders), Nodes: len(base.Nodes), Owners: d.owners}, d.tables[i]
			orders = append(orders, base)
		}
	}
	return orders
}

func (d *division) add(def *catalog.Table, v *table.Version, place int) {
	if def.Hashing != nil {
		d.addBuckets(def)
		return
	}
	// Each table is evened out alone, so that a node scans the same segments in every query.
	clear(d.rows)
	t, heap := d.places.Table(def, v), -1
	for _, part := range v.Parts() {
		for number, s := range part.Run.Segments {
			file := part.Run.File
			if file == "" && heap >= 0 {
				continue
			}
			owner := d.give(t.Owners(part.Run, number), s.Rows())
			o := &d.tables[owner][place]
			if file == "" {
				heap, o.Heap = owner, true
				continue
			}
			if len(o.Files) == 0 || o.Files[len(o.Files)-1].File != file {
				o.Files = append(o.Files, fileShare{File: file})
			}
			last := &o.Files[len(o.Files)-1]
			last.Segments = append(last.Segments, number)
		}
	}
}

func (d *division) addBuckets(def *catalog.Table) {
	if (exec.Routing{Owners: d.owners}).OwnersOf(def.Hashing.Partitions) != nil {
		return
	}
	owners := make([]int32, def.Hashing.Partitions)
	for bucket := range owners {
		owners[bucket] = int32(d.give(d.places.BucketOwners(def, bucket)[:1], 0))
	}
	d.owners = append(d.owners, owners)
}

// give returns the holder that has least to do so far.
func (d *division) give(holders []int, rows int) int {
	owner := slices.MinFunc(holders, func(a, b int) int { return cmp.Compare(d.rows[a], d.rows[b]) })
	d.rows[owner] += rows
	d.busy[owner] = true
	return owner
}
