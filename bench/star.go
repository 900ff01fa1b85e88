package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ssbInClickHouse gives text with few values a dictionary, and sorts the facts by date.
func (s *settings) ssbInClickHouse() (statements []string) {
	for _, t := range ssbTables {
		columns, _, _ := strings.Cut(t.columns, ",\n\t\tPRIMARY KEY")
		columns = regexp.MustCompile(` PRIMARY KEY| REFERENCES \w+`).ReplaceAllString(columns, "")
		columns = regexp.MustCompile(`(_(?:name|address|phone|date)) text`).ReplaceAllString(columns, "$1 String")
		order := strings.Fields(columns)[0]
		if t.name == "lineorder" {
			order = "(lo_orderdate, lo_orderkey)"
		}
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY %s", t.name, strings.ReplaceAll(columns, " text", " LowCardinality(String)"), order),
			fmt.Sprintf("INSERT INTO %s SELECT * FROM file(%s)", t.name, quote(s.ssbFile(t.name))), "OPTIMIZE TABLE "+t.name+" FINAL")
	}
	return statements
}

// flatInClickHouse joins ahead the columns that the queries read, sorted so that they skip by date.
func flatInClickHouse() []string {
	columns := []string{"lo_orderdate"}
	for _, q := range ssbQueries {
		columns = append(columns, regexp.MustCompile(`\b(lo|[cdps])_\w+`).FindAllString(q.selected+" "+q.where, -1)...)
	}
	slices.Sort(columns)
	return []string{
		"CREATE TABLE flat ENGINE = MergeTree ORDER BY (d_year, d_yearmonthnum, d_yearmonth, d_weeknuminyear, lo_orderdate) AS SELECT " +
			strings.Join(slices.Compact(columns), ", ") + " FROM " + star("cdps"),
		"OPTIMIZE TABLE flat FINAL",
	}
}

// runStar times the Star Schema Benchmark against each peer's star, and then against
// ClickHouse on one flat table.
func runStar(s *settings) error {
	statements, err := s.loadSSB()
	if err != nil {
		return err
	}
	return s.withClickHouse().withStorage(func(stored *settings) error {
		costs, err := stored.loadEach(func(p program) []string {
			switch p.dialect {
			case clickHouse:
				return s.ssbInClickHouse()
			case duckDB: // which checks the facts' keys for minutes, and gains nothing by them
				return strings.Split(regexp.MustCompile(`,\s+PRIMARY KEY \(.*?\)| REFERENCES \w+`).ReplaceAllString(strings.Join(statements, ";"), ""), ";")
			default:
				return statements
			}
		})
		if err != nil {
			return err
		}
		table := stored.newReport(fmt.Sprintf("SSB scale %g, %d threads, ms", s.scale, s.threads))
		costs.peaks, err = stored.withField(func(all field) error {
			return table.runSSB(func(q ssbQuery, first int) []entrant { return all.asking(q.on(star(q.dimensions), first)) })
		})
		if err != nil {
			return err
		}
		costs.print(fmt.Sprintf("SSB scale %g", s.scale), table.results)
		if last := stored.peers[len(stored.peers)-1]; last.dialect == clickHouse {
			return stored.with([]program{stored.peers[0], last}).againstFlat()
		}
		return nil
	})
}

func (s *settings) againstFlat() error {
	_, err := s.withField(func(both field) error {
		if err := both[1:].exec(flatInClickHouse()...); err != nil {
			return err
		}
		table := s.newReport(fmt.Sprintf("SSB scale %g against one flat table in ClickHouse, %d threads, ms", s.scale, s.threads))
		return table.runSSB(func(q ssbQuery, first int) []entrant {
			flat := q
			flat.dimensions = "" // whose keys it lacks
			return slices.Concat(both[:1].asking(q.on(star(q.dimensions), first)), both[1:].asking(flat.on("flat", first)))
		})
	})
	return err
}
