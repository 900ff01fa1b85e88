package bind

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// maxParameters is the most that PostgreSQL's protocol can count.
const maxParameters = 65535

// An Argument is the value of a parameter. Its type is the parameter's, except
// that a numeric has the scale of its own value.
type Argument struct {
	Type  types.Type
	Value types.Value
}

// A Description is what is known of a statement before it has arguments.
type Description struct {
	Parameters []types.Type
	// HasRows says that there is a result set, of the given Fields.
	HasRows bool
	Fields  []format.Field
}

// An inference holds the type of each parameter, Unknown until a use decides it.
type inference struct{ types []*types.Type }

// TakesParameters reports whether a statement may hold $1, $2 and so on.
func TakesParameters(tree *ast.Node) bool {
	switch n := tree.GetNode().(type) {
	case *ast.Node_SelectStmt, *ast.Node_InsertStmt, *ast.Node_UpdateStmt, *ast.Node_DeleteStmt, *ast.Node_MergeStmt,
		*ast.Node_CreateTableAsStmt, *ast.Node_DeclareCursorStmt:
		return true
	case *ast.Node_ExplainStmt:
		return TakesParameters(n.ExplainStmt.Query)
	}
	return false
}

// Describe finds the types of a statement's parameters and result. A parameter
// that is not declared, or is declared Unknown, takes the type that an untyped
// literal would in its first place that asks for one, and otherwise text.
func Describe(tree *ast.Node, declared []types.Type, options Options) (d Description, err error) {
	inferred := &inference{}
	for _, t := range declared {
		inferred.types = append(inferred.types, &t)
	}
	// The second round has all types from its start, as a run will.
	for known := false; !known; {
		if d, err = describeOnce(tree, inferred, options); err != nil {
			return d, err
		}
		for _, t := range inferred.types {
			if t.ID == types.Unknown {
				*t = textType
			}
			d.Parameters = append(d.Parameters, *t)
		}
		known, declared = slices.Equal(d.Parameters, declared), d.Parameters
	}
	return d, nil
}

func describeOnce(tree *ast.Node, inferred *inference, options Options) (Description, error) {
	if n := tree.GetExplainStmt(); n != nil {
		explain, err := explainOptions(n)
		if err == nil {
			_, err = describeOnce(n.Query, inferred, options)
		}
		return Description{HasRows: true, Fields: explain.fields()}, err
	}
	if query := cmp.Or(tree.GetCreateTableAsStmt().GetQuery(), tree.GetDeclareCursorStmt().GetQuery()); query != nil {
		_, err := describeOnce(query, inferred, options)
		return Description{}, err
	}
	if !TakesParameters(tree) {
		return Description{}, nil
	}
	b := newBinder(options)
	b.inferred = inferred
	statement, err := b.statement(tree)
	if err != nil {
		return Description{}, err
	}
	fields, hasRows := Result(statement)
	return Description{HasRows: hasRows, Fields: fields}, nil
}

// Result returns the columns of a statement's result set, if it has one.
func Result(statement Statement) (_ []format.Field, hasRows bool) {
	switch s := statement.(type) {
	case *Query:
		return s.Fields, true
	case *Explain:
		return s.fields(), true
	case *Change:
		if s.Write != nil {
			return s.Write.Returning, s.Write.Returning != nil
		}
	}
	return nil, false
}

// parameter binds $n as its argument, or as a NULL while there are none.
func (b *binder) parameter(n int) (*expr.Expr, error) {
	switch {
	case n >= 1 && n <= len(b.Arguments):
		return expr.Const(b.Arguments[n-1].Type, b.Arguments[n-1].Value), nil
	case n >= 1 && n <= len(b.Parameters):
		return expr.Parameter(n, b.Parameters[n-1]), nil
	case n < 1 || n > maxParameters || !b.describing():
		return nil, sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", n)
	}
	for len(b.inferred.types) < n {
		b.inferred.types = append(b.inferred.types, new(types.Type))
	}
	return expr.Placeholder(b.inferred.types[n-1]), nil
}

// describing reports whether a NULL may stand for an argument that is yet to come.
func (b *binder) describing() bool { return b.inferred != nil }

// DeclaredTypes reads the types that PREPARE gives its parameters.
func DeclaredTypes(nodes []*ast.Node) ([]types.Type, error) {
	return each(nodes, func(node *ast.Node) (types.Type, error) {
		if lastText(node.GetTypeName().Names) == types.Unknown.String() {
			return types.Of(types.Unknown), nil
		}
		t, err := typeOf(node.GetTypeName())
		return t.Bare(), err
	})
}

// Arguments computes the arguments of EXECUTE, which has one for each parameter.
func Arguments(nodes []*ast.Node, parameters []types.Type, options Options) ([]Argument, error) {
	b := newBinder(options)
	arguments := make([]Argument, len(nodes))
	for i, node := range nodes {
		e, err := b.expr(newLevel(nil, "EXECUTE parameters"), node)
		if err != nil {
			return nil, err
		}
		if e.HasSubquery() {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot use subquery in EXECUTE parameter").At(e.Start())
		}
		t := parameters[i]
		if t.ID == types.Numeric {
			t = b.holding(t, nil, e)
		}
		cast, err := b.coerce(e, t, expr.Assignment)
		if hasCode(err, sqlerr.CannotCoerce) {
			err = sqlerr.New(sqlerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s", i+1, e.Type.Name(), t.Name()).At(e.Start())
		}
		if err != nil {
			return nil, err
		}
		value, err := b.evaluate(cast)
		if err != nil {
			return nil, err
		}
		arguments[i] = Argument{t, value}
	}
	return arguments, nil
}
