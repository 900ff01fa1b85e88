package main

import "fmt"

const rangeRows = 5_000_000

// Points and intervals come in scattered order over a span of 100 for each row. An interval
// is up to 200 long, so that a point is in about one. No two intervals start together, so an
// ASOF join has one answer.
var rangeTables = []string{
	fmt.Sprintf(`CREATE TABLE p AS SELECT (i * 7 %% 10000)::int AS k, 'sensor-' || (i * 7 %% 10000)::text AS name, t, t + i %% 100 AS e, (i %% 1000)::int AS v
		FROM (SELECT i, i * i %% 2147483647 * 48271 %% 2147483647 %% (100 * %[1]d) AS t FROM generate_series(1::bigint, %[1]d) s (i)) n`, rangeRows),
	fmt.Sprintf(`CREATE TABLE r AS SELECT k, 'sensor-' || k::text AS name, s, s + i %% 200 AS e,
			s + CASE WHEN i %% 500000 = 0 THEN 100 * %[1]d ELSE i %% 200 END AS mixed, (i %% 100)::int AS w
		FROM (SELECT i, (i * i %% 1000003 %% 10000)::int AS k, i * 1000003 %% %[1]d * 100 + i %% 97 AS s FROM generate_series(1::bigint, %[1]d) s (i)) n`, rangeRows),
}

// DuckDB tests every pair of a key's rows. A range join with 500 rows for each key takes it
// about a minute, and is left out.
var rangeCases = []struct{ name, join string }{
	{"point in interval", "JOIN r ON p.t BETWEEN r.s AND r.e"},
	{"point in interval, ten very long", "JOIN r ON p.t BETWEEN r.s AND r.mixed"},
	{"point in interval, left join", "LEFT JOIN r ON p.t >= r.s AND p.t < r.e"},
	{"overlap", "JOIN r ON p.t < r.e AND r.s < p.e"},
	{"band", "JOIN r ON p.t BETWEEN r.s - 50 AND r.s + 50"},
	{"point in interval, 50 rows for each key", "JOIN r ON p.t - p.t % 5000 = r.s - r.s % 5000 AND p.t BETWEEN r.s AND r.e"},
	{"overlap, 50 rows for each key", "JOIN r ON p.t - p.t % 5000 = r.s - r.s % 5000 AND p.t < r.e AND r.s < p.e"},
	{"overlap, 5 rows for each key", "JOIN r ON p.t - p.t % 500 = r.s - r.s % 500 AND p.t < r.e AND r.s < p.e"},
	{"ASOF", "ASOF JOIN r ON p.t >= r.s"},
	{"ASOF, 500 rows for each key", "ASOF JOIN r ON p.k = r.k AND p.t >= r.s"},
	{"ASOF, left, forwards, with a text key", "ASOF LEFT JOIN r ON p.name = r.name AND p.t < r.s"},
}

// runRanges joins two tables of 5M rows by inequalities.
func runRanges(s *settings) error {
	table := s.newReport(fmt.Sprintf("Range and ASOF joins of 5M rows to 5M, %d threads, ms", s.threads))
	_, err := s.withField(func(all field) error {
		if err := all.exec(rangeTables...); err != nil {
			return err
		}
		for _, c := range rangeCases {
			if err := table.run(c.name, all.askingAlways("SELECT count(*), sum(v), sum(w) FROM p "+c.join)); err != nil {
				return err
			}
		}
		return nil
	})
	table.summarise()
	return err
}
