// Record fills in the answers of SQL case files from a real PostgreSQL.
//
//	TENON_TEST_POSTGRES='host=… dbname=…' go run ./internal/sqltest/cmd/record FILE…
//
// The database should have the "C" collation. Each file runs in a new schema.
// A query gets its rows, and "statement error" its SQLSTATE. A record that fails
// where it should not, or does not where it should, leaves the file unchanged.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/sqltest/slt"
)

// maxListedRows is the longest result that is written out, and not hashed.
const maxListedRows = 100

func main() {
	dsn := os.Getenv("TENON_TEST_POSTGRES")
	if dsn == "" || len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: TENON_TEST_POSTGRES=DSN record FILE…")
		os.Exit(2)
	}
	status := 0
	for _, path := range os.Args[1:] {
		if err := recordFile(context.Background(), dsn, path); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
			status = 1
		}
	}
	os.Exit(status)
}

func recordFile(ctx context.Context, dsn, path string) (err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	records, err := slt.Parse(string(text))
	if err != nil {
		return err
	}
	conn, err := pgconn.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	schema := "cases_" + rand.Text()
	defer func() {
		err = errors.Join(err, conn.Exec(ctx, "DROP SCHEMA IF EXISTS "+schema+" CASCADE").Close(), conn.Close(ctx))
	}()
	if err := conn.Exec(ctx, "CREATE SCHEMA "+schema+"; SET search_path = "+schema+"; SET timezone = 'UTC'").Close(); err != nil {
		return err
	}
	for i := range records {
		if failure := record(ctx, conn, &records[i]); failure != nil {
			err = errors.Join(err, fmt.Errorf("line %d: %w", records[i].Line, failure))
		}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(slt.Format(records)), 0o644)
}

func record(ctx context.Context, conn *pgconn.PgConn, r *slt.Record) error {
	results, err := conn.Exec(ctx, r.SQL).ReadAll()
	var refusal *pgconn.PgError
	switch {
	case r.Kind == slt.StatementError && errors.As(err, &refusal):
		r.Code = refusal.Code
		return nil
	case r.Kind == slt.StatementError && err == nil:
		return errors.New("the statement did not fail")
	case err != nil || !r.IsQuery():
		return err
	case len(results) == 0:
		return errors.New("the query has no result")
	}
	r.Want = nil
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i] = slt.Null; value != nil {
				cells[i] = slt.Cell(string(value))
			}
		}
		r.Want = append(r.Want, strings.Join(cells, "\t"))
	}
	if r.Arrange(r.Want); len(r.Want) > maxListedRows {
		r.Want = []string{slt.Hash(r.Want)}
	}
	return nil
}
