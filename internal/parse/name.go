package parse

import "strings"

// Name reads a dotted name, such as a."B", and returns its parts; none if it is not one.
func Name(text string) (parts []string) {
	for at := 0; ; {
		t := scanToken(text, at)
		part := text[t.start:t.end()]
		switch {
		case len(part) > 2 && part[0] == '"' && strings.Count(part, `"`)%2 == 0:
			part = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
		case part != "" && endsInWord(part):
			part = strings.Map(lowerASCII, part)
		default:
			return nil
		}
		parts, t = append(parts, part), scanToken(text, t.end())
		if t.kind == endToken {
			return parts
		}
		if at = t.end(); !t.is(".") {
			return nil
		}
	}
}

func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// Names reads a list of names, as a setting holds it: a name needs quotes only to keep its
// case, or to hold a comma or a space.
func Names(text string) (names []string, ok bool) {
	const spaces = " \t\n\r\f\v"
	for rest := strings.Trim(text, spaces); rest != ""; {
		length := strings.IndexAny(rest+",", ","+spaces)
		if rest[0] == '"' {
			length = quotedLength(rest, 0, false)
		}
		if length <= 0 {
			return nil, false
		}
		name := strings.Map(lowerASCII, rest[:length])
		if rest[0] == '"' {
			name = token{text: rest[:length]}.unquoted()
		}
		after, goesOn := strings.CutPrefix(strings.TrimLeft(rest[length:], spaces), ",")
		if names, rest = append(names, name), strings.TrimLeft(after, spaces); goesOn != (rest != "") {
			return nil, false
		}
	}
	return names, true
}
