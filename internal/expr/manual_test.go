package expr

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/lists"
)

const functionsPage = "../../docs/functions.md"

const functionsPreface = `# Functions

<!-- Generated from the registry: TENON_TEST_UPDATE=1 go test ./internal/expr -->

These mean what they do in PostgreSQL, but for the [differences](sql.md#differences-from-postgresql), or else [in Druid](druid.md#functions). [SQL](sql.md#functions) lists the forms that have a syntax of their own.

In a signature, each ` + "`T`" + ` is one type, ` + "`any`" + ` is whatever the function can work on, and … lets the last argument repeat.
`

func (p param) String() string {
	if p.shape == fixedType {
		return p.typ.String()
	}
	return map[shape]string{anyType: "any", rawType: "any", anyElement: "T", anyArray: "T[]"}[p.shape]
}

func (f *function) signature(givesRows bool) string {
	params := lists.Commas(f.params, param.String)
	if f.variadic {
		params += "…"
	}
	switch {
	case givesRows:
		return fmt.Sprintf("(%s) → rows", params)
	case f.result.String() == "any":
		return "(" + params + ")"
	}
	return fmt.Sprintf("(%s) → %s", params, f.result)
}

func codeWords(words []string) string {
	return "`" + strings.Join(slices.Sorted(slices.Values(words)), "` `") + "`"
}

func functionList() string {
	page := functionsPreface
	for _, topic := range topics() {
		r := &registry{byName: map[string][]*function{}}
		topic.add(r)
		var operators, rows []string
		for _, name := range slices.Sorted(maps.Keys(r.byName)) {
			if isOperator(name) {
				operators = append(operators, name)
			} else if !strings.Contains(name, " ") {
				var signatures []string
				for _, f := range r.byName[name] {
					signatures = append(signatures, f.signature(slices.ContainsFunc(r.byName[name], func(f *function) bool { return f.set != nil })))
				}
				rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", name, strings.Join(slices.Compact(signatures), "; ")))
			}
		}
		if len(operators)+len(rows) > 0 {
			page += "\n## " + topic.title + "\n"
		}
		if len(operators) > 0 {
			page += "\nOperators: " + codeWords(operators) + "\n"
		}
		if len(rows) > 0 {
			page += "\n| Function | Signatures |\n|---|---|\n" + strings.Join(rows, "")
		}
	}
	return page + "\n## Aggregates\n\n" + codeWords(aggregateNames) + "\n\n## Windows\n\nThe aggregates, and " + codeWords(windowNames) + "\n"
}

func TestTheManualListsTheRegistry(t *testing.T) {
	want := functionList()
	if os.Getenv("TENON_TEST_UPDATE") != "" {
		if err := os.WriteFile(functionsPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(functionsPage); string(got) != want {
		t.Errorf("%s is out of date (%v): run this test with TENON_TEST_UPDATE=1", functionsPage, err)
	}
}
