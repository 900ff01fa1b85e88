package shell

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tenondb/tenon/internal/engine"
)

var keywords = strings.Fields(`ALL ANALYZE AND ANY ARRAY AS ASC BETWEEN BY CASCADE CASE CAST COPY CREATE
	CROSS CUBE DESC DISTINCT DROP ELSE END EXCEPT EXISTS EXPLAIN FALSE FILTER FORMAT FROM FULL GROUP
	GROUPING HAVING HEADER ILIKE IN INNER INSERT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT
	NATURAL NOT NULL NULLS OFFSET ON OR ORDER OUTER OVER PARTITION RECURSIVE REPLACE RESET RIGHT ROLLUP
	SELECT SET SHOW TABLE TEMP THEN TRUE UNION USING VALUES VIEW WHEN WHERE WINDOW WITH`)

var tableFunctions = []string{"generate_series", "read_csv", "read_json", "read_parquet", "read_postgres", "unnest"}

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// lastWord returns the name or command that a line ends in.
func lastWord(line string) string {
	return line[len(strings.TrimRightFunc(line, func(r rune) bool { return isNameRune(r) || r == '\\' || r == '"' })):]
}

// complete returns what the last word of a line could become.
func (r *Runner) complete(line string) []string {
	word := lastWord(line)
	previous := strings.ToUpper(lastWord(strings.TrimSpace(strings.TrimSuffix(line, word))))
	var tables, columns, candidates []string
	for _, relation := range r.session.Relations() {
		tables = append(tables, quoteName(relation.Name.Name))
		for _, c := range relation.Columns {
			columns = append(columns, quoteName(c.Name))
		}
	}
	switch previous {
	case "FROM", "JOIN":
		candidates = append(tables, tableFunctions...)
	case "INTO", "TABLE", "VIEW", "COPY", `\D`:
		candidates = tables
	case "SET", "SHOW", "RESET":
		candidates = engine.SettingNames()
	default:
		candidates = slices.Concat(tables, columns, commandNames)
		for _, keyword := range keywords {
			if word != strings.ToUpper(word) {
				keyword = strings.ToLower(keyword)
			}
			candidates = append(candidates, keyword)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c string) bool { return !strings.HasPrefix(c, word) || printable(c) != c })
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

// quoteName quotes a name that would not survive bare.
func quoteName(name string) string {
	if name == strings.ToLower(name) && !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
