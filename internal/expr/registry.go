package expr

import (
	"strings"
	"sync"

	"github.com/tenondb/tenon/internal/types"
)

// A function is one overload of a function or operator. Expr.Variant is its
// place in the registry.
type function struct {
	name     string
	variant  int
	params   []param
	variadic bool // the last parameter repeats, or is left out
	result   param

	// resultType refines a declared result, such as the scale of a numeric.
	resultType func(args []*Expr) types.Type
	// expand, if set, stands in for the call: it builds the expression to use.
	expand func(args []*Expr, env *Env) (*Expr, error)
	// vectorize returns a loop over whole batches, or nil to leave e to row.
	vectorize func(e *Expr, env *Env) batchFunc
	row       rowFunc
	// set makes the rows of a set function, whose columns are outs.
	set  setFunc
	outs []Column

	takesNulls bool // it is called on NULL, so it is not strict
	volatile   bool
	neverFails bool
}

func (f *function) typed(resultType func([]*Expr) types.Type) *function {
	f.resultType = resultType
	return f
}

func (f *function) vectorized(vectorize func(*Expr, *Env) batchFunc) *function {
	f.vectorize = vectorize
	return f
}

func (f *function) onNulls() *function {
	f.takesNulls = true
	return f
}

func (f *function) safe() *function {
	f.neverFails = true
	return f
}

// A param is a declared type. It fixes no modifiers.
type param struct {
	typ   types.Type
	shape shape
}

type shape uint8

const (
	fixedType  shape = iota
	anyType          // "any": whatever is given, with an untyped literal as text
	rawType          // "raw": whatever is given, untouched
	anyElement       // "T": the common type of every T, and of the elements of every T[]
	anyArray         // "T[]"
)

func parseParam(name string) param {
	switch name {
	case "any":
		return param{shape: anyType}
	case "raw":
		return param{shape: rawType}
	case "T":
		return param{shape: anyElement}
	case "T[]":
		return param{shape: anyArray}
	}
	name, isArray := strings.CutSuffix(name, "[]")
	t, err := types.ByName(name, nil)
	if err != nil {
		panic("expr: bad type in a signature: " + name)
	}
	if isArray {
		t = types.ArrayOf(t)
	}
	return param{typ: t}
}

type registry struct {
	all    []*function
	byName map[string][]*function
}

var (
	theRegistry  registry
	registryOnce sync.Once
)

// Preload fills the registry, which takes a millisecond, ahead of its first use.
func Preload() { functions() }

// functions returns the registry, which is filled on first use.
func functions() *registry {
	registryOnce.Do(func() {
		r := &theRegistry
		r.byName = make(map[string][]*function, 512)
		for _, t := range topics() {
			t.add(r)
		}
	})
	return &theRegistry
}

// A topic is a section of the manual's list of functions.
type topic struct {
	title string
	add   func(*registry)
}

func topics() []topic {
	return []topic{
		{"Arithmetic", (*registry).addArithmetic},
		{"Conditions", (*registry).addConditionals},
		{"Records", (*registry).addRecords},
		{"Sets", (*registry).addSets},
		{"LIKE", (*registry).addLike},
		{"Text", (*registry).addText},
		{"Dates and times", (*registry).addDateArithmetic},
		{"Parts of dates and times", (*registry).addExtract},
		{"Maths", (*registry).addMath},
		{"Regular expressions", (*registry).addRegexps},
		{"Bytes and quoting", (*registry).addEncodings},
		{"Arrays", (*registry).addArrays},
		{"JSON", (*registry).addJSON},
		{"Templates", (*registry).addTemplates},
		{"Actions", (*registry).addEffects},
		{"Parameters", (*registry).addParameters},
		{"Key offsets", (*registry).addAfter},
		{"The catalog and the session", (*registry).addObjects},
		{"Druid's", (*registry).addDruid},
	}
}

// define adds an overload from a signature such as "lpad|pad(text,int4) text",
// which has one or more names. A last parameter may end in "...".
func (r *registry) define(signature string, row rowFunc) *function {
	names, rest, _ := strings.Cut(signature, "(")
	params, result, _ := strings.Cut(rest, ") ")
	f := &function{variant: len(r.all), result: parseParam(result), row: row}
	params, f.variadic = strings.CutSuffix(params, "...")
	for name := range strings.SplitSeq(params, ",") {
		if name != "" {
			f.params = append(f.params, parseParam(name))
		}
	}
	aliases := []string{names}
	if !isOperator(names) {
		aliases = strings.Split(names, "|")
	}
	for _, name := range aliases {
		r.byName[name] = append(r.byName[name], f)
	}
	f.name, r.all = aliases[0], append(r.all, f)
	return f
}

// macro adds an overload that is written as another expression.
func (r *registry) macro(signature string, expand func(args []*Expr, env *Env) (*Expr, error)) {
	r.define(signature, nil).expand = expand
}

// withDefaults adds an overload that calls name with more arguments.
func (r *registry) withDefaults(signature string, defaults ...*Expr) {
	name, _, _ := strings.Cut(signature, "(")
	r.macro(signature, func(args []*Expr, env *Env) (*Expr, error) {
		return resolve(name, append(args, defaults...), env)
	})
}

// commuted adds an operator that is another with its operands swapped.
func (r *registry) commuted(signature, symbol string) {
	r.macro(signature, func(args []*Expr, env *Env) (*Expr, error) { return Operator(symbol, args[1], args[0], env) })
}

func isOperator(name string) bool {
	return name != "" && strings.IndexByte("+-*/<>=~!@#%^&|?", name[0]) >= 0
}

func (e *Expr) function() *function { return functions().all[e.Variant] }

// node returns a call of f on arguments that need no coercion.
func (f *function) node(t types.Type, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: t, Args: args, Func: f.name, Variant: f.variant}
}

// internal returns a function that SQL cannot name: its name has a space.
func internal(name string) *function { return functions().byName[name][0] }

// Types that come up often.
var (
	int4Type        = types.Of(types.Int4)
	int8Type        = types.Of(types.Int8)
	float8Type      = types.Of(types.Float8)
	textType        = types.Of(types.Text)
	jsonType        = types.Of(types.JSON)
	jsonbType       = types.Of(types.JSONB)
	dateType        = types.Of(types.Date)
	timestampType   = types.Of(types.Timestamp)
	timestamptzType = types.Of(types.Timestamptz)
)

func textConst(s string) *Expr { return Const(textType, value{Str: s}) }

func intConst(n int64) *Expr { return Const(int4Type, value{Int: n}) }

func (e *Expr) isNull() bool { return e.Op == OpConst && e.Value.Null }

// isValue reports whether e is a constant other than NULL.
func (e *Expr) isValue() bool { return e.Op == OpConst && !e.Value.Null }
