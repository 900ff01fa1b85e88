package expr

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (r *registry) addRegexps() {
	r.definePattern("~", withRegexp("", matches))
	r.definePattern("~*", withRegexp("i", matches))
	r.withDefaults("similar_to_escape(text) text", textConst(`\`))
	r.define("similar_to_escape(text,text) text", similarToRegexp)
	r.define("substring(text,text) text", withRegexp("", func(_ *call, re *regexp.Regexp, a []value) (value, error) {
		if at := re.FindStringSubmatchIndex(a[0].Str); at != nil {
			return groups(a[0].Str, at)[0], nil
		}
		return types.Null, nil
	}))
	r.macro("substring(text,text,text) text", func(args []*Expr, env *Env) (*Expr, error) {
		pattern, err := resolve("similar_to_escape", args[1:], env)
		if err != nil {
			return nil, err
		}
		return resolve("substring", []*Expr{args[0], pattern}, env)
	})
	for _, flags := range []string{"", ",text"} {
		r.define("regexp_like(text,text"+flags+") bool", withFlagsAt(2, matches))
		r.define("regexp_replace(text,text,text"+flags+") text", withFlagsAt(3, replaceMatches))
		r.define("regexp_match(text,text"+flags+") text[]", withFlagsAt(2, func(c *call, re *regexp.Regexp, a []value) (value, error) {
			if at := re.FindStringSubmatchIndex(a[0].Str); at != nil {
				return c.array(groups(a[0].Str, at))
			}
			return types.Null, nil
		}))
		r.defineSet("regexp_matches(text,text"+flags+") text[]", listed(listMatches))
		r.define("regexp_split_to_array(text,text"+flags+") text[]", asArray(splitAtMatches))
		r.defineSet("regexp_split_to_table(text,text"+flags+") text", listed(splitAtMatches))
	}
	for _, rest := range []string{"", ",int4", ",int4,text"} {
		r.define("regexp_count(text,text"+rest+") int4", withFlagsAt(3, func(c *call, re *regexp.Regexp, a []value) (value, error) {
			found, err := c.matchesFrom(re, a[0].Str, optional(a, 2))
			return checked(int64(len(found)), err)
		}))
	}
	for _, rest := range []string{"", ",int4", ",int4,int4", ",int4,int4,text", ",int4,int4,text,int4"} {
		r.define("regexp_substr(text,text"+rest+") text", withFlagsAt(4, matchedText))
	}
	for _, rest := range []string{"", ",int4", ",int4,int4", ",int4,int4,int4", ",int4,int4,int4,text", ",int4,int4,int4,text,int4"} {
		r.define("regexp_instr(text,text"+rest+") int4", withFlagsAt(5, matchedPosition))
	}
	for _, rest := range []string{"", ",int4", ",int4,text"} {
		r.define("regexp_replace(text,text,text,int4"+rest+") text", withFlagsAt(5, replaceFrom))
	}
}

type regexpKey struct {
	pattern, flags string
	afterOne       bool // see allMatches
}

const maxCachedRegexps = 64

// regexp compiles a pattern, or finds it among the recent ones.
func (c *call) regexp(pattern, flags string) (*regexp.Regexp, error) {
	if re, ok := c.regexps[regexpKey{pattern: pattern, flags: flags}]; ok {
		return re, nil
	}
	if c.regexps == nil || len(c.regexps) >= maxCachedRegexps {
		c.regexps = map[regexpKey]*regexp.Regexp{}
	}
	key := regexpKey{pattern: strings.Clone(pattern), flags: strings.Clone(flags)}
	re, err := compileRegexp(key.pattern, key.flags)
	if err == nil {
		c.regexps[key] = re
	}
	return re, err
}

// Of PostgreSQL's escapes, these mean something else in Go.
var regexpEscapes = strings.NewReplacer(`\\`, `\\`, `\y`, `\b`, `\Y`, `\B`, `\m`, `\b`, `\M`, `\b`, `\Z`, `\z`, `\b`, `\x08`, `\B`, `\\`)

func hasLazyQuantifier(pattern string) bool {
	return slices.ContainsFunc([]string{"*?", "+?", "??", "}?"}, func(lazy string) bool { return strings.Contains(pattern, lazy) })
}

func compileRegexp(pattern, flags string) (*regexp.Regexp, error) {
	pattern, mode := regexpEscapes.Replace(pattern), "(?s)"
	for _, flag := range flags {
		switch flag {
		case 'i':
			mode += "(?i)"
		case 'c':
			mode += "(?-i)"
		case 'n', 'm':
			mode += "(?m-s)"
		case 'g', 's':
		case 'b', 'e', 'p', 'q', 't', 'w', 'x':
			return nil, sqlerr.Unsupported(`the regular expression option "%c"`, flag)
		default:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	re, err := regexp.Compile(mode + pattern)
	if problem := (*syntax.Error)(nil); errors.As(err, &problem) {
		if problem.Code == syntax.ErrInvalidPerlOp || problem.Code == syntax.ErrInvalidNamedCapture ||
			problem.Code == syntax.ErrInvalidEscape && strings.ContainsAny(problem.Expr, "123456789uU") {
			return nil, sqlerr.Unsupported(`a back reference, lookaround or \u in a regular expression`)
		}
		return nil, sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", problem.Code)
	}
	if err == nil && !hasLazyQuantifier(pattern) {
		re.Longest()
	}
	return re, err
}

// A regexpFunc has a text and a pattern as its first two arguments.
type regexpFunc func(c *call, re *regexp.Regexp, a []value) (value, error)

func withRegexp(flags string, f regexpFunc) rowFunc {
	return func(c *call, a []value) (value, error) { return f.apply(c, a, flags) }
}

func withFlagsAt(i int, f regexpFunc) rowFunc {
	return func(c *call, a []value) (value, error) { return f.apply(c, a, optional(a, i).Str) }
}

func (f regexpFunc) apply(c *call, a []value, flags string) (value, error) {
	re, err := c.regexp(a[1].Str, flags)
	if err != nil {
		return types.Null, err
	}
	return f(c, re, a)
}

// optional returns argument i, or NULL if it was left out.
func optional(a []value, i int) value {
	if i < len(a) {
		return a[i]
	}
	return types.Null
}

func matches(_ *call, re *regexp.Regexp, a []value) (value, error) {
	return boolean(re.MatchString(a[0].Str))
}

// groups returns the bracketed parts of a match, or else the whole of it.
func groups(s string, at []int) (parts []value) {
	if len(at) > 2 {
		at = at[2:]
	}
	for ; len(at) > 0; at = at[2:] {
		parts = append(parts, value{Null: at[0] < 0, Str: s[max(at[0], 0):max(at[1], 0)]})
	}
	return parts
}

func (c *call) findMatches(re *regexp.Regexp, s, flags string) [][]int {
	if strings.Contains(flags, "g") {
		return c.allMatches(re, s)
	}
	return re.FindAllStringSubmatchIndex(s, 1)
}

func listMatches(c *call, a []value) (rows []value, err error) {
	flags := optional(a, 2).Str
	re, err := c.regexp(a[1].Str, flags)
	if err != nil {
		return nil, err
	}
	for _, at := range c.findMatches(re, a[0].Str, flags) {
		rows = append(rows, types.MakeArray(textType, groups(a[0].Str, at)))
	}
	return rows, nil
}

func splitAtMatches(c *call, a []value) (parts []value, err error) {
	re, err := c.regexp(a[1].Str, optional(a, 2).Str)
	if err != nil {
		return nil, err
	}
	s, start := a[0].Str, 0
	for _, at := range re.FindAllStringIndex(s, -1) {
		if at[1] > start && at[0] < len(s) {
			parts, start = append(parts, value{Str: s[start:at[0]]}), at[1]
		}
	}
	return append(parts, value{Str: s[start:]}), nil
}

func replaceMatches(c *call, re *regexp.Regexp, a []value) (value, error) {
	return c.replace(a[0].Str, a[2].Str, c.findMatches(re, a[0].Str, optional(a, 3).Str))
}

func (c *call) replace(s, template string, found [][]int) (value, error) {
	out, done := c.buffer(), 0
	for _, at := range found {
		out, done = append(out, s[done:at[0]]...), at[1]
		for i := 0; i < len(template); i++ {
			group := -1
			if template[i] == '\\' && i+1 < len(template) {
				group = strings.IndexByte(`&123456789\`, template[i+1])
			}
			if group >= 0 {
				i++
			}
			switch {
			case group < 0 || template[i] == '\\':
				out = append(out, template[i])
			case 2*group < len(at) && at[2*group] >= 0:
				out = append(out, s[at[2*group]:at[2*group+1]]...)
			}
			if len(out) > maxValueBytes {
				return tooLarge()
			}
		}
	}
	return c.keep(append(out, s[done:]...))
}

// similarToRegexp translates a SIMILAR TO pattern.
func similarToRegexp(_ *call, a []value) (value, error) {
	var out strings.Builder
	escaped, inClass, markers := false, false, []string{")(", ")(?:"}
	for _, c := range a[0].Str {
		piece := string(c)
		switch {
		case escaped && c == '"' && len(markers) > 0:
			if len(markers) == 2 { // the part before the first marker matches as little as it can
				before := strings.ReplaceAll(out.String(), ".*", ".*?")
				out.Reset()
				out.WriteString(before)
			}
			piece, markers = markers[0], markers[1:]
		case escaped:
			piece = `\` + piece
		case piece == a[1].Str:
			escaped = true
			continue
		case c == '\\', !inClass && strings.ContainsRune(".^$", c):
			piece = `\` + piece
		case inClass || c == '[':
			inClass = c != ']'
		case c == '%':
			piece = ".*"
		case c == '_':
			piece = "."
		case c == '(':
			piece = "(?:"
		}
		out.WriteString(piece)
		escaped = false
	}
	return checkedText("^(?:"+out.String()+")$", checkEscape(a[1].Str))
}
