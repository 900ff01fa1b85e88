package console_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/httpapi/console"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func column(name string) console.LoadedColumn { return console.LoadedColumn{Source: name, Name: name} }

func loading(schema, table string, appends bool, columns ...console.LoadedColumn) console.LoadRequest {
	return console.LoadRequest{Table: console.Name{Schema: schema, Name: table}, Append: appends, Reading: console.Reading{Columns: columns}}
}

func TestLoadingAFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	p := start(t, "", "").opened()
	const odd, table = `a:"b"; --`, `x"; DROP TABLE y; --`
	file := []byte("id,\"a:\"\"b\"\"; --\",day,Order\n1,1.5,01/02/2024,x\n2,2.25,03/04/2024,x\n")
	p.wantJSON(call[string](p, "PUT TAB/upload?name=../my+file.csv", file), `"csv"`)
	if failure := p.refused("POST TAB/preview", object{}, sqlerr.InvalidDatetimeFormat); strings.Contains(failure.Message, dir) || !strings.Contains(failure.Message, "my file.csv") {
		t.Errorf("ambiguous dates: %+v", failure)
	}
	dayFirst := map[string]string{"dateformat": "%d/%m/%Y"}
	guessed := call[console.Grid](p, "POST TAB/preview", console.Reading{Options: dayFirst})
	p.wantJSON([]any{guessed.Columns[1].Type, guessed.Rows[0]}, `["numeric(18,2)",["1","1.50","2024-02-01","x"]]`)

	request := loading("public", table, false, column("id"), console.LoadedColumn{Source: odd, Name: "price", Type: "text"}, column("day"), column("Order"))
	request.Options, request.Columns[3].Key = dayFirst, true
	p.refused("POST TAB/load", request, sqlerr.UniqueViolation)
	request.Columns[3] = console.LoadedColumn{Source: "Order", Name: "o", Type: "text FROM y --"}
	p.refused("POST TAB/load", request, sqlerr.UndefinedObject)
	p.wantRows("SELECT count(*) FROM sys.tables", `[["0"]]`)
	request.Columns[3], request.Columns[0].Key = column("Order"), true
	p.wantJSON(call[int](p, "POST TAB/load", request), "2")
	p.refused("POST TAB/load", request, sqlerr.ObjectNotInPrerequisiteState)

	p.wantJSON(call[string](p, "PUT TAB/upload?name=more", []byte(`{"id": "3", "price": "n/a"}`)), `"json"`)
	p.wantJSON(call[int](p, "POST TAB/load", loading("public", table, true, console.LoadedColumn{Source: "id", Name: "id", Type: "integer"}, column("price"))), "1")
	p.wantRows(`SELECT id, price, day FROM "x""; DROP TABLE y; --"`, `[["1","1.5","2024-02-01"],["2","2.25","2024-04-03"],["3","n/a",null]]`)

	p.refused("PUT TAB/upload?name=a.csv", []byte{}, sqlerr.BadCopyFileFormat)
	p.refused("PUT TAB/upload?name=a.xlsx", []byte("PK\x03\x04"), sqlerr.FeatureNotSupported)
	call[string](p, "PUT TAB/upload?name=a.csv", file)
	call[bool](p, "DELETE TAB", nil)
	p.await("the file to go", func() bool {
		left, err := os.ReadDir(dir)
		return err == nil && len(left) == 0
	})
}

func TestEveryOfferedTypeAndAnyNameLoads(t *testing.T) {
	p := start(t, "", "").opened()
	long := strings.Repeat("How would you rate this? ", 4)
	values := map[string]string{
		"text": "1", "bigint": "1", "integer": "1", "numeric": "1.25", "double precision": "1.5", "boolean": "true", "date": "2024-01-31",
		"timestamp": "2024-01-31 10:00:00", "timestamptz": "2024-01-31 10:00:00+00", "time": "10:00:00", "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "jsonb": "1",
	}
	for kind, value := range values {
		for name, file := range map[string]string{"a.csv": "n," + long + "A," + long + "B\n1,x," + value, "a.json": `{"` + long + `A": "x", "` + long + `B": "` + value + `"}`} {
			call[string](p, "PUT TAB/upload?name="+name, []byte(file))
			call[int](p, "POST TAB/load", loading("public", "t", false, console.LoadedColumn{Source: long + "B", Name: "v", Type: kind}))
			p.wantRows("SELECT v, pg_typeof(v) = pg_typeof(NULL::"+kind+") FROM t", `[["`+value+`","true"]]`)
			p.exec("DROP TABLE t")
		}
	}
}
