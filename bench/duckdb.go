package main

import (
	"bufio"
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// serveDuckDB is the argument that makes this program a DuckDB shell, so that its
// time and memory are measured in the same way as Tenon's.
const serveDuckDB = "serve-duckdb"

// serve answers, as CSV, each statement that ends a line with a semicolon. The
// database is in memory if its path is empty.
func serve(path string, in io.Reader, out io.Writer) (err error) {
	db, err := sql.Open("duckdb", path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	db.SetMaxOpenConns(1)
	lines, w := bufio.NewScanner(in), csv.NewWriter(out)
	var statement strings.Builder
	for lines.Scan() {
		if statement.WriteString(lines.Text() + "\n"); strings.HasSuffix(lines.Text(), ";") {
			records, err := queryText(db, statement.String())
			if err != nil {
				return err
			}
			if err := w.WriteAll(records); err != nil {
				return err
			}
			statement.Reset()
		}
	}
	return lines.Err()
}

// queryText returns the header and the rows, as text.
func queryText(db *sql.DB, query string) ([][]string, error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // rows.Err reports what matters
	header, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	records, fields := [][]string{header}, make([]any, len(header))
	for rows.Next() {
		record := make([]string, len(header))
		for i := range record {
			fields[i] = (*asText)(&record[i])
		}
		if err := rows.Scan(fields...); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, rows.Err()
}

type asText string

func (t *asText) Scan(value any) error {
	switch v := value.(type) {
	case nil:
	case time.Time:
		*t = asText(v.Format(time.DateOnly))
	case duckdb.Decimal:
		*t = asText(v.String())
	default:
		*t = asText(fmt.Sprint(v))
	}
	return nil
}
