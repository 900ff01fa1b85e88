package exchange

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqltest"
	"github.com/tenondb/tenon/internal/store/storetest"
	"github.com/tenondb/tenon/internal/table"
)

// wideCluster returns a way to divide the scan of a table of some 10,000 segments among 1,000 nodes.
func wideCluster(t testing.TB) (func() []order, *table.Version) {
	shared := new(storetest.Cluster)
	db, err := engine.OpenShared(t.Context(), shared, shared, engine.Options{Sizes: table.Sizes{SegmentRows: 4, BufferRows: 2}})
	if err == nil {
		_, err = sqltest.Query(t.Context(), db.NewSession(), "CREATE TABLE t AS SELECT generate_series(1, 40000) AS k")
	}
	if err != nil {
		t.Fatal(err)
	}
	state, peers := db.Store().Current(), make([]Peer, 1000)
	for i := range peers {
		peers[i] = Peer{Name: fmt.Sprint("node", i), Tier: catalog.DefaultTier, Data: true}
	}
	def := state.Catalog.Find(catalog.Name{Schema: "public", Name: "t"}).Table
	q := &engine.Distributed{Catalog: state.Catalog, Tables: func(id catalog.TableID) *table.Version { return state.Tables[id] }}
	return func() []order {
		return divide(order{Tables: []tableOrder{{ID: def.ID}}}, peers, []plan.Node{&plan.Scan{Table: def, Share: true}}, q)
	}, state.Tables[def.ID]
}

func TestEachSegmentIsScannedByOneOfAThousandNodes(t *testing.T) {
	divided, v := wideCluster(t)
	chain, _ := v.Segments()
	readers, most := make([]int, len(chain.Segments)), 0
	for _, o := range divided() {
		own := 0
		for i, reads := range o.Tables[0].share(v, o.Routing) {
			if reads {
				readers[i], own = readers[i]+1, own+1
			}
		}
		most = max(most, own)
	}
	if slices.Min(readers) != 1 || slices.Max(readers) != 1 || most > 2*len(readers)/1000 {
		t.Errorf("%d segments have %d to %d readers, and one node has %d", len(readers), slices.Min(readers), slices.Max(readers), most)
	}
}

func BenchmarkDivide(b *testing.B) {
	for divided, _ := wideCluster(b); b.Loop(); {
		divided()
	}
}
