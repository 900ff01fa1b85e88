package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const tpcdsQueries = 99

func (s *settings) tpcdsFile(name string) string { return filepath.Join(s.data, "tpcds-1", name) }

// makeTPCDS writes the tables as Parquet, and the queries, unless the last of them is there.
func (s *settings) makeTPCDS() error {
	if _, err := os.Stat(s.tpcdsFile(fmt.Sprintf("q%d.sql", tpcdsQueries))); err == nil {
		return nil
	}
	if err := os.MkdirAll(s.tpcdsFile(""), 0o755); err != nil {
		return err
	}
	script := []string{"CALL dsdgen(sf = 1)", fmt.Sprintf("EXPORT DATABASE %s (FORMAT parquet)", quote(s.tpcdsFile("")))}
	queries, err := s.generate(script, "SELECT query_nr, query FROM tpcds_queries() ORDER BY 1")
	for i := 0; i < len(queries) && err == nil; i++ {
		err = os.WriteFile(s.tpcdsFile("q"+queries[i][0]+".sql"), []byte(queries[i][1]), 0o644)
	}
	return err
}

func (s *settings) loadTPCDS(all field) error {
	files, err := filepath.Glob(s.tpcdsFile("*.parquet"))
	for i := 0; i < len(files) && err == nil; i++ {
		err = all.exec(fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM read_parquet(%s)", strings.TrimSuffix(filepath.Base(files[i]), ".parquet"), quote(files[i])))
	}
	return err
}

// The years in which the data has sales.
const firstSalesYear, lastSalesYear = 1998, 2002

var (
	salesYear   = regexp.MustCompile(`\b(199[89]|200[0-2])\b`)
	monthNumber = regexp.MustCompile(`\b(11[7-9]|12[0-3])\d\b`)
)

// shifted moves a query in time, by another distance in each round. Its years move together,
// for as far as all stay among those with sales, and its month numbers move by the round.
func shifted(sql string, run int) string {
	add := func(distance int) func(string) string {
		return func(digits string) string {
			n, _ := strconv.Atoi(digits) // the pattern has matched
			return strconv.Itoa(n + distance)
		}
	}
	if strings.Contains(sql, "month_seq") {
		sql = monthNumber.ReplaceAllStringFunc(sql, add(run%12))
	}
	years := salesYear.FindAllString(sql, -1)
	if years == nil {
		return sql
	}
	first, _ := strconv.Atoi(slices.Min(years))
	last, _ := strconv.Atoi(slices.Max(years))
	places := lastSalesYear - firstSalesYear + 1 - (last - first)
	return salesYear.ReplaceAllStringFunc(sql, add(firstSalesYear+(first-firstSalesYear+run)%places-first))
}

// DuckDB's quotients are floats, so it may round one such as 0.575 down. The one query
// in which that shows is asked for more decimals, of every engine.
var roundedRatio = regexp.MustCompile(`,\s*2\) ratio`)

func runTPCDS(s *settings) error {
	if err := s.makeTPCDS(); err != nil {
		return err
	}
	table := s.newReport(fmt.Sprintf("TPC-DS scale 1, %d threads, ms", s.threads))
	peaks, err := s.withField(func(all field) error {
		if err := all[1:].exec("SET default_null_order = 'nulls_last_on_asc_first_on_desc'"); err != nil {
			return err
		}
		err := s.loadTPCDS(all)
		for number := 1; number <= tpcdsQueries && err == nil; number++ {
			var sql []byte
			name := fmt.Sprint("q", number)
			if sql, err = os.ReadFile(s.tpcdsFile(name + ".sql")); err == nil {
				text := roundedRatio.ReplaceAllString(string(sql), ",12) ratio")
				err = table.run(name, all.asking(func(run int) string { return shifted(text, run) }))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	table.summarise()
	s.reportPeaks("TPC-DS", peaks)
	return nil
}
