package expr

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A numberTemplate is a parsed template of to_char for numbers.
type numberTemplate struct {
	// Each slot is 9, 0, a comma, a point, S, MI, SG, PR, TH, or literal text after a quote.
	slots           []string
	whole, decimals int
	hasPoint        bool
	hasSign         bool
	bracketed       bool // a negative number is in angle brackets
	unpadded        bool
}

func parseNumberTemplate(s string) (t numberTemplate, err error) {
	for s != "" {
		slot, pair := upperASCII(s[:1]), upperASCII(s[:min(2, len(s))])
		size := 1
		switch {
		case pair == "FM":
			t.unpadded, s = true, s[2:]
			continue
		case pair == "TH":
			slot, size = s[:2], 2
		case pair == "PR":
			slot, size, t.bracketed = pair, 2, true
		case strings.Contains(" PL RN EE ", " "+pair+" "), slot == "V", slot == "B", slot == "C":
			return t, sqlerr.Unsupported(`the number template field "%s"`, pair)
		case pair == "MI" || pair == "SG":
			slot, size, t.hasSign = pair, 2, true
		case slot == "S":
			t.hasSign = true
		case slot == "." || slot == "D":
			slot, t.hasPoint = ".", true
		case slot == "," || slot == "G":
			slot = ","
		case (slot == "9" || slot == "0") && t.hasPoint:
			t.decimals++
		case slot == "9" || slot == "0":
			t.whole++
		case slot == "L":
			slot = `" `
		case slot == `"`:
			literal, _, _ := strings.Cut(s[1:], `"`)
			slot, size = `"`+literal, min(len(literal)+2, len(s))
		default:
			slot = `"` + s[:1]
		}
		t.slots, s = append(t.slots, slot), s[size:]
	}
	return t, nil
}

func formatNumber(c *call, a []value) (value, error) {
	template, err := parseNumberTemplate(a[1].Str)
	if err != nil {
		return types.Null, err
	}
	t := c.argType(0)
	if t.Kind() == types.FloatKind {
		return c.keep(template.append(c.buffer(), strconv.FormatFloat(a[0].Float, 'f', template.decimals, 64)))
	}
	scale := min(int(t.Scale), template.decimals)
	x, _ := t.Unscaled(a[0]).Shift(scale - int(t.Scale))
	return c.keep(template.append(c.buffer(), string(types.AppendDecimal(nil, x, scale))))
}

// digits returns what fills each 9 and 0: a digit, a blank or, if the number is
// too long, a #.
func (t numberTemplate) digits(number string) []byte {
	whole, fraction, _ := strings.Cut(number, ".")
	if whole == "0" && t.decimals > 0 {
		whole = ""
	}
	if len(whole) > t.whole || strings.Trim(whole, "0123456789") != "" {
		return []byte(strings.Repeat("#", t.whole+t.decimals))
	}
	digits := []byte(strings.Repeat(" ", t.whole-len(whole)) + whole + fraction + strings.Repeat("0", t.decimals-len(fraction)))
	count, needed := 0, t.whole+len(strings.TrimRight(fraction, "0"))
	zeroSeen := false
	for _, slot := range t.slots {
		if slot != "9" && slot != "0" {
			continue
		}
		if zeroSeen = zeroSeen || slot == "0" && count < t.whole; zeroSeen && digits[count] == ' ' {
			digits[count] = '0'
		}
		if count++; slot == "0" {
			needed = max(needed, count)
		}
	}
	if !t.unpadded {
		return digits
	}
	if needed == t.whole && needed > 0 && digits[needed-1] == ' ' {
		digits[needed-1] = '0'
	}
	return digits[:needed]
}

func (t numberTemplate) append(dst []byte, number string) []byte {
	number, negative := strings.CutPrefix(number, "-")
	digits, blank, minus := t.digits(number), " ", ""
	if t.unpadded {
		blank = ""
	}
	if negative && t.bracketed {
		minus = "<"
	} else if negative {
		minus = "-"
	}
	// A sign that comes before the number clings to its first digit.
	clinging, started := "", false
	if !t.hasSign {
		clinging = cmp.Or(minus, blank)
	}
	for _, slot := range t.slots {
		piece := slot
		switch slot {
		case "9", "0":
			if len(digits) == 0 {
				continue
			}
			piece, digits = string(digits[:1]), digits[1:]
		case "S":
			if piece = cmp.Or(minus, "+"); !started {
				clinging = piece
				continue
			}
		case "MI":
			dst = append(dst, cmp.Or(minus, blank)...)
			continue
		case "SG":
			dst = append(dst, cmp.Or(minus, "+")...)
			continue
		case "PR":
			dst = append(dst, cmp.Or(strings.Replace(minus, "<", ">", 1), blank)...)
			continue
		case "TH", "th", "Th", "tH":
			if n, err := strconv.ParseInt(number, 10, 64); err == nil && !negative {
				dst = append(dst, inCaseOf(slot, ordinalSuffix(n))...)
			}
			continue
		case ".", ",":
		default:
			dst = append(dst, slot[1:]...)
			continue
		}
		switch {
		case !started && (piece == " " || piece == ","):
			piece = blank
		case !started:
			piece, started = clinging+piece, true
		}
		dst = append(dst, piece...)
	}
	return dst
}

// scanNumber is to_number. Each slot takes one character, if it is of its kind.
func scanNumber(c *call, a []value) (value, error) {
	t, err := parseNumberTemplate(a[1].Str)
	if err != nil || len(t.slots) == 0 {
		return types.Null, err
	}
	r := numberReader{rest: a[0].Str}
	for _, slot := range t.slots {
		switch slot {
		case "9", "0", ".":
			r.readDigit(t)
		case ",":
			r.take(",")
		case "S", "MI", "SG":
			r.readSign("-")
		default:
			for range max(utf8.RuneCountInString(slot)-1, 1) {
				if r.rest != "" && !strings.Contains("0123456789.,+-", r.rest[:1]) {
					r.rest = r.rest[types.CharOffset(r.rest, 1):]
				}
			}
		}
	}
	if r.negative {
		r.number = "-" + r.number
	}
	return types.Parse(c.Type, r.number, nil)
}

type numberReader struct {
	rest, number string
	negative     bool
}

// take drops the next character if it is one of the given ones.
func (r *numberReader) take(characters string) bool {
	found := r.rest != "" && strings.Contains(characters, r.rest[:1])
	if found {
		r.rest = r.rest[1:]
	}
	return found
}

func (r *numberReader) readSign(minus string) {
	if r.take(minus) {
		r.negative = true
	} else {
		r.take("+")
	}
}

func (r *numberReader) readDigit(t numberTemplate) {
	if r.take(" "); r.number == "" {
		r.readSign("-" + strings.Repeat("<", kernel.Bit(t.bracketed)))
	}
	if r.rest == "" {
		return
	}
	_, decimals, afterPoint := strings.Cut(r.number, ".")
	next := r.rest[0]
	if next-'0' <= 9 && (!afterPoint || len(decimals) < t.decimals) || next == '.' && t.hasPoint && !afterPoint {
		r.number += r.rest[:1]
	}
	if r.rest = r.rest[1:]; r.number != "" && t.hasSign {
		r.readSign("-")
	}
}
