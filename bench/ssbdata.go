package main

import (
	"fmt"
	"os"
	"strings"
)

// The tables of the Star Schema Benchmark (O'Neil, O'Neil and Chen, 2009), each with
// the DuckDB query that derives it from TPC-H. CUSTOMERS and SUPPLIERS stand for
// their row counts.
var ssbTables = []struct{ name, columns, rows string }{
	{"dates", `d_datekey int PRIMARY KEY, d_date text, d_dayofweek text, d_month text, d_year int, d_yearmonthnum int, d_yearmonth text,
		d_daynuminweek int, d_daynuminmonth int, d_daynuminyear int, d_monthnuminyear int, d_weeknuminyear int`,
		`SELECT strftime(d, '%Y%m%d')::int, strftime(d, '%B %-d, %Y'), dayname(d), monthname(d), year(d), strftime(d, '%Y%m')::int, strftime(d, '%b%Y'),
		dayofweek(d) + 1, day(d), dayofyear(d), month(d), dayofyear(d) // 7 + 1
		FROM generate_series(date '1992-01-01', date '1998-12-31', interval 1 day) days (d)`},
	{"customer", `c_custkey int PRIMARY KEY, c_name text, c_address text, c_city text, c_nation text, c_region text, c_phone text, c_mktsegment text`,
		`SELECT c_custkey, c_name, c_address, rpad(n_name, 9, ' ') || hash(c_address) % 10, n_name, r_name, c_phone, c_mktsegment
		FROM customer JOIN nation ON c_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey WHERE c_custkey <= CUSTOMERS ORDER BY 1`},
	{"supplier", `s_suppkey int PRIMARY KEY, s_name text, s_address text, s_city text, s_nation text, s_region text, s_phone text`,
		`SELECT s_suppkey, s_name, s_address, rpad(n_name, 9, ' ') || hash(s_address) % 10, n_name, r_name, s_phone
		FROM supplier JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey WHERE s_suppkey <= SUPPLIERS ORDER BY 1`},
	{"part", `p_partkey int PRIMARY KEY, p_name text, p_mfgr text, p_category text, p_brand1 text, p_color text, p_type text, p_size int, p_container text`,
		`SELECT p_partkey, left(p_name, 22), 'MFGR#' || p_brand[7], 'MFGR#' || p_brand[7:8], 'MFGR#' || p_brand[7:8] || hash(p_name) % 40 + 1,
		split_part(p_name, ' ', 1), p_type, p_size, p_container FROM part ORDER BY 1`},
	{"lineorder", `lo_orderkey int, lo_linenumber int, lo_custkey int REFERENCES customer, lo_partkey int REFERENCES part,
		lo_suppkey int REFERENCES supplier, lo_orderdate int REFERENCES dates, lo_orderpriority text, lo_shippriority int, lo_quantity int,
		lo_extendedprice int, lo_ordtotalprice int, lo_discount int, lo_revenue int, lo_supplycost int, lo_tax int, lo_commitdate int, lo_shipmode text,
		PRIMARY KEY (lo_orderkey, lo_linenumber)`,
		`SELECT l_orderkey, l_linenumber, o_custkey % CUSTOMERS + 1, l_partkey, l_suppkey % SUPPLIERS + 1, strftime(o_orderdate, '%Y%m%d')::int,
		o_orderpriority, o_shippriority, l_quantity::int, (l_extendedprice * 100)::int, (o_totalprice * 100)::int, (l_discount * 100)::int,
		(l_extendedprice * (1 - l_discount) * 100)::int, (l_extendedprice / l_quantity * 60)::int, (l_tax * 100)::int,
		strftime(l_commitdate, '%Y%m%d')::int, l_shipmode FROM lineitem JOIN orders ON l_orderkey = o_orderkey ORDER BY 1, 2`},
}

func (s *settings) ssbFile(table string) string { return s.tpchFile("ssb-" + table + ".parquet") }

func (s *settings) customers() int { return int(30_000 * s.scale) }

func (s *settings) suppliers() int { return int(2000 * s.scale) }

func (s *settings) parts() int { return int(200_000 * s.scale) }

// loadSSB writes the tables as Parquet unless they are there, and returns the
// statements that load them with their keys.
func (s *settings) loadSSB() (statements []string, err error) {
	if err := s.makeTPCH(); err != nil {
		return nil, err
	}
	script, sizes := s.loadTPCH("parquet"), strings.NewReplacer("CUSTOMERS", fmt.Sprint(s.customers()), "SUPPLIERS", fmt.Sprint(s.suppliers()))
	for _, t := range ssbTables {
		file := quote(s.ssbFile(t.name))
		script = append(script, fmt.Sprintf("COPY (%s) TO %s", sizes.Replace(t.rows), file))
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, t.columns), fmt.Sprintf("INSERT INTO %s SELECT * FROM read_parquet(%s)", t.name, file))
	}
	if _, missing := os.Stat(s.ssbFile("lineorder")); missing != nil {
		_, err = s.generate(script, "SELECT 1")
	}
	return statements, err
}

// ssbCommit adds an order, deletes an old one, and rewrites a row of a dimension.
func (s *settings) ssbCommit(number int) string {
	customer, part, supplier := number*7%s.customers()+1, number*7919%s.parts()+1, number%s.suppliers()+1
	var lines []string
	for line := 1; line <= 5; line++ {
		lines = append(lines, fmt.Sprintf("(%d, %d, %d, %d, %d, 199%d0214, '2-HIGH', 0, %d, 2000, 9000, %[2]d, 1900, 600, 2, 19980301, 'AIR')",
			1<<30+number, line, customer, part, supplier, 2+number%7, 8*line))
	}
	upsert, args := s.ssbUpsert(number)
	upsert = strings.Replace(upsert, "$1, $2", fmt.Sprintf("%d, '%s'", args...), 1)
	return fmt.Sprintf("INSERT INTO lineorder VALUES %s; DELETE FROM lineorder WHERE lo_orderkey = %d; %s",
		strings.Join(lines, ", "), 1+32*(number*181%int(180_000*s.scale)), upsert)
}

// ssbUpsert rewrites one row of a dimension, in a column that no query reads.
func (s *settings) ssbUpsert(number int) (sql string, args []any) {
	d := []struct {
		table, key, column string
		rows               int
	}{{"customer", "c_custkey", "c_phone", s.customers()}, {"part", "p_partkey", "p_container", s.parts()}, {"supplier", "s_suppkey", "s_phone", s.suppliers()}}[number%3]
	return fmt.Sprintf("INSERT INTO %s (%s, %s) VALUES ($1, $2) ON CONFLICT (%[2]s) DO UPDATE SET %[3]s = excluded.%[3]s", d.table, d.key, d.column),
		[]any{number*7919%d.rows + 1, fmt.Sprint("new ", number)}
}
