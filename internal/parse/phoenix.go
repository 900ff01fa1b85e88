package parse

import (
	"slices"
	"unicode"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// Apache Phoenix's spellings: UPSERT INTO, a direction on a column's definition, and
// no comma before a table's primary key.

// upsertLocation marks the ON CONFLICT that stands for UPSERT, as no text has it.
const upsertLocation = -2

// IsUpsert reports whether an INSERT was written as UPSERT.
func IsUpsert(n *ast.InsertStmt) bool { return n.OnConflictClause.GetLocation() == upsertLocation }

func (p *tokenPass) hideUpsert(t token) {
	if len(p.brackets) == 1 && p.next(t).is("into") && (p.previous.kind == endToken || p.previous.isAny(")", "explain", "analyze", "as")) {
		p.respell(t.start, "INSERT")
		p.upserts = true
	}
}

// inColumnList reports whether the pass is among the columns of a CREATE TABLE.
func (p *tokenPass) inColumnList() bool {
	return p.creates && len(p.brackets) == 2 && !p.sawAs
}

func (p *tokenPass) hideColumnDirection(t token) {
	if !p.previous.isAny("(", ",", "asc", "desc") { // else a syntax error
		p.blank(t)
		p.directions = append(p.directions, t)
	}
}

// addMissingComma puts one before CONSTRAINT name PRIMARY KEY (, in place of a space.
func (p *tokenPass) addMissingComma(constraint token) {
	primary := p.next(p.next(constraint))
	if gap := p.previous.end(); primary.is("primary") && p.next(p.next(primary)).is("(") && !p.previous.isAny("(", ",") && unicode.IsSpace(rune(p.sql[gap])) {
		p.respell(gap, ",")
	}
}

func (p *tokenPass) restorePhoenix(root *ast.Node) error {
	if explained := root.GetExplainStmt(); explained != nil {
		root = explained.Query
	} else if prepared := root.GetPrepareStmt(); prepared != nil {
		root = prepared.Query
	}
	if n := root.GetInsertStmt(); p.upserts && n != nil {
		if c := n.OnConflictClause; c != nil {
			return sqlerr.New(sqlerr.SyntaxError, "UPSERT cannot have ON CONFLICT").At(int(c.Location))
		}
		n.OnConflictClause = &ast.OnConflictClause{Location: upsertLocation}
	}
	for _, direction := range p.directions {
		if !directKey(root.GetCreateStmt().GetTableElts(), direction) {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "only a column of the primary key can have a direction").At(direction.start)
		}
	}
	return nil
}

// directKey gives the primary key the direction that was written on one of its columns.
func directKey(elements []*ast.Node, direction token) bool {
	var column *ast.ColumnDef
	var key *ast.Constraint
	isPrimary := func(n *ast.Node) bool { return n.GetConstraint().GetContype() == ast.ConstrType_CONSTR_PRIMARY }
	for _, element := range elements {
		if def := element.GetColumnDef(); def != nil && int(def.Location) < direction.start {
			column = def
		} else if c := element.GetConstraint(); c != nil && int(c.Location) < direction.start {
			column = nil
		}
		if isPrimary(element) {
			key = element.GetConstraint()
		}
	}
	if column == nil {
		return false
	}
	name := &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: column.Colname}}}
	if at := slices.IndexFunc(column.Constraints, isPrimary); at >= 0 {
		key = column.Constraints[at].GetConstraint()
		key.Keys = []*ast.Node{name}
	}
	at := slices.IndexFunc(key.GetKeys(), func(n *ast.Node) bool {
		return n.GetString_().GetSval()+n.GetIndexElem().GetName() == column.Colname
	})
	if at >= 0 && direction.is("desc") {
		key.Keys[at] = descending(column.Colname)
	}
	return at >= 0
}
