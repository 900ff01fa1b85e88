package native

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// The functions of expressions that are SQL's, by the same name or another.
var (
	sameFunctions = strings.Fields(`abs acos asin atan atan2 cbrt ceil cos cosh cot div exp floor log10 pi pow round sin sinh sqrt tan tanh
		safe_divide greatest least concat lower upper strlen replace reverse repeat left right lpad rpad ltrim rtrim parse_long
		regexp_extract regexp_replace lookup`)
	renamedFunctions = map[string]string{"log": "ln", "trim": "btrim", "signum": "sign", "max": "greatest", "min": "least", "todegrees": "degrees", "toradians": "radians"}
	sameConditions   = strings.Fields("contains_string icontains_string regexp_like")
)

// function translates a call in an expression.
func function(name string, terms []term) (term, error) {
	args := each(terms, term.value)
	switch n := len(args); {
	case slices.Contains(sameFunctions, name) || renamedFunctions[name] != "":
		return term{node: tree.Call(cmp.Or(renamedFunctions[name], name), args...)}, nil
	case slices.Contains(sameConditions, name):
		return term{tree.Call(name, args...), true}, nil
	case name == "isnull" && n == 1:
		return term{tree.IsNull(args[0]), true}, nil
	case name == "notnull" && n == 1:
		return term{tree.Not(tree.IsNull(args[0])), true}, nil
	case name == "like" && (n == 2 || n == 3):
		return term{like(args[0], args[1], append(args, tree.Text(""))[2]), true}, nil
	case name == "if" && n == 3, name == "case_searched" && n >= 2:
		for i := 0; i+1 < n; i += 2 {
			args[i] = terms[i].condition()
		}
		return term{node: tree.Case(nil, args...)}, nil
	case n > 0:
		if node := cmp.Or(valueFunction(name, args), timeFunction(name, args)); node != nil {
			return term{node: node}, nil
		}
	}
	return term{}, sqlerr.Unsupported("the function %s of these %d arguments in an expression", name, len(args))
}

func like(value, pattern, escape tree.Node) tree.Node {
	return tree.Op(tree.Cast(value, tree.String), "~~", tree.Call("like_escape", pattern, escape))
}

// substring counts from 0, and takes all the rest for a negative length.
func substring(text, start, length tree.Node) tree.Node {
	rest := tree.Call("substr", text, tree.Op(start, "+", tree.Int(1)))
	// This makes -1 the greatest integer, and names the length only once.
	return tree.Call("left", rest, tree.Op(tree.Call("greatest", length, tree.Int(-1)), "&", tree.Int(math.MaxInt32)))
}

func valueFunction(name string, args []tree.Node) tree.Node {
	switch n := len(args); {
	case name == "nvl" && n == 2, name == "coalesce":
		return tree.Coalesce(args...)
	case name == "case_simple" && n >= 3:
		return tree.Case(args[0], args[1:]...)
	case name == "substring" && n == 3:
		return substring(args[0], args[1], args[2])
	case name == "strpos" && n == 2:
		return tree.Op(tree.Call(name, args...), "-", tree.Int(1))
	case name == "cast" && n == 2:
		kind := tree.Kind(strings.ToUpper(args[1].GetAConst().GetSval().GetSval()))
		if kind == tree.Long || kind == tree.Double || kind == tree.Float || kind == tree.String {
			return tree.Cast(args[0], kind)
		}
	}
	return nil
}

// timeFunction translates the functions on times, which are milliseconds.
func timeFunction(name string, args []tree.Node) tree.Node {
	sqlName := strings.Replace(name, "timestamp_", "time_", 1)
	switch name {
	case "timestamp", "timestamp_parse":
		return tree.Millis(tree.Call("time_parse", args...))
	case "timestamp_floor", "timestamp_ceil":
		if len(args) > 2 {
			args[2] = tree.Time(args[2])
		}
		fallthrough
	case "timestamp_shift":
		args[0] = tree.Time(args[0])
		return tree.Millis(tree.Call(sqlName, args...))
	case "timestamp_extract", "timestamp_format":
		args[0] = tree.Time(args[0])
		return tree.Call(sqlName, args...)
	}
	return nil
}
