package native

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/types"
)

// A term is a part of an expression. Druid has no booleans, but SQL plans by them.
type term struct {
	node        tree.Node
	isCondition bool
}

func (t term) value() tree.Node {
	if t.isCondition {
		return tree.Cast(t.node, tree.Long)
	}
	return t.node
}

func (t term) condition() tree.Node {
	if t.isCondition {
		return t.node
	}
	return tree.Call("is truthy", t.node)
}

// Expression reads a value in Druid's expression language.
func (s *Scope) Expression(v spec.Value) tree.Node { return s.parse(v).value() }

func (s *Scope) parse(v spec.Value) term {
	p := &parser{scope: s, source: v, text: v.Need().Text()}
	p.advance()
	t := p.binary(0)
	if p.token != "" {
		p.unexpected()
	}
	return t
}

// A parser reads one expression. After an error, it is at the end.
type parser struct {
	scope      *Scope
	source     spec.Value
	text       string
	token      string // empty at the end
	end, depth int    // end is the offset after token
}

var tokenText = regexp.MustCompile(`^(?s)\s*([\pL_$][\pL\d_$]*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[<>=!]=|&&|\|\||\S|$)`)

func (p *parser) advance() (passed string) {
	rest := p.text[p.end:]
	at := tokenText.FindStringSubmatchIndex(rest)
	passed, p.token, p.end = p.token, rest[at[2]:at[3]], p.end+at[1]
	return passed
}

func (p *parser) fail(format string, args ...any) term {
	p.source.Fail(format, args...)
	p.token, p.end = "", len(p.text)
	return term{node: tree.Null()}
}

func (p *parser) unexpected() term {
	if p.token == "" {
		return p.fail("%.200q ends too soon", p.text)
	}
	return p.fail("%.200q has an unexpected %.40s at offset %d", p.text, p.token, p.end-len(p.token))
}

func (p *parser) expect(token string) {
	if p.token != token {
		p.unexpected()
	}
	p.advance()
}

// levels lists the binary operators by rising precedence. As in Druid, && does not
// bind more tightly than ||.
var levels = [][]string{{"&&", "||"}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/", "%"}}

func (p *parser) binary(level int) term {
	if level == len(levels) {
		return p.power()
	}
	left := p.binary(level + 1)
	for slices.Contains(levels[level], p.token) {
		symbol := p.advance()
		left = apply(left, symbol, p.binary(level+1))
	}
	return left
}

func apply(left term, symbol string, right term) term {
	switch symbol {
	case "&&":
		return term{tree.And(left.condition(), right.condition()), true}
	case "||":
		return term{tree.Or(left.condition(), right.condition()), true}
	case "+":
		return term{node: tree.Call("add or join", left.value(), right.value())}
	case "==":
		symbol = "="
	case "!=":
		symbol = "<>"
	}
	return term{tree.Op(left.value(), symbol, right.value()), strings.ContainsAny(symbol, "<=>")}
}

// nested guards each recursion.
func (p *parser) nested(read func() term) term {
	if p.depth >= spec.MaxNesting {
		return p.fail("is nested more than %d deep", spec.MaxNesting)
	}
	p.depth++
	defer func() { p.depth-- }()
	return read()
}

func (p *parser) whole() term { return p.binary(0) }

func (p *parser) power() term {
	base := p.unary()
	if p.token != "^" {
		return base
	}
	p.advance()
	return apply(base, "^", p.nested(p.power))
}

func (p *parser) unary() term {
	switch token := p.token; {
	case token == "":
	case token == "!":
		p.advance()
		return term{tree.Not(p.nested(p.unary).condition()), true}
	case token == "-":
		p.advance()
		return term{node: tree.Op(tree.Int(-1), "*", p.nested(p.unary).value())}
	case token == "(":
		p.advance()
		defer p.expect(")")
		return p.nested(p.whole)
	case token[0] == '\'' && len(token) > 1:
		return term{node: tree.Text(p.unquote(p.advance()))}
	case token[0] == '"' && len(token) > 1:
		return term{node: p.scope.operand(p.unquote(p.advance()))}
	case token == "null":
		p.advance()
		return term{node: tree.Null()}
	case startsName.MatchString(token):
		if p.advance(); p.token == "(" {
			return p.call(strings.ToLower(token))
		}
		return term{node: p.scope.operand(token)}
	default:
		if n, ok := tree.Number(token); ok {
			p.advance()
			return term{node: n}
		}
	}
	return p.unexpected()
}

var startsName = regexp.MustCompile(`^[\pL_$]`)

func (p *parser) call(name string) term {
	var args []term
	for p.advance(); p.token != ")" && p.token != ""; {
		if len(args) > 0 {
			p.expect(",")
		}
		args = append(args, p.nested(p.whole))
	}
	p.expect(")")
	t, err := function(name, args)
	if p.source.Check(err); err != nil {
		return term{node: tree.Null()}
	}
	return t
}

var escapes = regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\.`)

// unquote reads a string or a name, with Java's escapes.
func (p *parser) unquote(token string) string {
	text := escapes.ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) string {
		if at := strings.Index("bfnrt", escape[1:]); at >= 0 {
			return "\b\f\n\r\t"[at : at+1]
		}
		if len(escape) < len(`\u0000`) {
			return escape[1:]
		}
		var units []uint16
		for _, digits := range strings.Split(escape, `\u`)[1:] {
			unit, _ := strconv.ParseUint(digits, 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
	p.source.Check(types.CheckText(text))
	return text
}
