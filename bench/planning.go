package main

import (
	"fmt"
	"math/rand/v2"
)

const (
	plannedTables = 64
	plannedRows   = 1000
	// A case takes milliseconds, so each run repeats it.
	planningRepeats = 20
)

// A graphShape gives the conditions that join table i to those before it.
type graphShape struct {
	name string
	on   func(i int, random *rand.Rand) string
}

var graphShapes = []graphShape{
	{"chain", func(i int, _ *rand.Rand) string { return fmt.Sprintf("t%d.id = t%d.next", i, i-1) }},
	{"star", func(i int, _ *rand.Rand) string { return fmt.Sprintf("t%d.id = t0.k%[1]d", i) }},
	{"random graph", func(i int, random *rand.Rand) string {
		on := fmt.Sprintf("t%d.id = t%d.%s", i, random.IntN(i), []string{"next", "other"}[random.IntN(2)])
		if random.IntN(4) == 0 { // closes a cycle, and holds for every row
			on += fmt.Sprintf(" AND t%d.same = t%d.same", i, random.IntN(i))
		}
		return on
	}},
}

func plannedSchema() (statements []string) {
	for i := range plannedTables {
		columns := fmt.Sprintf("i AS id, (i * 7 + %d) %% %d AS next, (i * 11 + %[1]d) %% %[2]d AS other, 1 AS same, i %% 10 AS v", i, plannedRows)
		for key := 1; i == 0 && key < plannedTables; key++ {
			columns += fmt.Sprintf(", (i * 13 + %d) %% %d AS k%[1]d", key, plannedRows)
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE t%d AS SELECT %s FROM generate_series(0, %d) s (i)", i, columns, plannedRows-1))
	}
	return statements
}

func (shape graphShape) query() string {
	random, from, sum := rand.New(rand.NewPCG(1, 0)), "t0", "t0.v"
	for i := 1; i < plannedTables; i++ {
		from, sum = from+fmt.Sprintf(" JOIN t%d ON %s", i, shape.on(i, random)), sum+fmt.Sprintf(" + t%d.v", i)
	}
	return fmt.Sprintf("SELECT count(*), sum(%s) FROM %s", sum, from)
}

// runPlanning times a join of many short tables, and takes its planning from the same
// query under LIMIT 0, which is parsed, bound and optimised alike but does not run.
func runPlanning(s *settings) error {
	fmt.Printf("\n### Joining %d tables of %d rows, %d threads, ms\n\n", plannedTables, plannedRows, s.threads)
	fmt.Print("| Case | Planning | Whole query | Share | DuckDB 2.0, whole query |\n|---|--:|--:|--:|--:|\n")
	_, err := s.with(s.peers[:2]).withField(func(all field) error {
		if err := all.exec(plannedSchema()...); err != nil {
			return err
		}
		repeated := *s
		repeated.runs *= planningRepeats
		for _, shape := range graphShapes {
			if !s.wants(shape.name) {
				continue
			}
			sql := shape.query()
			checked, err := s.atMost(1).measure(shape.name, all.askingAlways(sql))
			if err != nil {
				return err
			}
			var times [2]float64
			for i, sql := range []string{sql + " LIMIT 0", sql} {
				r, err := repeated.measure(shape.name, all[:1].askingAlways(sql))
				if err != nil {
					return err
				}
				times[i] = median(r.times[0])
			}
			fmt.Printf("| %s | %.2f | %.2f | %.0f%% | %.1f |\n", shape.name, times[0], times[1], 100*times[0]/times[1], median(checked.times[1]))
		}
		return nil
	})
	return err
}
