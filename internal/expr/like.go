package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (r *registry) addLike() {
	r.define("padded char(bpchar) text", func(c *call, a []value) (value, error) { return c.keep(c.appendText(c.buffer(), 0, a)) }).safe()
	r.definePattern("~~", nil).vectorized(compileLike)
	r.definePattern("~~*", nil).vectorized(compileLike)
	r.define("like_escape(text,text) text", func(_ *call, a []value) (value, error) { return withBackslashes(a[0].Str, a[1].Str) })
}

// definePattern adds a matching operator and its negation.
func (r *registry) definePattern(symbol string, row rowFunc) *function {
	f := r.define(symbol+"(text,text) bool", row)
	f.expand = func(args []*Expr, env *Env) (*Expr, error) {
		s, pattern := args[0], fold(args[1], env)
		// A char is matched with its padding, which a pattern like 'a%' cannot see.
		p := pattern.Value.Str
		blind := strings.HasPrefix(symbol, "~~") && strings.HasSuffix(p, "%") && !strings.ContainsAny(p, ` _\`)
		if s.Type.ID == types.Char && !blind {
			s = internal("padded char").node(textType, s)
		}
		return f.node(Boolean, s, pattern), nil
	}
	r.macro("!"+symbol+"(text,text) bool", func(args []*Expr, env *Env) (*Expr, error) {
		match, err := f.expand(args, env)
		return Not(match), err
	})
	return f
}

// hasValidPattern reports whether e is a LIKE that cannot fail.
func hasValidPattern(e *Expr) bool {
	return (e.Func == "~~" || e.Func == "~~*") && e.Args[1].Op == OpConst && !strings.HasSuffix(e.Args[1].Value.Str, `\`)
}

func checkEscape(escape string) error {
	if utf8.RuneCountInString(escape) > 1 {
		return sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")
	}
	return nil
}

// withBackslashes rewrites a LIKE pattern to use the usual escape.
func withBackslashes(pattern, escape string) (value, error) {
	var out strings.Builder
	escaped := false
	for _, c := range pattern {
		switch {
		case !escaped && string(c) == escape:
			out.WriteByte('\\')
			escaped = true
			continue
		case !escaped && c == '\\':
			out.WriteByte('\\')
		}
		out.WriteRune(c)
		escaped = false
	}
	return checkedText(out.String(), checkEscape(escape))
}

// anyChar stands for _ in a piece. It is a byte that UTF-8 never uses.
const anyChar = 0xff

// A likePattern is the pieces between the % signs of a pattern.
type likePattern struct {
	pieces  []string
	literal bool // no piece holds anyChar
}

func parseLike(pattern string) (p likePattern, err error) {
	p.literal = true
	var piece []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; c {
		case '%':
			p.pieces, piece = append(p.pieces, string(piece)), piece[:0]
		case '_':
			p.literal, piece = false, append(piece, anyChar)
		case '\\':
			if i++; i == len(pattern) {
				return p, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
			}
			piece = append(piece, pattern[i])
		default:
			piece = append(piece, c)
		}
	}
	p.pieces = append(p.pieces, string(piece))
	return p, nil
}

func (p *likePattern) match(s string) bool {
	s, ok := p.cutPrefix(s, p.pieces[0])
	last := len(p.pieces) - 1
	if !ok || last == 0 {
		return ok && s == ""
	}
	for _, piece := range p.pieces[1:last] {
		if s, ok = p.cutThrough(s, piece); !ok {
			return false
		}
	}
	if p.literal {
		return strings.HasSuffix(s, p.pieces[last])
	}
	start := len(s)
	for range utf8.RuneCountInString(p.pieces[last]) {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	_, ok = p.cutPrefix(s[start:], p.pieces[last])
	return ok
}

func (p *likePattern) cutPrefix(s, piece string) (rest string, ok bool) {
	if p.literal {
		return strings.CutPrefix(s, piece)
	}
	for i := range len(piece) {
		switch {
		case s == "":
			return "", false
		case piece[i] == anyChar:
			s = s[types.CharOffset(s, 1):]
		case piece[i] == s[0]:
			s = s[1:]
		default:
			return "", false
		}
	}
	return s, true
}

// cutThrough returns what follows the first match of piece.
func (p *likePattern) cutThrough(s, piece string) (rest string, ok bool) {
	if p.literal {
		_, rest, ok = strings.Cut(s, piece)
		return rest, ok
	}
	for ; ; s = s[types.CharOffset(s, 1):] {
		if rest, ok = p.cutPrefix(s, piece); ok || s == "" {
			return rest, ok
		}
	}
}

func compileLike(e *Expr, env *Env) batchFunc {
	foldCase := func(s string) string { return s }
	if e.Func == "~~*" {
		foldCase = lowerASCII
	}
	var source string
	var pattern likePattern
	slow := byRow(e, env, func(_ *call, a []value) (value, error) {
		if pattern.pieces == nil || a[1].Str != source {
			parsed, err := parseLike(foldCase(a[1].Str))
			if err != nil {
				return types.Null, err
			}
			source, pattern = strings.Clone(a[1].Str), parsed
		}
		return boolean(pattern.match(foldCase(a[0].Str)))
	}, false)
	constant, err := parseLike(e.Args[1].Value.Str)
	if err != nil || e.Args[1].Op != OpConst || e.Func != "~~" {
		return slow
	}
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		dst := out.ResetInts(Boolean, n)
		for i, s := range args[0].Strings() {
			dst[i] = int64(kernel.Bit(constant.match(s)))
		}
		inheritNulls(out, args)
		return nil
	}
}
