package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// serialTypes holds the type of each kind of serial column.
var serialTypes = map[string]types.ID{
	"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4, "bigserial": types.Int8, "serial8": types.Int8,
}

// addColumn appends a column, and returns those of its constraints that are keys.
func (b *binder) addColumn(d *draft, def *ast.ColumnDef) ([]constraint, error) {
	at := int(def.Location)
	c, err := b.typedColumn(def)
	if err != nil {
		return nil, err
	}
	if d.Schema == catalog.Lookups {
		c = catalog.Column{Name: c.Name, Type: textType, Identity: c.Identity}
	}
	var keys []constraint
	var nullable bool
	var defaults []*ast.Node
	generators := 0
	if c.Identity != nil {
		generators++
	}
	for _, node := range def.Constraints {
		switch n := node.GetConstraint(); n.Contype {
		case ast.ConstrType_CONSTR_NOTNULL:
			c.NotNull = true
		case ast.ConstrType_CONSTR_NULL:
			nullable = true
		case ast.ConstrType_CONSTR_DEFAULT:
			defaults = append(defaults, n.RawExpr)
		case ast.ConstrType_CONSTR_IDENTITY:
			generators++
			c.Identity, err = b.identity(n)
		case ast.ConstrType_CONSTR_PRIMARY, ast.ConstrType_CONSTR_UNIQUE, ast.ConstrType_CONSTR_FOREIGN:
			keys = append(keys, constraint{n, c.Name})
		case ast.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, ast.ConstrType_CONSTR_ATTR_IMMEDIATE:
		case ast.ConstrType_CONSTR_ATTR_DEFERRABLE, ast.ConstrType_CONSTR_ATTR_DEFERRED, ast.ConstrType_CONSTR_ATTR_NOT_ENFORCED:
			if len(keys) == 0 || keys[len(keys)-1].Contype != ast.ConstrType_CONSTR_FOREIGN {
				err = unsupportedConstraint(n)
			}
		default:
			err = unsupportedConstraint(n)
		}
		if err != nil {
			return nil, err
		}
	}
	c.NotNull = c.NotNull || c.Identity != nil
	switch {
	case c.NotNull && nullable:
		err = sqlerr.New(sqlerr.SyntaxError, `conflicting NULL/NOT NULL declarations for column "%s"`, c.Name)
	case generators+len(defaults) > 1:
		err = sqlerr.New(sqlerr.SyntaxError, `more than one default or identity specified for column "%s"`, c.Name)
	case c.Identity != nil && !slices.Contains([]types.ID{types.Int2, types.Int4, types.Int8}, c.Type.ID):
		err = sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	case defaults != nil:
		c.Default, err = b.defaultText(c, defaults[0])
	}
	d.Columns, d.fromFile = append(d.Columns, c), append(d.fromFile, false)
	return keys, placed(err, at)
}

// typedColumn reads the name and type of a column.
func (b *binder) typedColumn(def *ast.ColumnDef) (catalog.Column, error) {
	c := catalog.Column{Name: def.Colname}
	err := refuse(int(def.Location), feature{def.Compression != "", "COMPRESSION"}, feature{def.StorageName != "", "STORAGE"}, feature{len(def.Fdwoptions) > 0, "OPTIONS"})
	if err == nil && def.CollClause != nil {
		err = checkCollation(def.CollClause)
	}
	if err != nil {
		return c, err
	}
	n := def.TypeName
	if id, serial := serialTypes[strings.Join(texts(n.Names), ".")]; serial && len(n.ArrayBounds)+len(n.Typmods) == 0 {
		c.Type, c.Identity = types.Of(id), &catalog.Identity{Counter: b.NewID(), Start: 1, Step: 1}
		return c, nil
	}
	t, err := typeOf(n)
	c.Type, c.Resolution, c.Elastic = t.Type, t.resolution, t.HasScale() && len(n.Typmods) == 0
	return c, err
}

func (b *binder) identity(n *ast.Constraint) (*catalog.Identity, error) {
	given := map[string]int64{}
	for _, option := range options(n.Options) {
		at := option.Position - 1
		if option.Name != "start" && option.Name != "increment" {
			return nil, sqlerr.Unsupported("identity option %s", strings.ToUpper(option.Name)).At(at)
		}
		if _, repeated := given[option.Name]; repeated {
			return nil, sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(at)
		}
		value, err := types.Parse(bigintType, option.Values[0], b.Env.Zone)
		if err != nil {
			return nil, placed(err, at)
		}
		given[option.Name] = value.Int
	}
	step, ok := given["increment"]
	if !ok {
		step = 1
	}
	direction := int64(cmp.Compare(step, 0))
	start, ok := given["start"]
	if !ok {
		start = direction
	}
	switch {
	case step == 0:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INCREMENT must not be zero").At(int(n.Location))
	case cmp.Compare(start, 0) != int(direction):
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "START value (%d) must have the sign of INCREMENT (%d)", start, step).At(int(n.Location))
	}
	return &catalog.Identity{Counter: b.NewID(), Start: start, Step: step, Always: n.GeneratedWhen == "a"}, nil
}

// defaultPrefix makes a stored default a query.
const defaultPrefix = "SELECT "

// defaultText checks a column's default, and returns it as SQL.
func (b *binder) defaultText(c catalog.Column, node *ast.Node) (string, error) {
	e, err := b.expr(newLevel(nil, "DEFAULT expressions"), node)
	switch {
	case hasCode(err, sqlerr.UndefinedColumn) || hasCode(err, sqlerr.UndefinedTable):
		return "", sqlerr.New(sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression").At(sqlerr.From(err).Position - 1)
	case err != nil:
		return "", err
	case e.HasSubquery():
		return "", sqlerr.New(sqlerr.FeatureNotSupported, "cannot use subquery in DEFAULT expression").At(e.Start())
	}
	if c.Elastic {
		c.Type = b.holding(c.Type, nil, e)
	}
	if _, err := b.assigned(c.Name, c.Type, e); err != nil {
		return "", err
	}
	sql, err := catalog.SQL(&ast.SelectStmt{
		TargetList:  []*ast.Node{{Node: &ast.Node_ResTarget{ResTarget: &ast.ResTarget{Val: node}}}},
		LimitOption: ast.LimitOption_LIMIT_OPTION_DEFAULT, Op: ast.SetOperation_SETOP_NONE,
	})
	return strings.TrimPrefix(sql, defaultPrefix), err
}

// defaultOf returns the value, not yet cast, of a column that is given none.
func (b *binder) defaultOf(c catalog.Column) (*expr.Expr, error) {
	if id := c.Identity; id != nil {
		steps, err := expr.Operator("*", expr.NextCount(id.Counter), expr.Bigint(id.Step), b.Env)
		if err != nil {
			return nil, err
		}
		return expr.Operator("+", steps, expr.Bigint(id.Start), b.Env)
	}
	if c.Default == "" {
		return null(types.Of(types.Unknown)), nil
	}
	query, err := catalog.ParseQuery(defaultPrefix + c.Default)
	if err != nil {
		return nil, err
	}
	b.inDefault = true
	defer func() { b.inDefault = false }()
	e, err := b.expr(newLevel(nil, "DEFAULT expressions"), query.TargetList[0].GetResTarget().Val)
	return e, unplaced(err)
}
