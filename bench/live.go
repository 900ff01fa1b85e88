package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// liveBatch is the batch size of every entrant. More would pass a subscription's limit in bytes.
const liveBatch = 40_000

var saleDimensions = []string{
	"CREATE TABLE customers (id int PRIMARY KEY, name text, country text)",
	"CREATE TABLE products (id int PRIMARY KEY, title text, category text)",
	fmt.Sprintf("INSERT INTO customers SELECT i, 'customer ' || i, 'country ' || i %% 50 FROM generate_series(0, %d) i", saleCustomers-1),
	fmt.Sprintf("INSERT INTO products SELECT i, 'product ' || i, 'category ' || i %% 200 FROM generate_series(0, %d) i", saleProducts-1),
}

// wideSales joins the given sales to their dimensions.
func wideSales(sales string) string {
	return "SELECT s.id, s.at, s.quantity, s.price, c.name, c.country, p.title, p.category FROM " + sales +
		" s JOIN customers c ON c.id = s.customer JOIN products p ON p.id = s.product"
}

const checkWide = "SELECT count(*), sum(quantity) FROM wide"

// runLive times a subscription whose table is under a three-table join.
func runLive(s *settings) error {
	options := fmt.Sprintf("%s, batch_size = %d", salesSink.options, liveBatch)
	bare := sink{slices.Concat(salesSink.setup, saleDimensions), options, salesSink.check}
	joined := sink{append(slices.Clip(bare.setup), "CREATE MATERIALIZED VIEW wide AS "+wideSales("sales")), options, checkWide}
	return s.withKafka(func(k *kafka) error {
		n := s.ingestedMessages()
		t, err := k.newTopic(n, sales(risingID))
		if err != nil {
			return err
		}
		table := s.newReport(fmt.Sprintf("Ingestion of %d messages into a live three-table join, ms", n), "Tenon", "Other")
		if err := table.run("Tenon with no view", []entrant{t.ingesting("Tenon", joined), t.ingesting("no view", bare)}); err != nil {
			return err
		}
		table.settings = s.atMost(3)
		if err := table.run("PostgreSQL with triggers", []entrant{t.ingesting("Tenon", joined), t.triggering(bare.setup)}); err != nil || len(table.results) == 0 {
			return err
		}
		return k.reportDelays("the view", joined, sales(risingID), float64(n)/median(table.results[0].times[0])*1000)
	})
}

// wideTriggers keep the join current in PostgreSQL, a statement at a time, on a change to any side.
func wideTriggers() []string {
	statements := []string{
		"CREATE TABLE wide AS " + wideSales("sales"), "ALTER TABLE wide ADD PRIMARY KEY (id)", "CREATE INDEX ON sales (customer)", "CREATE INDEX ON sales (product)",
		"CREATE TEMP TABLE batch (LIKE sales) ON COMMIT DELETE ROWS", "ANALYZE",
	}
	for table, sales := range map[string]string{
		"sales":     "changed",
		"customers": "(SELECT * FROM sales WHERE customer IN (SELECT id FROM changed))",
		"products":  "(SELECT * FROM sales WHERE product IN (SELECT id FROM changed))",
	} {
		// Triggers fire in the order of their names.
		for i, step := range []struct{ rows, events, sql string }{
			{"OLD", "DELETE", "DELETE FROM wide USING " + sales + " s WHERE wide.id = s.id"}, {"NEW", "INSERT", "INSERT INTO wide " + wideSales(sales)},
		} {
			function := fmt.Sprint(table, i)
			statements = append(statements, fmt.Sprintf("CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN IF EXISTS (SELECT FROM changed) THEN %s; END IF; RETURN NULL; END'", function, step.sql))
			for _, event := range []string{step.events, "UPDATE"} {
				statements = append(statements, fmt.Sprintf("CREATE TRIGGER %s_%s AFTER %[2]s ON %s REFERENCING %s TABLE AS changed EXECUTE FUNCTION %[1]s()", function, event, table, step.rows))
			}
		}
	}
	return statements
}

// triggering returns the entrant that upserts the topic into a new PostgreSQL each round.
func (t *topic) triggering(setup []string) entrant {
	return entrant{"PostgreSQL", func(int) (rows [][]string, elapsed time.Duration, err error) {
		folder, err := os.MkdirTemp(t.data, "served")
		if err != nil {
			return nil, 0, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
		postgres, err := t.startPostgresWith(folder, "-c fsync=on")
		if err != nil {
			return nil, 0, err
		}
		defer func() { err = errors.Join(err, postgres.stop()) }()
		c, err := postgres.connect()
		if err != nil {
			return nil, 0, err
		}
		defer c.close()
		if err = c.fill(slices.Concat(setup, wideTriggers())...); err == nil {
			elapsed, err = t.upsertInto(c.conn)
		}
		if err == nil {
			rows, err = c.ask(checkWide)
		}
		return rows, elapsed, err
	}}
}

// upsertInto decodes one batch while PostgreSQL takes the one before.
func (t *topic) upsertInto(conn *pgx.Conn) (time.Duration, error) {
	start, batches, written := time.Now(), make(chan [][]any, 1), make(chan error)
	go func() {
		var err error
		for batch := range batches {
			if err == nil {
				err = upsertSales(conn, batch)
			}
		}
		written <- err
	}()
	var batch [][]any
	_, err := t.consume(func(value []byte) error {
		var s sale
		err := json.Unmarshal(value, &s)
		if batch = append(batch, []any{s.ID, s.Customer, s.Product, s.Quantity, s.Price, s.At, s.Status, s.Note}); len(batch) == liveBatch {
			batches <- batch
			batch = nil
		}
		return err
	})
	batches <- batch
	close(batches)
	err = errors.Join(err, <-written)
	return time.Since(start), err
}

func upsertSales(conn *pgx.Conn, rows [][]any) error {
	ctx := context.Background()
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"batch"}, []string{"id", "customer", "product", "quantity", "price", "at", "status", "note"}, pgx.CopyFromRows(rows))
		if err == nil {
			_, err = tx.Exec(ctx, `INSERT INTO sales SELECT * FROM batch ON CONFLICT (id) DO UPDATE SET (customer, product, quantity, price, at, status, note) =
				(excluded.customer, excluded.product, excluded.quantity, excluded.price, excluded.at, excluded.status, excluded.note)`)
		}
		return err
	})
}
