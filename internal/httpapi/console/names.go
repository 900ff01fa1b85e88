package console

import (
	"strings"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
)

// quoted returns a name as SQL, in quotes unless it is sure to mean the same without.
func quoted(name string) string {
	if name != "" && name[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" && name != "asof" {
		if scanned, err := oliphant.Scan(name); err == nil {
			if kind := scanned.Tokens[0].KeywordKind; kind == ast.KeywordKind_NO_KEYWORD || kind == ast.KeywordKind_UNRESERVED_KEYWORD {
				return name
			}
		}
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
