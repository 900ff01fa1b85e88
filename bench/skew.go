package main

import "fmt"

const (
	skewKeys  = 4_000_000
	skewLimit = 48 // MiB
)

// skews give a number below skewKeys from u, which is scattered evenly below that.
var skews = []struct{ name, number string }{
	{"uniform", "u"},
	{"zipf", fmt.Sprintf("(floor(exp(u::float8 / %[1]d * ln(%[1]d::float8))) - 1)::bigint", skewKeys)},
	{"half", "CASE WHEN i % 2 = 0 THEN 7 ELSE u END"},
}

// runSkew joins skewed keys and even ones to a table that has each key once, so that all
// give as many rows. The skewed side is the larger and probes, or the smaller and is built.
func runSkew(s *settings) error {
	sparse := keyKinds[1].columns
	tables := []string{
		"CREATE TABLE few AS " + numbered(sparse, "i AS w", skewKeys, skewKeys),
		"CREATE TABLE many AS " + numbered(sparse, "i AS w", 4*skewKeys, 4*skewKeys),
	}
	for _, skew := range skews {
		for side, rows := range map[string]int{"probing": 4 * skewKeys, "built": skewKeys} {
			tables = append(tables, fmt.Sprintf(
				"CREATE TABLE %s_%s AS SELECT %s, %s FROM (SELECT i, %s AS n FROM (SELECT i, i * i %% 2147483647 * 48271 %% 2147483647 %% %d AS u FROM generate_series(1::bigint, %d) s (i)) a) b",
				skew.name, side, sparse, valueColumn, skew.number, skewKeys, rows))
		}
	}
	table := s.newReport(fmt.Sprintf("Skewed keys against even ones, %d threads, ms", s.threads), "Skewed", "Uniform")
	return s.withAndWithoutLimit(skewLimit, tables, func(both field) error {
		for i, place := range []string{"spilling", "in memory"} {
			for _, sides := range [][2]string{{"probing", "few"}, {"built", "many"}} {
				ask := func(skew string) entrant {
					sql := fmt.Sprintf("SELECT count(*), count(v + w) FROM %s_%s JOIN %s USING (k) WHERE v + w >= 0", skew, sides[0], sides[1])
					return both[i : i+1].askingAlways(sql)[0]
				}
				for _, skew := range skews[1:] {
					if err := table.run(fmt.Sprintf("%s, %s side, %s", skew.name, sides[0], place), []entrant{ask(skew.name), ask("uniform")}); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}
