package guess

import (
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Marks says which decimal marks some column of a file uses beyond doubt.
type Marks [2]bool

// MarksOf gathers what the columns of a file show of its decimal mark.
func MarksOf(columns []Column) (shown Marks) {
	for _, c := range columns {
		for i, ns := range c.numbers {
			only := asNumber&^c.ruledOut == asPointNumber<<i
			shown[i] = shown[i] || only && !ns.code && (ns.marked || ns.grouped && !ns.dotGrouped && !ns.spaced)
		}
	}
	return shown
}

// Decide returns how to read the column: as the declared type, or if that is
// Unknown as the one its values share. It fails if Doubt has two readings.
func (c *Column) Decide(r *Rules, shown Marks, declared types.Type) (Reading, *sqlerr.Error) {
	reading := Reading{Type: types.Of(types.Text), rules: r, mark: r.Mark, orders: anyOrder &^ c.badOrders, guessed: declared.ID == types.Unknown}
	wantsNumber := isNumeric(declared)
	switch {
	case !c.seen:
		reading.blank = reading.guessed
	case c.may(asMoment) && (reading.guessed || declared.IsMoment()):
		if reading.orders == anyOrder && c.ambiguous {
			return reading, sqlerr.New(sqlerr.InvalidDatetimeFormat, "%q may have the day or the month first", c.Doubt).
				WithHint("Say which with dateformat => '%%d%[1]c%%m%[1]c%%Y' or '%%m%[1]c%%d%[1]c%%Y', or keep the column as text with the option types.", c.Doubt[countDigits(c.Doubt)])
		}
		reading.Type = c.momentType(reading.orders)
	case c.may(asNumber) && (reading.guessed || wantsNumber):
		i, ok := c.chooseMark(r, shown)
		if !ok && (wantsNumber || !c.numbers[0].code) {
			return reading, sqlerr.New(sqlerr.InvalidTextRepresentation, "%q may have a decimal mark or a thousands separator", c.Doubt).
				WithHint("Name the decimal mark with decimal_separator => '.' or ',', or keep the column as text with the option types.")
		}
		if ns := &c.numbers[i]; wantsNumber || i == 0 || c.trustsComma(r, shown) {
			reading.Type, reading.grouped = ns.sqlType(), ns.grouped
			if ns.marked || ns.grouped {
				reading.mark = marks[i]
			}
		}
	case c.may(asTime):
		reading.Type = types.Of(types.Time)
	case c.may(asBool) && c.letterTrue == c.letterFalse:
		reading.Type = types.Of(types.Bool)
	case c.may(asUUID):
		reading.Type = types.Of(types.UUID)
	}
	if !reading.guessed {
		reading.Type = declared
	}
	return reading, nil
}

func isNumeric(t types.Type) bool {
	return t.IsInteger() || t.ID == types.Numeric || t.Kind() == types.FloatKind
}

func (c *Column) momentType(orders order) types.Type {
	switch {
	case orders == 0 || c.zoned && c.unzoned:
		return types.Of(types.Text)
	case c.zoned:
		return types.Of(types.Timestamptz)
	case c.clocks:
		return types.Of(types.Timestamp)
	}
	return types.Of(types.Date)
}

// chooseMark returns which of marks the column uses, if that can be told.
func (c *Column) chooseMark(r *Rules, shown Marks) (int, bool) {
	switch {
	case !c.may(asPointNumber):
		return 1, true
	case !c.may(asCommaNumber) || !c.numbers[0].marked && !c.numbers[1].marked:
		return 0, true
	case shown[1] && !shown[0]:
		return 1, true
	}
	return 0, shown[0] && !shown[1] || r.CommaSeparated && !c.numbers[1].marked
}

// trustsComma is false where 1,2 is more likely a list, or 10.100.200.250 an address.
func (c *Column) trustsComma(r *Rules, shown Marks) bool {
	return r.Mark == ',' || shown[1] && (!shown[0] || !r.CommaSeparated)
}
