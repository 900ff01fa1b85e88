package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const randomOrders = 20

// A joinQuery is a query whose joins can be written in any order.
type joinQuery struct {
	name, items string
	// Each edge is two tables, with their aliases, and then their condition.
	edges [][3]string
	rest  string
}

const discounted = "l_extendedprice * (1 - l_discount)"

var (
	ordersLines   = [3]string{"orders", "lineitem", "o_orderkey = l_orderkey"}
	customerOrder = [3]string{"customer", "orders", "c_custkey = o_custkey"}
	supplierLines = [3]string{"supplier", "lineitem", "s_suppkey = l_suppkey"}
	partLines     = [3]string{"part", "lineitem", "p_partkey = l_partkey"}
	supplierStock = [3]string{"supplier", "partsupp", "s_suppkey = ps_suppkey"}
	supplierHome  = [3]string{"supplier", "nation", "s_nationkey = n_nationkey"}
)

// acyclicJoins are the TPC-H queries that join three tables or more without a cycle; q5 has one.
var acyclicJoins = []joinQuery{
	{"q2", "s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment",
		[][3]string{{"part", "partsupp", "p_partkey = ps_partkey"}, supplierStock, supplierHome, {"nation", "region", "n_regionkey = r_regionkey"}},
		`WHERE p_size = 15 AND p_type LIKE '%BRASS' AND r_name = 'EUROPE' AND ps_supplycost = (SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
		WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE')
		ORDER BY 1 DESC, 3, 2, 4 LIMIT 100`},
	{"q3", "l_orderkey, sum(" + discounted + "), o_orderdate, o_shippriority", [][3]string{customerOrder, ordersLines},
		`WHERE c_mktsegment = 'BUILDING' AND o_orderdate < date '1995-03-15' AND l_shipdate > date '1995-03-15' GROUP BY 1, 3, 4 ORDER BY 2 DESC, 3 LIMIT 10`},
	{"q7", "n1.n_name, n2.n_name, extract(year FROM l_shipdate), sum(" + discounted + ")",
		[][3]string{supplierLines, ordersLines, customerOrder, {"supplier", "nation n1", "s_nationkey = n1.n_nationkey"}, {"customer", "nation n2", "c_nationkey = n2.n_nationkey"}},
		`WHERE (n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY' OR n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE')
		AND l_shipdate BETWEEN date '1995-01-01' AND date '1996-12-31' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`},
	{"q8", "extract(year FROM o_orderdate), sum(CASE WHEN n2.n_name = 'BRAZIL' THEN " + discounted + " ELSE 0 END) / sum(" + discounted + ")",
		[][3]string{partLines, supplierLines, ordersLines, customerOrder, {"customer", "nation n1", "c_nationkey = n1.n_nationkey"},
			{"nation n1", "region", "n1.n_regionkey = r_regionkey"}, {"supplier", "nation n2", "s_nationkey = n2.n_nationkey"}},
		`WHERE r_name = 'AMERICA' AND o_orderdate BETWEEN date '1995-01-01' AND date '1996-12-31' AND p_type = 'ECONOMY ANODIZED STEEL' GROUP BY 1 ORDER BY 1`},
	{"q9", "n_name, extract(year FROM o_orderdate), sum(" + discounted + " - ps_supplycost * l_quantity)",
		[][3]string{partLines, supplierLines, ordersLines, supplierHome, {"partsupp", "lineitem", "ps_suppkey = l_suppkey AND ps_partkey = l_partkey"}},
		`WHERE p_name LIKE '%green%' GROUP BY 1, 2 ORDER BY 1, 2 DESC`},
	{"q10", "c_custkey, c_name, sum(" + discounted + "), c_acctbal, n_name, c_address, c_phone, c_comment",
		[][3]string{customerOrder, ordersLines, {"customer", "nation", "c_nationkey = n_nationkey"}},
		`WHERE o_orderdate >= date '1993-10-01' AND o_orderdate < date '1994-01-01' AND l_returnflag = 'R' GROUP BY 1, 2, 4, 5, 6, 7, 8 ORDER BY 3 DESC LIMIT 20`},
	{"q11", "ps_partkey, sum(ps_supplycost * ps_availqty)", [][3]string{supplierStock, supplierHome},
		`WHERE n_name = 'GERMANY' GROUP BY 1 HAVING sum(ps_supplycost * ps_availqty) > (SELECT sum(ps_supplycost * ps_availqty) * 0.0001
		FROM partsupp, supplier, nation WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY') ORDER BY 2 DESC, 1`},
	{"q18", "c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)", [][3]string{customerOrder, ordersLines},
		`WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300) GROUP BY 1, 2, 3, 4, 5 ORDER BY 5 DESC, 4 LIMIT 100`},
	{"q21", "s_name, count(*)", [][3]string{supplierLines, ordersLines, supplierHome},
		`WHERE o_orderstatus = 'F' AND l_receiptdate > l_commitdate AND n_name = 'SAUDI ARABIA'
		AND EXISTS (SELECT * FROM lineitem l2 WHERE l2.l_orderkey = lineitem.l_orderkey AND l2.l_suppkey <> lineitem.l_suppkey)
		AND NOT EXISTS (SELECT * FROM lineitem l3 WHERE l3.l_orderkey = lineitem.l_orderkey AND l3.l_suppkey <> lineitem.l_suppkey AND l3.l_receiptdate > l3.l_commitdate)
		GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100`},
}

// inRandomOrder joins along the edges in a random order, which makes bushy trees too.
func (q joinQuery) inRandomOrder(random *rand.Rand) string {
	trees, whole := map[string]string{}, "" // the tree that each table is in
	for _, edge := range q.edges {
		trees[edge[0]], trees[edge[1]] = edge[0], edge[1]
	}
	for _, at := range random.Perm(len(q.edges)) {
		edge, first := q.edges[at], random.IntN(2)
		left, right := trees[edge[first]], trees[edge[1-first]]
		whole = fmt.Sprintf("(%s JOIN %s ON %s)", left, right, edge[2])
		for table, tree := range trees {
			if tree == left || tree == right {
				trees[table] = whole
			}
		}
	}
	return strings.Join(strings.Fields(fmt.Sprintf("SELECT %s FROM %s %s", q.items, whole, q.rest)), " ")
}

// runOrders times each join in random orders, by turns, and in the optimiser's own.
func runOrders(s *settings) error {
	if err := s.makeTPCH(); err != nil {
		return err
	}
	fmt.Printf("\n### %d random join orders of TPC-H scale %g, %d threads, ms\n\n", randomOrders, s.scale, s.threads)
	fmt.Print("| Case | Optimiser's order | Best | Median | Worst | Worst to best |\n|---|--:|--:|--:|--:|--:|\n")
	_, err := s.with(s.peers[:2]).withField(func(all field) error {
		err := all.exec(s.loadTPCH("parquet")...)
		for i := 0; i < len(acyclicJoins) && err == nil; i++ {
			if s.wants(acyclicJoins[i].name) {
				err = s.compareOrders(all[0], all[1], acyclicJoins[i])
			}
		}
		return err
	})
	return err
}

func (s *settings) compareOrders(tenon, duckdb *process, q joinQuery) error {
	random := rand.New(rand.NewPCG(1, 0))
	under := func(limit, sql string) entrant {
		return entrant{sql, func(int) ([][]string, time.Duration, error) {
			if _, _, err := tenon.query("SET join_collapse_limit = " + limit); err != nil {
				return nil, 0, err
			}
			return tenon.query(sql)
		}}
	}
	free := q.inRandomOrder(random)
	entrants := []entrant{under("DEFAULT", free)}
	if _, err := s.atMost(0).measure(q.name, append(field{duckdb}.askingAlways(free), entrants...)); err != nil {
		return err
	}
	for range randomOrders {
		entrants = append(entrants, under("1", q.inRandomOrder(random)))
	}
	r, err := s.measure(q.name, entrants)
	if err != nil {
		return err
	}
	var times []float64
	for _, runs := range r.times[1:] {
		times = append(times, median(runs))
	}
	best, worst := slices.Min(times), slices.Max(times)
	fmt.Printf("| %s | %.1f | %.1f | %.1f | %.1f | %.2f |\n", q.name, median(r.times[0]), best, median(times), worst, worst/best)
	if worst > 2*best {
		log.Printf("%s is slowest as %s", q.name, entrants[1+slices.Index(times, worst)].name)
	}
	return nil
}
