package joda

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble prints a number as Java does, and so Druid: 1.0, 2.5E10, NaN.
func AppendDouble(dst []byte, f float64, single bool) []byte {
	bits, start := 64, len(dst)
	if single {
		bits = 32
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits), start)
	}
	dst = strconv.AppendFloat(dst, f, 'E', -1, bits)
	at := start + bytes.IndexByte(dst[start:], 'E')
	exponent, _ := strconv.ParseInt(string(dst[at+1:]), 10, 64)
	return strconv.AppendInt(append(withPoint(dst[:at], start), 'E'), exponent, 10)
}

func withPoint(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}
