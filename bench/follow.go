package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	pgbenchSeconds, pgbenchClients = 30, 4
	// lagPeriods is how many parts of the run are reported, to show whether the lag grows.
	lagPeriods = 3
)

// runFollow times a subscription to PostgreSQL, with Tenon's commits synced and PostgreSQL's not.
func runFollow(s *settings) error {
	publishing := *s
	publishing.postgresOptions = "-c wal_level=logical -c max_wal_senders=10 -c autovacuum=on"
	return publishing.withServers(func(tenon, postgres *client) error {
		for _, c := range []struct {
			name string
			run  func(*settings, *client, *client) error
		}{{"pgbench", followPgbench}, {"first copy", timeFirstCopy}} {
			if !s.wants(c.name) {
				continue
			}
			if err := c.run(s, tenon, postgres); err != nil {
				return err
			}
		}
		return nil
	})
}

// run runs statements one by one.
func (c *client) run(statements ...string) error {
	for _, sql := range statements {
		if _, err := c.conn.Exec(context.Background(), sql); err != nil {
			return fmt.Errorf("%s failed on %s: %w", c.name, sql, err)
		}
	}
	return nil
}

func subscribe(tenon, postgres *client, publication string) error {
	return tenon.run(fmt.Sprintf("CREATE SUBSCRIPTION s CONNECTION %s PUBLICATION %s", quote(postgres.dsn), publication), "SELECT wait_for_lsn('s')")
}

func timeFirstCopy(s *settings, tenon, postgres *client) error {
	rows := int(10_000_000 * s.scale)
	err := postgres.run(fmt.Sprintf(`CREATE TABLE orders AS SELECT i::bigint AS id, (hashint4(i) & 1048575) AS customer, ((hashint4(-i) & 65535) / 100.0)::numeric(10, 2) AS total,
			timestamptz '2026-01-01' + i * interval '1 second' AS at, (ARRAY['open', 'paid', 'shipped', 'returned'])[i %% 4 + 1] AS status
			FROM generate_series(1, %d) i`, rows),
		"ALTER TABLE orders ADD PRIMARY KEY (id)", "VACUUM (FREEZE, ANALYZE) orders", "CREATE PUBLICATION shop FOR TABLE orders", "CHECKPOINT")
	if err != nil {
		return err
	}
	const check = "SELECT count(*), sum(customer), sum(total), count(*) FILTER (WHERE status = 'paid') FROM orders"
	answer, err := postgres.ask(check)
	if err != nil {
		return err
	}
	subscribing := entrant{"Tenon", func(int) ([][]string, time.Duration, error) {
		start := time.Now()
		if err := subscribe(tenon, postgres, "shop"); err != nil {
			return nil, 0, err
		}
		elapsed := time.Since(start)
		copied, err := tenon.ask(check)
		return copied, elapsed, errors.Join(err, tenon.run("DROP TABLE orders CASCADE"))
	}}
	copying := func(format string) entrant {
		return entrant{format, func(int) ([][]string, time.Duration, error) {
			start := time.Now()
			tag, err := postgres.conn.PgConn().CopyTo(context.Background(), io.Discard, "COPY orders TO STDOUT (FORMAT "+format+")")
			return [][]string{slices.Concat([]string{fmt.Sprint(tag.RowsAffected())}, answer[0][1:])}, time.Since(start), err
		}}
	}
	table := s.atMost(3).newReport(fmt.Sprintf("First copy of %d rows from PostgreSQL, ms", rows), "Tenon", "COPY into nothing, text", "COPY into nothing, binary")
	return table.run("first copy", []entrant{subscribing, copying("text"), copying("binary")})
}

// followPgbench measures how long after a moment Tenon has all that PostgreSQL had committed by then.
func followPgbench(s *settings, tenon, postgres *client) error {
	pgbench := func(args ...string) (string, error) {
		out, err := exec.Command("pgbench", append(args, postgres.dsn)...).CombinedOutput()
		if err != nil {
			err = fmt.Errorf("pgbench: %w\n%s", err, out)
		}
		return string(out), err
	}
	rate := func(seconds int) (string, error) {
		out, err := pgbench("-n", "-M", "prepared", "-c", strconv.Itoa(pgbenchClients), "-T", strconv.Itoa(seconds))
		if found := regexp.MustCompile(`tps = (\d+)`).FindStringSubmatch(out); found != nil {
			return found[1], err
		}
		return "", errors.Join(err, errors.New("pgbench gave no rate"))
	}
	if _, err := pgbench("-i", "-q", "-s", strconv.Itoa(max(int(10*s.scale), 1))); err != nil {
		return err
	}
	alone, err := rate(pgbenchSeconds / lagPeriods)
	if err == nil {
		err = postgres.run("CREATE PUBLICATION bank FOR TABLE pgbench_accounts, pgbench_branches, pgbench_tellers, pgbench_history")
	}
	if err == nil {
		err = subscribe(tenon, postgres, "bank")
	}
	if err != nil {
		return err
	}
	var followed string
	ended := make(chan error, 1)
	go func() {
		var err error
		followed, err = rate(pgbenchSeconds)
		ended <- err
	}()
	lags, err := sampleLags(tenon, postgres)
	if err = errors.Join(err, <-ended, sameBalances(tenon, postgres), tenon.run("DROP SUBSCRIPTION s")); err != nil {
		return err
	}
	fmt.Printf("\n### Following pgbench at its full rate, lag in ms\n\n| Seconds | Median | 99th percentile | Worst |\n|---|--:|--:|--:|\n")
	for i, period := range lags {
		if slices.Sort(period); len(period) == 0 {
			return errors.New("one wait outlasted a whole period")
		}
		const seconds = pgbenchSeconds / lagPeriods
		fmt.Printf("| %d–%d | %.1f | %.1f | %.1f |\n", i*seconds, (i+1)*seconds, median(period), period[len(period)*99/100], period[len(period)-1])
	}
	fmt.Printf("\n%d clients made %s transactions a second, and %s with no subscription.\n", pgbenchClients, followed, alone)
	return nil
}

func sampleLags(tenon, postgres *client) (lags [lagPeriods][]float64, _ error) {
	const length = pgbenchSeconds * time.Second
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		asked := time.Now()
		if asked.Sub(start) >= length-time.Second/2 { // what comes after the last commit is recorded at leisure
			return lags, nil
		}
		end, err := postgres.ask("SELECT pg_current_wal_flush_lsn()")
		if err == nil {
			_, err = tenon.ask("SELECT wait_for_lsn('s', $1)", end[0][0])
		}
		if err != nil {
			return lags, err
		}
		period := &lags[asked.Sub(start)*lagPeriods/length]
		*period = append(*period, time.Since(asked).Seconds()*1000)
	}
}

func sameBalances(tenon, postgres *client) error {
	const check = "SELECT count(*), sum(delta), (SELECT sum(abalance * (aid % 100)) FROM pgbench_accounts) FROM pgbench_history"
	if err := tenon.run("SELECT wait_for_lsn('s')"); err != nil {
		return err
	}
	here, errHere := tenon.ask(check)
	there, errThere := postgres.ask(check)
	return errors.Join(errHere, errThere, agree(here, there))
}
