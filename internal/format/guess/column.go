package guess

import (
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// kinds is a set of things that a column's values may all be.
type kinds uint8

const (
	asPointNumber kinds = 1 << iota
	asCommaNumber
	asMoment
	asTime
	asBool
	asUUID

	asNumber = asPointNumber | asCommaNumber
)

var marks = [2]byte{'.', ','}

// A Column is the evidence of a column's values. The zero Column has seen none.
type Column struct {
	seen     bool
	ruledOut kinds

	numbers [2]numbers // for each of marks

	badOrders               order
	ambiguous               bool // whether the order changes some date
	clocks, zoned, unzoned  bool
	letterTrue, letterFalse bool // t and f, as PostgreSQL writes booleans

	// Doubt is the first value that can be read in two ways.
	Doubt string
}

// OnlyMoments rules out all but dates and timestamps.
func (c *Column) OnlyMoments() { c.ruledOut |= ^asMoment }

// SetText rules out everything.
func (c *Column) SetText() { c.seen, c.ruledOut = true, ^kinds(0) }

// IsText reports whether further values can change nothing.
func (c *Column) IsText() bool { return !c.may(asNumber | asMoment | asTime | asBool | asUUID) }

func (c *Column) may(k kinds) bool { return k&^c.ruledOut != 0 }

func (c *Column) require(k kinds, ok bool) {
	if !ok {
		c.ruledOut |= k
	}
}

// Observe adds a value. One that is blank says nothing.
func (c *Column) Observe(r *Rules, s string) {
	if s = trim(s); s == "" {
		return
	}
	c.seen = true
	if c.may(asNumber) {
		c.observeNumber(r, s)
	}
	if c.may(asMoment) {
		c.observeMoment(r, s)
	}
	if c.may(asTime) {
		_, ok := readTime(s)
		c.require(asTime, ok)
	}
	if c.may(asBool) {
		_, ok := readBool(s)
		c.require(asBool, ok)
		c.letterTrue, c.letterFalse = c.letterTrue || s == "t", c.letterFalse || s == "f"
	}
	if c.may(asUUID) {
		c.require(asUUID, isUUID(s))
	}
}

func (c *Column) observeNumber(r *Rules, s string) {
	if n := countDigits(s); n == len(s) && n <= types.MaxIntPrecision && s[0] != '0' {
		for i := range c.numbers {
			c.numbers[i].whole, c.numbers[i].digits = max(c.numbers[i].whole, n), true
		}
		return
	}
	for i, mark := range marks {
		if k := asPointNumber << i; c.may(k) {
			c.require(k, (r.Mark == 0 || r.Mark == mark) && c.numbers[i].add(s, mark))
		}
	}
	if c.Doubt == "" && c.ruledOut&asNumber == 0 && strings.ContainsAny(s, ".,") {
		c.Doubt = strings.Clone(s)
	}
}

func (c *Column) observeMoment(r *Rules, s string) {
	m, ok := r.readMoment(s)
	if c.require(asMoment, ok); !ok {
		return
	}
	c.badOrders |= anyOrder &^ m.orders
	c.clocks, c.zoned, c.unzoned = c.clocks || m.hasClock, c.zoned || m.zoned, c.unzoned || !m.zoned
	if m.ambiguous() && !c.ambiguous {
		c.ambiguous, c.Doubt = true, strings.Clone(s)
	}
}

func readBool(s string) (value, ok bool) {
	value = s == "t" || strings.EqualFold(s, "true")
	return value, value || s == "f" || strings.EqualFold(s, "false")
}

func isUUID(s string) bool {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return false
	}
	_, err := types.Parse(types.Of(types.UUID), s, nil)
	return err == nil
}

// Merge adds the evidence of later values.
func (c *Column) Merge(o *Column) {
	c.seen, c.ruledOut, c.badOrders = c.seen || o.seen, c.ruledOut|o.ruledOut, c.badOrders|o.badOrders
	for i := range c.numbers {
		c.numbers[i].merge(o.numbers[i])
	}
	c.ambiguous, c.clocks = c.ambiguous || o.ambiguous, c.clocks || o.clocks
	c.zoned, c.unzoned = c.zoned || o.zoned, c.unzoned || o.unzoned
	c.letterTrue, c.letterFalse = c.letterTrue || o.letterTrue, c.letterFalse || o.letterFalse
	if c.Doubt == "" {
		c.Doubt = o.Doubt
	}
}
