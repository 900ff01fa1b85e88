package bind

import (
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A writtenType is a type with the modifiers that a types.Type leaves out.
type writtenType struct {
	types.Type
	resolution types.Resolution
	fields     int // of an interval, as the grammar's mask; 0 for all
}

// Masks of an interval's fields.
const (
	secondField = 1 << 12
	minuteField = 1 << 11
	allFields   = 0x7fff
)

// intervalFields lists the masks from the finest field up.
var intervalFields = [...]struct {
	mask int
	unit string
}{{secondField, "second"}, {minuteField, "minute"}, {1 << 10, "hour"}, {1 << 3, "day"}, {1 << 1, "month"}, {1 << 2, "year"}}

func typeOf(n *ast.TypeName) (t writtenType, err error) {
	at := int(n.Location)
	if err := refuse(at, feature{n.Setof, "SETOF"}, feature{n.PctType, "%TYPE"},
		feature{len(n.ArrayBounds) > 1, "an array of more than one dimension"}); err != nil {
		return t, err
	}
	name, err := builtinName(n.Names)
	if err != nil {
		return t, placed(err, at)
	}
	var modifiers []int
	for _, node := range n.Typmods {
		modifier := node.GetAConst().GetIval()
		if modifier == nil {
			return t, sqlerr.New(sqlerr.SyntaxError, "type modifiers must be integer constants").At(at)
		}
		modifiers = append(modifiers, int(modifier.Ival))
	}
	if _, serial := serialTypes[name]; serial {
		return t, sqlerr.Unsupported("%s, other than as the plain type of a column,", name).At(at)
	}
	switch name {
	case "time", "timestamp", "timestamptz", "interval":
		if modifiers != nil && len(n.ArrayBounds) == 0 {
			t, modifiers = timeModifiers(name, modifiers), nil
		}
	}
	if t.Type, err = types.ByName(name, modifiers); len(n.ArrayBounds) > 0 {
		t.Type = types.ArrayOf(t.Type)
	}
	return t, placed(err, at)
}

func timeModifiers(name string, modifiers []int) (t writtenType) {
	if name == "interval" {
		t.fields, modifiers = modifiers[0]%allFields, modifiers[1:]
	}
	if len(modifiers) > 0 {
		t.resolution = withDecimals(modifiers[0])
	}
	if unit := t.lastField(); unit != "second" {
		t.resolution.Field = unit
	}
	return t
}

// withDecimals returns the resolution that keeps so many decimals of a second.
func withDecimals(n int) types.Resolution {
	return types.Resolution{Micros: int64(types.Pow10(6 - min(max(n, 0), 6)).Lo)}
}

func (t writtenType) lastField() string {
	for _, field := range intervalFields {
		if t.fields&field.mask != 0 {
			return field.unit
		}
	}
	return "second"
}

// spellFields rewrites the literal of INTERVAL '3' DAY as "3 day", which needs no
// fields to be read.
func (t writtenType) spellFields(e *expr.Expr) (*expr.Expr, error) {
	if e.Type.IsText() {
		return nil, sqlerr.Unsupported("a cast from text to an interval with fields").WithHint("Cast it to interval first.")
	}
	words := strings.Fields(e.Value.Str)
	if e.Type.ID != types.Unknown || len(words) == 0 {
		return e, nil
	}
	last := &words[len(words)-1]
	if _, err := strconv.ParseFloat(*last, 64); err == nil {
		*last += " " + t.lastField()
	} else if t.fields == minuteField|secondField && strings.Count(*last, ":") == 1 && !strings.Contains(*last, ".") {
		*last += ".0" // which makes it minutes and seconds
	}
	spelled := *e
	spelled.Value.Str = strings.Join(words, " ")
	return &spelled, nil
}
