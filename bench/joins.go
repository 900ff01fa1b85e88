package main

import (
	"fmt"
	"regexp"
)

const factRows = 20_000_000

// A keyKind gives a kind of key as columns computed from n, a dense number.
type keyKind struct{ name, columns, using, declared string }

var keyKinds = []keyKind{
	{"dense", "n::int AS k", "k", "k int"},
	{"sparse", "n * 2654435761 % 1000000000039 AS k", "k", "k bigint"},
	{"text", "'customer-' || (n * 7919 % 1000000007)::text AS k", "k", "k text"},
	{"two columns", "(n % 97)::int AS a, (n - n % 97) * 1009 AS b", "a, b", "a int, b bigint"},
}

var dimensionSizes = []int{1000, 100_000, 5_000_000}

// The rows of d have each number below its size once, and those of f have them
// scattered.
func numbered(columns, value string, size, rows int) string {
	n := "i * 1000003"
	if rows != size {
		n = "(i * i % 2147483647 * 48271 % 2147483647)"
	}
	return fmt.Sprintf("SELECT %s, %s FROM (SELECT i, %s %% %d AS n FROM generate_series(1::bigint, %d) s (i)) numbers", columns, value, n, size, rows)
}

const (
	groupColumn = "(i % 100)::int AS g"
	valueColumn = "(i % 1000)::int AS v"
)

// joinShapes turn the numbers of d's rows into those of its keys. In each, d has as many rows.
var joinShapes = []struct{ name, number string }{{"all match", "n"}, {"a tenth match", "n * 10"}, {"four of each key", "n - n % 4"}}

// runJoins joins rows whose keys come in scattered order to a table, and groups by a column of that table.
func runJoins(s *settings) error {
	const probes = factRows / 2
	s = s.withClickHouse()
	table := s.newReport(fmt.Sprintf("10M rows joined to a table, %d threads, ms", s.threads))
	defer table.summarise()
	for _, rows := range dimensionSizes {
		for _, kind := range keyKinds {
			_, err := s.withField(func(all field) error {
				tables := []string{"CREATE TABLE f AS " + numbered(kind.columns, valueColumn, rows, probes)}
				for _, shape := range joinShapes {
					name := fmt.Sprintf("%s, %d rows, %s", kind.name, rows, shape.name)
					if !s.wants(name) {
						continue
					}
					keys := regexp.MustCompile(`\bn\b`).ReplaceAllString(kind.columns, "("+shape.number+")")
					if err := all.exec(append(tables, "DROP TABLE IF EXISTS d", "CREATE TABLE d AS "+numbered(keys, groupColumn, rows, rows))...); err != nil {
						return err
					}
					tables = nil
					if err := table.run(name, all.asking(numbering("SELECT g, sum(v) + # FROM f JOIN d USING ("+kind.using+") GROUP BY g ORDER BY g"))); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
