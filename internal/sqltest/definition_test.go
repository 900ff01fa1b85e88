package sqltest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

func TestViewsAndDefaultsKeepTheirBrackets(t *testing.T) {
	for _, e := range []string{
		"(true OR false) IS NULL", "(NOT NULL::bool) IS NULL", "(1 IS NULL) IS NULL", "(false AND false) = ANY (ARRAY[false])",
		"(false AND true) IN (SELECT false)", "timestamp '2020-01-01' AT TIME ZONE ('Asia/' || 'Tokyo')",
		"'bracket(' || ((true OR false) IS NULL)",
	} {
		dir := new(vfstest.Dir)
		_, session := openDir(t, dir, engine.Options{})
		value := "(" + e + ")::text"
		want := mustRun(t, session, "CREATE VIEW v AS SELECT "+value+" AS x; SELECT "+value)
		_, session = openDir(t, dir.Crash(nil), engine.Options{})
		expectRows(t, session, "TABLE v", want...)
		if !strings.Contains(e, "SELECT") {
			expectRows(t, session, "CREATE TABLE t (x text DEFAULT "+value+"); INSERT INTO t DEFAULT VALUES RETURNING x", want...)
		}
	}
}

func TestEveryQueryOfTheCasesCanBeStored(t *testing.T) {
	err := filepath.WalkDir("testdata", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".slt" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		records, err := slt.Parse(string(text))
		for _, record := range records {
			if tree, err := parse.Statement(record.SQL, parse.DefaultLimits()); err == nil && tree.GetSelectStmt() != nil {
				if _, err := catalog.SQL(tree.GetSelectStmt()); err != nil {
					t.Errorf("%s\n%s", record.SQL, sqlerr.From(err).Detail)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
