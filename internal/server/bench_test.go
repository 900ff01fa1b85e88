package server

import (
	"context"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
)

const benchTables = `
	CREATE TABLE parts (id int PRIMARY KEY, name text);
	INSERT INTO parts SELECT n, 'part ' || n FROM generate_series(0, 9999) n;
	CREATE TABLE orders (id int PRIMARY KEY, part int, spare int, total float8, note text, price numeric(9,2), at timestamptz);
	INSERT INTO orders SELECT n, n % 10000, n * 7 % 10000, n * 0.5, 'note ' || n % 1000, n * 0.01, to_timestamp(n * 37.0)
		FROM generate_series(0, 999999) n`

func BenchmarkPrepared(b *testing.B) {
	conn := start(b, Config{}).connect(b, "")
	run(b, conn, benchTables)
	for _, query := range []struct {
		name, sql string
		format    int16
	}{
		{"echo", "SELECT $1::int", pgx.BinaryFormatCode},
		{"join", "SELECT p.name, s.name FROM orders o JOIN parts p ON p.id = o.part JOIN parts s ON s.id = o.spare WHERE o.id = $1", pgx.BinaryFormatCode},
		{"million", "SELECT * FROM orders WHERE $1 >= 0", pgx.TextFormatCode},
		{"binary million", "SELECT * FROM orders WHERE $1 >= 0", pgx.BinaryFormatCode},
	} {
		_, err := conn.PgConn().Prepare(b.Context(), query.name, query.sql, nil)
		must(b, err)
		b.Run(query.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				id := strconv.AppendInt(nil, int64(i*7919%1_000_000), 10)
				_, err := conn.PgConn().ExecPrepared(context.Background(), query.name, [][]byte{id}, nil, []int16{query.format}).Close()
				must(b, err)
			}
		})
	}
}
