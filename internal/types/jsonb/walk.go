// Package jsonb owns JSON as text: checking it, reading its parts in place, and
// the normal form and order of jsonb.
//
// Apart from Validate and Normalize, every function expects valid JSON.
package jsonb

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is the type of a JSON value. Kinds are in jsonb's sort order.
type Kind uint8

// The kinds of JSON value.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// KindOf returns the type of a value.
func KindOf(value string) Kind {
	switch skipSpace(value)[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// closingQuote returns where the string that starts at a quote ends.
func closingQuote(s string, at int) int {
	for {
		at += 1 + strings.IndexByte(s[at+1:], '"')
		escapes := 0
		for s[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}

// cut splits the first value from s, and drops the comma or colon after it.
func cut(s string) (value, rest string) {
	depth, end := 0, 0
scan:
	for ; end < len(s); end++ {
		switch s[end] {
		case '"':
			end = closingQuote(s, end)
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				break scan
			}
		case ',', ':', ' ', '\t', '\n', '\r':
			if depth == 0 {
				break scan
			}
		}
	}
	if rest = skipSpace(s[end:]); rest[0] == ',' || rest[0] == ':' {
		rest = skipSpace(rest[1:])
	}
	return s[:end], rest
}

// Items yields the elements of an array, and nothing for any other value.
func Items(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if KindOf(value) != Array {
			return
		}
		for s := skipSpace(skipSpace(value)[1:]); s[0] != ']'; {
			var item string
			if item, s = cut(s); !yield(item) {
				return
			}
		}
	}
}

// Members yields the unquoted keys and the values of an object, and nothing for
// any other value.
func Members(value string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if KindOf(value) != Object {
			return
		}
		for s := skipSpace(skipSpace(value)[1:]); s[0] != '}'; {
			end := closingQuote(s, 0)
			key := s[1:end]
			if strings.IndexByte(key, '\\') >= 0 {
				key = Unquote(s[:end+1])
			}
			var member string
			if member, s = cut(skipSpace(skipSpace(s[end+1:])[1:])); !yield(key, member) {
				return
			}
		}
	}
}

// Len returns the number of elements of an array, or members of an object.
func Len(value string) (n int) {
	for range Items(value) {
		n++
	}
	for range Members(value) {
		n++
	}
	return n
}

// Field returns the last member of an object with the given key.
func Field(value, key string) (field string, ok bool) {
	for name, member := range Members(value) {
		if name == key {
			field, ok = member, true
		}
	}
	return field, ok
}

// Item returns an element of an array. A negative index counts from the end.
func Item(value string, index int) (string, bool) {
	if index < 0 {
		index += Len(value)
	}
	for item := range Items(value) {
		if index == 0 {
			return item, true
		}
		index--
	}
	return "", false
}

// Unquote returns the text of a string, and any other value as it is written.
func Unquote(value string) string {
	if KindOf(value) != String {
		return value
	}
	if value = strings.TrimSpace(value); strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, []byte(value)) // the value is valid
	return string(text)
}

// AppendQuoted appends s as a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // fails only on bad UTF-8, which it replaces
	return dst
}
