package expr

import (
	"github.com/tenondb/tenon/internal/types"
)

// fineQuotientScale is what PostgreSQL gives a quotient just below 1.
const fineQuotientScale = 20

// fitQuotient moves the scale of a numeric quotient where the operands' types
// allow or demand it. A divisor that varies may make it tiny, so it takes spare
// digits as decimals; a dividend that may be huge gives up some.
func fitQuotient(e *Expr) {
	l, r := e.Args[0], e.Args[1]
	if l.isValue() && r.isValue() {
		return
	}
	switch room := types.MaxPrecision - wholeDigits(l) - int(r.Type.Scale); {
	case !r.isValue() && room >= fineQuotientScale:
		e.Type.Scale = max(e.Type.Scale, fineQuotientScale)
	case r.isValue() && room < quotientScale && l.Type.Precision < types.MaxPrecision:
		e.Type.Scale = max(uint8(max(room, minQuotientScale)), l.Type.Scale)
	}
}
