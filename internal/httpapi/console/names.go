package console

import "github.com/tenondb/tenon/internal/expr"

// quoted returns a name as SQL that means the same wherever it is put, also before JOIN.
func quoted(name string) string {
	if name == "asof" {
		return `"asof"`
	}
	return expr.QuoteIdentifier(name)
}
