package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An ssbQuery has holes such as {year} for the constants that change with each round.
type ssbQuery struct{ name, selected, dimensions, where, rest string }

const (
	revenue     = "sum(lo_extendedprice::bigint * lo_discount)"
	profit      = "sum(lo_revenue - lo_supplycost)"
	byBrand     = "sum(lo_revenue), d_year, p_brand1"
	brandOrder  = "GROUP BY d_year, p_brand1 ORDER BY d_year, p_brand1"
	byCities    = "c_city, s_city, d_year, sum(lo_revenue)"
	placeOrder  = "GROUP BY 1, 2, 3 ORDER BY 3, 4 DESC, 1, 2"
	profitOrder = "GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
	twoCities   = "c_city IN ({cities}) AND s_city IN ({cities})"
	sixYears    = " AND d_year BETWEEN {early} AND {early} + 5"
	twoYears    = " AND (d_year = {year} OR d_year = {year} + 1)"
	twoMakers   = " AND (p_mfgr = 'MFGR#{a}' OR p_mfgr = 'MFGR#{b}')"
	oneRegion   = "c_region = {region} AND s_region = {region}"
)

var ssbQueries = []ssbQuery{
	{"1.1", revenue, "d", "d_year = {year} AND lo_discount BETWEEN {a} AND {a} + 2 AND lo_quantity < 25", ""},
	{"1.2", revenue, "d", "d_yearmonthnum = {year}0{a} AND lo_discount BETWEEN {b} AND {b} + 2 AND lo_quantity BETWEEN 26 AND 35", ""},
	{"1.3", revenue, "d", "d_weeknuminyear = {a} + 5 AND d_year = {year} AND lo_discount BETWEEN {b} AND {b} + 2 AND lo_quantity BETWEEN 26 AND 35", ""},
	{"2.1", byBrand, "dps", "p_category = 'MFGR#{a}{b}' AND s_region = {region}", brandOrder},
	{"2.2", byBrand, "dps", "p_brand1 BETWEEN 'MFGR#{a}{b}21' AND 'MFGR#{a}{b}28' AND s_region = {region}", brandOrder},
	{"2.3", byBrand, "dps", "p_brand1 = 'MFGR#{a}{b}39' AND s_region = {region}", brandOrder},
	{"3.1", "c_nation, s_nation, d_year, sum(lo_revenue)", "cds", oneRegion + sixYears, placeOrder},
	{"3.2", byCities, "cds", "c_nation = {nation} AND s_nation = {nation}" + sixYears, placeOrder},
	{"3.3", byCities, "cds", twoCities + sixYears, placeOrder},
	{"3.4", byCities, "cds", twoCities + " AND d_yearmonth = 'Dec{year}'", placeOrder},
	{"4.1", "d_year, c_nation, " + profit, "cdps", oneRegion + twoMakers, "GROUP BY 1, 2 ORDER BY 1, 2"},
	{"4.2", "d_year, s_nation, p_category, " + profit, "cdps", oneRegion + twoYears + twoMakers, profitOrder},
	{"4.3", "d_year, s_city, p_brand1, " + profit, "cdps", "c_region = {region} AND s_nation = {nation} AND p_category = 'MFGR#{a}{b}'" + twoYears, profitOrder},
}

// ssbKeys has each dimension's table, the fact's column and its own.
var ssbKeys = map[rune][3]string{
	'c': {"customer", "lo_custkey", "c_custkey"}, 'd': {"dates", "lo_orderdate", "d_datekey"},
	'p': {"part", "lo_partkey", "p_partkey"}, 's': {"supplier", "lo_suppkey", "s_suppkey"},
}

func star(dimensions string) string {
	from := "lineorder"
	for _, d := range dimensions {
		from += fmt.Sprintf(" JOIN %s ON %s = %s", ssbKeys[d][0], ssbKeys[d][1], ssbKeys[d][2])
	}
	return from
}

var ssbPlaces = [][2]string{
	{"AMERICA", "UNITED STATES"}, {"ASIA", "INDONESIA"}, {"EUROPE", "UNITED KINGDOM"}, {"AFRICA", "MOZAMBIQUE"}, {"MIDDLE EAST", "SAUDI ARABIA"},
}

// on returns the query for each round, counting from first.
func (q ssbQuery) on(from string, first int) func(run int) string {
	return func(run int) string {
		n := first + run
		place := ssbPlaces[n%5]
		where := strings.NewReplacer("{year}", fmt.Sprint(1992+n%6), "{early}", fmt.Sprint(1992+n%2), "{a}", fmt.Sprint(1+n%5), "{b}", fmt.Sprint(1+(n+1+n/5%4)%5),
			"{region}", quote(place[0]), "{nation}", quote(place[1]),
			"{cities}", fmt.Sprintf("'%.9s%d', '%.9[1]s%[3]d'", place[1], n%10, (n+4)%10)).Replace(q.where)
		// There are only five regions, so each filter also gets a bound that is new and
		// that all rows meet. No filtered table can then be found in Tenon's cache.
		for _, d := range q.dimensions {
			if regexp.MustCompile(`\b` + string(d) + `_`).MatchString(q.where) {
				where += fmt.Sprintf(" AND %s < %d", ssbKeys[d][2], 1<<30+n)
			}
		}
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s %s", q.selected, from, where, q.rest)
	}
}

// roundsTaken lets each case have rounds of its own.
var roundsTaken int

func (s *settings) newRounds() (first int) {
	first, roundsTaken = roundsTaken, roundsTaken+s.runs+1
	return first
}

// runSSB measures each query on the entrants that it is given, with rounds of its own.
func (t *report) runSSB(entrants func(q ssbQuery, first int) []entrant) error {
	for _, q := range ssbQueries {
		if err := t.run(q.name, entrants(q, t.newRounds())); err != nil {
			return err
		}
	}
	t.summarise()
	return nil
}

// runCommits times the star against each peer's star, and against each program's
// pre-joined table, which is compacted in both states.
func runCommits(s *settings) error {
	statements, err := s.loadSSB()
	if err != nil {
		return err
	}
	return s.withStorage(func(stored *settings) error {
		if err := stored.load(statements...); err != nil {
			return err
		}
		_, err := stored.withField(func(all field) error {
			return all.inBothStates(s.ssbCommit, func(state string) error { return s.measureSSB(all, state) })
		})
		return err
	})
}

func (s *settings) measureSSB(all field, state string) error {
	title := fmt.Sprintf("SSB scale %g, %s, %d threads", s.scale, state, s.threads)
	err := s.newReport(title + ", ms").runSSB(func(q ssbQuery, first int) []entrant { return all.asking(q.on(star(q.dimensions), first)) })
	if err == nil {
		err = all.exec("CREATE OR REPLACE TABLE flat AS SELECT * FROM " + star("cdps"))
	}
	if err != nil {
		return err
	}
	return s.newReport(title+", against one flat table, ms", append([]string{"Tenon, star"}, s.names()...)...).runSSB(func(q ssbQuery, first int) []entrant {
		return slices.Concat(all[:1].asking(q.on(star(q.dimensions), first)), all.asking(q.on("flat", first)))
	})
}
