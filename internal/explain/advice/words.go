package advice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	maxExamples     = 3
	maxExampleRunes = 60
)

// A key is a row's values, as they are printed.
type key []keyPart

type keyPart struct {
	typ  types.Type
	text string
	null bool
}

func (a *Advisor) keyAt(columns []*vector.Vector, row int) key {
	k := make(key, len(columns))
	for i, column := range columns {
		value := column.Value(row)
		if k[i] = (keyPart{typ: column.Type(), null: value.Null}); !value.Null {
			k[i].text = string(types.AppendText(nil, column.Type(), value, a.env().Zone))
		}
	}
	return k
}

func (k key) hasNull() bool { return slices.ContainsFunc(k, func(p keyPart) bool { return p.null }) }

func (k key) String() string { return bracketed(len(k), lists.Commas(k, keyPart.String)) }

// String is a literal on one line, which shows the characters that cannot be seen.
func (p keyPart) String() string {
	switch {
	case p.null:
		return "NULL"
	case p.typ.IsInteger() || p.typ.ID == types.Numeric || p.typ.Kind() == types.FloatKind:
		return p.text
	}
	text := p.text
	if runes := []rune(text); len(runes) > maxExampleRunes {
		text = string(runes[:maxExampleRunes]) + "…"
	}
	prefix := ""
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		quoted := strconv.Quote(text)
		prefix, text = "E", quoted[1:len(quoted)-1]
	}
	return prefix + "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func bracketed(items int, list string) string {
	if items > 1 {
		return "(" + list + ")"
	}
	return list
}

func examples(all []frequency, show func(frequency) string) string {
	if len(all) > maxExamples {
		return lists.Commas(all[:maxExamples], show) + ", and others"
	}
	return lists.Commas(all, show)
}

// percent never rounds to none or to all.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(whole); {
	case share < 0.1:
		return "under 0.1%"
	case share > 99.9 && part < whole:
		return "over 99.9%"
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", share), ".0") + "%"
	}
}

func digits(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", digits(n/1000), n%1000)
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return digits(n) + " " + noun
}
