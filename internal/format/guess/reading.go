package guess

import (
	"cmp"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Reading turns a column's texts into values. It is safe for concurrent use.
type Reading struct {
	Type types.Type

	rules   *Rules
	exact   bool // only PostgreSQL's input function counts
	guessed bool // only what would have led to the same guess counts
	blank   bool // the guess is that there are no values
	mark    byte // 0 if no value has shown it
	grouped bool
	orders  order
}

// Exact returns the reading that PostgreSQL's input function for t makes.
func Exact(t types.Type, zone *time.Location) Reading {
	return Reading{Type: t, rules: &Rules{Zone: zone}, exact: true, mark: '.'}
}

// Value reads one text. Unless the reading is exact, blank is NULL in all but text.
func (r *Reading) Value(text string) (types.Value, error) {
	s := trim(text)
	switch {
	case r.blank && s != "":
		return types.Null, r.misfit(text)
	case r.exact || r.Type.IsText():
		return r.parse(text)
	case s == "":
		return types.Null, nil
	case isNumeric(r.Type):
		return r.number(s)
	case r.Type.IsMoment():
		return r.moment(s)
	case !r.guessed:
		return r.parse(s)
	case r.Type.ID == types.Time:
		if micros, ok := readTime(s); ok {
			return types.Value{Int: micros}, nil
		}
	case r.Type.ID == types.Bool:
		if value, ok := readBool(s); ok {
			return types.BoolValue(value), nil
		}
	case isUUID(s):
		return r.parse(s)
	}
	return types.Null, r.misfit(s)
}

func (r *Reading) parse(s string) (types.Value, error) { return types.Parse(r.Type, s, r.rules.Zone) }

func (r *Reading) misfit(s string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type %s: %.100q", r.Type, s)
}

func (r *Reading) number(s string) (types.Value, error) {
	mark := cmp.Or(r.mark, '.')
	n, ok := readNumber(s, mark)
	switch {
	case r.guessed && (!ok || n.code || n.group != 0 && !r.grouped),
		r.guessed && r.Type.ID != types.Float8 && (n.float || n.scale > int(r.Type.Scale)),
		!ok && mark == ',':
		return types.Null, r.misfit(s)
	case ok && n.group != 0 && r.mark == 0:
		return types.Null, r.misfit(s).WithHint("Name the decimal mark with the option decimal_separator.")
	case ok && (mark == ',' || n.group != 0 || s[0] == minusSign[0]):
		s = plainNumber(s, mark)
	}
	return r.parse(s)
}

func (r *Reading) moment(s string) (types.Value, error) {
	m, ok := r.rules.readMoment(s)
	if m.orders != anyOrder || m.ambiguous() {
		m.orders &= r.orders
	}
	switch {
	case !ok && !r.guessed && countDigits(s) != 1 && countDigits(s) != 2:
		return r.parse(s) // which would take 01/02/03 to have the month first
	case !ok || m.orders == 0 || m.ambiguous():
		return types.Null, r.misfit(s).WithHint("Give the spelling with the option dateformat or timestampformat.")
	case r.guessed && (m.zoned != (r.Type.ID == types.Timestamptz) || m.hasClock && r.Type.ID == types.Date || m.orders != anyOrder && r.orders == anyOrder):
		return types.Null, r.misfit(s)
	}
	days := m.days[0]
	if m.orders == monthFirst {
		days = m.days[1]
	}
	micros := days*types.Day + m.clock
	switch {
	case r.Type.ID == types.Date:
		return types.Value{Int: days}, nil
	case r.Type.ID == types.Timestamp:
		return types.Value{Int: micros}, nil
	case m.zoned:
		return types.Value{Int: micros - m.offset}, nil
	}
	return types.Value{Int: types.ToUTC(micros, r.rules.Zone)}, nil
}
