package parse

import (
	"math"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	asOfWord   = "ASOF"
	asOfHidden = "    "
)

// AsOf reports whether a join was written with ASOF, and at which offset. A tree keeps
// that, plus one, in Rtindex, for which the grammar has no use.
func AsOf(join *ast.JoinExpr) (at int, ok bool) { return int(join.Rtindex) - 1, join.Rtindex > 0 }

// startsJoin reports whether a word stands before a join, where the grammar would take it
// for an alias, and not where only a name can stand.
func (p *tokenPass) startsJoin(t token) bool {
	return p.top().tables && p.previous.kind != operatorToken && p.next(t).isAny("join", "inner", "left", "right", "full", "cross", "natural") &&
		!p.previous.isAny("as", ".", "only", "on", "and", "or", "not", "from", "like", "ilike")
}

func (p *tokenPass) hideAsOf(t token) error {
	if kind := p.next(t); !kind.isAny("join", "inner", "left") || p.previous.is("natural") {
		if p.previous.is("natural") {
			kind = p.previous
		}
		return sqlerr.Unsupported("ASOF %s JOIN", strings.ToUpper(kind.text)).WithHint("An ASOF join is inner or left, with ON or USING.").At(t.start)
	}
	p.asOfs = append(p.asOfs, t.start)
	p.respell(t.start, asOfHidden)
	return nil
}

func eachMessage(root proto.Message, visit func(protoreflect.Message)) {
	// Only visit could fail, and it does not.
	_ = protorange.Range(root.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			visit(message)
		}
		return nil
	})
}

func joinsOf(root proto.Message) (joins []*ast.JoinExpr) {
	eachMessage(root, func(m protoreflect.Message) {
		if join, ok := m.Interface().(*ast.JoinExpr); ok {
			joins = append(joins, join)
		}
	})
	return joins
}

// span returns the least and greatest offset in a tree.
func span(root proto.Message) (first, last int) {
	first = math.MaxInt
	eachMessage(root, func(m protoreflect.Message) {
		if field := m.Descriptor().Fields().ByName("location"); field != nil && m.Get(field).Int() > 0 {
			first, last = min(first, int(m.Get(field).Int())), max(last, int(m.Get(field).Int()))
		}
	})
	return first, last
}

// restoreAsOf marks the joins before which the word was hidden. A join has no place of its
// own, so each is known by the word's lying between its two sides.
func restoreAsOf(root *ast.Node, offsets []int) error {
	if len(offsets) == 0 {
		return nil
	}
	joins := joinsOf(root)
	starts := make([]int, len(joins))
	for i, join := range joins {
		starts[i], _ = span(join.Rarg)
	}
	for _, at := range offsets {
		next := -1
		for i, start := range starts {
			if start > at && (next < 0 || start < starts[next]) {
				next = i
			}
		}
		last := math.MaxInt
		if next >= 0 {
			_, last = span(joins[next].Larg)
		}
		if last > at {
			return sqlerr.New(sqlerr.SyntaxError, "ASOF must stand before a JOIN of two tables").At(at)
		}
		joins[next].Rtindex = int32(at) + 1
	}
	return nil
}

// Deparse returns a query as text, which Reparse reads.
func Deparse(query *ast.SelectStmt) (string, error) {
	sql, err := deparse(query)
	if err != nil || !strings.Contains(sql, "JOIN") {
		return sql, err
	}
	// The deparser lacks the word, so a join to a table of an unused name holds its place.
	name, marked := "asof", false
	for strings.Contains(sql, name) {
		name += "_"
	}
	query = proto.CloneOf(query)
	for _, join := range joinsOf(query) {
		if _, ok := AsOf(join); ok {
			stand := &ast.Node{Node: &ast.Node_RangeVar{RangeVar: &ast.RangeVar{Relname: name, Inh: true}}}
			join.Larg, marked = &ast.Node{Node: &ast.Node_JoinExpr{JoinExpr: &ast.JoinExpr{Jointype: ast.JoinType_JOIN_INNER, Larg: join.Larg, Rarg: stand}}}, true
		}
	}
	if marked {
		sql, err = deparse(query)
	}
	return strings.ReplaceAll(sql, "CROSS JOIN "+name, asOfWord), err
}

func deparse(query *ast.SelectStmt) (string, error) {
	tree, err := proto.Marshal(&ast.ParseResult{Stmts: []*ast.RawStmt{{Stmt: &ast.Node{Node: &ast.Node_SelectStmt{SelectStmt: query}}}}})
	if err != nil {
		return "", err
	}
	return parser.DeparseFromProtobuf(tree)
}

// Reparse reads what Deparse wrote, in which only a keyword is in bare capitals.
func Reparse(sql string) (*ast.SelectStmt, error) {
	var offsets []int
	edited := []byte(sql)
	for t := scanToken(sql, 0); t.kind != endToken; t = scanToken(sql, t.end()) {
		if t.text == asOfWord {
			offsets = append(offsets, t.start)
			copy(edited[t.start:], asOfHidden)
		}
	}
	tree, err := parser.ParseToTree(string(edited))
	if err != nil || len(tree.Stmts) != 1 || tree.Stmts[0].Stmt.GetSelectStmt() == nil {
		return nil, sqlerr.New(sqlerr.SyntaxError, "%q is not a query", sql)
	}
	return tree.Stmts[0].Stmt.GetSelectStmt(), restoreAsOf(tree.Stmts[0].Stmt, offsets)
}
