package expr

import (
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Quantified returns x op ANY (array), or x op ALL (array).
func Quantified(symbol string, all bool, x, array *Expr, env *Env) (*Expr, error) {
	array = fold(array, env)
	x, err := readLiteralAs(x, array.Type.Element(), env)
	if err == nil && x.Type.ID != types.Array {
		array, err = readLiteralAs(array, types.ArrayOf(x.Type), env)
	}
	if err != nil {
		return nil, err
	}
	if array.Type.ID != types.Array {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	element := array.Type.Element()
	if _, err := elementTest(symbol, x.Type, element, env); err != nil {
		return nil, err
	}
	if array.isValue() && x.Type.ID != types.Float4 && (symbol == "=" && !all || symbol == "<>" && all) {
		var list []*Expr
		for _, v := range types.Elements(nil, element, array.Value) {
			list = append(list, Const(element, v))
		}
		in, err := InList(x, list, env)
		if err != nil || !all {
			return in, err
		}
		return Not(in), nil
	}
	e := internal("for elements").node(Boolean, x, array)
	if e.Func = symbol + " ANY"; all {
		e.Func = symbol + " ALL"
	}
	return e, nil
}

// elementTest applies an operator to the columns 0 and 1.
func elementTest(symbol string, x, element types.Type, env *Env) (*Expr, error) {
	test, err := Operator(symbol, Column{ID: 0, Type: x}.Ref(), Column{ID: 1, Type: element}.Ref(), env)
	if err == nil && test.Type != Boolean {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	return test, err
}

// compileQuantified tests each row's value against its elements, as a batch.
func compileQuantified(e *Expr, env *Env) batchFunc {
	symbol, quantifier, _ := strings.Cut(e.Func, " ")
	decisive := types.BoolValue(quantifier == "ANY")
	xType, elementType := e.Args[0].Type, e.Args[1].Type.Element()
	test, err := elementTest(symbol, xType, elementType, env)
	if err != nil {
		return func(*vector.Vector, []*vector.Vector, int) error { return err }
	}
	evaluator, pairs := Compile(test, Layout{0: 0, 1: 1}, env), vector.NewBatch(2)
	return byRow(e, env, func(c *call, a []value) (value, error) {
		result := value{Null: a[1].Null, Int: 1 - decisive.Int}
		for rest := c.elements(1, a); len(rest) > 0; rest = rest[pairs.Len:] {
			pairs.Len = min(len(rest), vector.BatchSize)
			pairs.Columns[0].SetConst(xType, a[0], pairs.Len)
			pairs.Columns[1].Reset(elementType, pairs.Len)
			for i := range pairs.Len {
				pairs.Columns[1].Set(i, rest[i])
			}
			verdicts, err := evaluator.Eval(pairs)
			if err != nil {
				return types.Null, err
			}
			for i := range pairs.Len {
				verdict := verdicts.Value(i)
				if verdict == decisive {
					return decisive, nil
				}
				result.Null = result.Null || verdict.Null
			}
		}
		return result, nil
	}, true)
}
