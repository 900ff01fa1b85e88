package decode

import (
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/tenondb/tenon/internal/types"
)

// A moment says what an integer counts, where Avro or Kafka Connect gives it a meaning.
type moment struct {
	as    types.ID
	nanos int64 // in one unit; 0 for days
}

const (
	milli = int64(time.Millisecond)
	micro = int64(time.Microsecond)
)

// moments has them by their names in either.
var moments = map[string]moment{
	"date": {types.Date, 0}, "io.debezium.time.Date": {types.Date, 0}, "org.apache.kafka.connect.data.Date": {types.Date, 0},

	"time-millis": {types.Time, milli}, "io.debezium.time.Time": {types.Time, milli}, "org.apache.kafka.connect.data.Time": {types.Time, milli},
	"time-micros": {types.Time, micro}, "io.debezium.time.MicroTime": {types.Time, micro}, "io.debezium.time.NanoTime": {types.Time, 1},

	"timestamp-millis": {types.Timestamptz, milli}, "timestamp-micros": {types.Timestamptz, micro}, "timestamp-nanos": {types.Timestamptz, 1},

	"local-timestamp-millis": {types.Timestamp, milli}, "io.debezium.time.Timestamp": {types.Timestamp, milli},
	"local-timestamp-micros": {types.Timestamp, micro}, "io.debezium.time.MicroTimestamp": {types.Timestamp, micro},
	"local-timestamp-nanos": {types.Timestamp, 1}, "io.debezium.time.NanoTimestamp": {types.Timestamp, 1},
	"org.apache.kafka.connect.data.Timestamp": {types.Timestamp, milli},

	"io.debezium.time.MicroDuration": {types.Interval, micro},
}

// Kafka Connect's names for what is not an integer.
const (
	connectDecimal         = "org.apache.kafka.connect.data.Decimal"
	connectVariableDecimal = "io.debezium.data.VariableScaleDecimal"
	connectJSON            = "io.debezium.data.Json"
)

// Debezium sends PostgreSQL's infinite timestamps as its JDBC driver has them, whatever the unit.
const (
	debeziumInfinity    = 9223372036825200000
	debeziumNegInfinity = -9223372036832400000
)

// appendJSON appends a count as the string that its type reads.
func (m moment) appendJSON(dst []byte, count int64) ([]byte, error) {
	switch {
	case m.as == types.Timestamp && count == debeziumInfinity:
		return append(dst, `"infinity"`...), nil
	case m.as == types.Timestamp && count == debeziumNegInfinity:
		return append(dst, `"-infinity"`...), nil
	}
	t, value := types.Of(m.as), count
	if m.nanos == 1 {
		value, _ = types.FloorDiv(count, micro)
	} else if factor := m.nanos / micro; factor > 0 {
		if count > math.MaxInt64/factor || count < math.MinInt64/factor {
			return dst, malformed("%d is out of range for type %s", count, t)
		}
		value *= factor
	}
	dst = append(dst, '"')
	if m.as == types.Interval {
		return append(strconv.AppendInt(dst, value, 10), ` microseconds"`...), nil
	}
	if lo, hi := t.Range(); value < lo || value > hi {
		return dst, malformed("%d is out of range for type %s", count, t)
	}
	return append(types.AppendNarrowText(dst, t, value, time.UTC), '"'), nil
}

// appendDecimal appends a number from its unscaled value, which is big-endian and signed.
func appendDecimal(dst, unscaled []byte, scale int64) ([]byte, error) {
	const maxBytes, maxScale = 128, 1000
	if len(unscaled) > maxBytes || scale > maxScale || scale < -maxScale {
		return dst, malformed("a decimal is out of range")
	}
	var digits []byte
	if len(unscaled) <= 8 {
		var n int64
		for i, b := range unscaled {
			if n = n<<8 | int64(b); i == 0 {
				n = int64(int8(b))
			}
		}
		if scale >= 0 && scale <= types.MaxPrecision {
			return types.AppendDecimal(dst, types.Widen(n), int(scale)), nil
		}
		digits = strconv.AppendInt(dst, n, 10)
	} else {
		n := new(big.Int).SetBytes(unscaled)
		if unscaled[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		if wide, fits := types.FromBig(n); fits && scale >= 0 && scale <= types.MaxPrecision {
			return types.AppendDecimal(dst, wide, int(scale)), nil
		}
		digits = n.Append(dst, 10)
	}
	return strconv.AppendInt(append(digits, 'e'), -scale, 10), nil
}

// appendBytes appends the string that bytea reads.
func appendBytes(dst, data []byte) []byte {
	return append(hex.AppendEncode(append(dst, `"\\x`...), data), '"')
}
