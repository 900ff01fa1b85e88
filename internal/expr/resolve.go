package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Call resolves a scalar function by its catalog name.
func Call(name string, args []*Expr, env *Env) (*Expr, error) {
	if IsSetFunction(name) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "set-returning function %s is not allowed here", name)
	}
	if len(args) == 1 && functions().byName[name] == nil {
		if t, err := types.ByName(name, nil); err == nil { // date(x) is x::date
			return Coerce(args[0], t, Explicit, env)
		}
	}
	return resolve(name, args, env)
}

// Operator resolves an operator. A prefix operator has no left operand.
func Operator(symbol string, left, right *Expr, env *Env) (*Expr, error) {
	if left == nil {
		return resolve(symbol, []*Expr{right}, env)
	}
	if op, ok := comparisonOps[symbol]; ok {
		return comparison(op, left, right, env)
	}
	e, err := resolve(symbol, []*Expr{left, right}, env)
	if err == nil && symbol == "/" && e.Type.ID == types.Numeric {
		fitQuotient(e)
	}
	return e, err
}

func resolve(name string, args []*Expr, env *Env) (*Expr, error) {
	f, args, err := chooseByOID(name, args)
	if err != nil {
		return nil, err
	}
	args, result, err := f.coerceArgs(args, env)
	switch {
	case err != nil:
		return nil, err
	case f.expand != nil:
		return f.expand(args, env)
	case f.resultType != nil:
		result = f.resultType(args)
	}
	return f.node(result, args...), nil
}

func (f *function) param(i int) param { return f.params[min(i, len(f.params)-1)] }

func (p param) matches(t types.Type) bool {
	return p.shape == fixedType && p.typ.ID == t.ID && p.typ.Elem == t.Elem
}

func (f *function) accepts(args []*Expr) bool {
	if len(args) != len(f.params) && (!f.variadic || len(args) < len(f.params)-1) {
		return false
	}
	for i, arg := range args {
		switch p, t := f.param(i), arg.Type; {
		case t.ID == types.Unknown:
		case p.shape == fixedType && !canCast(t, p.typ, Implicit),
			p.shape == anyArray && t.ID != types.Array,
			p.shape == anyElement && t.ID == types.Array:
			return false
		}
	}
	_, err := f.elementType(args)
	return err == nil
}

// elementType returns what T stands for in a call.
func (f *function) elementType(args []*Expr) (types.Type, error) {
	var elements []*Expr
	for i, arg := range args {
		switch f.param(i).shape {
		case anyElement:
			elements = append(elements, arg)
		case anyArray:
			elements = append(elements, &Expr{Type: arg.Type.Element()})
		}
	}
	return CommonType(f.name, elements)
}

// choose picks an overload by PostgreSQL's rules: the most exact matches, then
// the most preferred types, then the likeliest reading of untyped literals.
func choose(name string, args []*Expr) (*function, error) {
	var candidates []*function
	for _, f := range functions().byName[name] {
		if f.accepts(args) {
			candidates = append(candidates, f)
		}
	}
	if len(candidates) == 0 {
		return nil, undefined(name, args)
	}
	var known types.Type
	for _, arg := range args {
		if arg.Type.ID != types.Unknown {
			known = arg.Type
		}
	}
	// keepBest keeps the candidates with the most arguments that pass a test.
	keepBest := func(test func(p param, t types.Type) bool) {
		best, kept := 0, candidates[:0]
		for _, f := range candidates {
			score := 0
			for i, arg := range args {
				if test(f.param(i), arg.Type) {
					score++
				}
			}
			if score > best {
				best, kept = score, kept[:0]
			}
			if score == best {
				kept = append(kept, f)
			}
		}
		candidates = kept
	}
	if isOperator(name) && len(args) == 2 && (args[0].Type.ID == types.Unknown || args[1].Type.ID == types.Unknown) {
		for _, f := range candidates {
			if f.params[0] == f.params[1] && (f.params[0].matches(known) || f.params[0].shape == anyArray && known.ID == types.Array) {
				return f, nil
			}
		}
	}
	keepBest(param.matches)
	keepBest(func(p param, t types.Type) bool {
		return p.matches(t) || isPreferred(p.typ.ID) && category(p.typ.ID) == category(t.ID) || p.shape == anyArray && t.ID == types.Array
	})
	keepBest(func(p param, t types.Type) bool { return t.ID == types.Unknown && p.typ.ID == types.Text })
	if oneCategory(candidates, args) {
		keepBest(func(p param, t types.Type) bool { return t.ID == types.Unknown && isPreferred(p.typ.ID) })
	}
	if known.ID != types.Unknown {
		keepBest(func(p param, t types.Type) bool { return t.ID == types.Unknown && canCast(known, p.typ, Implicit) })
	}
	if len(candidates) > 1 {
		return nil, sqlerr.New(sqlerr.AmbiguousFunction, "%s is not unique", describeCall(name, args)).
			WithHint("Add explicit type casts.")
	}
	return candidates[0], nil
}

// oneCategory reports whether the candidates agree on what sort of type each
// untyped literal has.
func oneCategory(candidates []*function, args []*Expr) bool {
	for i, arg := range args {
		for _, f := range candidates {
			if arg.Type.ID == types.Unknown && category(f.param(i).typ.ID) != category(candidates[0].param(i).typ.ID) {
				return false
			}
		}
	}
	return true
}

// category returns the preferred type among those that convert to one another.
func category(id types.ID) types.ID {
	switch id {
	case types.Int2, types.Int4, types.Int8, types.Numeric, types.Float4:
		return types.Float8
	case types.Varchar, types.Char:
		return types.Text
	case types.Date, types.Time, types.Timestamp:
		return types.Timestamptz
	}
	return id
}

func isPreferred(id types.ID) bool {
	return id == types.Float8 || id == types.Text || id == types.Timestamptz || id == types.Interval || id == types.Bool
}

func (f *function) coerceArgs(args []*Expr, env *Env) (coerced []*Expr, result types.Type, err error) {
	element, err := f.elementType(args)
	if err != nil {
		return nil, result, err
	}
	typeOf := func(p param) types.Type {
		return [...]types.Type{fixedType: p.typ, anyType: textType, anyElement: element, anyArray: types.ArrayOf(element)}[p.shape]
	}
	coerced = make([]*Expr, len(args))
	for i, arg := range args {
		switch p := f.param(i); {
		case p.matches(arg.Type), p.shape == rawType, p.shape == anyType && arg.Type.ID != types.Unknown,
			p.typ.ID == types.Text && arg.Type.IsText():
			coerced[i] = arg
		case p.typ.ID == types.Numeric:
			coerced[i], err = asNumeric(arg, env)
		default:
			coerced[i], err = Coerce(arg, typeOf(p), Implicit, env)
		}
		if err != nil {
			return nil, result, err
		}
	}
	return coerced, typeOf(f.result), nil
}

func describeCall(name string, args []*Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.Name()
	}
	if isOperator(name) && len(args) > 0 {
		return "operator " + strings.Join(slices.Insert(names, len(names)-1, name), " ")
	}
	return "function " + name + "(" + strings.Join(names, ", ") + ")"
}

func undefined(name string, args []*Expr) error {
	const addCasts = "No %s matches the given name and argument types. You might need to add explicit type casts."
	what := describeCall(name, args)
	if operands, ok := strings.CutPrefix(what, "operator "); ok {
		return sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", operands).WithHint(addCasts, "operator")
	}
	err := sqlerr.New(sqlerr.UndefinedFunction, "%s does not exist", what)
	names := slices.Concat(slices.Sorted(maps.Keys(functions().byName)), aggregateNames, windowNames)
	if slices.Contains(names, name) {
		return err.WithHint(addCasts, "function")
	}
	return err.Suggest(name, slices.DeleteFunc(names, func(name string) bool { return isOperator(name) || strings.Contains(name, " ") }))
}

var parameterNames = map[string]string{
	"make_interval":    "years months weeks days hours mins secs",
	"make_date":        "year month day",
	"make_time":        "hour min sec",
	"make_timestamp":   "year month mday hour min sec",
	"make_timestamptz": "year month mday hour min sec timezone",
	"jsonb_set":        "jsonb_in path replacement create_if_missing",
	"jsonb_insert":     "jsonb_in path replacement insert_after",
}

// Parameters returns the names by which a function's arguments may be given, if
// any, and the value of one that is skipped, if any may be.
func Parameters(function string) (names []string, omitted *Expr) {
	if function == "make_interval" {
		omitted = intConst(0)
	}
	return slices.Collect(strings.FieldsSeq(parameterNames[function])), omitted
}
