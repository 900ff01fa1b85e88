package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// runFresh times how soon a message is visible through a broker, which is not the node that reads it.
func runFresh(s *settings) error {
	const perSecond = 20_000
	keyless := strings.Replace(salesSink.setup[0], " PRIMARY KEY", "", 1)
	return s.withKafka(func(k *kafka) error {
		fmt.Printf("\n### From Kafka to visible through a broker, %d messages a second, ms\n\n| Case | Median | 99th percentile |\n|---|--:|--:|\n", perSecond)
		for _, c := range []struct {
			name  string
			setup []string
			id    func(int) int
		}{
			{"appends", []string{keyless}, risingID},
			{"upserts", salesSink.setup, func(n int) int { return scatteredID(n % 50_000) }},
			{"a three-table view", slices.Concat(salesSink.setup, saleDimensions, []string{"CREATE MATERIALIZED VIEW wide AS " + wideSales("sales")}), risingID},
		} {
			err := s.withCluster(func(nodes *cluster) error {
				delays, err := k.delays(sales(c.id), perSecond, 10*time.Second, func(t *topic, measure func(ask func(string) error) error) error {
					return nodes.withSubscription(t, c.setup, measure)
				})
				if err == nil {
					fmt.Printf("| %s | %.1f | %.1f |\n", c.name, median(delays), delays[len(delays)*99/100])
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *cluster) withSubscription(t *topic, setup []string, f func(ask func(string) error) error) error {
	for _, role := range []string{"data", "ingest", "broker"} {
		if _, err := c.add(role); err != nil {
			return err
		}
	}
	broker, err := c.nodes[2].connect()
	if err != nil {
		return err
	}
	defer broker.close()
	ask := func(sql string) error {
		_, err := broker.ask(sql, pgx.QueryExecModeSimpleProtocol)
		return err
	}
	statements, err := t.subscribing(salesSink)
	for _, sql := range slices.Concat(setup, statements) {
		if err == nil {
			err = ask(sql)
		}
	}
	if err != nil {
		return err
	}
	return f(ask)
}
