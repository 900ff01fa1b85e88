package jsonb

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// AppendKey appends bytes that order and equal as values in normal form do.
func AppendKey(dst []byte, value string) []byte {
	if value == "[]" { // PostgreSQL sorts it before every scalar
		return append(dst, 0)
	}
	return appendKey(dst, value)
}

func appendKey(dst []byte, value string) []byte {
	kind := KindOf(value)
	dst = append(dst, byte(kind)+1)
	switch kind {
	case Number:
		return appendNumberKey(dst, value)
	case Array, Object:
		dst = binary.BigEndian.AppendUint32(dst, uint32(Len(value)))
		for item := range Items(value) {
			dst = appendKey(dst, item)
		}
		for key, member := range Members(value) {
			dst = appendKey(append(append(dst, key...), 0), member)
		}
		return dst
	}
	return append(append(dst, Unquote(value)...), 0)
}

func appendNumberKey(dst []byte, number string) []byte {
	number, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(number, ".")
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, 1<<31|uint32(len(whole)))
	dst = append(append(append(dst, whole...), strings.TrimRight(fraction, "0")...), 0)
	for i := start; negative && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// Contains is the @> operator on values in normal form.
func Contains(outer, inner string) bool {
	if KindOf(outer) == Array && KindOf(inner) < Array {
		return anyItemContains(outer, inner)
	}
	return contains(outer, inner)
}

func contains(outer, inner string) bool {
	kind := KindOf(inner)
	if kind != KindOf(outer) {
		return false
	}
	for item := range Items(inner) {
		if !anyItemContains(outer, item) {
			return false
		}
	}
	for key, member := range Members(inner) {
		if field, ok := Field(outer, key); !ok || !contains(field, member) {
			return false
		}
	}
	return kind >= Array || outer == inner || kind == Number && bytes.Equal(appendKey(nil, outer), appendKey(nil, inner))
}

func anyItemContains(array, inner string) bool {
	for item := range Items(array) {
		if contains(item, inner) {
			return true
		}
	}
	return false
}
