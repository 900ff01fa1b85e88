package decode

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A Member is where a key and its value lie in an object's text. It holds no pointer,
// so the collector has nothing to trace in a batch of them.
type Member struct{ keyStart, keyEnd, valueStart, valueEnd int32 }

// QuotedKey returns the key as it is written.
func (m Member) QuotedKey(object string) string { return object[m.keyStart:m.keyEnd] }

// Value returns the value as it is written.
func (m Member) Value(object string) string { return object[m.valueStart:m.valueEnd] }

// appendMembers checks that text is one JSON object, and finds its members in the same
// pass. It is the larger part of a message's cost, and a general parser takes several times
// as long. Only plain strings and numbers are checked here: the rest is left to that parser.
func appendMembers(dst []Member, text string) (_ []Member, ok bool) {
	at := skipSpace(text, 0)
	if !has(text, at, '{') {
		return dst, false
	}
	if at = skipSpace(text, at+1); has(text, at, '}') {
		return dst, skipSpace(text, at+1) == len(text)
	}
	for has(text, at, '"') {
		keyEnd := endOfString(text, at)
		if keyEnd < 0 {
			break
		}
		colon := skipSpace(text, keyEnd)
		if !has(text, colon, ':') {
			break
		}
		start := skipSpace(text, colon+1)
		end := endOfValue(text, start)
		if end < 0 {
			break
		}
		dst = append(dst, Member{int32(at), int32(keyEnd), int32(start), int32(end)})
		if at = skipSpace(text, end); !has(text, at, ',') {
			return dst, has(text, at, '}') && skipSpace(text, at+1) == len(text)
		}
		at = skipSpace(text, at+1)
	}
	return dst, false
}

func has(text string, at int, c byte) bool { return at < len(text) && text[at] == c }

func skipSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t') {
		at++
	}
	return at
}

// endOfValue returns -1 if no valid value starts there, as do the other ends.
func endOfValue(text string, at int) int {
	if at == len(text) {
		return -1
	}
	switch text[at] {
	case '"':
		return endOfString(text, at)
	case '{', '[':
		return checked(text, at, closingOf(text, at))
	case 't', 'f', 'n':
		for _, word := range [...]string{"null", "true", "false"} {
			if strings.HasPrefix(text[at:], word) {
				return at + len(word)
			}
		}
		return -1
	}
	return endOfNumber(text, at)
}

func checked(text string, start, end int) int {
	if end < 0 || jsonb.Validate(text[start:end]) != nil {
		return -1
	}
	return end
}

func endOfString(text string, start int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	at := start + 1
	for ; at+8 <= len(text); at += 8 {
		// The lowest top bit marks the first quote, backslash, control or non-ASCII byte.
		word := binary.LittleEndian.Uint64(memory.Bytes(text[at : at+8]))
		if special := (word | (word - ' '*ones) | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) & tops; special != 0 {
			at += bits.TrailingZeros64(special) / 8
			break
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' && text[at] >= ' ' && text[at] < 0x80 {
		at++
	}
	if has(text, at, '"') {
		return at + 1
	}
	return checked(text, start, closingQuote(text, at))
}

// closingQuote returns the position after the quote that ends the string which at is in.
func closingQuote(text string, at int) int {
	for ; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return -1
}

// closingOf returns the position after the bracket that matches the one at a position.
func closingOf(text string, at int) int {
	for depth := 0; at >= 0 && at < len(text); {
		at++
		switch text[at-1] {
		case '"':
			at = closingQuote(text, at)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at
			}
		}
	}
	return -1
}

func endOfNumber(text string, at int) int {
	if has(text, at, '-') {
		at++
	}
	if has(text, at, '0') {
		at++
	} else if at = endOfDigits(text, at); at < 0 {
		return -1
	}
	if has(text, at, '.') {
		if at = endOfDigits(text, at+1); at < 0 {
			return -1
		}
	}
	if !has(text, at, 'e') && !has(text, at, 'E') {
		return at
	}
	if at++; has(text, at, '+') || has(text, at, '-') {
		at++
	}
	return endOfDigits(text, at)
}

func endOfDigits(text string, start int) int {
	at := start
	for at < len(text) && text[at]-'0' < 10 {
		at++
	}
	if at == start {
		return -1
	}
	return at
}
