package httpapi

import (
	"slices"
	"strings"
	"testing"
)

// Superset 6.1.0 and pydruid 0.6.9 sent these, with line breaks, for a chart over a join.
func TestWhatSupersetSends(t *testing.T) {
	s := start(t, "")
	s.exec(`CREATE TABLE sites AS SELECT * FROM (VALUES (0, 'north'), (1, 'south'), (2, 'north')) s (id, region);
		CREATE TABLE visits (at timestamp, site int, seconds int) WITH (time_column = 'at');
		INSERT INTO visits VALUES ('2025-01-02', 0, 1), ('2025-01-04 23:59:59', 0, 2), ('2025-01-05', 2, 4), ('2025-01-06 08:17:40', 0, 8), ('2025-01-06 08:29', 1, 16), ('2025-04-01', 1, 32), ('2025-04-10', 1, 64)`)
	for _, c := range []struct{ sql, want string }{
		{`SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'druid'`,
			"sites visits"},
		{`SELECT COLUMN_NAME, JDBC_TYPE, IS_NULLABLE, COLUMN_DEFAULT FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'visits' AND TABLE_SCHEMA = 'druid'`,
			"__time,93,NO, seconds,-5,YES, site,-5,YES,"},
		{`SELECT "region" AS "region", SUM("seconds") AS "total" FROM ( SELECT v.__time, s.region, v.seconds FROM visits AS v JOIN sites AS s ON s.id = v.site ) AS "virtual_table" WHERE "__time" >= '2025-01-03 00:00:00.000000' AND "__time" < '2025-04-10 00:00:00.000000' GROUP BY "region" LIMIT 5`,
			"north,14 south,48"},
		{`SELECT TIME_FLOOR(CAST("__time" AS TIMESTAMP), 'P1W') AS "__time", "region" AS "region", SUM("seconds") AS "total" FROM ( SELECT v.__time, s.region, v.seconds FROM visits AS v JOIN sites AS s ON s.id = v.site ) AS "virtual_table" WHERE "__time" >= '2025-01-03 00:00:00.000000' AND "__time" < '2025-04-10 00:00:00.000000' AND ( "region" = 'south' OR "region" = 'north' ) GROUP BY TIME_FLOOR(CAST("__time" AS TIMESTAMP), 'P1W'), "region" LIMIT 50000`,
			"2024-12-30,north,6 2025-01-06,north,8 2025-01-06,south,16 2025-03-31,south,32"},
		{`SELECT TIME_SHIFT(TIME_FLOOR(TIME_SHIFT(CAST("__time" AS TIMESTAMP), 'P1D', 1), 'P1W'), 'P1D', 5) AS "__time", "region" AS "region", SUM("seconds") AS "total" FROM ( SELECT v.__time, s.region, v.seconds FROM visits AS v JOIN sites AS s ON s.id = v.site ) AS "virtual_table" WHERE "__time" >= '2025-01-03 00:00:00.000000' AND "__time" < '2025-04-10 00:00:00.000000' AND ( "region" = 'south' OR "region" = 'north' ) GROUP BY TIME_SHIFT(TIME_FLOOR(TIME_SHIFT(CAST("__time" AS TIMESTAMP), 'P1D', 1), 'P1W'), 'P1D', 5), "region" LIMIT 50000`,
			"2025-01-04,north,2 2025-01-11,north,12 2025-01-11,south,16 2025-04-05,south,32"},
	} {
		rows := strings.Fields(strings.ReplaceAll(s.value(c.sql), "T00:00:00.000Z", ""))
		if slices.Sort(rows); strings.Join(rows, " ") != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.sql, rows, c.want)
		}
	}
}
