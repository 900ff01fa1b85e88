// Package parse owns the way from SQL text to a parse tree: splitting a script
// into statements, the limits on their size, and the few spellings that Tenon
// adds to PostgreSQL's grammar.
package parse

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// Limits bounds a statement, before any work is spent on it.
type Limits struct {
	StatementBytes int
	Nesting        int // of brackets and CASE
}

// DefaultLimits returns the limits of a new session.
func DefaultLimits() Limits { return Limits{StatementBytes: 64 << 20, Nesting: 1000} }

// TreeDepth is how deep a parse tree may be. A chain of operators deepens the
// tree without any bracket.
func (l Limits) TreeDepth() int { return 4 * l.Nesting }

// TooDeep returns the error for a statement that passes Nesting or TreeDepth.
func (l Limits) TooDeep() *sqlerr.Error {
	return sqlerr.New(sqlerr.StatementTooComplex, "statement is nested too deeply: max_nesting is %d", l.Nesting)
}

// CheckSize returns an error if a statement of n bytes is too long.
func (l Limits) CheckSize(n int) error {
	if n <= l.StatementBytes {
		return nil
	}
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "statement is too long: max_statement_bytes is %d", l.StatementBytes)
}

// Statement parses one statement. The tree is nil if the text holds none. Its
// locations, and the position of an error, are byte offsets in sql.
func Statement(sql string, limits Limits) (*ast.Node, error) {
	if err := limits.CheckSize(len(sql)); err != nil {
		return nil, err
	}
	if err := checkEncoding(sql); err != nil {
		return nil, err
	}
	pass := tokenPass{sql: sql, limits: limits}
	if err := pass.run(); err != nil {
		return nil, err
	}
	if pass.edited != nil {
		sql = string(pass.edited)
	}
	tree, err := parser.ParseToTree(sql)
	switch {
	case err != nil:
		return nil, syntaxError(sql, err)
	case len(tree.Stmts) == 0:
		return nil, nil
	case len(tree.Stmts) > 1:
		return nil, sqlerr.New(sqlerr.SyntaxError, "only one statement may be given here").At(int(tree.Stmts[1].StmtLocation))
	}
	root := tree.Stmts[0].Stmt
	pass.restoreTable(root)
	if err := pass.restorePhoenix(root); err != nil {
		return nil, err
	}
	if err := restoreAsOf(root, pass.asOfs); err != nil {
		return nil, err
	}
	return root, restorePaths(root, pass.paths, limits)
}

func checkEncoding(sql string) error {
	if utf8.ValidString(sql) && !strings.Contains(sql, "\x00") {
		return nil
	}
	at := 0
	for {
		r, n := utf8.DecodeRuneInString(sql[at:])
		if r == 0 || r == utf8.RuneError && n == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, sql[at]).At(at)
		}
		at += n
	}
}

// syntaxError turns the parser's count of characters into a byte offset.
func syntaxError(sql string, cause error) error {
	err := sqlerr.New(sqlerr.SyntaxError, "%s", cause)
	// The parser gives no SQLSTATE, and these of its errors have another.
	switch {
	case strings.HasPrefix(err.Message, "frame "):
		err.Code = sqlerr.WindowingError
	case strings.HasPrefix(err.Message, "precision for type float"):
		err.Code = sqlerr.InvalidParameterValue
	case strings.EqualFold(err.Message, `syntax error at or near "describe"`):
		err.Hint = `To list a table's columns, read information_schema.columns, or type \d and its name in a shell.`
	case err.Message == `syntax error at or near "\"`:
		err.Hint = `A command such as \dt is not SQL. Type it at the prompt, or give it alone with -c.`
	}
	var placed *parser.Error
	if !errors.As(cause, &placed) || placed.Cursorpos == 0 {
		return err
	}
	characters := 0
	for offset := range sql {
		if characters++; characters == placed.Cursorpos {
			return err.At(offset)
		}
	}
	return err.At(len(sql))
}

// restorePaths gives back the table names that the token pass hid.
func restorePaths(root *ast.Node, paths map[int32]string, limits Limits) error {
	if len(paths) == 0 {
		return nil
	}
	return protorange.Range(root.ProtoReflect(), func(path protopath.Values) error {
		const stepsPerLevel = 4 // a list, its element, a Node and what that holds
		if path.Len() > stepsPerLevel*limits.TreeDepth() {
			return limits.TooDeep()
		}
		message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !ok {
			return nil
		}
		if table, ok := message.Interface().(*ast.RangeVar); ok && table.Schemaname == "" {
			if name, hidden := paths[table.Location]; hidden {
				table.Relname = name
			}
		}
		return nil
	})
}

// ConstantText returns a number or a string, as SET reads it.
func ConstantText(c *ast.A_Const) string {
	if c.GetIval() != nil {
		return strconv.Itoa(int(c.GetIval().Ival))
	}
	return c.GetSval().GetSval() + c.GetFval().GetFval()
}
