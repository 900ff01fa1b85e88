package parquet

import (
	"encoding/binary"
	"math"
	"time"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

func (l *leaf) fromInt32s(dst *vector.Vector, stored []int32) error {
	ints := dst.ResetInts(l.typ, len(stored))
	switch {
	case l.physical == meta.Float:
		for i, bits := range stored {
			ints[i] = int64(math.Float64bits(float64(math.Float32frombits(uint32(bits)))))
		}
		return nil
	case l.unsigned:
		kernel.Unpack(ints, memory.Cast[uint32](stored), 0)
	default:
		for i, x := range stored {
			ints[i] = int64(x)
		}
	}
	return l.adjust(ints)
}

func (l *leaf) fromInt64s(dst *vector.Vector, stored []int64) error {
	if l.unsigned {
		dst.Reset(l.typ, len(stored))
		for i, x := range stored {
			dst.Wides()[i] = types.Int128{Lo: uint64(x)}
		}
		return nil
	}
	ints := dst.ResetInts(l.typ, len(stored))
	copy(ints, stored)
	return l.adjust(ints)
}

func (l *leaf) outOfRange(x int64) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "the stored value %d is out of range for %s", x, l.typ)
}

// adjust brings times to microseconds, dropping nanoseconds, and checks the range.
func (l *leaf) adjust(ints []int64) error {
	lo, hi, infinity := int64(math.MinInt64), int64(math.MaxInt64), int64(0)
	switch id := l.typ.ID; {
	case id == types.Int8 || id == types.Float8:
		return nil
	case l.typ.IsInteger():
		lo, hi = l.typ.Range()
	case id == types.Numeric && l.typ.Kind() == types.IntKind:
		limit, _ := types.Pow10(int(l.typ.Precision)).Int64()
		lo, hi = 1-limit, limit-1
	case id == types.Date:
		lo, hi, infinity = types.MinDate, types.MaxDate, types.DateInfinity
	case id == types.Time:
		lo, hi = 0, types.Day
	case id == types.Timestamp || id == types.Timestamptz:
		lo, hi, infinity = types.MinDate*types.Day, types.TimestampInfinity-1, types.TimestampInfinity
	}
	least, greatest := kernel.MinMax(ints)
	if least >= lo && greatest <= hi && l.unit != time.Millisecond && l.unit != time.Nanosecond {
		return nil
	}
	for i, stored := range ints {
		x := stored
		switch {
		case infinity != 0 && (x >= infinity || x <= -infinity):
			ints[i] = infinity ^ x>>63
			continue
		case l.unit == time.Nanosecond:
			x, _ = types.FloorDiv(x, 1000)
		case l.unit == time.Millisecond:
			if x *= 1000; x/1000 != stored {
				return l.outOfRange(stored)
			}
		}
		if ints[i] = x; x < lo || x > hi {
			return l.outOfRange(stored)
		}
	}
	return nil
}

func (l *leaf) fromBytes(dst *vector.Vector, stored []string) error {
	dst.Reset(l.typ, len(stored))
	if l.typ.Kind() == types.BytesKind {
		copy(dst.Strings(), stored)
		return l.checkText(stored)
	}
	for i, s := range stored {
		value, err := l.valueOf(memory.Bytes(s))
		if err != nil {
			return err
		}
		dst.Set(i, value)
	}
	return nil
}

func (l *leaf) checkText(stored []string) (err error) {
	for i := 0; i < len(stored) && err == nil && l.typ.ID != types.Bytea; i++ {
		if err = types.CheckText(stored[i]); err == nil && l.typ.ID == types.JSON {
			err = jsonb.Validate(stored[i])
		}
	}
	return err
}

func (l *leaf) valueOf(b []byte) (types.Value, error) {
	le := binary.LittleEndian
	switch l.typ.ID {
	case types.UUID:
		return types.UUIDValue([16]byte(b)), nil
	case types.Float4:
		return types.Value{Float: float16(le.Uint16(b))}, nil
	case types.Interval:
		micros := uint64(le.Uint32(b[8:])) * 1000
		return types.Value{Wide: types.Int128{Hi: int64(le.Uint32(b))<<32 | int64(le.Uint32(b[4:])), Lo: micros}}, nil
	case types.Timestamp:
		// Spark's far dates overflow as it writes them, and wrapping undoes that.
		micros, _ := types.FloorDiv(int64(le.Uint64(b)), 1000)
		ints := []int64{(int64(int32(le.Uint32(b[8:])))-types.JulianEpoch)*types.Day + micros}
		err := l.adjust(ints)
		return types.Value{Int: ints[0]}, err
	}
	var x types.Int128
	if len(b) > 0 {
		x = types.Widen(int64(int8(b[0])) >> 8)
	}
	fits := true
	for _, next := range b {
		fits = fits && x.Hi>>55 == x.Hi>>63
		x = types.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(next)}
	}
	if value, ok := l.typ.FromUnscaled(x); ok && fits {
		return value, nil
	}
	return types.Null, l.typ.Overflow()
}

func float16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	magnitude := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		magnitude = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		magnitude = math.Inf(1)
	case exponent == 31:
		return math.NaN()
	}
	return math.Copysign(magnitude, float64(int16(bits)|1))
}
