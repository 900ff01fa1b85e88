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
	"errors"
	"fmt"
	"os"

	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
)

// maxListedRows is the longest result that is written out, and not hashed.
const maxListedRows = 100

func main() {
	dsn := os.Getenv(oracle.Variable)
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
	postgres, err := oracle.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Close(ctx)) }()
	for i := range records {
		if failure := record(ctx, postgres, &records[i]); failure != nil {
			err = errors.Join(err, fmt.Errorf("line %d: %w", records[i].Line, failure))
		}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(slt.Format(records)), 0o644)
}

func record(ctx context.Context, postgres *oracle.Oracle, r *slt.Record) error {
	lines, err := postgres.Query(ctx, r.SQL)
	code, refused := oracle.Code(err)
	switch {
	case r.Kind == slt.StatementError && refused:
		r.Code = code
		return nil
	case r.Kind == slt.StatementError && err == nil:
		return errors.New("the statement did not fail")
	case err != nil || !r.IsQuery():
		return err
	}
	r.Want = lines
	if r.Arrange(r.Want); len(r.Want) > maxListedRows {
		r.Want = []string{slt.Hash(r.Want)}
	}
	return nil
}
