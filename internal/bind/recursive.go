package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A workTable is what a recursive term reads under its CTE's name.
type workTable struct {
	id      expr.ColumnID
	columns []column
	scan    *plan.WorkScan // nil until it is read
}

func (c *cte) misplacedReference(where string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidRecursion, `recursive reference to query "%s" must not appear %s`, c.def.Ctename, where)
}

func (b *binder) readWorkTable(c *cte, alias string) (*result, error) {
	switch {
	case c.def.Ctequery.GetSelectStmt().Op != ast.SetOperation_SETOP_UNION:
		return nil, sqlerr.New(sqlerr.InvalidRecursion, `recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, c.def.Ctename)
	case c.work == nil:
		return nil, c.misplacedReference("within its non-recursive term")
	case c.work.scan != nil:
		return nil, c.misplacedReference("more than once")
	}
	scan := &plan.WorkScan{ID: c.work.id, Cols: b.qualifiedColumns(alias, c.work.columns)}
	c.work.scan = scan
	return &result{node: scan, columns: withColumns(c.work.columns, scan.Cols)}, nil
}

// recursiveUnion binds a UNION in WITH RECURSIVE, which need not read itself.
func (b *binder) recursiveUnion(c *cte, stmt *ast.SelectStmt) (*result, error) {
	defer func() { c.work = nil }()
	return b.with(c.scope, stmt.WithClause, func(s *scope) (*result, error) {
		seed, err := b.query(s, stmt.Larg)
		if err != nil {
			return nil, err
		}
		step, held, err := b.recursiveTerm(s, c, stmt, seed)
		if err != nil {
			return nil, err
		}
		if c.work.scan == nil {
			r, err := b.combine(stmt, seed, step)
			if err != nil || !hasTail(stmt) {
				return r, err
			}
			return b.sortResult(s, stmt, r)
		}
		if hasTail(stmt) {
			return nil, sqlerr.Unsupported("ORDER BY, LIMIT or OFFSET in a recursive query").At(int(c.def.Location))
		}
		if err := c.checkStep(step.node); err != nil {
			return nil, placed(err, int(c.def.Location))
		}
		if seed, err = b.convert(seed, held, expr.Assignment); err != nil {
			return nil, err
		}
		if step, err = b.convert(step, held, expr.Assignment); err != nil {
			return nil, err
		}
		node := &plan.Recursive{
			ID: c.work.id, Name: c.def.Ctename, Seed: seed.node, Step: step.node,
			Cols: b.freshColumns(seed.columns), Distinct: !stmt.All,
		}
		return &result{node: node, columns: withColumns(seed.columns, node.Cols)}, nil
	})
}

// recursiveTerm binds the step and returns the types in which rows are held. It
// starts with the seed's, and binds again each time that they must widen.
func (b *binder) recursiveTerm(s *scope, c *cte, stmt *ast.SelectStmt, seed *result) (*result, []types.Type, error) {
	columns, err := c.renamed(seed.columns)
	if err != nil {
		return nil, nil, err
	}
	held := make([]types.Type, len(columns))
	for tables := b.tables; ; b.tables = tables {
		c.work = &workTable{id: b.ids.Column(c.def.Ctename, bigintType).ID, columns: columns}
		step, err := b.query(s, stmt.Rarg)
		if err != nil || c.work.scan == nil {
			return step, nil, err
		}
		common, err := commonTypes(stmt, &result{columns: columns}, step)
		if err != nil {
			return nil, nil, err
		}
		widened := false
		for i := range columns {
			have := columns[i].value.Type
			if common[i].Name() != have.Name() {
				return nil, nil, sqlerr.New(sqlerr.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
					c.def.Ctename, i+1, have.Name(), common[i].Name()).
					WithHint("Cast the output of the non-recursive term to the correct type.").At(queryLocation(stmt.Larg, i))
			}
			if held[i] = widen(have, common[i]); held[i] != have {
				columns[i].value, widened = null(held[i]), true
			}
		}
		if !widened {
			return step, held, nil
		}
	}
}

// widen returns have if it holds the values of need. Otherwise it drops the
// modifier that is too tight, so that a type widens at most twice.
func widen(have, need types.Type) types.Type {
	switch {
	case have == need || have == types.AnyNumeric():
		return have
	case have.ID == types.Array:
		return types.ArrayOf(widen(have.Element(), need.Element()))
	case have.ID != types.Numeric:
		return types.Of(have.ID)
	case have.Loose || need.Loose || need.Scale > have.Scale:
		return types.AnyNumeric()
	}
	return types.Decimal(types.MaxPrecision, int(have.Scale))
}

// checkStep refuses a step that reads the work table in a place where more rows
// in could mean fewer rows out.
func (c *cte) checkStep(node plan.Node) error {
	if node == plan.Node(c.work.scan) {
		return nil
	}
	side := slices.IndexFunc(node.Inputs(), func(input *plan.Node) bool { return contains(*input, c.work.scan) })
	switch n := node.(type) {
	case *plan.SharedScan:
		return sqlerr.Unsupported("reading a recursive query through another WITH query that is shared")
	case *plan.Aggregate:
		if len(n.Calls) > 0 {
			return sqlerr.New(sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
		}
	case *plan.Join:
		if side == 0 && n.Kind.PadsLeft() || side == 1 && n.Kind.PadsRight() {
			return c.misplacedReference("within an outer join")
		}
		if side == 1 && n.Kind == plan.AntiJoin {
			return c.misplacedReference("within EXCEPT")
		}
	}
	if side < 0 {
		return c.misplacedReference("within a subquery")
	}
	return c.checkStep(*node.Inputs()[side])
}

func contains(root, node plan.Node) bool {
	var w walker
	w.plan(root)
	return w.seen[node]
}
