package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A nexmarkQuery names the columns that it reads of two tables, which are all that either
// engine is told of. check gives one row from its result.
type nexmarkQuery struct {
	name              string
	tables            [2]string // a name, and then columns
	sql, flink, check string
}

const duringAuction = "FROM auction a JOIN bid b ON a.id = b.auction AND b.made BETWEEN a.made AND a.expires"

var nexmarkQueries = []nexmarkQuery{
	{name: "q3", tables: [2]string{"person id name city state", "auction id seller category"},
		sql:   "SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')",
		check: "count(*), sum(id), sum(char_length(name))"},
	{name: "q4", tables: [2]string{"auction id category made expires", "bid auction price made"},
		sql:   "SELECT category, avg(CAST(top AS double precision)) AS mean FROM (SELECT a.category, max(b.price) AS top " + duringAuction + " GROUP BY a.id, a.category) t GROUP BY category",
		check: "count(*), sum(CAST(floor(mean) AS bigint))"},
	{name: "q8", tables: [2]string{"person id name made", "auction id seller made"},
		sql: `SELECT p.id, p.name, p.began FROM (SELECT DISTINCT id, name, date_bin('10 s', made, '2026-01-01') AS began FROM person) p
			JOIN (SELECT DISTINCT seller, date_bin('10 s', made, '2026-01-01') AS began FROM auction) a ON p.id = a.seller AND p.began = a.began`,
		flink: `SELECT p.id, p.name, p.window_start AS began
			FROM (SELECT id, name, window_start, window_end FROM TUMBLE(TABLE person, DESCRIPTOR(made), INTERVAL '10' SECOND) GROUP BY id, name, window_start, window_end) p
			JOIN (SELECT seller, window_start, window_end FROM TUMBLE(TABLE auction, DESCRIPTOR(made), INTERVAL '10' SECOND) GROUP BY seller, window_start, window_end) a
			ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end`,
		check: "count(*), sum(id)"},
	{name: "q9", tables: [2]string{"auction id item seller category reserve made expires extra", "bid auction bidder price made extra"},
		sql: `SELECT id, item, seller, category, reserve, made, expires, extra, bidder, price, bid_made, bid_extra FROM (
			SELECT a.*, b.bidder, b.price, b.made AS bid_made, b.extra AS bid_extra, row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.made) AS place ` +
			duringAuction + ") t WHERE place <= 1",
		check: "count(*), sum(price), sum(seller)"},
	{name: "q20", tables: [2]string{"auction id item seller category reserve made expires extra", "bid auction bidder price channel made extra"},
		sql: `SELECT b.*, a.item, a.seller, a.category, a.reserve, a.made AS auction_made, a.expires, a.extra AS auction_extra
			FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10`,
		check: "count(*), sum(price), sum(seller)"},
}

// declared returns columns with their types, given the name of the type of text.
func declared(columns []string, text string) string {
	var list []string
	for _, column := range columns {
		switch column {
		case "made", "expires":
			list = append(list, column+" timestamp(3)")
		case "name", "city", "state", "item", "channel", "extra":
			list = append(list, column+" "+text)
		default:
			list = append(list, column+" bigint")
		}
	}
	return strings.Join(list, ", ")
}

func (q nexmarkQuery) sink() sink {
	to := sink{options: "table_field = 'kind'", check: "SELECT " + q.check + " FROM result"}
	for _, table := range q.tables {
		words := strings.Fields(table)
		to.setup = append(to.setup, fmt.Sprintf("CREATE TABLE %s (%s)", words[0], strings.Replace(declared(words[1:], "text"), "id bigint", "id bigint PRIMARY KEY", 1)))
	}
	to.setup = append(to.setup, "CREATE MATERIALIZED VIEW result AS "+q.sql)
	return to
}

// flinkSetup has the settings that Flink's own Nexmark suite recommends. State is on the heap,
// and there are no checkpoints.
const flinkSetup = `SET pipeline.object-reuse = true;
SET table.exec.mini-batch.enabled = true;
SET table.exec.mini-batch.allow-latency = 2s;
SET table.exec.mini-batch.size = 50000;
SET table.optimizer.distinct-agg.split.enabled = true`

// inFlink returns the statements that make a database with the view result, and a table
// that drops what it is given.
func (q nexmarkQuery) inFlink(t *topic) []string {
	var columns, views []string
	for _, table := range q.tables {
		words := strings.Fields(table)
		columns = append(columns, words[1:]...)
		views = append(views, fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM events WHERE kind = '%[1]s'", words[0], strings.Join(words[1:], ", ")))
	}
	slices.Sort(columns)
	sql, watermark := q.sql, ""
	if q.flink != "" {
		sql, watermark = q.flink, ", WATERMARK FOR made AS made - INTERVAL '4' SECOND"
	}
	database := q.name + t.name
	return slices.Concat([]string{"CREATE DATABASE " + database, "USE " + database, fmt.Sprintf(`CREATE TABLE events (kind string, %s%s) WITH ('connector' = 'kafka', 'topic' = '%s',
		'properties.bootstrap.servers' = '%s', 'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'format' = 'json')`,
		declared(slices.Compact(columns), "string"), watermark, t.name, t.Address)}, views, []string{
		"CREATE VIEW answer AS " + strings.ReplaceAll(sql, "double precision", "double"),
		"CREATE TABLE dropped WITH ('connector' = 'blackhole') AS SELECT * FROM answer LIMIT 0"})
}

// flinking returns an entrant whose first round gives the answer, and whose others run the
// query into nothing. What a job takes on a topic of few messages is not counted.
func (q nexmarkQuery) flinking(flink *process, t, few *topic) entrant {
	const job = "INSERT INTO dropped SELECT * FROM answer"
	var answer [][]string
	var overhead time.Duration
	return entrant{flink.name, func(run int) (_ [][]string, elapsed time.Duration, err error) {
		if run > 0 {
			elapsed, err = flink.exec([]string{job})
			return answer, elapsed - overhead, err
		}
		if _, err = flink.exec(append(q.inFlink(few), job)); err == nil {
			overhead, err = flink.exec([]string{job})
		}
		if err == nil {
			_, err = flink.exec(q.inFlink(t))
		}
		if err == nil {
			answer, _, err = flink.query("SELECT " + q.check + " FROM answer")
		}
		return answer, 0, err
	}}
}

// runNexmark reads a topic into each of Nexmark's joins: a live view in Tenon, a job in Flink.
func runNexmark(s *settings) error {
	classPath := os.Getenv("TENON_BENCH_FLINK")
	if classPath == "" {
		fmt.Println("\nSkipped: set TENON_BENCH_FLINK to the class path of Flink 2.")
		return nil
	}
	flink := program{name: "Flink 2", dialect: flinkSQL, setup: flinkSetup, command: []string{"java", "-Xmx6g", "-XX:+UseParallelGC", "-cp", classPath, "peers/FlinkShell.java"}}
	return s.withKafka(func(k *kafka) error {
		table := s.newReport(fmt.Sprintf("Nexmark's joins on %d events, %d threads, ms", s.ingestedMessages(), s.threads), "Tenon", flink.name)
		defer table.summarise()
		_, err := s.with([]program{flink}).withField(func(one field) error {
			topics := map[bool][]*topic{}
			for _, q := range nexmarkQueries {
				withBids := strings.HasPrefix(q.tables[1], "bid")
				for len(topics[withBids]) < 2 && s.wants(q.name) {
					t, err := k.newTopic([]int{s.ingestedMessages(), 100}[len(topics[withBids])], nexmarkMessages(withBids))
					if err != nil {
						return err
					}
					topics[withBids] = append(topics[withBids], t)
				}
				if pair := topics[withBids]; s.wants(q.name) {
					if err := table.run(q.name, []entrant{pair[0].ingesting("Tenon", q.sink()), q.flinking(one[0], pair[0], pair[1])}); err != nil {
						return err
					}
				}
			}
			return nil
		})
		return err
	})
}
