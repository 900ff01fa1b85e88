package parse

import (
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
)

// Keywords returns the keywords of PostgreSQL's grammar, in lower case and in order.
var Keywords = sync.OnceValue(func() (words []string) {
	for token := range ast.Token_value {
		word := strings.ToLower(strings.TrimSuffix(token, "_P"))
		if scanned, err := oliphant.Scan(word); err == nil && scanned.Tokens[0].KeywordKind != ast.KeywordKind_NO_KEYWORD {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
})
