package expr

import (
	"fmt"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// ExpandArray is the one function of information_schema, with which the JDBC driver
// lists a key's columns. Outside FROM it is ExpandArrayToRows, which gives one value
// for each row; that is held as its text, since there is no type of rows.
const (
	ExpandArray       = "_pg_expandarray"
	ExpandArrayToRows = "_pg_expandarray rows"
)

var subscriptedFields = []Column{{Name: "x", Type: types.Of(types.Int2)}, {Name: "n", Type: int4Type}}

func (r *registry) addSubscripted() {
	r.defineSet(ExpandArray+"(int2[]) int2", listed(func(c *call, a []value) (rows []value, _ error) {
		for i, element := range c.elements(0, a) {
			rows = append(rows, element, value{Int: int64(i + 1)})
		}
		return rows, nil
	}), subscriptedFields...)
	r.defineSet(ExpandArrayToRows+"(int2[]) text", listed(func(c *call, a []value) (rows []value, _ error) {
		for i, element := range c.elements(0, a) {
			x := ""
			if !element.Null {
				x = fmt.Sprint(element.Int)
			}
			rows = append(rows, value{Str: fmt.Sprintf("(%s,%d)", x, i+1)})
		}
		return rows, nil
	})).typed(func([]*Expr) types.Type { return types.Subscripted.Type() })
	r.define("subscripted field(text,int4) int4", func(c *call, a []value) (value, error) {
		x, n, _ := strings.Cut(strings.Trim(a[0].Str, "()"), ",")
		if field := [...]string{x, n}[a[1].Int]; field != "" {
			return types.Parse(c.Type, field, nil)
		}
		return types.Null, nil
	})
}

// Field returns a field of a row that ExpandArrayToRows made.
func Field(row *Expr, name string) (*Expr, error) {
	if row.Type != types.Subscripted.Type() {
		return nil, sqlerr.Unsupported("a field of a composite value")
	}
	for i, field := range subscriptedFields {
		if field.Name == name {
			return internal("subscripted field").node(field.Type, row, intConst(int64(i))), nil
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedColumn, `could not identify column "%s" in record data type`, name)
}
