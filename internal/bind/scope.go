package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A level is one SELECT or VALUES while it is bound. It collects the calls that
// need a plan node of their own, for which expressions hold only a column.
type level struct {
	clause     clause
	relations  []*relation // all so far, visible or not
	grouping   grouping
	windowDefs map[string]*ast.WindowDef
	windows    []*window
	sets       []*setCall
	outputs    []column // see outputNamed
}

// A clause is the part of a statement being bound, and what it may call.
type clause struct {
	name                      string
	aggregates, windows, sets bool
}

// A scope is the names that an expression sees before those of outer.
type scope struct {
	outer     *scope
	level     *level // nil in the scope of a WITH
	relations []*relation
	ctes      []*cte
}

func newLevel(outer *scope, clauseName string) *scope {
	return &scope{outer: outer, level: &level{clause: clause{name: clauseName}}}
}

// seeing returns a scope of the same level that sees other relations.
func (s *scope) seeing(relations []*relation) *scope {
	return &scope{outer: s.outer, level: s.level, relations: relations}
}

// A relation is a FROM item as names see it.
type relation struct {
	level   *level
	name    string // empty for an unnamed subquery or join
	hidden  string // the name that an alias has replaced
	schema  string // of a table or view with no alias
	path    string // of a file with no alias, which names it too
	columns []column
	// qualifiedOnly is set once a join offers the columns in its stead.
	qualifiedOnly bool
	// barred is set while the other side of a right or full join is bound.
	barred bool
	// scalar marks a function of one column, for which its name also stands.
	scalar bool
	// padded is the input of the innermost outer join that may make it all NULL.
	padded  *plan.Node
	present *expr.Expr // see presence
}

// A column is a named value: of a relation, or of a query's result.
type column struct {
	name     string
	value    *expr.Expr
	fromFile bool
	// declared says that the type's modifiers were written, not worked out.
	declared bool
	// literal is the untyped literal that a result's text column came from, which
	// a set operation or INSERT may yet read as another type.
	literal *expr.Expr
	watch   *watch // nil unless its use is to be noted
	// See nameTime.
	isTime     bool
	formerName string
}

// matchName returns the positions of the columns that a name means. Those that
// a file named also match in another case, unless some column matches exactly.
func matchName(columns []column, name string) []int {
	var exact, folded []int
	for i := range columns {
		if c := &columns[i]; c.name == name {
			exact = append(exact, i)
		} else if c.foldsTo(name) || c.formerName == name && name != "" {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// foldsTo reports whether a name that could have been unquoted means c, case aside.
func (c *column) foldsTo(name string) bool {
	return c.fromFile && strings.EqualFold(c.name, name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r >= 'A' && r <= 'Z' })
}

func columnNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// visibleColumns returns what * means among some relations.
func visibleColumns(relations []*relation) []column {
	var columns []column
	for _, r := range relations {
		if !r.qualifiedOnly {
			columns = append(columns, r.columns...)
		}
	}
	return columns
}

// findHere looks for an unqualified name in s alone. The column is nil if absent.
func (s *scope) findHere(name string) (*column, error) {
	var found *column
	var owner *relation
	ambiguous := false
	for _, r := range s.relations {
		if r.qualifiedOnly {
			continue
		}
		for _, i := range matchName(r.columns, name) {
			c := &r.columns[i]
			if found == nil || c.name == name && found.name != name {
				found, owner, ambiguous = c, r, false
			} else if c.name == name || found.name != name {
				ambiguous = true
			}
		}
	}
	switch {
	case ambiguous:
		return nil, ambiguousColumn(name)
	case found != nil && owner.barred:
		return nil, barredRelation(owner)
	case found != nil:
		use(*found)
	}
	return found, nil
}

// findColumn looks for an unqualified name. The column is nil if absent.
func (s *scope) findColumn(name string) (*column, error) {
	for ; s != nil; s = s.outer {
		if c, err := s.findHere(name); c != nil || err != nil {
			return c, err
		}
	}
	return nil, nil
}

// findRelation looks for a FROM item. It is nil if absent.
func (s *scope) findRelation(schema, name string) (*relation, error) {
	for ; s != nil; s = s.outer {
		var found *relation
		for _, r := range s.relations {
			if r.name != name && r.path != name || schema != "" && r.schema != schema {
				continue
			}
			if found != nil {
				return nil, sqlerr.New(sqlerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name)
			}
			found = r
		}
		if found != nil && found.barred {
			return nil, barredRelation(found)
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, nil
}

// qualifier resolves the names before the last dot of a column reference.
func (s *scope) qualifier(fields []*ast.Node) (*relation, error) {
	if len(fields) == 3 && lastText(fields[:1]) == expr.DatabaseName {
		fields = fields[1:]
	}
	var schema string
	switch len(fields) {
	case 1:
	case 2:
		schema = catalog.CanonicalSchema(lastText(fields[:1]))
	default:
		return nil, sqlerr.Unsupported("a reference to another database")
	}
	name := lastText(fields)
	r, err := s.findRelation(schema, name)
	if r == nil && err == nil {
		return nil, s.unknownRelation(name)
	}
	return r, err
}

// resolve returns the column that a reference without a star names.
func (s *scope) resolve(ref *ast.ColumnRef) (*column, error) {
	name := lastText(ref.Fields)
	if len(ref.Fields) == 1 {
		if c, err := s.findColumn(name); c != nil || err != nil {
			return c, err
		}
		r, err := s.findRelation("", name)
		switch {
		case err != nil:
			return nil, err
		case r == nil:
			return nil, s.unknownColumn(name)
		case !r.scalar:
			return nil, wholeRowValue()
		}
		return &column{name: name, value: r.columns[0].value}, nil
	}
	r, err := s.qualifier(ref.Fields[:len(ref.Fields)-1])
	if err != nil {
		return nil, err
	}
	switch found := matchName(r.columns, name); len(found) {
	case 0:
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %s.%s does not exist", r.name, name).Suggest(name, columnNames(r.columns))
	case 1:
		return &r.columns[found[0]], nil
	}
	return nil, ambiguousColumn(name)
}

func (s *scope) unknownColumn(name string) error {
	err := sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, name)
	var candidates []string
	for ; s != nil; s = s.outer {
		if s.level == nil {
			continue
		}
		for _, r := range s.level.relations {
			if r.name != "" && matchName(r.columns, name) != nil {
				return err.WithDetail(`There is a column named "%s" in table "%s", but it cannot be referenced from this part of the query.`, name, r.name)
			}
		}
		candidates = append(candidates, columnNames(visibleColumns(s.relations))...)
	}
	return err.Suggest(name, candidates)
}

func (s *scope) unknownRelation(name string) error {
	var candidates []string
	for ; s != nil; s = s.outer {
		if s.level == nil {
			continue
		}
		for _, r := range s.level.relations {
			if r.name == name {
				return sqlerr.New(sqlerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name).
					WithDetail(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name)
			}
			if r.hidden == name {
				return sqlerr.New(sqlerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name).
					WithHint(`Perhaps you meant to reference the table alias "%s".`, r.name)
			}
			candidates = append(candidates, r.name)
		}
	}
	return sqlerr.New(sqlerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name).Suggest(name, candidates)
}

func ambiguousColumn(name string) error {
	return sqlerr.New(sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

func barredRelation(r *relation) error {
	return sqlerr.New(sqlerr.InvalidColumnReference, `invalid reference to FROM-clause entry for table "%s"`, r.name).
		WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
}
