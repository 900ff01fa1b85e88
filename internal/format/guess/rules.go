// Package guess owns the way from text to typed values: finding the type and
// spelling that all of a column's values share, and then reading them.
package guess

import (
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Rules holds what is known of a file's spellings before its values are seen.
type Rules struct {
	Zone *time.Location
	// Mark is the decimal mark, or 0 if the values must show it.
	Mark byte
	// CommaSeparated says that commas part the fields, which speaks for the point.
	CommaSeparated bool
	// ISODates leaves other spellings of dates as text.
	ISODates bool

	layouts  []layout
	excluded order // by a layout
}

// SetMark takes the option decimal_separator.
func (r *Rules) SetMark(o format.Option) error {
	if len(o.Values) != 1 || o.Values[0] != "." && o.Values[0] != "," {
		return o.Invalid("'.' or ','")
	}
	r.Mark = o.Values[0][0]
	return nil
}

// AddLayout takes the option dateformat or timestampformat.
func (r *Rules) AddLayout(o format.Option) error {
	pattern, err := o.Text()
	if err != nil {
		return err
	}
	l, orders, ok := newLayout(pattern)
	if !ok {
		return o.Invalid("a pattern with a year").WithHint("%s", "Write it with %Y %y %m %b %B %d %a %A %H %I %M %S .%f %p and %z, as in '%d/%m/%Y'.")
	}
	r.layouts, r.excluded = append(r.layouts, l), r.excluded|anyOrder&^orders
	return nil
}

func (r *Rules) readMoment(s string) (moment, bool) {
	for _, l := range r.layouts {
		if m, ok := l.read(s); ok {
			return m, true
		}
	}
	m, ok := readMoment(s, r.ISODates)
	if m.orders != anyOrder || m.ambiguous() {
		m.orders &^= r.excluded
	}
	return m, ok && m.orders != 0
}

// IsValue reports whether s, which is not empty, is more likely a value than a name.
func (r *Rules) IsValue(s string) bool {
	var c Column
	c.Observe(r, s)
	return c.seen && (c.may(asMoment|asTime|asUUID) || c.may(asBool) && len(s) > 1 || c.numbers[0].digits || c.numbers[1].digits)
}

// ParseType reads the name of a type, such as "numeric(10, 2)" or "text[]".
func ParseType(name string) (types.Type, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if element, ok := strings.CutSuffix(name, "[]"); ok {
		t, err := ParseType(strings.TrimRight(element, "[]"))
		return types.ArrayOf(t), err
	}
	base, list, hasList := strings.Cut(name, "(")
	var modifiers []int
	if hasList {
		for text := range strings.SplitSeq(strings.TrimSuffix(list, ")"), ",") {
			n, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil {
				return types.Type{}, sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", name)
			}
			modifiers = append(modifiers, n)
		}
	}
	return types.ByName(strings.TrimSpace(base), modifiers)
}

func trim(s string) string {
	if s == "" || s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t")
}
