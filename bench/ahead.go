package main

import (
	"fmt"
	"slices"
	"strings"
)

// keyed returns the statements that make d, with its primary key.
func (k keyKind) keyed(rows int) []string {
	return []string{
		fmt.Sprintf("CREATE TABLE d (%s, g int, PRIMARY KEY (%s))", k.declared, k.using),
		"INSERT INTO d " + numbered(k.columns, groupColumn, rows, rows),
	}
}

// change returns a small commit to d: it replaces a row, and deletes another.
func (k keyKind) change(rows int) func(number int) string {
	return func(number int) string {
		row := func(n int) string {
			return fmt.Sprintf("SELECT %s, 7 AS g FROM (SELECT %d::bigint AS n) numbers", k.columns, n%rows)
		}
		return fmt.Sprintf("INSERT INTO d %s ON CONFLICT (%s) DO UPDATE SET g = excluded.g; DELETE FROM d WHERE (%[2]s) IN (SELECT %[2]s FROM (%[3]s) gone)",
			row(number*7919), k.using, row(number%50*104729))
	}
}

// runLinks is runJoins with a primary key, on disk, and with links kept.
func runLinks(s *settings) error {
	for _, kind := range keyKinds[:3] {
		var results [2][]result
		for _, rows := range dimensionSizes {
			name := fmt.Sprintf("%s, %d rows", kind.name, rows)
			if !s.wants(name) {
				continue
			}
			err := s.withStorage(func(stored *settings) error {
				if err := stored.load(append(kind.keyed(rows), "CREATE TABLE f AS "+numbered(kind.columns, valueColumn, rows, factRows))...); err != nil {
					return err
				}
				_, err := stored.withField(func(all field) error {
					state := 0
					return all.inBothStates(kind.change(rows), func(string) error {
						r, err := s.measure(name, all.asking(func(run int) string {
							return fmt.Sprintf("SELECT g, sum(v) + %d FROM f JOIN d USING (%s) GROUP BY g ORDER BY g", run, kind.using)
						}))
						results[state], state = append(results[state], r), state+1
						return err
					})
				})
				return err
			})
			if err != nil {
				return err
			}
		}
		for state, title := range states {
			s.printAll(fmt.Sprintf("20M rows joined by a link on %s keys, %s, %d threads, ms", kind.name, title, s.threads), results[state])
		}
	}
	return nil
}

func (s *settings) printAll(title string, results []result) {
	if len(results) > 0 {
		table := s.newReport(title)
		for _, r := range results {
			table.add(r)
		}
		table.summarise()
	}
}

// runFirstQuery joins 1,000 rows to a table of 10M, as the first query of a process.
// The files are in the page cache.
func runFirstQuery(s *settings) error {
	const rows, probes = 10_000_000, 1000
	table := s.newReport(fmt.Sprintf("1,000 rows joined to 10M in a new process, %d threads, ms", s.threads))
	for _, kind := range keyKinds[:3] {
		if !s.wants(kind.name) {
			continue
		}
		sql := func(run int) string {
			return fmt.Sprintf("SELECT count(*), sum(g * v) + %d FROM f JOIN d USING (%s)", run, kind.using)
		}
		err := s.withStorage(func(stored *settings) error {
			err := stored.load(append(kind.keyed(rows), "CREATE TABLE f AS "+numbered(kind.columns, valueColumn, rows, probes))...)
			for state := 0; state < len(states) && err == nil; state++ {
				if state > 0 {
					_, err = stored.withField(func(all field) error { return all.commitOften(kind.change(rows)) })
				}
				for _, whole := range []bool{false, true} {
					name := fmt.Sprint(kind.name, ", ", states[state], map[bool]string{true: ", with start-up"}[whole])
					if err == nil {
						err = table.run(name, stored.inNewProcess(sql, whole))
					}
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var lookupCases = []struct{ name, joined, called string }{
	{"group", "SELECT l.v, sum(f.v) FROM f LEFT JOIN lookup.names l ON f.k = l.k GROUP BY 1 ORDER BY 1", "SELECT LOOKUP(k, 'names'), sum(v) FROM f GROUP BY 1 ORDER BY 1"},
	{"filter", "SELECT sum(f.v) FROM f JOIN lookup.names l ON f.k = l.k WHERE l.v = 'name #'", "SELECT sum(v) FROM f WHERE LOOKUP(k, 'names') = 'name #'"},
}

// runLookup times a join to a lookup against the call of LOOKUP, on 20M rows. The
// times are short and close, so it takes ten times the rounds.
func runLookup(s *settings) error {
	const rows = 10_000
	text, often := keyKinds[2], s.with(s.peers[:1])
	often.runs *= 10
	table := often.newReport(fmt.Sprintf("20M rows and a lookup, %d threads, ms", s.threads), "Join", "LOOKUP()")
	return often.withStorage(func(stored *settings) error {
		err := stored.load("CREATE TABLE lookup.names AS "+numbered(text.columns, "'name ' || i % 100 AS v", rows, rows),
			"CREATE TABLE f AS "+numbered(text.columns, valueColumn, rows, factRows))
		if err != nil {
			return err
		}
		_, err = stored.withField(func(tenon field) error {
			change := func(number int) string {
				return fmt.Sprintf("INSERT INTO lookup.names VALUES ('new %d', 'name 1'); DELETE FROM lookup.names WHERE k = 'customer-%d'", number, number*7919)
			}
			return tenon.inBothStates(change, func(state string) (err error) {
				for i := 0; i < len(lookupCases) && err == nil; i++ {
					c := lookupCases[i]
					err = table.run(c.name+", "+state, slices.Concat(tenon.asking(numbering(c.joined)), tenon.asking(numbering(c.called))))
				}
				return err
			})
		})
		return err
	})
}

// numbering puts the round's number in the place of each #.
func numbering(sql string) func(run int) string {
	return func(run int) string { return strings.ReplaceAll(sql, "#", fmt.Sprint(run)) }
}
