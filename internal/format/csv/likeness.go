package csv

import (
	"slices"
	"strings"
	"unicode"
)

// A likeness says how a cell of text in the first row compares with its column.
type likeness uint8

const (
	untelling likeness = iota
	unlike             // the column has a pattern, and the cell breaks it
	similar            // the cell fits, but so might a name
	alike              // the cell fits as no name would
	likenesses
)

// minPatternRows is how many values it takes to show that codes have one length.
const minPatternRows = 4

func likenessOf(cell string, column []string) likeness {
	most := func(test func(string) bool) bool {
		count := 0
		for _, s := range column {
			if test(s) {
				count++
			}
		}
		return 5*count > 4*len(column)
	}
	switch {
	case most(isAddress) && isAddress(cell):
		return alike
	case most(isAddress):
		return unlike
	case len(column) >= minPatternRows && most(isCode):
		switch {
		case !isCode(cell):
			return unlike
		case !most(func(s string) bool { return len(s) == len(cell) }):
			if slices.ContainsFunc(column, func(s string) bool { return len(s) != len(column[0]) }) {
				break
			}
			return unlike
		case hasDigit(cell) && slices.ContainsFunc(column, hasDigit):
			return alike
		default:
			return similar
		}
	}
	if slices.Contains(column, cell) {
		return similar
	}
	return untelling
}

// isAddress reports whether s looks like a URL or an email address.
func isAddress(s string) bool {
	user, host, _ := strings.Cut(s, "@")
	return !strings.Contains(s, " ") && (strings.Contains(s, "://") || user != "" && strings.Contains(host, "."))
}

// isCode reports whether s has only capitals, digits and the marks that join them.
func isCode(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsUpper(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-./", r)
	})
}

func hasDigit(s string) bool { return strings.ContainsFunc(s, unicode.IsDigit) }

// standsForMissing reports whether s is a word that people write in place of a value.
func standsForMissing(s string) bool {
	return slices.Contains([]string{"na", "n/a", "#n/a", "null", "none", "-"}, strings.ToLower(s))
}
