package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// A database is what Tenon and PostgreSQL have in common. pgx prepares each statement once for a connection.
type database struct {
	Spec
	pool        *pgxpool.Pool
	description string
	// statements has each shape's SQL for a list, and for one entity.
	statements [][2]string
}

// connect opens a pool with room for the clients and so many others, and runs settings on each connection.
func connect(ctx context.Context, s Spec, t config.Target, others int, settings string) (*database, error) {
	address := *t.URL
	address.Scheme = "postgres"
	options, err := pgxpool.ParseConfig(address.String())
	if err != nil {
		return nil, fmt.Errorf("%s has an option that is not valid", t) // err would show the address
	}
	options.MaxConns = int32(s.Clients + others)
	options.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	if settings != "" {
		options.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, settings)
			return err
		}
	}
	d := &database{Spec: s}
	if d.pool, err = pgxpool.NewWithConfig(ctx, options); err != nil {
		return nil, err
	}
	for _, shape := range s.Shapes {
		ids := parameters(len(shape.Types))
		d.statements = append(d.statements, [2]string{shape.Select(ids[:len(shape.Lines)]), shape.Select(ids)})
	}
	if err := d.fillPool(ctx); err != nil {
		d.pool.Close()
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	return d, nil
}

// fillPool makes every connection now, so that no query is timed with one.
func (d *database) fillPool(ctx context.Context) error {
	for range d.pool.Stat().MaxConns() {
		conn, err := d.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
	}
	return nil
}

func parameters(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = "$" + strconv.Itoa(i+1)
	}
	return names
}

// tableStatements returns the statements that make the scenario's tables.
func (d *database) tableStatements(references bool) []string {
	var names, statements []string
	create := func(name, columns string) {
		names, statements = append(names, model.Quote(name)), append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", model.Quote(name), columns))
	}
	for _, t := range d.Scenario.Types {
		create(t.Name, "id bigint PRIMARY KEY, content text")
	}
	for _, l := range d.Scenario.Lines {
		var parent, child string
		if references {
			parent, child = " REFERENCES "+model.Quote(l.Parent.Name), " REFERENCES "+model.Quote(l.Child.Name)
		}
		create(l.Table, fmt.Sprintf(`id bigint%s, "fkId" bigint%s, PRIMARY KEY (id, "fkId")`, parent, child))
	}
	if d.Replace {
		// With no CASCADE, whatever else depends on them stops the run.
		return slices.Insert(statements, 0, "DROP TABLE IF EXISTS "+strings.Join(names, ", "))
	}
	return statements
}

// define runs statements as one transaction.
func (d *database) define(ctx context.Context, statements []string) error {
	const duplicateTable = "42P07"
	_, err := d.pool.Exec(ctx, strings.Join(statements, ";\n"))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == duplicateTable && !d.Replace {
		return fmt.Errorf("%s; use another database, or drop the scenario's tables with --set replace=true", refusal.Message)
	} else if err != nil {
		return fmt.Errorf("creating the tables: %w", err)
	}
	return nil
}

func (d *database) Describe() string { return d.description }

func (d *database) Ask(ctx context.Context, q *wire.Query) (a wire.Answer, err error) {
	sql := d.statements[q.Shape.Index][len(q.IDs)-len(q.Shape.Lines)]
	if q.IsTotal() {
		var sum string
		a.Total = new(wire.Total)
		err := d.pool.QueryRow(ctx, sql, pgx.QueryResultFormats{pgx.TextFormatCode}).Scan(&a.Total.Count, &sum)
		if _, ok := a.Total.IDSum.SetString(sum, 10); !ok {
			a.Total, a.Flaw = nil, fmt.Sprintf("the sum of ids is %q", sum)
		}
		return a, err
	}
	arguments := make([]any, len(q.IDs))
	for i, id := range q.IDs {
		arguments[i] = id
	}
	var id int64
	var content *string
	rows, _ := d.pool.Query(ctx, sql, arguments...) // rows has any error
	_, err = pgx.ForEachRow(rows, []any{&id, &content}, func() error {
		addRow(&a, id, content)
		return nil
	})
	return a, err
}

// addRow does not take a missing content for an empty one.
func addRow(a *wire.Answer, id int64, content *string) {
	if content == nil {
		a.Flaw, content = fmt.Sprintf("row %d has no content", id), new("")
	}
	a.Rows = append(a.Rows, wire.Row{ID: id, Content: *content})
}
