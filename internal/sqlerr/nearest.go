package sqlerr

import "strings"

// Nearest returns the candidate that name most likely misspells.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	want := []rune(strings.ToLower(name))
	best := min(len(want)/2, 3) + 1
	for _, candidate := range candidates {
		if d := editDistance(want, []rune(strings.ToLower(candidate))); d < best && candidate != name {
			nearest, best, ok = candidate, d, true
		}
	}
	return nearest, ok
}

// Suggest hints at the nearest candidate, if one is near.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if near, ok := Nearest(name, candidates); ok {
		return e.WithHint(`Did you mean "%s"?`, near)
	}
	return e
}

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			d := last[j]
			if a[i] != b[j] {
				d = 1 + min(d, last[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row[j+1] = d
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
