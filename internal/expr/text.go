package expr

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (r *registry) addText() {
	r.addConcatenation()
	r.addSlicing()
	r.define("length|char_length|character_length(text) int4", func(_ *call, a []value) (value, error) {
		return integer(types.CharCount(a[0].Str))
	}).safe()
	r.define("length(bytea) int4", func(_ *call, a []value) (value, error) { return integer(len(a[0].Str)) }).safe()
	for _, t := range []string{"text", "bytea"} {
		r.define("octet_length("+t+") int4", func(c *call, a []value) (value, error) {
			size := len(a[0].Str)
			if t := c.argType(0); t.ID == types.Char {
				size += max(int(t.Length)-types.CharCount(a[0].Str), 0)
			}
			return integer(size)
		})
		r.define("bit_length("+t+") int4", func(_ *call, a []value) (value, error) { return integer(8 * len(a[0].Str)) })
	}
	r.define("lower|casefold(text) text", changeCase('A')).safe()
	r.define("upper(text) text", changeCase('a')).safe()
	r.define("initcap(text) text", mapText(initcap)).safe()
	r.define("reverse(text) text", mapText(reverse)).safe()
	r.defineTrim("btrim", strings.Trim)
	r.defineTrim("ltrim", strings.TrimLeft)
	r.defineTrim("rtrim", strings.TrimRight)
	for _, name := range []string{"lpad", "rpad"} {
		r.withDefaults(name+"(text,int4) text", textConst(" "))
		r.define(name+"(text,int4,text) text", pad)
	}
	r.define("repeat(text,int4) text", func(_ *call, a []value) (value, error) {
		if int64(len(a[0].Str))*a[1].Int > maxValueBytes {
			return tooLarge()
		}
		return text(strings.Repeat(a[0].Str, int(max(a[1].Int, 0))))
	})
	r.define("replace(text,text,text) text", replace)
	r.define("translate(text,text,text) text", translate).safe()
	r.define("starts_with(text,text) bool", startsWith).safe()
	r.define("^@(text,text) bool", startsWith).safe()
	r.define("ascii(text) int4", func(_ *call, a []value) (value, error) {
		first, size := utf8.DecodeRuneInString(a[0].Str)
		return integer(first * rune(min(size, 1)))
	}).safe()
	r.define("chr(int4) text", chr)
}

func mapText(f func(string) string) rowFunc {
	return func(_ *call, a []value) (value, error) { return text(f(a[0].Str)) }
}

func (r *registry) defineTrim(name string, trim func(s, characters string) string) {
	r.withDefaults(name+"(text) text", textConst(" "))
	r.define(name+"(text,text) text", func(_ *call, a []value) (value, error) { return text(trim(a[0].Str, a[1].Str)) }).safe()
}

func (r *registry) addConcatenation() {
	concatenate := func(c *call, a []value) (value, error) {
		return c.keep(append(append(c.buffer(), a[0].Str...), a[1].Str...))
	}
	texts := r.define("||(text,text) text", concatenate)
	r.define("||(bytea,bytea) bytea", concatenate)
	for _, operands := range []string{"(text,T)", "(T,text)"} {
		r.macro("||"+operands+" text", func(args []*Expr, env *Env) (*Expr, error) {
			return texts.node(textType, cast(args[0], textType, castChecked, env), cast(args[1], textType, castChecked, env)), nil
		})
	}
	r.define("concat(any,any...) text", func(c *call, a []value) (value, error) { return c.joinArgs(a, 0, "") }).onNulls()
	r.define("concat_ws(text,any,any...) text", func(c *call, a []value) (value, error) {
		if a[0].Null {
			return types.Null, nil
		}
		return c.joinArgs(a, 1, a[0].Str)
	}).onNulls()
}

func (c *call) joinArgs(a []value, first int, separator string) (value, error) {
	out, before := c.buffer(), ""
	for i := first; i < len(a); i++ {
		if !a[i].Null {
			out, before = c.appendText(append(out, before...), i, a), separator
		}
	}
	return c.keep(out)
}

func (r *registry) addSlicing() {
	for _, t := range []string{"text", "bytea"} {
		r.define("substring|substr("+t+",int4) "+t, substring).safe()
		r.define("substring|substr("+t+",int4,int4) "+t, substring).vectorized(compileSubstring)
		r.define("overlay("+t+","+t+",int4) "+t, overlay)
		r.define("overlay("+t+","+t+",int4,int4) "+t, overlay)
		r.define("position|strpos("+t+","+t+") int4", func(c *call, a []value) (value, error) {
			before, _, found := strings.Cut(a[0].Str, a[1].Str)
			return integer((c.length(before) + 1) * int64(kernel.Bit(found)))
		}).safe()
	}
	r.define("left(text,int4) text", func(c *call, a []value) (value, error) {
		n := a[1].Int
		if n < 0 {
			n += c.length(a[0].Str)
		}
		return text(a[0].Str[:types.CharOffset(a[0].Str, n)])
	}).safe()
	r.define("right(text,int4) text", func(c *call, a []value) (value, error) {
		skip := -a[1].Int
		if skip <= 0 {
			skip += c.length(a[0].Str)
		}
		return text(a[0].Str[types.CharOffset(a[0].Str, skip):])
	}).safe()
	r.define("split_part(text,text,int4) text", splitPart)
}

// length counts characters, or bytes in a function of bytea.
func (c *call) length(s string) int64 {
	if c.argType(0).ID == types.Bytea {
		return int64(len(s))
	}
	return int64(types.CharCount(s))
}

// slice returns the characters, or bytes, at the positions from start to before
// end, where the first is 1.
func (c *call) slice(s string, start, end int64) string {
	start = max(start, 1)
	end = max(end, start)
	if n := int64(len(s)); c.argType(0).ID == types.Bytea {
		return s[min(start-1, n):min(end-1, n)]
	}
	return sliceChars(s, start-1, end-start)
}

func sliceChars(s string, skip, count int64) string {
	s = s[types.CharOffset(s, skip):]
	if count >= int64(len(s)) {
		return s
	}
	return s[:types.CharOffset(s, count)]
}

func negativeLength() (value, error) {
	return fail(sqlerr.SubstringError, "negative substring length not allowed")
}

func substring(c *call, a []value) (value, error) {
	switch {
	case len(a) == 2:
		return text(c.slice(a[0].Str, a[1].Int, math.MaxInt64))
	case a[2].Int < 0:
		return negativeLength()
	}
	return text(c.slice(a[0].Str, a[1].Int, a[1].Int+a[2].Int))
}

func compileSubstring(e *Expr, _ *Env) batchFunc {
	start, count := e.Args[1], e.Args[2]
	if e.Type != textType || !start.isValue() || !count.isValue() || start.Value.Int < 1 || count.Value.Int < 0 {
		return nil
	}
	from, to := int(start.Value.Int-1), int(start.Value.Int-1+count.Value.Int)
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		out.Reset(textType, n)
		dst := out.Strings()
		for i, s := range args[0].Strings() {
			if to <= len(s) && isASCII(s[:to]) {
				dst[i] = s[from:to]
			} else {
				dst[i] = sliceChars(s, int64(from), int64(to-from))
			}
		}
		inheritNulls(out, args)
		return nil
	}
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

func overlay(c *call, a []value) (value, error) {
	start, count := a[2].Int, c.length(a[1].Str)
	if len(a) == 4 {
		count = a[3].Int
	}
	if start < 1 {
		return negativeLength()
	}
	return text(c.slice(a[0].Str, 1, start) + a[1].Str + c.slice(a[0].Str, start+count, math.MaxInt64))
}

func splitPart(_ *call, a []value) (value, error) {
	s, separator, n := a[0].Str, a[1].Str, int(a[2].Int)
	switch {
	case n == 0:
		return fail(sqlerr.InvalidParameterValue, "field position must not be zero")
	case separator == "" && max(n, -n) == 1:
		return text(s)
	case n < 0:
		n += strings.Count(s, separator) + 2
	}
	if n < 1 || separator == "" {
		return text("")
	}
	for ; n > 1 && s != ""; n-- {
		_, s, _ = strings.Cut(s, separator)
	}
	s, _, _ = strings.Cut(s, separator)
	return text(s)
}

func reverse(s string) string {
	characters := []rune(s)
	slices.Reverse(characters)
	return string(characters)
}

func pad(c *call, a []value) (value, error) {
	s, fill := sliceChars(a[0].Str, 0, a[1].Int), a[2].Str
	missing := a[1].Int - c.length(s)
	switch {
	case missing <= 0 || fill == "":
		return text(s)
	case missing > maxValueBytes:
		return tooLarge()
	}
	fill = sliceChars(strings.Repeat(fill, int(missing/c.length(fill))+1), 0, missing)
	if c.Func == "lpad" {
		return text(fill + s)
	}
	return text(s + fill)
}

func replace(_ *call, a []value) (value, error) {
	s, from, to := a[0].Str, a[1].Str, a[2].Str
	switch {
	case from == "":
		return text(s)
	case len(to) > len(from) && strings.Count(s, from)*len(to) > maxValueBytes:
		return tooLarge()
	}
	return text(strings.ReplaceAll(s, from, to))
}

func translate(_ *call, a []value) (value, error) {
	from, to := []rune(a[1].Str), []rune(a[2].Str)
	return text(strings.Map(func(c rune) rune {
		switch at := slices.Index(from, c); {
		case at < 0:
			return c
		case at < len(to):
			return to[at]
		}
		return -1
	}, a[0].Str))
}

func startsWith(_ *call, a []value) (value, error) {
	return boolean(strings.HasPrefix(a[0].Str, a[1].Str))
}

func chr(_ *call, a []value) (value, error) {
	switch code := a[0].Int; {
	case code < 0:
		return fail(sqlerr.InvalidParameterValue, "character number must be positive")
	case code == 0 || !utf8.ValidRune(rune(code)):
		return fail(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return text(string(rune(a[0].Int)))
}

// KeepPadding returns a char of no set length, such as COALESCE(a char(5), 'x'),
// with each value padded as it was before the cast to that type. The result is
// fit to be printed, but not to be compared.
func KeepPadding(e *Expr) *Expr {
	switch {
	case e.Type != types.Of(types.Char):
		return e
	case e.Op == OpCast && e.Args[0].Type.ID == types.Char:
		return internal("padded char").node(e.Type, e.Args[0])
	case e.Op == OpCase || e.Op == OpCoalesce:
		return e.MapArgs(KeepPadding)
	}
	return e
}
