package jsonb

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// Limits on what a short text may ask for.
const (
	maxDepth    = 1000
	maxExponent = 1000
)

// Validate reports whether s is one JSON value.
func Validate(s string) error {
	if !jsontext.Value(s).IsValid(jsontext.AllowDuplicateNames(true)) {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").
			WithDetail("The text begins: %.60s", s)
	}
	return nil
}

// Normalize returns s as PostgreSQL prints a jsonb.
func Normalize(s string) (string, error) {
	if err := Validate(s); err != nil {
		return "", err
	}
	out, err := appendNormal(make([]byte, 0, len(s)+len(s)/4), strings.TrimSpace(s), 0)
	return string(out), err
}

type member struct{ key, value string }

func compareKeys(a, b member) int {
	return cmp.Or(cmp.Compare(len(a.key), len(b.key)), strings.Compare(a.key, b.key))
}

func appendNormal(dst []byte, value string, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "JSON is nested more than %d deep", maxDepth)
	}
	switch KindOf(value) {
	case String:
		return appendString(dst, Unquote(value))
	case Number:
		return appendNumber(dst, value)
	case Array:
		separator := ""
		dst = append(dst, '[')
		for item := range Items(value) {
			if dst, err = appendNormal(append(dst, separator...), item, depth+1); err != nil {
				return nil, err
			}
			separator = ", "
		}
		return append(dst, ']'), nil
	case Object:
		return appendObject(dst, value, depth)
	}
	return append(dst, value...), nil
}

func appendObject(dst []byte, object string, depth int) (_ []byte, err error) {
	var members []member
	for key, value := range Members(object) {
		members = append(members, member{key, value})
	}
	slices.Reverse(members) // of equal keys, the last wins
	slices.SortStableFunc(members, compareKeys)
	dst = append(dst, '{')
	for i, m := range slices.CompactFunc(members, func(a, b member) bool { return a.key == b.key }) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = appendString(dst, m.key); err != nil {
			return nil, err
		}
		if dst, err = appendNormal(append(dst, ": "...), m.value, depth+1); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func appendString(dst []byte, s string) ([]byte, error) {
	if strings.IndexByte(s, 0) >= 0 {
		return nil, sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
			WithDetail(`\u0000 cannot be converted to text.`)
	}
	return AppendQuoted(dst, s), nil
}

// appendNumber prints a number with no exponent and no negative zero.
func appendNumber(dst []byte, number string) ([]byte, error) {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(number), "e")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	if negative && strings.Trim(mantissa, "0.") != "" {
		dst = append(dst, '-')
	}
	if !hasPower {
		return append(dst, mantissa...), nil
	}
	exponent, err := strconv.Atoi(power)
	if err != nil || exponent > maxExponent || exponent < -maxExponent {
		return nil, sqlerr.New(sqlerr.NumericValueOutOfRange, "the exponent of a jsonb number is beyond %d", maxExponent)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	zeros := strings.Repeat("0", max(exponent, -exponent))
	digits := zeros + whole + fraction + zeros[:max(exponent-len(fraction), 0)]
	point := len(zeros) + len(whole) + exponent
	dst = append(dst, cmp.Or(strings.TrimLeft(digits[:point], "0"), "0")...)
	if point < len(digits) {
		dst = append(append(dst, '.'), digits[point:]...)
	}
	return dst, nil
}
