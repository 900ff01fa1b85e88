package main

import "fmt"

const factRows = 20_000_000

// keyKinds gives each kind of key as columns computed from n, a dense number.
var keyKinds = []struct{ name, columns, using string }{
	{"dense", "n::int AS k", "k"},
	{"sparse", "n * 2654435761 % 1000000000039 AS k", "k"},
	{"text", "'customer-' || (n * 7919 % 1000000007)::text AS k", "k"},
	{"two columns", "(n % 97)::int AS a, (n - n % 97) * 1009 AS b", "a, b"},
}

// runJoins joins 20M rows, whose keys come in scattered order and all match, to a
// table with one row for each key, and groups by a column of that table.
func runJoins(s *settings) error {
	table := s.newReport(fmt.Sprintf("20M rows joined to a table, %d threads, ms", s.threads))
	for _, rows := range []int{1000, 100_000, 5_000_000} {
		for _, kind := range keyKinds {
			name := fmt.Sprintf("%s, %d rows", kind.name, rows)
			if !s.wants(name) {
				continue
			}
			const create = "CREATE TABLE %s AS SELECT %s, %s FROM (SELECT i, %s %% %d AS n FROM generate_series(1::bigint, %d) s (i)) numbers"
			_, err := s.withField(func(all field) error {
				err := all.exec(
					fmt.Sprintf(create, "d", kind.columns, "(i % 100)::int AS g", "i * 1000003", rows, rows),
					fmt.Sprintf(create, "f", kind.columns, "(i % 1000)::int AS v", "(i * i % 2147483647 * 48271 % 2147483647)", rows, factRows))
				if err != nil {
					return err
				}
				r, err := s.measure(all, name, "SELECT g, sum(v) FROM f JOIN d USING ("+kind.using+") GROUP BY g ORDER BY g")
				if err == nil {
					table.add(r)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	table.summarise()
	return nil
}
