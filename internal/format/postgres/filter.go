package postgres

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/types"
)

// pushed returns as SQL the conditions that mean on the server just what they do here.
func (t *table) pushed(options format.ScanOptions) (conditions []string) {
	tr := translator{table: t, options: options}
	for _, condition := range options.Conditions {
		if sql, ok := tr.condition(condition); ok {
			conditions = append(conditions, sql)
		}
	}
	for _, b := range options.Bounds { // a join's keys come only so
		if c := t.Columns[b.Field]; c.Type.IsInteger() && !c.Printed && !b.Min.Null && !b.Max.Null {
			lo, hi := c.Type.Range()
			if b.Min.Int > lo && b.Max.Int < hi {
				conditions = append(conditions, Identifier(c.Name)+" BETWEEN "+strconv.FormatInt(b.Min.Int, 10)+" AND "+strconv.FormatInt(b.Max.Int, 10))
			}
		}
	}
	return conditions
}

type translator struct {
	*table
	options format.ScanOptions
}

var symbols = map[expr.Op]string{
	expr.OpEq: "=", expr.OpNe: "<>", expr.OpLt: "<", expr.OpLe: "<=", expr.OpGt: ">", expr.OpGe: ">=",
	expr.OpNotDistinct: "IS NOT DISTINCT FROM", expr.OpIn: "IN", expr.OpAnd: "AND", expr.OpOr: "OR",
}

func (tr translator) condition(e *expr.Expr) (sql string, ok bool) {
	switch e.Op {
	case expr.OpColumn:
		c, ok := tr.column(e)
		return Identifier(c.Name), ok
	case expr.OpNot:
		sql, ok = tr.condition(e.Args[0])
		return "NOT (" + sql + ")", ok
	case expr.OpAnd, expr.OpOr:
		parts := make([]string, len(e.Args))
		for i, arg := range e.Args {
			if parts[i], ok = tr.condition(arg); !ok {
				return "", false
			}
		}
		return "(" + strings.Join(parts, " "+symbols[e.Op]+" ") + ")", true
	case expr.OpIsNull:
		c, ok := tr.column(e.Args[0])
		return Identifier(c.Name) + " IS NULL", ok
	}
	if symbols[e.Op] == "" {
		return "", false
	}
	return tr.comparison(e)
}

// column returns the one that e is, if the server holds it as we do.
func (tr translator) column(e *expr.Expr) (c Column, ok bool) {
	at := slices.IndexFunc(tr.options.Columns, func(c expr.Column) bool { return c.ID == e.Column })
	if e.Op != expr.OpColumn || at < 0 {
		return c, false
	}
	c = tr.Columns[tr.options.Fields[at]]
	return c, !c.Printed
}

// comparison takes a column and constants.
func (tr translator) comparison(e *expr.Expr) (sql string, ok bool) {
	c, ok := tr.column(e.Args[0])
	constants := e.Args[1:]
	if !ok || !tr.comparesAlike(c.Type) || slices.ContainsFunc(constants, func(arg *expr.Expr) bool { return arg.Op != expr.OpConst }) {
		return "", false
	}
	left, as := Identifier(c.Name), c.Type.Name()
	switch ordered := e.Op >= expr.OpLt && e.Op <= expr.OpGe; {
	case c.Type.IsInteger():
		as = "bigint"
	case !c.Type.IsText():
	case ordered || !c.Bytewise || c.Type.ID == types.Char && slices.ContainsFunc(constants, endsInSpace):
		left, as = left+`::text COLLATE pg_catalog."C"`, "text"
	case c.Type.ID == types.Char:
		as = "bpchar" // "character" has a length of 1
	default: // under its own collation, an index can serve it
		as = "text"
	}
	right := lists.Commas(constants, func(arg *expr.Expr) string {
		switch {
		case arg.Value.Null:
			return "NULL"
		case c.Type.IsText():
			return Literal(arg.Value.Str) + "::" + as
		}
		return Literal(string(types.AppendText(nil, arg.Type, arg.Value, time.UTC))) + "::" + as
	})
	return left + " " + symbols[e.Op] + " (" + right + ")", true
}

func endsInSpace(constant *expr.Expr) bool { return strings.HasSuffix(constant.Value.Str, " ") }

func (tr translator) comparesAlike(t types.Type) bool {
	switch {
	case t.IsText():
		return tr.unicode
	case t.ID == types.Numeric:
		return !t.Loose // which is rounded on its way here
	}
	return t.ID != types.JSON && !t.NeedsKey() // what has text inside has a collation
}
