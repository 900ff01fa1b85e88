package sqltest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/sqltest/slt"
)

const queriesPerSeed = 100

func setting(t *testing.T, name string, fallback int) int {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// TestGeneratedQueries holds every join strategy to PostgreSQL's answers.
// TENON_TEST_QUERIES says how many queries to run, and TENON_TEST_SEED where to start.
func TestGeneratedQueries(t *testing.T) {
	dsn := os.Getenv(oracle.Variable)
	if dsn == "" && os.Getenv("TENON_TEST_SERVICES") == "required" {
		t.Fatalf("%s is not set", oracle.Variable)
	}
	if dsn == "" {
		t.Skipf("set %s to a PostgreSQL connection string", oracle.Variable)
	}
	first, seeds := setting(t, "TENON_TEST_SEED", 1), setting(t, "TENON_TEST_QUERIES", 4000)/queriesPerSeed
	var asked, compared, withRows atomic.Int64
	t.Cleanup(func() {
		t.Logf("PostgreSQL answered %d of %d queries, %d with rows", compared.Load(), asked.Load(), withRows.Load())
		if compared.Load() < asked.Load()*9/10 || withRows.Load() < asked.Load()/3 {
			t.Error("too few queries tested anything")
		}
	})
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			g, statements := generate.New(uint64(seed))
			postgres, session := loadBoth(t, dsn, statements, 1+3*(seed/4%2))
			for range queriesPerSeed {
				r := slt.Record{Kind: slt.SortedQuery, SQL: g.Query()}
				var err error
				asked.Add(1)
				if r.Want, err = postgres.Query(t.Context(), r.SQL); err != nil {
					// It runs out of time on a few, and cannot plan some full joins.
					if code, _ := oracle.Code(err); code != "57014" && code != "0A000" {
						t.Errorf("PostgreSQL: %v\n%s", err, r.SQL)
					}
					continue
				}
				compared.Add(1)
				withRows.Add(int64(min(len(r.Want), 1)))
				r.Arrange(r.Want)
				checkStrategies(t, session, &r)
			}
		})
	}
}

func loadBoth(t *testing.T, dsn string, statements []string, threads int) (*oracle.Oracle, *engine.Session) {
	postgres, err := oracle.Connect(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	session := engine.New(engine.Options{Threads: threads, Memory: 4 << 30}).NewSession()
	t.Cleanup(func() {
		session.Close()
		if err := postgres.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	for _, statement := range statements {
		if _, err := Query(t.Context(), session, statement); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
	}
	for _, statement := range append(statements, "ANALYZE t0, t1, t2, t3, t4; SET statement_timeout = '500ms'") {
		if _, err := postgres.Query(t.Context(), statement); err != nil {
			t.Fatalf("PostgreSQL: %.200s: %v", statement, err)
		}
	}
	return postgres, session
}

func checkStrategies(t *testing.T, session *engine.Session, r *slt.Record) {
	ctx, cancel := context.WithTimeout(t.Context(), recordTimeout)
	defer cancel()
	for _, strategy := range allStrategies {
		_, err := Query(ctx, session, "SET join_strategy = '"+strategy+"'")
		if err == nil {
			err = Check(ctx, session, r)
		}
		if err != nil {
			t.Errorf("%s: %s\n%v", strategy, r.SQL, err)
			return
		}
	}
}
