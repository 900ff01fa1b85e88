package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// fromFunctions binds a function in FROM, or several in ROWS FROM. They are
// always lateral.
func (b *binder) fromFunctions(s *scope, n *ast.RangeFunction) (source, error) {
	defer s.level.enter(clause{name: "functions in FROM"})()
	var nodes []*ast.Node
	typed := false
	for _, function := range n.Functions {
		pair := function.GetList().GetItems()
		nodes = append(nodes, pair[0])
		typed = typed || len(pair) > 1 && len(pair[1].GetList().GetItems()) > 0
	}
	at := location(nodes[0])
	_, isRecord := recordFunctions[lastText(nodes[0].GetFuncCall().GetFuncname())]
	alone := len(nodes) == 1 && !n.Ordinality
	if typed || isRecord && !alone || !isRecord && len(n.Coldeflist) > 0 {
		return source{}, sqlerr.Unsupported("a column definition list in this place").At(at)
	}
	if err := b.countTable(at); err != nil {
		return source{}, err
	}
	as := &relation{}
	as.name, _ = b.outputName(nodes[0])
	alias := aliasOr(n.Alias, as.name)
	var r *result
	var err error
	switch call := nodes[0].GetFuncCall(); {
	case fileFormats[lastText(call.GetFuncname())] != "":
		if err = refuse(at, feature{!alone, as.name + " in ROWS FROM or WITH ORDINALITY"}); err == nil {
			r, err = b.fileFunction(s, as.name, call, alias)
		}
	case isRecord:
		r, err = b.jsonRecords(s, as.name, call, n.Coldeflist)
	case alone && !expr.IsSetFunction(as.name):
		as.scalar = true
		r, err = b.scalarInFrom(s, nodes[0], alias)
	default:
		r, err = b.setsInFrom(s, nodes, alias, n.Ordinality)
		as.scalar = err == nil && len(r.columns) == 1
	}
	if err != nil {
		return source{}, placed(err, at)
	}
	item, err := b.offer(s, r, as, n.Alias)
	return item, placed(err, at)
}

func (b *binder) scalarInFrom(s *scope, node *ast.Node, alias string) (*result, error) {
	e, err := b.typed(s, node)
	if err != nil {
		return nil, err
	}
	p := b.project(plan.OneRow())
	return &result{node: p.node, columns: []column{{name: alias, value: p.add(alias, e).Ref()}}}, nil
}

func (b *binder) setsInFrom(s *scope, nodes []*ast.Node, alias string, ordinality bool) (*result, error) {
	var calls []plan.SetCall
	for _, node := range nodes {
		more, err := b.setCalls(s, node)
		if err != nil {
			return nil, placed(err, location(node))
		}
		calls = append(calls, more...)
	}
	// A lone column that has only its function's name takes the alias.
	if name, _ := b.outputName(nodes[0]); len(calls) == 1 && len(calls[0].Outs) == 1 && calls[0].Outs[0].Name == name {
		calls[0].Outs[0].Name = alias
	}
	var columns []column
	define := func(out expr.Column) expr.Column {
		c := b.ids.Column(qualify(alias, out.Name), out.Type)
		columns = append(columns, column{name: out.Name, value: c.Ref()})
		return c
	}
	for _, call := range calls {
		for i, out := range call.Outs {
			call.Outs[i] = define(out)
		}
	}
	expand := b.expand(plan.OneRow(), calls)
	if ordinality {
		expand.Ordinality = define(expr.Column{Name: "ordinality", Type: bigintType})
	}
	return &result{node: expand, columns: columns}, nil
}

// setCalls binds one function of a FROM item. Its outputs have no ids yet.
func (b *binder) setCalls(s *scope, node *ast.Node) ([]plan.SetCall, error) {
	name, _ := b.outputName(node)
	resolve := func(function string, args ...*expr.Expr) (plan.SetCall, error) {
		call, outs, err := expr.ResolveSet(function, args, b.Env)
		if err != nil {
			return plan.SetCall{}, err
		}
		return plan.SetCall{Call: b.located(call, location(node)), Outs: slices.Clone(outs)}, nil
	}
	n := node.GetFuncCall()
	if n == nil || !expr.IsSetFunction(name) {
		// A scalar is the set of its one value.
		e, err := b.typed(s, node)
		if err != nil {
			return nil, err
		}
		if e, err = expr.MakeArray([]*expr.Expr{e}, b.Env); err != nil {
			return nil, err
		}
		call, err := resolve("unnest", e)
		if err == nil {
			call.Outs[0].Name = name
		}
		return []plan.SetCall{call}, err
	}
	if _, err := builtinName(n.Funcname); err != nil {
		return nil, err
	}
	args, err := b.exprs(s, n.Args...)
	if err != nil {
		return nil, err
	}
	if name == "unnest" && len(args) > 1 {
		return each(args, func(array *expr.Expr) (plan.SetCall, error) { return resolve(name, array) })
	}
	call, err := resolve(name, args...)
	return []plan.SetCall{call}, err
}
