package parse

import (
	"slices"
	"strconv"
	"strings"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A DruidStatement is a statement in Druid's spelling: its names are never folded,
// its parameters are question marks, and NULL sorts lowest.
type DruidStatement struct {
	// Tree is nil if the text holds no statement.
	Tree       *ast.Node
	Parameters int

	respelled []byte
	shifts    []shift
	long      []string // the names that the parser would cut
}

// A shift says that offsets in the respelled text, from at on, are so much too great.
type shift struct{ at, by int }

// longName starts the stand-in of a long name, which its number follows.
const longName = "\x01long name "

// Druid parses one statement. Positions in its tree, and in errors, are those of a
// respelled text: see Offset. It returns a statement even with an error.
func Druid(sql string, limits Limits) (d *DruidStatement, err error) {
	d = new(DruidStatement)
	if err := limits.CheckSize(len(sql)); err != nil {
		return d, err
	}
	d.respell(sql)
	limits.StatementBytes = len(d.respelled)
	text := string(d.respelled)
	if d.Tree, err = Statement(text, limits); err != nil || d.Tree == nil {
		return d, err
	}
	const messagesPerLevel = 3
	if !d.restore(text, d.Tree.ProtoReflect(), messagesPerLevel*limits.TreeDepth()) {
		return d, limits.TooDeep()
	}
	return d, nil
}

// Offset returns where in the given text an error lies, or -1.
func (d *DruidStatement) Offset(err *sqlerr.Error) int {
	offset := err.Position - 1
	if i, _ := slices.BinarySearchFunc(d.shifts, offset+1, func(s shift, at int) int { return s.at - at }); i > 0 {
		return max(offset-d.shifts[i-1].by, 0)
	}
	return offset
}

func (d *DruidStatement) respell(sql string) {
	var earlier, previous token
	openers := []token{{}} // what stands before each open bracket
	copied := 0
	for t := scanToken(sql, 0); t.kind != endToken; earlier, previous, t = previous, t, scanToken(sql, t.end()) {
		text, opener := t.text, openers[len(openers)-1]
		switch {
		case t.is("("):
			openers = append(openers, previous)
		case t.is(")") && len(openers) > 1:
			openers = openers[:len(openers)-1]
		case t.kind == operatorToken:
			text = d.numberParameters(text)
		case t.kind == nameToken && len(t.text) > MaxNameBytes:
			text = d.quote(t.unquoted())
		case t.kind != wordToken || isDigit(text[0]):
		case previous.is(".") && earlier.kind == wordToken && isDigit(earlier.text[0]): // as in 1.E2
		case earlier.is("interval") && previous.kind == stringToken && t.is("week"):
			text = "day * 7"
		case earlier.is("interval") && previous.kind == stringToken && t.is("quarter"):
			text = "month * 3"
		default:
			text = d.word(previous, t, scanToken(sql, t.end()), opener)
		}
		if text != t.text {
			d.respelled = append(append(d.respelled, sql[copied:t.start]...), text...)
			copied = t.end()
			d.shifts = append(d.shifts, shift{at: len(d.respelled), by: len(d.respelled) - copied})
		}
	}
	d.respelled = append(d.respelled, sql[copied:]...)
}

func (d *DruidStatement) numberParameters(operator string) string {
	parts := strings.Split(operator, "?")
	for i := 1; i < len(parts); i++ {
		d.Parameters++
		parts[i] = " $" + strconv.Itoa(d.Parameters) + " " + parts[i]
	}
	return strings.Join(parts, "")
}

// word quotes what is surely a name. A keyword that may be one is left to restore.
func (d *DruidStatement) word(previous, t, next, opener token) string {
	inCast := opener.is("cast")
	isAlias := previous.is("as") && !inCast && !t.isAny("select", "with", "values", "table", "materialized", "not", "identity")
	switch {
	case previous.is("explain") && t.is("plan"), previous.is("plan") && t.is("for"):
		return ""
	case inCast && previous.is("as") && t.is("float") && next.is(")"):
		return "real"
	case t.is("u") && next.start == t.end() && next.is("&"), next.start == t.end() && next.kind == stringToken:
		return t.text // it prefixes a string
	case strings.ToLower(t.text) == t.text && len(t.text) <= MaxNameBytes:
		return t.text
	case isAlias || opener.is("using") && next.isAny(",", ")") || previous.is(".") || next.is(".") && next.start == t.end() || !isKeyword(t.text):
		return d.quote(t.text)
	}
	return t.text
}

func (d *DruidStatement) quote(name string) string {
	if len(name) > MaxNameBytes {
		d.long = append(d.long, name)
		name = longName + strconv.Itoa(len(d.long)-1)
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// restore gives a tree Druid's defaults and names. It reports whether depth sufficed.
func (d *DruidStatement) restore(text string, m protoreflect.Message, depth int) (ok bool) {
	restoreNode(text, m.Interface())
	ok = depth > 0
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch isMessage := field.Kind() == protoreflect.MessageKind; {
		case !ok:
		case isMessage && field.IsList():
			for i := 0; i < v.List().Len() && ok; i++ {
				ok = d.restore(text, v.List().Get(i).Message(), depth-1)
			}
		case isMessage:
			ok = field.Message().Name() == "A_Const" || d.restore(text, v.Message(), depth-1)
		case field.Kind() == protoreflect.StringKind && !field.IsList():
			if number, isLong := strings.CutPrefix(v.String(), longName); isLong {
				if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(d.long) {
					m.Set(field, protoreflect.ValueOfString(d.long[i]))
				}
			}
		}
		return ok
	})
	return ok
}

func restoreNode(text string, node protoreflect.ProtoMessage) {
	asWritten := func(name *string, at int32) {
		if t := scanToken(text, max(int(at), 0)); t.kind == wordToken && t.is(*name) {
			*name = t.text
		}
	}
	switch n := node.(type) {
	case *ast.ColumnRef:
		if name := n.Fields[0].GetString_(); name != nil {
			asWritten(&name.Sval, n.Location)
		}
	case *ast.RangeVar:
		if n.Schemaname == "" {
			asWritten(&n.Relname, n.Location)
		}
		if n.Catalogname == "druid" {
			n.Catalogname = ""
		}
	case *ast.CommonTableExpr:
		asWritten(&n.Ctename, n.Location)
	case *ast.ColumnDef:
		asWritten(&n.Colname, n.Location)
	case *ast.ResTarget:
		if n.Val == nil { // a column of INSERT
			asWritten(&n.Name, n.Location)
		} else if n.Name != "" && isKeyword(n.Name) {
			asWritten(&n.Name, lastOfItem(text, n.Location))
		}
	case *ast.FuncCall:
		foldNames(n.Funcname)
	case *ast.TypeName:
		foldNames(n.Names)
	case *ast.SortBy:
		if n.SortbyNulls != ast.SortByNulls_SORTBY_NULLS_DEFAULT {
			break
		}
		if n.SortbyNulls = ast.SortByNulls_SORTBY_NULLS_FIRST; n.SortbyDir == ast.SortByDir_SORTBY_DESC {
			n.SortbyNulls = ast.SortByNulls_SORTBY_NULLS_LAST
		}
	}
}

// lastOfItem returns the offset of the last token of a select item.
func lastOfItem(text string, start int32) int32 {
	var last token
	depth := 0
	for t := scanToken(text, max(int(start), 0)); t.kind != endToken; last, t = t, scanToken(text, t.end()) {
		ends := t.isAny(",", ";", ")", "where", "union", "order", "limit") || t.is("from") && !last.is("distinct")
		if depth == 0 && ends {
			break
		}
		if t.isAny("(", "[") {
			depth++
		} else if t.isAny(")", "]") {
			depth--
		}
	}
	return int32(last.start)
}

func foldNames(names []*ast.Node) {
	for _, node := range names {
		if name := node.GetString_(); name != nil {
			name.Sval = strings.ToLower(name.Sval)
		}
	}
}

func isKeyword(word string) bool {
	scanned, err := pgquery.Scan(word)
	return err == nil && len(scanned.Tokens) == 1 && scanned.Tokens[0].KeywordKind != ast.KeywordKind_NO_KEYWORD
}
