package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// Strict reports whether this node is NULL whenever any of its Args is.
func (e *Expr) Strict() bool {
	switch e.Op {
	case OpCast, OpNot:
		return true
	case OpIn:
		return !slices.ContainsFunc(e.Args[1:], (*Expr).isNull)
	case OpCall:
		return !e.function().takesNulls
	}
	return e.Op.IsComparison()
}

// Volatile reports whether any part of e must be computed once for each row,
// just where it stands.
func (e *Expr) Volatile() bool { return e.Contains((*Expr).isVolatileCall) }

func (e *Expr) isVolatileCall() bool { return e.Op == OpCall && e.function().volatile }

// Varies reports whether e may differ from one row to the next.
func (e *Expr) Varies() bool {
	return e.Contains(func(part *Expr) bool { return part.Op == OpColumn || part.Op == OpSubquery || part.isVolatileCall() })
}

// CanFail reports whether any part of e might raise an error on some row.
func (e *Expr) CanFail() bool { return e.Contains((*Expr).mayRaise) }

func (e *Expr) mayRaise() bool {
	switch e.Op {
	case OpCast:
		from, to := e.Args[0].Type, e.Type
		widens := isExact(from) && to.ID == types.Numeric && to.Scale >= from.Scale && typeDigits(to) >= typeDigits(from)
		return !widens && !heldAlike(from, to) && e.Variant != castSaturating &&
			(!isExact(from) || to.ID != types.Float8) && (!to.IsText() || to.Length > 0)
	case OpCall:
		return !e.function().neverFails && !hasRoom(e) && !hasValidPattern(e)
	}
	return e.Op == OpSubquery
}

// fold computes e now if it is the same for every row. An error is left for the
// rows that reach it.
func fold(e *Expr, env *Env) *Expr {
	if e.Op == OpConst || e.Varies() {
		return e
	}
	if v, err := Eval(e, env); err == nil {
		return Const(e.Type, v)
	}
	return e
}

// String returns e as readable SQL.
func (e *Expr) String() string {
	switch e.Op {
	case OpColumn:
		if e.Name == "" {
			return "#" + strconv.Itoa(int(e.Column))
		}
		return e.Name
	case OpConst:
		return e.literal()
	case OpCast:
		return e.Args[0].operand() + "::" + e.Type.String()
	case OpAnd:
		return join(e.Args, " AND ", (*Expr).condition)
	case OpOr:
		return join(e.Args, " OR ", (*Expr).condition)
	case OpNot:
		if arg := e.Args[0]; arg.Op == OpIsNull {
			return arg.Args[0].operand() + " IS NOT NULL"
		}
		return "NOT " + e.Args[0].operand()
	case OpNotDistinct:
		return join(e.Args, " IS NOT DISTINCT FROM ", (*Expr).operand)
	case OpIsNull:
		return e.Args[0].operand() + " IS NULL"
	case OpIn:
		return e.Args[0].operand() + " IN " + list(e.Args[1:])
	case OpCase:
		s := "CASE"
		for i := 0; i+1 < len(e.Args); i += 2 {
			s += " WHEN " + e.Args[i].String() + " THEN " + e.Args[i+1].String()
		}
		return s + " ELSE " + e.Args[len(e.Args)-1].String() + " END"
	case OpCoalesce:
		return "COALESCE" + list(e.Args)
	case OpSubquery:
		return cmp.Or(e.Name, "(subquery)")
	case OpCall:
		return e.callString()
	}
	return join(e.Args, " "+comparisonSymbols[e.Op]+" ", (*Expr).operand)
}

func (e *Expr) callString() string {
	switch {
	case e.IsParameter():
		return "$" + e.Args[0].String()
	case e.IsAfter():
		return e.AsAfter().String()
	case !isOperator(e.Func):
		return strings.ReplaceAll(e.Func, " ", "_") + list(e.Args)
	case len(e.Args) == 1:
		return e.Func + e.Args[0].operand()
	}
	return join(e.Args, " "+likeNames.Replace(e.Func)+" ", (*Expr).operand)
}

var likeNames = strings.NewReplacer("~~*", "ILIKE", "~~", "LIKE")

func (e *Expr) literal() string {
	switch {
	case e.Value.Null:
		return "NULL"
	case e.Type == Boolean:
		return strconv.FormatBool(e.Value.Int != 0)
	}
	s := string(types.AppendText(nil, e.Type, e.Value, nil))
	if isNumber(e.Type) {
		return s
	}
	return quoteWith(s, "'")
}

func quoteWith(s, quote string) string {
	return quote + strings.ReplaceAll(s, quote, quote+quote) + quote
}

// operand is String, in brackets if an operator beside it could split it.
func (e *Expr) operand() string {
	if e.Op >= OpAnd && e.Op <= OpIn || e.Op == OpCall && isOperator(e.Func) {
		return "(" + e.String() + ")"
	}
	return e.String()
}

// condition is operand for the parts of AND and OR.
func (e *Expr) condition() string {
	if e.Op == OpAnd || e.Op == OpOr {
		return e.operand()
	}
	return e.String()
}

func join(args []*Expr, separator string, show func(*Expr) string) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = show(arg)
	}
	return strings.Join(parts, separator)
}

func list(args []*Expr) string { return "(" + join(args, ", ", (*Expr).String) + ")" }
