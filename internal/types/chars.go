package types

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// startsIn counts the characters that begin in the first eight bytes of valid UTF-8.
func startsIn(s string) int {
	word := binary.LittleEndian.Uint64([]byte(s[:8]))
	return 8 - bits.OnesCount64(word&^(word<<1)&0x8080808080808080) // the others are 10xxxxxx
}

// CharCount returns the number of characters in valid UTF-8.
func CharCount(s string) (n int) {
	for ; len(s) >= 8; s = s[8:] {
		n += startsIn(s)
	}
	for i := range len(s) {
		if utf8.RuneStart(s[i]) {
			n++
		}
	}
	return n
}

// CharOffset returns the length in bytes of the first n characters of s.
func CharOffset(s string, n int64) int {
	at := 0
	for ; n >= 8 && len(s)-at >= 8; at += 8 {
		n -= int64(startsIn(s[at:]))
	}
	for ; at < len(s); at++ {
		if utf8.RuneStart(s[at]) {
			if n <= 0 {
				break
			}
			n--
		}
	}
	return at
}
