package parse

import (
	"slices"
	"strings"
	"testing"
)

func FuzzName(f *testing.F) {
	f.Add(`Public . "A""b.c"`)
	f.Add(`a."`)
	f.Fuzz(func(t *testing.T, text string) {
		parts := Name(text)
		var quoted []string
		for _, part := range parts {
			quoted = append(quoted, `"`+strings.ReplaceAll(part, `"`, `""`)+`"`)
		}
		if again := Name(strings.Join(quoted, ".")); !slices.Equal(again, parts) {
			t.Errorf("%q is %q, and then %q", text, parts, again)
		}
	})
}
