package engine_test

import (
	"fmt"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqltest"
)

func BenchmarkStarOf64Tables(b *testing.B) {
	s := engine.New(engine.Options{}).NewSession()
	run := func(sql string) {
		if _, err := sqltest.Query(b.Context(), s, sql); err != nil {
			b.Fatal(err)
		}
	}
	keys, from, sum := "", "t0", "t0.v"
	for i := 1; i < 64; i++ {
		run(fmt.Sprintf("CREATE TABLE t%d AS SELECT i AS id, i %% 10 AS v FROM generate_series(0, 999) s (i)", i))
		keys += fmt.Sprintf(", (i * 13 + %d) %% 1000 AS k%[1]d", i)
		from, sum = from+fmt.Sprintf(" JOIN t%d ON t%[1]d.id = t0.k%[1]d", i), sum+fmt.Sprintf(" + t%d.v", i)
	}
	run("CREATE TABLE t0 AS SELECT i % 10 AS v" + keys + " FROM generate_series(0, 999) s (i)")
	b.ReportAllocs()
	for b.Loop() {
		run(fmt.Sprintf("SELECT count(*), sum(%s) FROM %s", sum, from))
	}
}
