package parse

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// Tenon adds two things to the definition of a table. The token pass blanks them
// out, and they are put into the tree afterwards: OR REPLACE as an option, and each
// DESC column of a primary key as an IndexElem in the place of its name.

// orReplace is longer than any name that a statement can give an option.
var orReplace = "or replace" + strings.Repeat(" ", MaxNameBytes)

// OrReplace reports whether the options of a CREATE TABLE hold its OR REPLACE, and returns the others.
func OrReplace(options []*ast.Node) (bool, []*ast.Node) {
	if len(options) > 0 && options[0].GetDefElem().GetDefname() == orReplace {
		return true, options[1:]
	}
	return false, options
}

// A key is a PRIMARY KEY with a list of columns.
type key struct {
	start, list int // the offsets of PRIMARY and of the bracket
	column      int // the one being read
	descending  []int
}

func (p *tokenPass) blank(t token) { p.respell(t.start, strings.Repeat(" ", len(t.text))) }

func (p *tokenPass) next(t token) token { return scanToken(p.sql, t.end()) }

func (p *tokenPass) noteCreate(create token) {
	or := p.next(create)
	replace, object := p.next(or), or
	replaces := or.is("or") && replace.is("replace")
	if replaces {
		object = p.next(replace)
	}
	for object.isAny("temp", "temporary", "local", "global", "unlogged") {
		object = p.next(object)
	}
	if p.creates = object.is("table"); p.creates && replaces {
		p.blank(or)
		p.blank(replace)
		p.replaces = true
	}
}

func (p *tokenPass) noteKey(primary token) {
	word := p.next(primary)
	if list := p.next(word); word.is("key") && list.is("(") {
		p.keys = append(p.keys, key{start: primary.start, list: list.start})
	}
}

func (p *tokenPass) opensKey(bracket token) bool {
	return len(p.keys) > 0 && p.keys[len(p.keys)-1].list == bracket.start
}

func (p *tokenPass) hideDirection(t token) {
	if p.previous.isAny("(", ",", "asc", "desc") {
		return // a syntax error
	}
	p.blank(t)
	if k := &p.keys[len(p.keys)-1]; t.is("desc") {
		k.descending = append(k.descending, k.column)
	}
}

// restoreTable puts into a statement's tree what the pass hid of a table's definition.
func (p *tokenPass) restoreTable(root *ast.Node) {
	var options *[]*ast.Node
	switch n := root.Node.(type) {
	case *ast.Node_ExplainStmt:
		p.restoreTable(n.ExplainStmt.Query)
	case *ast.Node_CreateTableAsStmt:
		options = &n.CreateTableAsStmt.Into.Options
	case *ast.Node_CreateStmt:
		options = &n.CreateStmt.Options
		for _, element := range n.CreateStmt.TableElts {
			p.restoreDirections(element.GetConstraint())
		}
	case *ast.Node_AlterTableStmt:
		for _, command := range n.AlterTableStmt.Cmds {
			p.restoreDirections(command.GetAlterTableCmd().GetDef().GetConstraint())
		}
	}
	if p.replaces && options != nil {
		*options = slices.Insert(*options, 0, &ast.Node{Node: &ast.Node_DefElem{DefElem: &ast.DefElem{Defname: orReplace}}})
	}
}

func (p *tokenPass) restoreDirections(c *ast.Constraint) {
	if c.GetContype() != ast.ConstrType_CONSTR_PRIMARY || len(c.Keys) == 0 {
		return
	}
	at := slices.IndexFunc(p.keys, func(k key) bool { return k.start >= int(c.Location) })
	if at < 0 {
		return
	}
	for _, column := range p.keys[at].descending {
		c.Keys[column] = descending(c.Keys[column].GetString_().GetSval())
	}
}

func descending(column string) *ast.Node {
	return &ast.Node{Node: &ast.Node_IndexElem{IndexElem: &ast.IndexElem{Name: column, Ordering: ast.SortByDir_SORTBY_DESC}}}
}
