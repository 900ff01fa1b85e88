package bind

import (
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func wholeRowValue() error {
	return sqlerr.Unsupported("a whole row as a value").WithHint("Name its columns, or use to_json on it.")
}

// wholeRow returns the relation that a node names as t or t.*, or nil.
func (s *scope) wholeRow(node *ast.Node) *relation {
	ref := node.GetColumnRef()
	if ref == nil {
		return nil
	}
	fields := ref.Fields
	if isStar(ref) {
		fields = fields[:len(fields)-1]
	} else if c, err := s.findColumn(lastText(fields)); len(fields) > 1 || c != nil || err != nil {
		return nil
	}
	r, err := s.qualifier(fields)
	if err != nil || r.scalar {
		return nil
	}
	use(r.columns...)
	return r
}

// rowOrRelation is row, but it also takes a whole row for its columns.
func (b *binder) rowOrRelation(s *scope, node *ast.Node) ([]*expr.Expr, error) {
	if r := s.wholeRow(node); r != nil {
		return values(r.columns), nil
	}
	return b.row(s, node)
}

// presence returns a value that is true, or NULL where an outer join has padded
// the relation. Its own columns cannot tell, as all of them may be NULL anyway.
func (b *binder) presence(r *relation) *expr.Expr {
	if r.padded == nil {
		return expr.True
	}
	if r.present == nil {
		p := b.extend(*r.padded)
		c := p.add(r.name+".*", expr.True)
		*r.padded, r.present = p.node, c.Ref()
		b.origins[c.ID] = origin{level: r.level}
	}
	return r.present
}

// A rowValue is a row constructor or a relation's whole row.
type rowValue struct {
	present *expr.Expr
	names   []string
	fields  []*expr.Expr
}

// rowValueOr binds a node. If it is a row, standIn makes the value to use.
func (b *binder) rowValueOr(s *scope, node *ast.Node, standIn func(rowValue) (*expr.Expr, error)) (*expr.Expr, error) {
	row := rowValue{present: expr.True}
	if r := s.wholeRow(node); r != nil {
		row = rowValue{b.presence(r), columnNames(r.columns), values(r.columns)}
	} else if node.GetRowExpr() != nil {
		fields, err := b.row(s, node)
		if err != nil {
			return nil, err
		}
		for i, field := range fields {
			row.names, row.fields = append(row.names, "f"+strconv.Itoa(i+1)), append(row.fields, asText(field))
		}
	} else {
		return b.expr(s, node)
	}
	e, err := standIn(row)
	return b.located(e, location(node)), err
}

func (r rowValue) json() (*expr.Expr, error) {
	return expr.RowAsJSON(r.present, r.names, r.fields), nil
}

func (r rowValue) text() (*expr.Expr, error) { return expr.RowAsText(r.present, r.fields), nil }

func (r rowValue) key() (*expr.Expr, error) {
	return expr.RowKey(r.present, r.fields), checkComparable("ordering", r.fields...)
}

// sortValue binds a value that only orders or partitions rows, and so may be a row.
func (b *binder) sortValue(s *scope, node *ast.Node) (*expr.Expr, error) {
	e, err := b.rowValueOr(s, node, rowValue.key)
	if err != nil {
		return nil, err
	}
	return asText(e), nil
}
