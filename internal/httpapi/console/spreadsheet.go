package console

import (
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A spreadsheet reads each field of a CSV as if it were typed, in quotes or not: 007 becomes
// 7, MARCH1 a date, and =A1 a formula. The one form that comes out as the very same text is
// a formula of nothing but that text: ="007".

const (
	// A spreadsheet's numbers hold so many digits.
	spreadsheetDigits = 15
	// Excel's limits on a formula and on each text in it, in UTF-16 units.
	maxFormula, maxFormulaText = 8192, 255
	// maxDateBytes is more than any date or amount takes to write.
	maxDateBytes = 64
)

// truthWords are TRUE and FALSE, in the languages that spreadsheets most often speak.
var truthWords = strings.Fields(`true false wahr falsch vrai faux verdadero verdadeiro vero falso waar onwaar
	sant falskt sann usann sand falsk tosi epätosi prawda fałsz pravda nepravda igaz hamis истина ложь`)

// newSpreadsheetWriter starts with a byte order mark, without which Excel does not take UTF-8.
func newSpreadsheetWriter(out io.Writer, fields []format.Field, zone *time.Location) format.Writer {
	header := []byte("\ufeff")
	for i, field := range fields {
		if i > 0 {
			header = append(header, ',')
		}
		header = appendAsText(header, field.Name)
	}
	appendRows := func(dst []byte, b *vector.Batch) []byte {
		for row := range b.Len {
			for i, field := range fields {
				if i > 0 {
					dst = append(dst, ',')
				}
				if value := b.Columns[i].Value(row); !value.Null {
					dst = appendCell(dst, field.Type, textOf(field.Type, value, zone))
				}
			}
			dst = append(dst, "\r\n"...)
		}
		return dst
	}
	return &textio.Writer{Out: out, Opening: string(header) + "\r\n", NewAppend: func() textio.AppendFunc { return appendRows }}
}

func appendCell(dst []byte, t types.Type, text string) []byte {
	finite := strings.ContainsFunc(text, unicode.IsDigit)
	switch {
	case t.ID == types.Bool:
		return append(dst, strings.ToUpper(text)...)
	case finite && (t.IsMoment() || t.ID == types.Time || t.ID == types.Float4 || t.ID == types.Float8),
		finite && isNumber(t) && significantDigits(text) <= spreadsheetDigits:
		return append(dst, text...)
	}
	return appendAsText(dst, text)
}

func significantDigits(number string) int {
	if strings.Contains(number, ".") {
		number = strings.Replace(strings.TrimRight(number, "0"), ".", "", 1)
	}
	return len(strings.TrimLeft(number, "-0"))
}

func appendAsText(dst []byte, text string) []byte {
	if !staysText(text) {
		text = protected(text)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// staysText knows what is safe, as nobody knows all that is not.
func staysText(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	for at := range text {
		if mayStartFormula(text, at) {
			return false
		}
	}
	if strings.Contains(strings.TrimSpace(text), "\n") && (unicode.IsLetter(first) || unicode.IsDigit(first)) {
		return true // no number has two lines, and LibreOffice takes no formula that has
	}
	if len(text) > maxDateBytes {
		return unicode.IsLetter(first) || first == '{' || first == '['
	}
	return text == "" || unicode.IsLetter(first) && !strings.ContainsFunc(text, unicode.IsNumber) &&
		!slices.Contains(truthWords, strings.ToLower(strings.TrimSpace(text)))
}

// mayStartFormula reports whether a formula would start inside a text, for a spreadsheet that
// expects another separator than the comma, and so overlooks the quotes round the field.
func mayStartFormula(text string, at int) bool {
	if at == 0 || !strings.ContainsRune(";\t\r\n", rune(text[at-1])) {
		return false
	}
	rest := strings.TrimLeft(text[at:], ` "`)
	return rest != "" && strings.ContainsRune("=+-@", rune(rest[0]))
}

// protected returns a formula whose value is the text. One that is too long for that gets
// an apostrophe wherever a formula might start, which the spreadsheet will show.
func protected(text string) string {
	var formula, marked strings.Builder
	formula.WriteString(`="`)
	marked.WriteByte('\'')
	units := 0
	for at, r := range text {
		risky := mayStartFormula(text, at)
		if risky {
			marked.WriteByte('\'')
		}
		if units += utf16.RuneLen(r); risky || units > maxFormulaText {
			formula.WriteString(`"&"`)
			units = utf16.RuneLen(r)
		}
		if r == '"' {
			formula.WriteByte('"')
		}
		formula.WriteRune(r)
		marked.WriteRune(r)
	}
	if formula.WriteByte('"'); unitsIn(formula.String()) > maxFormula {
		return marked.String()
	}
	return formula.String()
}
