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
