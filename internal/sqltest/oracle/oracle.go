// Package oracle asks a real PostgreSQL for the right answers.
package oracle

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/sqltest/slt"
)

// Variable is the environment variable that holds the connection string. The
// database should have the "C" collation.
const Variable = "TENON_TEST_POSTGRES"

// An Oracle is a connection with a schema of its own.
type Oracle struct {
	conn        *pgconn.PgConn
	dsn, schema string
}

// Connect opens a connection in a new, empty schema.
func Connect(ctx context.Context, dsn string) (*Oracle, error) {
	return connect(ctx, dsn, "cases_"+rand.Text())
}

// Another opens a second connection in the same schema. It is closed first.
func (o *Oracle) Another(ctx context.Context) (*Oracle, error) { return connect(ctx, o.dsn, o.schema) }

func connect(ctx context.Context, dsn, schema string) (*Oracle, error) {
	conn, err := pgconn.Connect(ctx, dsn)
	if err != nil {
		return nil, err
	}
	o := &Oracle{conn: conn, dsn: dsn, schema: schema}
	if _, err := o.Query(ctx, "CREATE SCHEMA IF NOT EXISTS "+o.schema+"; SET search_path = "+o.schema+"; SET timezone = 'UTC'; SET jit = off"); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return o, nil
}

// Close drops the schema.
func (o *Oracle) Close(ctx context.Context) error {
	_, err := o.Query(ctx, "ROLLBACK; RESET statement_timeout; DROP SCHEMA IF EXISTS "+o.schema+" CASCADE")
	return errors.Join(err, o.conn.Close(ctx))
}

// Query runs a script, and returns its last result as the lines of a case file.
func (o *Oracle) Query(ctx context.Context, script string) ([]string, error) {
	return Query(ctx, o.conn, script)
}

// Query is Oracle.Query for a connection to any server.
func Query(ctx context.Context, conn *pgconn.PgConn, script string) (lines []string, err error) {
	results, err := conn.Exec(ctx, script).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i] = slt.Null; value != nil {
				cells[i] = slt.Cell(string(value))
			}
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	return lines, nil
}

// Code returns the SQLSTATE with which PostgreSQL refused a statement, if it did.
func Code(err error) (string, bool) {
	var refusal *pgconn.PgError
	if errors.As(err, &refusal) {
		return refusal.Code, true
	}
	return "", false
}
