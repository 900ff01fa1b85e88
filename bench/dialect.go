package main

import "fmt"

// A dialect is the SQL that a program speaks.
type dialect uint8

const (
	tenonSQL dialect = iota
	duckDB
	clickHouse
	flinkSQL
)

func (d dialect) setThreads(threads int) string {
	return fmt.Sprintf([...]string{
		tenonSQL: "SET threads = %d", duckDB: "SET threads = %d", clickHouse: "SET max_threads = %d, max_insert_threads = %[1]d", flinkSQL: "SET parallelism.default = %d",
	}[d], threads)
}

// compaction writes all changes into the main files. ClickHouse does that table by table.
func (d dialect) compaction() []string {
	return map[dialect][]string{tenonSQL: {"VACUUM"}, duckDB: {"CHECKPOINT"}}[d]
}
