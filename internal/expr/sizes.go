package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Size is the bytes of an object as stored, and those of its indexes.
type Size struct{ Own, Indexes int }

func (s Size) total() int { return s.Own + s.Indexes }

func (r *registry) addSizes() {
	ofRelation := func(name string, measure func(Size) int) {
		sizeOf := func(c *call, oid int64) value {
			size, exists := c.env.Objects.Size(oid)
			return value{Int: int64(measure(size)), Null: !exists || oid == DatabaseOID}
		}
		r.define(name+"(int8) int8", func(c *call, a []value) (value, error) { return sizeOf(c, a[0].Int), nil })
		r.define(name+"(text) int8", func(c *call, a []value) (value, error) {
			oid, err := findOID(types.RegClass, a[0].Str, c.env)
			return sizeOf(c, oid.Int), err
		})
	}
	ofRelation("pg_relation_size|pg_table_size", func(s Size) int { return s.Own })
	ofRelation("pg_indexes_size", func(s Size) int { return s.Indexes })
	ofRelation("pg_total_relation_size", Size.total)
	for _, by := range []string{"text", "int8"} {
		r.define("pg_database_size("+by+") int8", func(c *call, a []value) (value, error) {
			size, _ := c.env.Objects.Size(DatabaseOID)
			return value{Int: int64(size.total())}, checkDatabase(c, a[0])
		})
		r.define("has_database_privilege("+by+",text) bool", hasDatabasePrivilege)
	}
	r.define("pg_size_pretty(int8) text", func(_ *call, a []value) (value, error) { return value{Str: prettySize(a[0].Int)}, nil })
	r.macro("pg_size_pretty(numeric) text", func(args []*Expr, env *Env) (*Expr, error) { // as of a sum
		bytes, err := Coerce(args[0], int8Type, Explicit, env)
		if err != nil {
			return nil, err
		}
		return Call("pg_size_pretty", []*Expr{bytes}, env)
	})
}

// checkDatabase takes a call's first argument, a name or a number.
func checkDatabase(c *call, database value) error {
	switch {
	case !c.argType(0).IsText() && database.Int != DatabaseOID:
		return sqlerr.New(sqlerr.UndefinedObject, "database with OID %d does not exist", database.Int)
	case c.argType(0).IsText() && database.Str != DatabaseName:
		return sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, database.Str)
	}
	return nil
}

// hasDatabasePrivilege knows the rights that every user has.
func hasDatabasePrivilege(c *call, a []value) (value, error) {
	if !slices.Contains([]string{"CONNECT", "TEMP", "TEMPORARY"}, strings.ToUpper(strings.TrimSpace(a[1].Str))) {
		return types.Null, sqlerr.Unsupported(`asking for the privilege "%s" on a database`, a[1].Str)
	}
	return types.BoolValue(true), checkDatabase(c, a[0])
}

// prettySize takes the least unit in which a size, rounded, is below 10,240.
func prettySize(bytes int64) string {
	const limit = 10 << 10
	if bytes > -limit && bytes < limit {
		return strconv.FormatInt(bytes, 10) + " bytes"
	}
	units, halves := []string{"kB", "MB", "GB", "TB", "PB"}, bytes/512
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		units, halves = units[1:], halves/1024
	}
	return strconv.FormatInt(halves/2+halves%2, 10) + " " + units[0]
}
