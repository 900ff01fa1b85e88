package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var tpchTables = []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"}

const tpchQueries = 22

func (s *settings) tpchFile(name string) string {
	return filepath.Join(s.data, fmt.Sprint("tpch-", s.scale), name)
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// makeTPCH writes the tables as Parquet, and the queries, unless the last
// of them is there.
func (s *settings) makeTPCH() error {
	if _, err := os.Stat(s.tpchFile(fmt.Sprintf("q%d.sql", tpchQueries))); err == nil {
		return nil
	}
	if err := os.MkdirAll(s.tpchFile(""), 0o755); err != nil {
		return err
	}
	script := []string{fmt.Sprintf("CALL dbgen(sf = %g)", s.scale)}
	for _, table := range tpchTables {
		script = append(script, fmt.Sprintf("COPY %s TO %s", table, quote(s.tpchFile(table+".parquet"))))
	}
	queries, err := s.generate(script, "SELECT query_nr, query FROM tpch_queries() ORDER BY 1")
	for i := 0; i < len(queries) && err == nil; i++ {
		err = os.WriteFile(s.tpchFile("q"+queries[i][0]+".sql"), []byte(queries[i][1]), 0o644)
	}
	return err
}

// generate runs a script and a query in DuckDB. That is a process of its own, since
// a child's peak memory starts from its parent's.
func (s *settings) generate(script []string, query string) (rows [][]string, err error) {
	_, err = s.with(s.peers[1:2]).withField(func(duckdb field) (err error) {
		if err = duckdb.exec(script...); err == nil {
			rows, _, err = duckdb[0].query(query)
		}
		return err
	})
	return rows, err
}

func (s *settings) loadTPCH(format string) (statements []string) {
	for _, table := range tpchTables {
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM read_%s(%s)", table, format, quote(s.tpchFile(table+"."+format))))
	}
	return statements
}

// withTPCH loads the tables and calls f with each query.
func (s *settings) withTPCH(f func(all field, name, sql string) error) (peaks []float64, err error) {
	if err := s.makeTPCH(); err != nil {
		return nil, err
	}
	return s.withField(func(all field) error {
		if err := all.exec(s.loadTPCH("parquet")...); err != nil {
			return err
		}
		return s.eachTPCH(func(name, sql string) error { return f(all, name, sql) })
	})
}

func (s *settings) eachTPCH(f func(name, sql string) error) (err error) {
	for number := 1; number <= tpchQueries && err == nil; number++ {
		var sql []byte
		name := fmt.Sprint("q", number)
		if sql, err = os.ReadFile(s.tpchFile(name + ".sql")); err == nil && s.wants(name) {
			err = f(name, string(sql))
		}
	}
	return err
}

func runTPCH(s *settings) error {
	table := s.newReport(fmt.Sprintf("TPC-H scale %g, %d threads, ms", s.scale, s.threads))
	peaks, err := s.withTPCH(func(all field, name, sql string) error { return table.run(name, all.asking(s.varyTPCH(sql))) })
	if err != nil {
		return err
	}
	table.summarise()
	s.reportPeaks("TPC-H", peaks)
	return nil
}

// runParquet asks the queries of the files themselves.
func runParquet(s *settings) error {
	if err := s.makeTPCH(); err != nil {
		return err
	}
	table := s.newReport(fmt.Sprintf("TPC-H scale %g straight from Parquet, %d threads, ms", s.scale, s.threads))
	defer table.summarise()
	_, err := s.withField(func(all field) error {
		for _, load := range s.loadTPCH("parquet") {
			if err := all.exec(strings.Replace(load, "TABLE", "VIEW", 1)); err != nil {
				return err
			}
		}
		return s.eachTPCH(func(name, sql string) error { return table.run(name, all.asking(s.varyTPCH(sql))) })
	})
	return err
}

func runThreads(s *settings) error {
	gains := make([][]float64, len(s.peers))
	_, err := s.withTPCH(func(all field, name, sql string) error {
		// One thread and two take turns too, since the machine's speed drifts.
		once := *s
		once.runs = 1
		times := [2][][]float64{make([][]float64, len(all)), make([][]float64, len(all))}
		for run := range 2 * s.runs {
			if err := all.exec(fmt.Sprint("SET threads = ", run%2+1)); err != nil {
				return err
			}
			r, err := once.measure(name, all.askingAlways(sql))
			if err != nil {
				return err
			}
			for i := range all {
				times[run%2][i] = append(times[run%2][i], r.times[i]...)
			}
		}
		for i := range all {
			gains[i] = append(gains[i], median(times[0][i])/median(times[1][i]))
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Print("\n### Gain from a second thread on TPC-H, geometric mean\n\n| Engine | Gain |\n|---|--:|\n")
	for i, p := range s.peers {
		fmt.Printf("| %s | %.2f× |\n", p.name, geometricMean(gains[i]))
	}
	return nil
}

// loadCheck reads numbers, dates and text from what was loaded.
const loadCheck = `SELECT count(*), sum(l_orderkey), sum(l_extendedprice), max(l_shipdate), sum(length(l_comment)), max(o_clerk)
FROM lineitem JOIN orders ON o_orderkey = l_orderkey`

// runLoad times each load in a new process, which guesses the types of CSV itself.
func runLoad(s *settings) error {
	if err := s.makeTPCH(); err != nil {
		return err
	}
	var script []string
	for _, table := range tpchTables {
		script = append(script, fmt.Sprintf("COPY (FROM %s) TO %s (HEADER)", quote(s.tpchFile(table+".parquet")), quote(s.tpchFile(table+".csv"))))
	}
	if _, err := s.generate(script, "SELECT 1"); err != nil {
		return err
	}
	table := s.newReport(fmt.Sprintf("Loading TPC-H scale %g, %d threads, ms", s.scale, s.threads))
	untimed := *s
	untimed.runs = 0
	for _, format := range []string{"csv", "parquet"} {
		if !s.wants(format) {
			continue
		}
		r := result{name: format, times: make([][]float64, len(s.peers))}
		for range s.runs {
			_, err := s.withField(func(all field) error {
				for i, p := range all {
					elapsed, err := p.exec(s.loadTPCH(format))
					if err != nil {
						return err
					}
					r.times[i] = append(r.times[i], elapsed.Seconds()*1000)
				}
				_, err := untimed.measure(format, all.askingAlways(loadCheck))
				return err
			})
			if err != nil {
				return err
			}
		}
		table.add(r)
	}
	return nil
}
