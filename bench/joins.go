package main

import "fmt"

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

// runJoins joins 20M rows, whose keys come in scattered order and all match, to a
// table with one row for each key, and groups by a column of that table.
func runJoins(s *settings) error {
	table := s.newReport(fmt.Sprintf("20M rows joined to a table, %d threads, ms", s.threads))
	for _, rows := range dimensionSizes {
		for _, kind := range keyKinds {
			name := fmt.Sprintf("%s, %d rows", kind.name, rows)
			if !s.wants(name) {
				continue
			}
			_, err := s.withField(func(all field) error {
				err := all.exec("CREATE TABLE d AS "+numbered(kind.columns, groupColumn, rows, rows), "CREATE TABLE f AS "+numbered(kind.columns, valueColumn, rows, factRows))
				if err != nil {
					return err
				}
				return table.run(name, all.askingAlways("SELECT g, sum(v) FROM f JOIN d USING ("+kind.using+") GROUP BY g ORDER BY g"))
			})
			if err != nil {
				return err
			}
		}
	}
	table.summarise()
	return nil
}
