package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

//go:embed peers/clickhouse.py
var clickHouseShell string

// Its cache of the rows that meet a condition would answer from earlier rounds. The last
// setting has it insert a file's columns by position.
const clickHouseSetup = `SET default_table_engine = 'Memory', schema_inference_make_columns_nullable = 0, use_query_condition_cache = 0,
	use_structure_from_insertion_table_in_table_functions = 0`

// withClickHouse adds ClickHouse as the last peer, if Python has the package chdb.
func (s *settings) withClickHouse() *settings {
	python := cmp.Or(os.Getenv("TENON_BENCH_PYTHON"), "python3")
	version, err := exec.Command(python, "-c", "import chdb; print(chdb.engine_version)").Output()
	if err != nil {
		fmt.Printf("\nClickHouse is left out: %s cannot import chdb. TENON_BENCH_PYTHON names another Python.\n", python)
		return s
	}
	name := "ClickHouse " + strings.Join(strings.Split(string(version), ".")[:2], ".")
	peer := program{name: name, dialect: clickHouse, command: []string{python, "-c", clickHouseShell}, setup: clickHouseSetup}
	return s.with(append(slices.Clip(s.peers), peer))
}

var series = regexp.MustCompile(`generate_series\(1::bigint, (\d+)\) s \(i\)`)

// inClickHouseSQL rewrites the one form that the suites use and ClickHouse lacks.
func inClickHouseSQL(sql string) string {
	return series.ReplaceAllString(sql, "(SELECT toInt64(number) + 1 AS i FROM numbers($1)) s")
}
