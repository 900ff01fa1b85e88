package bind

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
)

// What statements mean is tested by the case files of package sqltest.

// noObjects is a pg_catalog that holds nothing.
type noObjects struct{}

func (noObjects) NameOf(types.Reg, int64) string { return "" }
func (noObjects) OIDOf(types.Reg, string) int64  { return 0 }
func (noObjects) Visible(int64) bool             { return false }
func (noObjects) Definition(int64, int) string   { return "" }
func (noObjects) Comment(int64, int) string      { return "" }
func (noObjects) Size(int64) (expr.Size, bool)   { return expr.Size{}, false }
func (noObjects) UserName(int64) string          { return "" }
func (noObjects) Superuser(string) (bool, bool)  { return false, false }
func (noObjects) SearchPath() []string           { return nil }
func (noObjects) Setting(string) (string, error) { return "", nil }
func (noObjects) Keywords() []string             { return nil }
func (noObjects) ProcessID() int64               { return 0 }

func bindText(sql string) error {
	columns := []catalog.Column{
		{Name: "id", Type: integerType}, {Name: "dept", Type: textType}, {Name: "pay", Type: integerType},
		{Name: "rate", Type: types.Decimal(6, 2)}, {Name: "hired", Type: types.Of(types.Date)},
	}
	emp := &catalog.Relation{Name: catalog.Name{Schema: catalog.Public, Name: "emp"}, Columns: columns, Table: &catalog.Table{Columns: columns}}
	tree, err := parse.Statement(sql, parse.DefaultLimits())
	if err != nil || tree == nil {
		return err
	}
	_, err = Bind(tree, Options{
		Catalog: catalog.Catalog{}.With(emp), TempSchema: "pg_temp_1", Env: &expr.Env{Zone: time.UTC, Objects: noObjects{}}, Limits: DefaultLimits(),
		Stats: func(catalog.TableID) stats.Table { return stats.RowCount(0) },
		NewID: func() int64 { return 1 },
		OpenFiles: func(format.Request) (format.Table, error) {
			return nil, sqlerr.New(sqlerr.UndefinedFile, "no such file")
		},
	})
	return err
}

func TestErrorsPointAndSuggest(t *testing.T) {
	// ^ marks the place.
	for marked, hint := range map[string]string{
		"SELECT ^dpet FROM emp":                                            "dept",
		`SELECT ^e."Pay" FROM emp e`:                                       "pay",
		"SELECT 1 FROM ^emps":                                              "emp",
		"SELECT ^staf.id FROM emp staff":                                   "staff",
		"SELECT pay AS total FROM emp ORDER BY ^totl":                      "total",
		"SELECT count(*), 1 + ^pay FROM emp":                               "",
		"SELECT id ^+ dept FROM emp":                                       "",
		"SELECT 1 FROM emp WHERE ^pay + 1":                                 "",
		"SELECT 1 FROM emp WHERE id IN (1, ^'x')":                          "",
		"SELECT coalesce(id, ^dept) FROM emp":                              "",
		"SELECT ^emp.id FROM emp staff":                                    "staff",
		"SELECT make_interval(^dyas => 1)":                                 "days",
		"INSERT INTO emp (id, ^dpet) VALUES (1, 2)":                        "dept",
		"INSERT INTO emp VALUES (1, 'a', ^'x')":                            "",
		"CREATE TABLE t (a int ^CHECK (a > 0))":                            "",
		"CREATE INDEX ON ^emp USING gin (id)":                              "USING hash",
		"UPDATE emp SET ^dpet = 1":                                         "dept",
		"CREATE OR REPLACE TABLE t (a int, PRIMARY KEY (a DESC), b ^intt)": "",
	} {
		err := bindText(strings.Replace(marked, "^", "", 1))
		if err == nil {
			t.Errorf("%s: no error", marked)
		} else if got := sqlerr.From(err); got.Position != strings.Index(marked, "^")+1 || !strings.Contains(got.Hint, hint) {
			t.Errorf("%s: got %v at %d, with hint %q", marked, got, got.Position, got.Hint)
		}
	}
}

func TestLongChainsAreRefused(t *testing.T) {
	for _, link := range []string{" + 1", "::int", " UNION SELECT 1"} {
		if err := bindText("SELECT 1" + strings.Repeat(link, 20_000)); !hasCode(err, sqlerr.StatementTooComplex) {
			t.Errorf("%q: got %v", link, err)
		}
	}
}

func FuzzBind(f *testing.F) {
	paths, _ := filepath.Glob("../sqltest/testdata/[bt]*/*.slt")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		records, err := slt.Parse(string(text))
		if err != nil {
			f.Fatal(err)
		}
		for _, r := range records {
			f.Add(r.SQL)
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if err := bindText(sql); hasCode(err, sqlerr.InternalError) {
			t.Error(err)
		}
	})
}

func BenchmarkJoinOf64Tables(b *testing.B) {
	sql := "SELECT * FROM emp t0"
	for i := 1; i < 64; i++ {
		sql += fmt.Sprintf(" JOIN emp t%d ON t%d.id = t%d.pay", i, i, i-1)
	}
	for b.Loop() {
		if err := bindText(sql); err != nil {
			b.Fatal(err)
		}
	}
}
