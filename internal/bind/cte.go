package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A cte is one query of a WITH.
type cte struct {
	def       *ast.CommonTableExpr
	scope     *scope // what its query sees
	recursive bool   // its WITH is RECURSIVE, so it may read itself
	binding   bool
	result    *result // nil until it is bound
	shared    *plan.Shared
	// readers holds a Project over a SharedScan for each place that reads it.
	readers []*plan.Project
	work    *workTable // set while a recursive term is bound
}

// with binds a WITH clause, which may be nil, around a body.
func (b *binder) with(outer *scope, clause *ast.WithClause, body func(*scope) (*result, error)) (*result, error) {
	if clause == nil {
		return body(outer)
	}
	s := &scope{outer: outer}
	for _, node := range clause.Ctes {
		def := node.GetCommonTableExpr()
		at := int(def.Location)
		if err := refuse(at, feature{def.SearchClause != nil, "SEARCH"}, feature{def.CycleClause != nil, "CYCLE"},
			feature{def.Ctequery.GetSelectStmt() == nil, "a data-modifying statement in WITH"}); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(s.ctes, func(c *cte) bool { return c.def.Ctename == def.Ctename }) {
			return nil, sqlerr.New(sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, def.Ctename).At(at)
		}
		c := &cte{def: def, scope: s, recursive: clause.Recursive}
		if !c.recursive {
			c.scope = &scope{outer: outer, ctes: s.ctes} // only those before it
		}
		s.ctes = append(s.ctes, c)
	}
	for _, c := range s.ctes {
		if err := b.define(c); err != nil {
			return nil, err
		}
	}
	r, err := body(s)
	for _, c := range s.ctes {
		c.inlineIfReadOnce()
	}
	return r, err
}

func (s *scope) findCTE(name string) *cte {
	for ; s != nil; s = s.outer {
		for _, c := range s.ctes {
			if c.def.Ctename == name {
				return c
			}
		}
	}
	return nil
}

// define binds a CTE, unless an earlier one has read it and so done that.
func (b *binder) define(c *cte) (err error) {
	if c.result != nil {
		return nil
	}
	if c.result, err = b.cteQuery(c); err == nil {
		c.shared = &plan.Shared{Name: c.def.Ctename, Plan: c.result.node, Optional: c.def.Ctematerialized != ast.CTEMaterialize_CTEMaterializeAlways}
	}
	return err
}

func (b *binder) cteQuery(c *cte) (*result, error) {
	c.binding = true
	defer func() { c.binding = false }()
	stmt := c.def.Ctequery.GetSelectStmt()
	var r *result
	var err error
	if c.recursive && stmt.Op == ast.SetOperation_SETOP_UNION {
		r, err = b.recursiveUnion(c, stmt)
	} else {
		r, err = b.query(c.scope, stmt)
	}
	if err != nil {
		return nil, err
	}
	columns, err := c.renamed(r.columns)
	return &result{node: r.node, columns: columns}, err
}

func (c *cte) renamed(columns []column) ([]column, error) {
	columns, err := rename(columns, texts(c.def.Aliascolnames), "WITH query", c.def.Ctename)
	return columns, placed(err, int(c.def.Location))
}

// readCTE returns the rows of a CTE for one FROM item.
func (b *binder) readCTE(c *cte, alias string) (*result, error) {
	if c.binding {
		return b.readWorkTable(c, alias)
	}
	if err := b.define(c); err != nil {
		return nil, err
	}
	if c.def.Ctematerialized == ast.CTEMaterialize_CTEMaterializeNever && !isVolatile(c.result.node) {
		return b.cteQuery(c)
	}
	scan := &plan.SharedScan{Shared: c.shared, Cols: b.qualifiedColumns(alias, c.result.columns)}
	for i := range scan.Cols {
		scan.Fields = append(scan.Fields, i)
	}
	reader := plan.Pick(scan, scan.Cols)
	c.readers = append(c.readers, reader)
	return &result{node: reader, columns: withColumns(c.result.columns, scan.Cols)}, nil
}

// inlineIfReadOnce puts the CTE's plan in the place of its only SharedScan. A
// volatile one stays shared, as that place may be read many times.
func (c *cte) inlineIfReadOnce() {
	if len(c.readers) != 1 || c.def.Ctematerialized == ast.CTEMaterialize_CTEMaterializeAlways || isVolatile(c.result.node) {
		return
	}
	reader, columns := c.readers[0], c.result.node.Columns()
	scan := reader.Input.(*plan.SharedScan)
	reader.Input, reader.Exprs = c.result.node, slices.Clone(reader.Exprs)
	for i, e := range reader.Exprs {
		reader.Exprs[i] = columns[scan.Fields[plan.Position(scan.Cols, e.Column)]].Ref()
	}
}

// qualifiedColumns is freshColumns, with names for a FROM item.
func (b *binder) qualifiedColumns(alias string, columns []column) []expr.Column {
	fresh := b.freshColumns(columns)
	for i := range fresh {
		fresh[i].Name = qualify(alias, fresh[i].Name)
	}
	return fresh
}
