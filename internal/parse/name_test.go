package parse

import (
	"fmt"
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

func FuzzNames(f *testing.F) {
	for text, want := range map[string]string{
		` A ,"b, ""C""",$user`: `["a" "b, \"C\"" "$user"] true`, `""`: `[""] true`, " ": "[] true", "a,": "[] false", "a b": "[] false", `"a`: "[] false", ",a": "[] false",
	} {
		f.Add(text)
		if names, ok := Names(text); fmt.Sprintf("%q %v", names, ok) != want {
			f.Errorf("%s gives %q, %v", text, names, ok)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		names, _ := Names(text)
		var quoted []string
		for _, name := range names {
			quoted = append(quoted, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
		}
		if again, ok := Names(strings.Join(quoted, ",")); !ok || !slices.Equal(again, names) {
			t.Errorf("%q is read back as %q", names, again)
		}
	})
}
