package expr

import (
	"encoding/binary"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

// Under the "C" collation, only ASCII letters have a case.

func lowerASCII(s string) string { return flipCase(s, 'A') }

func upperASCII(s string) string { return flipCase(s, 'a') }

func flipCase(s string, first byte) string {
	for i := range len(s) {
		if s[i]-first < 26 {
			return memory.String(flipLetters([]byte(s), first))
		}
	}
	return s
}

// flipLetters changes the case of the 26 letters that begin at first, eight bytes at a time.
func flipLetters(b []byte, first byte) []byte {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	rest := b
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		// Adding 128 - c to seven bits sets the eighth if they are c or more.
		fromFirst, beyond := word&^tops+uint64(128-first)*ones, word&^tops+uint64(128-first-26)*ones
		letters := fromFirst &^ (beyond | word) & tops
		binary.LittleEndian.PutUint64(rest, word^letters>>2)
	}
	for i, c := range rest {
		rest[i] ^= byte(kernel.Bit(c-first < 26)) << 5
	}
	return b
}

// changeCase cannot fail, so it does without the limit on size that keep checks.
func changeCase(first byte) rowFunc {
	return func(c *call, a []value) (value, error) {
		c.scratch = flipLetters(append(c.buffer(), a[0].Str...), first)
		return text(c.out.Keep(c.scratch))
	}
}

func initcap(s string) string {
	out, inWord := []byte(lowerASCII(s)), false
	for i, c := range out {
		isLetter := c >= 'a' && c <= 'z'
		if isLetter && !inWord {
			out[i] ^= 0x20
		}
		inWord = isLetter || c >= '0' && c <= '9'
	}
	return string(out)
}
