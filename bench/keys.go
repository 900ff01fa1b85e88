package main

import (
	"fmt"
	"slices"
	"strings"
)

// tpchKeys has each table's primary key, and then its columns that refer to tables.
var tpchKeys = map[string][]string{
	"region": {"r_regionkey"}, "nation": {"n_nationkey", "n_regionkey:region"}, "part": {"p_partkey"},
	"supplier": {"s_suppkey", "s_nationkey:nation"}, "customer": {"c_custkey", "c_nationkey:nation"},
	"partsupp": {"ps_partkey, ps_suppkey", "ps_partkey:part", "ps_suppkey:supplier"}, "orders": {"o_orderkey", "o_custkey:customer"},
	"lineitem": {"l_orderkey, l_linenumber", "l_orderkey:orders", "l_partkey:part", "l_suppkey:supplier", "l_partkey, l_suppkey:partsupp"},
}

func (s *settings) loadTPCHWithKeys() (statements []string) {
	for _, table := range tpchTables {
		rows := "SELECT * FROM read_parquet(" + quote(s.tpchFile(table+".parquet")) + ")"
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s AS %s LIMIT 0", table, rows), fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", table, tpchKeys[table][0]))
		for _, reference := range tpchKeys[table][1:] {
			columns, parent, _ := strings.Cut(reference, ":")
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s", table, columns, parent))
		}
		statements = append(statements, fmt.Sprintf("INSERT INTO %s %s", table, rows))
	}
	return statements
}

// runKeys runs TPC-H from disk. Tenon enters twice: with keys and all that it caches, and
// with neither. DuckDB has no keys, which would only slow its load.
func runKeys(s *settings) error {
	if err := s.makeTPCH(); err != nil {
		return err
	}
	keyed := s.peers[0]
	keyed.name = "Tenon, keys"
	return s.with(slices.Concat([]program{keyed}, s.peers)).withStorage(func(stored *settings) error {
		stored.peers[1].setup = s.peers[0].setup
		costs, err := stored.loadEach(func(p program) []string {
			if p.name == keyed.name {
				return s.loadTPCHWithKeys()
			}
			return s.loadTPCH("parquet")
		})
		if err != nil {
			return err
		}
		title := fmt.Sprintf("TPC-H scale %g on disk, %%s, %d threads, ms", s.scale, s.threads)
		withKeys, results := s.newReport(fmt.Sprintf(title, "keys declared")), []result(nil)
		costs.peaks, err = stored.withField(func(all field) error {
			return s.eachTPCH(func(name, sql string) error {
				r, err := s.measure(name, all.asking(s.varyTPCH(sql)))
				if err == nil {
					results = append(results, r)
					withKeys.add(r.without(1))
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		withKeys.summarise()
		plain := s.newReport(fmt.Sprintf(title, "no keys"))
		for _, r := range results {
			plain.add(r.without(0))
		}
		plain.summarise()
		costs.print(fmt.Sprintf("TPC-H scale %g", s.scale), results)
		return nil
	})
}
