package bind

import (
	"strings"
	"testing"
)

func FuzzSortKeys(f *testing.F) {
	for _, seed := range []string{"a", `a DESC, "B ""c""" asc`, "a,", "a b", `"`, ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		keys, _ := sortKeysOf(text)
		for _, key := range keys {
			quoted := `"` + strings.ReplaceAll(key.Name, `"`, `""`) + `"`
			if again, ok := sortKeysOf(quoted); !ok || len(again) != 1 || again[0].Name != key.Name {
				t.Errorf("%s reads back as %v", quoted, again)
			}
		}
	})
}
