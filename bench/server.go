package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	connections = 8
	pointJoin   = `SELECT s.id, s.sold, s.price, c.name, p.name FROM sales s
		JOIN customers c ON c.id = s.customer JOIN products p ON p.id = s.product WHERE s.id = $1`
	starJoin = `SELECT c.region, p.category, t.year, count(*), sum(s.quantity * s.cost) FROM sales s
		JOIN customers c ON c.id = s.customer JOIN products p ON p.id = s.product JOIN days t ON t.id = s.day
		WHERE c.region <> $1 AND p.category < $2 GROUP BY 1, 2, 3`
	// longJoin keeps all threads busy for seconds, and nothing that is kept can shorten it.
	longJoin = `SELECT count(*), sum(a.quantity * b.quantity) FROM sales a JOIN sales b ON a.customer = b.customer AND a.cost < b.cost`
	manyRows = "SELECT id, customer, sold, price, weight, note FROM sales WHERE id < $1"
)

func (s *settings) sales() int { return int(6_000_000 * s.scale) }

// salesTables has its keys added last, which loads PostgreSQL faster.
func (s *settings) salesTables() []string {
	return []string{
		"CREATE TABLE customers AS SELECT n AS id, 'customer ' || n AS name, 'region ' || n % 5 AS region FROM generate_series(0, 29999) n",
		"CREATE TABLE products AS SELECT n AS id, 'product ' || n AS name, n % 25 AS category FROM generate_series(0, 199999) n",
		"CREATE TABLE days AS SELECT n AS id, 2018 + n / 365 AS year FROM generate_series(0, 2554) n",
		"CREATE TABLE sales (id int, customer int, product int, day int, quantity int, cost int, sold timestamptz, price numeric(9,2), weight float8, note text)",
		fmt.Sprintf(`INSERT INTO sales SELECT n, n * 7919 %% 1000003 %% 30000, n * 104729 %% 1000033 %% 200000, n * 31 %% 2555, 1 + n %% 50, n * 13 %% 1009,
			to_timestamp(1514764800 + n * 37), n * 17 %% 100000 * 0.01, (n %% 9973)::float8 / 8, 'note ' || n %% 100000 FROM generate_series(0::bigint, %d) n`, s.sales()-1),
		"ALTER TABLE customers ADD PRIMARY KEY (id)", "ALTER TABLE products ADD PRIMARY KEY (id)", "ALTER TABLE days ADD PRIMARY KEY (id)",
		`ALTER TABLE sales ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer) REFERENCES customers NOT ENFORCED,
			ADD FOREIGN KEY (product) REFERENCES products NOT ENFORCED, ADD FOREIGN KEY (day) REFERENCES days NOT ENFORCED`,
	}
}

// A sender sends a connection's nth query of a round.
type sender func(c *client, n int, into *digest) error

func (s *settings) sendPointJoin(c *client, n int, into *digest) error {
	return c.each(context.Background(), into.add, pointJoin, n*7919%s.sales())
}

func sendStarJoin(c *client, n int, into *digest) error {
	return c.each(context.Background(), into.add, starJoin, fmt.Sprint("region ", n%5), 10+n%11)
}

// runServer times Tenon and PostgreSQL through the same client.
func runServer(s *settings) error {
	return s.withServers(func(tenon, postgres *client) (err error) {
		var pools [2][]*client
		for i, c := range []*client{tenon, postgres} {
			if err := c.fill(s.salesTables()...); err != nil {
				return err
			}
			for range connections {
				another, err := c.connect()
				if err != nil {
					return err
				}
				defer another.close()
				pools[i] = append(pools[i], another)
			}
		}
		both := func(answering func(pool []*client) answerer) []entrant {
			return []entrant{{tenon.name, answering(pools[0])}, {postgres.name, answering(pools[1])}}
		}
		fetched := s.sales() * 5 / 6
		table := s.newReport(fmt.Sprintf("Server, %d sales, ms", s.sales()), serverNames...)
		for _, c := range []struct {
			name     string
			runs     int // at most, where PostgreSQL takes many seconds
			entrants []entrant
		}{
			{"20,000 joins by primary key, 8 connections", s.runs, both(together(2500, s.sendPointJoin))},
			{"8 star joins, 8 connections", 2, both(together(1, sendStarJoin))},
			{fmt.Sprintf("Fetch %d rows, text", fetched), 3, both(fetching(fetched, pgx.TextFormatCode))},
			{fmt.Sprintf("Fetch %d rows, binary", fetched), 3, both(fetching(fetched, pgx.BinaryFormatCode))},
		} {
			table.settings = s.atMost(c.runs)
			if err := table.run(c.name, c.entrants); err != nil {
				return err
			}
		}
		table = s.newReport("99th percentile of the join by primary key, µs", "Beside a long join", "Quiet")
		for _, pool := range pools {
			quiet := s.percentile(pool[0])
			if err := table.run("Latency, "+pool[0].name, []entrant{{"busy", besideLongJoin(pool[1].server, quiet)}, {"quiet", quiet}}); err != nil {
				return err
			}
		}
		return nil
	})
}

// together has each connection of a pool send some queries, all different, at once.
func together(queries int, send sender) func([]*client) answerer {
	return func(pool []*client) answerer {
		return func(run int) (rows [][]string, _ time.Duration, _ error) {
			var group sync.WaitGroup
			digests, failures, start := make([]digest, len(pool)), make([]error, len(pool)), time.Now()
			for i, c := range pool {
				group.Go(func() {
					var d digest
					for n := 0; n < queries && failures[i] == nil; n++ {
						failures[i] = send(c, (run*len(pool)+i)*queries+n, &d)
					}
					digests[i] = d
				})
			}
			group.Wait()
			elapsed := time.Since(start)
			for _, d := range digests {
				rows = append(rows, d.answer()...)
			}
			return rows, elapsed, errors.Join(failures...)
		}
	}
}

func fetching(rows int, format int16) func([]*client) answerer {
	return func(pool []*client) answerer {
		return together(1, func(c *client, _ int, into *digest) error {
			return c.each(context.Background(), into.add, manyRows, pgx.QueryResultFormats{format}, rows)
		})(pool[:1])
	}
}

// percentile times short joins one by one, with a pause before each, as a lone user would send them.
func (s *settings) percentile(c *client) answerer {
	const queries, pause = 500, 500 * time.Microsecond
	return func(run int) ([][]string, time.Duration, error) {
		var d digest
		times := make([]time.Duration, queries)
		for n := range times {
			time.Sleep(pause)
			start := time.Now()
			if err := s.sendPointJoin(c, run*queries+n, &d); err != nil {
				return nil, 0, err
			}
			times[n] = time.Since(start)
		}
		slices.Sort(times)
		return d.answer(), inMicroseconds(times[queries*99/100]), nil
	}
}

// besideLongJoin works while another connection runs longJoin, again and again.
func besideLongJoin(s *server, work answerer) answerer {
	const headStart = 100 * time.Millisecond
	return func(run int) ([][]string, time.Duration, error) {
		c, err := s.connect()
		if err != nil {
			return nil, 0, err
		}
		defer c.close()
		ended := make(chan error, 1)
		go func() {
			var err error
			for err == nil {
				_, err = c.ask(longJoin)
			}
			ended <- err
		}()
		time.Sleep(headStart)
		rows, elapsed, err := work(run)
		select {
		case early := <-ended:
			return nil, 0, early
		default:
		}
		for { // a request that comes between two queries does nothing
			err = errors.Join(err, c.conn.PgConn().CancelRequest(context.Background()))
			select {
			case cause := <-ended:
				if failure, ok := errors.AsType[*pgconn.PgError](cause); !ok || failure.Code != "57014" {
					err = errors.Join(err, cause)
				}
				return rows, elapsed, err
			case <-time.After(headStart):
			}
		}
	}
}
