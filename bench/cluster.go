package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const dataNodes = 4

// A usage is what one query takes: each node's CPU time, as the median of the timed runs, and its last answer.
type usage struct {
	millis []float64
	answer [][]string
}

func (s *settings) usageOf(c *client, nodes []*node, sql func(run int) string) (u usage, err error) {
	runs := make([][]float64, len(nodes))
	var before []float64
	for run := 0; run <= s.runs; run++ {
		if u.answer, err = c.ask(sql(run)); err != nil {
			return u, err
		}
		after, err := cpuMillis(nodes)
		if err != nil {
			return u, err
		}
		for i := range before {
			runs[i] = append(runs[i], after[i]-before[i])
		}
		before = after
	}
	for _, times := range runs {
		u.millis = append(u.millis, median(times))
	}
	return u, nil
}

var movedLine = regexp.MustCompile(`\bmoved: ([\d.]+) ?([kKMG]?)`)

// movedBy returns the kB that a query sends between nodes.
func movedBy(c *client, sql string) (kB float64, _ error) {
	lines, err := c.ask("EXPLAIN (ANALYZE, ADVICE off) " + sql)
	for _, line := range lines {
		if found := movedLine.FindStringSubmatch(line[0]); found != nil {
			size, _ := strconv.ParseFloat(found[1], 64)
			kB += size * map[string]float64{"": 1.0 / 1024, "K": 1, "M": 1 << 10, "G": 1 << 20}[strings.ToUpper(found[2])]
		}
	}
	return kB, err
}

// loaded connects to the first node, runs the statements, and waits for all to be idle.
func loaded(nodes []*node, statements []string) (*client, error) {
	nodes[0].dsn += "&default_query_exec_mode=exec"
	c, err := nodes[0].connect()
	for _, sql := range append(slices.Clip(statements), "VACUUM") {
		if err == nil {
			_, err = c.ask(sql)
		}
	}
	if err != nil {
		return nil, err
	}
	return c, settle(nodes)
}

// addAll returns a broker, and then the data nodes.
func (c *cluster) addAll() ([]*node, error) {
	_, err := c.add("broker")
	for i := 0; i < dataNodes && err == nil; i++ {
		_, err = c.add("data")
	}
	return c.nodes, err
}

func broadcast(tables ...string) (statements []string) {
	for _, table := range tables {
		statements = append(statements, "ALTER TABLE "+table+" SET (distribution = 'broadcast')")
	}
	return statements
}

// runCluster needs etcd on the PATH. It compares CPU times, so it needs no core for each node.
func runCluster(s *settings) error {
	if err := s.withCluster(clusterSSB); err != nil {
		return err
	}
	return s.withCluster(clusterTPCH)
}

// clusterSSB asks the same queries of four data nodes, and then of the one that is left.
func clusterSSB(f *cluster) error {
	queries := slices.DeleteFunc(slices.Clone(ssbQueries), func(q ssbQuery) bool { return !f.wants("ssb " + q.name) })
	statements, err := f.loadSSB()
	if err != nil || len(queries) == 0 {
		return err
	}
	nodes, err := f.addAll()
	if err != nil {
		return err
	}
	c, err := loaded(nodes, append(statements, broadcast("dates", "customer", "supplier", "part")...))
	if err != nil {
		return err
	}
	defer c.close()
	many, moved, first := make([]usage, len(queries)), make([]float64, len(queries)), make([]int, len(queries))
	for i, q := range queries {
		first[i] = f.newRounds()
		if many[i], err = f.usageOf(c, nodes, q.on(star(q.dimensions), first[i])); err != nil {
			return err
		}
		if moved[i], err = movedBy(c, q.on(star(q.dimensions), first[i])(0)); err != nil {
			return err
		}
	}
	for ; len(f.nodes) > 2; f.nodes = f.nodes[:len(f.nodes)-1] {
		if err := f.nodes[len(f.nodes)-1].stop(); err != nil {
			return err
		}
	}
	if _, err := c.ask("SELECT max(lo_revenue) FROM lineorder"); err != nil {
		return err
	}
	if err := settle(nodes[:2]); err != nil {
		return err
	}
	fmt.Printf("\n### SSB scale %g with broadcast dimensions, CPU ms\n\n| Case | Busiest of %d | One | Ratio | Broker | kB moved |\n|---|--:|--:|--:|--:|--:|\n", f.scale, dataNodes)
	var busiest, alone []float64
	for i, q := range queries {
		// The same bounds would find their tables cached, so these rounds are others with the same values.
		const period = 60
		one, err := f.usageOf(c, nodes[:2], q.on(star(q.dimensions), first[i]+1000*period))
		if err == nil {
			err = agree(many[i].answer, one.answer)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		busiest, alone = append(busiest, slices.Max(many[i].millis[1:])), append(alone, one.millis[1])
		fmt.Printf("| %s | %.1f | %.1f | %.2f | %.1f | %.1f |\n", q.name, busiest[i], alone[i], busiest[i]/alone[i], many[i].millis[0], moved[i])
	}
	fmt.Printf("| total | %.1f | %.1f | %.2f | | |\n", sum(busiest), sum(alone), sum(busiest)/sum(alone))
	return nil
}

// tpchPlacement hashes the tables that meet on their keys, and broadcasts the small ones.
func tpchPlacement() (statements []string) {
	for _, t := range [][2]string{{"lineitem", "l_orderkey"}, {"orders", "o_orderkey"}, {"partsupp", "ps_partkey"}, {"part", "p_partkey"}, {"customer", "c_custkey"}} {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s SET (distribution = 'hash', distribute_by = '%s', partitions = %d)", t[0], t[1], 2*dataNodes))
	}
	return append(statements, broadcast("region", "nation", "supplier")...)
}

// uncached keeps a query that is asked again from finding its joins done, as in the suite tpch.
const uncached = "SET join_cache = off"

func clusterTPCH(f *cluster) (err error) {
	wanted := false
	if err := f.eachTPCH(func(_, _ string) error { wanted = true; return nil }); err != nil || !wanted {
		return err
	}
	single := new(node)
	if single.server, single.process, err = f.serve(filepath.Join(f.folder, "single"), "--threads", "1"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, single.stop()) }()
	nodes, err := f.addAll()
	if err != nil {
		return err
	}
	alone, err := loaded([]*node{single}, append(f.loadTPCH("parquet"), uncached))
	if err != nil {
		return err
	}
	defer alone.close()
	c, err := loaded(nodes, slices.Concat(f.loadTPCH("parquet"), tpchPlacement(), []string{uncached}))
	if err != nil {
		return err
	}
	defer c.close()
	fmt.Printf("\n### TPC-H scale %g, CPU ms\n\n| Case | Broker and %d data nodes | One process | Ratio | kB moved |\n|---|--:|--:|--:|--:|\n", f.scale, dataNodes)
	var together, apart float64
	err = f.eachTPCH(func(name, sql string) error {
		always := func(int) string { return sql }
		one, err := f.usageOf(alone, []*node{single}, always)
		if err != nil {
			return err
		}
		if err := checkExchanges(c, sql, one.answer); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all, err := f.usageOf(c, nodes, always)
		if err != nil {
			return err
		}
		moved, err := movedBy(c, sql)
		together, apart = together+one.millis[0], apart+sum(all.millis)
		fmt.Printf("| %s | %.1f | %.1f | %.2f | %.0f |\n", name, sum(all.millis), one.millis[0], sum(all.millis)/one.millis[0], moved)
		return err
	})
	fmt.Printf("| total | %.1f | %.1f | %.2f | |\n", apart, together, apart/together)
	if err != nil {
		return err
	}
	return reportMoved(c)
}

// reportMoved varies the rows that a grouped join reads, and the groups that it makes.
func reportMoved(c *client) error {
	fmt.Print("\n### Bytes moved by a join with grouping\n\n| Join | Grouped by | Rows joined | Groups | kB moved |\n|---|---|--:|--:|--:|\n")
	const colocated, broadcast = "orders ON o_orderkey = l_orderkey", "supplier ON s_suppkey = l_suppkey"
	for _, q := range [][3]string{
		{"colocated", colocated, "o_orderpriority"}, {"colocated", colocated, "o_orderdate"},
		{"broadcast", broadcast, "s_nationkey"}, {"broadcast", broadcast, "s_suppkey"},
	} {
		for _, quantity := range []int{5, 50} {
			sql := fmt.Sprintf("SELECT count(*) AS n FROM lineitem JOIN %s WHERE l_quantity <= %d GROUP BY %s", q[1], quantity, q[2])
			sizes, err := c.ask("SELECT sum(n), count(*) FROM (" + sql + ") groups")
			if err != nil {
				return err
			}
			moved, err := movedBy(c, sql)
			if err != nil {
				return err
			}
			fmt.Printf("| %s | %s | %s | %s | %.1f |\n", q[0], q[2], sizes[0][0], sizes[0][1], moved)
		}
	}
	return nil
}

// checkExchanges leaves join_exchange at auto.
func checkExchanges(c *client, sql string, want [][]string) error {
	for _, mode := range []string{"broadcast", "shuffle", "colocated", "auto"} {
		if _, err := c.ask("SET join_exchange = " + mode); err != nil {
			return err
		}
		got, err := c.ask(sql)
		if err == nil {
			err = agree(want, got)
		}
		if err != nil {
			return fmt.Errorf("under %s: %w", mode, err)
		}
	}
	return nil
}
