package parse

import "strings"

type tokenKind uint8

const (
	endToken        tokenKind = iota
	wordToken                 // a keyword, a bare name or a number
	nameToken                 // "a quoted name"
	stringToken               // 'a plain string'
	otherString               // E'…' or $$…$$
	operatorToken             // a run of operator characters
	punctuation               // any other single byte
	unfinishedToken           // a string, name or comment that the text ends in
)

// A token is only as exact as splitting and the token pass need. The parser
// scans the text again, and reports what is wrong with it.
type token struct {
	kind  tokenKind
	start int
	text  string
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether t is the given keyword, operator or punctuation.
func (t token) is(text string) bool {
	return len(t.text) == len(text) && strings.EqualFold(t.text, text)
}

func (t token) isAny(texts ...string) bool {
	for _, text := range texts {
		if t.is(text) {
			return true
		}
	}
	return false
}

// unquoted returns the value of a nameToken or stringToken.
func (t token) unquoted() string {
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}

// scanToken returns the first token at or after the offset, past any comments.
func scanToken(text string, at int) token {
	for at < len(text) {
		rest := text[at:]
		switch {
		case isSpace(rest[0]):
			at++
		case strings.HasPrefix(rest, "--"):
			n := strings.IndexAny(rest, "\r\n")
			if n < 0 {
				n = len(rest)
			}
			at += n
		case strings.HasPrefix(rest, "/*"):
			n := commentLength(rest)
			if n < 0 {
				return token{unfinishedToken, at, rest}
			}
			at += n
		default:
			kind, n := measureToken(rest)
			if n < 0 {
				return token{unfinishedToken, at, rest}
			}
			return token{kind, at, rest[:n]}
		}
	}
	return token{kind: endToken, start: len(text)}
}

// measureToken returns the length of the token that starts s, or -1 if it has no end.
func measureToken(s string) (tokenKind, int) {
	switch c := s[0]; {
	case c == '\'':
		return stringToken, quotedLength(s, 0, false)
	case c == '"':
		return nameToken, quotedLength(s, 0, false)
	case (c == 'e' || c == 'E') && strings.HasPrefix(s[1:], "'"):
		return otherString, quotedLength(s, 1, true)
	case c == '$':
		return measureDollar(s)
	case isWordByte(c):
		n := 1
		for n < len(s) && (isWordByte(s[n]) || s[n] == '$' && !isDigit(c)) {
			n++
		}
		return wordToken, n
	case isOperatorByte(c):
		n := 1
		for n < len(s) && isOperatorByte(s[n]) && !strings.HasPrefix(s[n:], "--") && !strings.HasPrefix(s[n:], "/*") {
			n++
		}
		return operatorToken, n
	}
	return punctuation, 1
}

func measureDollar(s string) (tokenKind, int) {
	n := 1
	for n < len(s) && isWordByte(s[n]) {
		n++
	}
	if n == len(s) || s[n] != '$' || isDigit(s[1]) {
		return punctuation, 1
	}
	tag := s[:n+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return otherString, -1
	}
	return otherString, body + 2*len(tag)
}

func quotedLength(s string, open int, backslashes bool) int {
	quote := s[open]
	for i := open + 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\':
			i++
		case s[i] != quote:
		case i+1 < len(s) && s[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return -1
}

func commentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}

func isOperatorByte(c byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }
