package tenon_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tenondb/tenon"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db, err := sql.Open("tenon", "") // or a directory
	check(err)
	defer func() { check(db.Close()) }()

	_, err = db.Exec(`
		CREATE TABLE parts (id int PRIMARY KEY, name text);
		CREATE TABLE orders (part int, total numeric(8,2));
		INSERT INTO parts VALUES (1, 'bolt'), (2, 'nut');
		INSERT INTO orders VALUES (1, 9.50), (2, 1.25), (1, 20)`)
	check(err)

	rows, err := db.Query(`
		SELECT p.name, sum(o.total) FROM orders o JOIN parts p ON p.id = o.part
		WHERE p.id = ANY($1) GROUP BY 1 ORDER BY 1`, []int{1, 2})
	check(err)
	for rows.Next() {
		var name, total string
		check(rows.Scan(&name, &total))
		fmt.Println(name, total)
	}
	check(rows.Err())
	// Output:
	// bolt 29.50
	// nut 1.25
}

func ExampleDB_QueryArrow() {
	db, err := tenon.Open("", tenon.WithThreads(2), tenon.WithMemory(1<<30))
	check(err)
	defer func() { check(db.Close()) }()

	batches, err := db.QueryArrow(context.Background(), "SELECT n::bigint * n FROM generate_series(1, $1) n", 4)
	check(err)
	defer batches.Release()
	for batches.Next() {
		fmt.Println(batches.RecordBatch().Column(0).(*array.Int64).Int64Values())
	}
	check(batches.Err())
	// Output: [1 4 9 16]
}

func ExampleAppender() {
	ctx := context.Background()
	db, err := tenon.Open("")
	check(err)
	defer func() { check(db.Close()) }()
	_, err = db.SQL().Exec("CREATE TABLE readings (id bigint PRIMARY KEY, value float8, unit text DEFAULT 'K')")
	check(err)

	readings, err := db.NewAppender(ctx, "", "readings", "id", "value")
	check(err)
	for id := range 10_000 {
		check(readings.AppendRow(id, float64(id)/2))
	}
	check(readings.Flush(ctx))

	var summary string
	check(db.SQL().QueryRow("SELECT count(*) || ' up to ' || max(value) || max(unit) FROM readings").Scan(&summary))
	fmt.Println(summary)
	// Output: 10000 up to 4999.5K
}

func ExampleError() {
	db, err := sql.Open("tenon", "")
	check(err)
	defer func() { check(db.Close()) }()

	_, err = db.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (7), (7)")
	var refusal *tenon.Error
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Code, refusal.Detail)
	}
	// Output: 23505 Key (id)=(7) already exists.
}
