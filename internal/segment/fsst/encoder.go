package fsst

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

type symbol struct {
	word   uint64
	length uint8
}

func (s symbol) mask() uint64 { return ^uint64(0) >> ((64 - 8*s.length) & 63) }

// followedBy returns as much of both symbols as one can hold.
func (s symbol) followedBy(next symbol) symbol {
	return symbol{word: s.word | next.word<<(8*s.length), length: min(s.length+next.length, symbolBytes)}
}

// A match is a code, and above its low byte the length of its symbol.
type match uint16

// A slot holds the one symbol, of three bytes or more, that starts with a prefix.
type slot struct {
	word, mask uint64
	match      match
}

const slotBits = 12

func slotOf(word uint64) uint32 { return uint32(word) << 8 * 0x9E3779B1 >> (32 - slotBits) }

// An Encoder compresses the text that it was trained for.
type Encoder struct {
	table Table
	codes int
	long  [1 << slotBits]slot
	short [1 << 16]match // by the next two bytes
}

const trainingRounds = 7

// Train returns an encoder for any part of text, which suits a sample of its strings.
func Train(text string, sample []string) *Encoder {
	var occurs [codeCount]bool
	for i := range len(text) {
		occurs[text[i]] = true
	}
	e := new(Encoder)
	e.choose(&occurs, nil)
	var codes []byte
	pairs := new([codeCount][codeCount]int32)
	for round := range trainingRounds {
		var singles [codeCount]int32
		clear(pairs[:])
		for _, s := range sample {
			codes = e.Append(codes[:0], s)
			for i, code := range codes {
				// The last round only drops the symbols that turned out to be of no use.
				if singles[code]++; i > 0 && round < trainingRounds-1 {
					pairs[codes[i-1]][code]++
				}
			}
		}
		e.choose(&occurs, e.rank(&singles, pairs))
	}
	return e
}

func (e *Encoder) symbol(code int) symbol {
	return symbol{word: e.table.symbols[code], length: e.table.extra[code] + 1}
}

// rank returns the present symbols and their pairs, those that cover most text first.
func (e *Encoder) rank(singles *[codeCount]int32, pairs *[codeCount][codeCount]int32) []symbol {
	type candidate struct {
		symbol
		gain int
	}
	var candidates []candidate
	places := map[symbol]int{}
	note := func(s symbol, count int32) {
		at, known := places[s]
		if !known {
			at, places[s], candidates = len(candidates), len(candidates), append(candidates, candidate{symbol: s})
		}
		candidates[at].gain += int(count) * int(s.length)
	}
	for code := range e.codes {
		first := e.symbol(code)
		if first.length > 1 {
			note(first, singles[code])
		}
		for next, count := range pairs[code][:e.codes] {
			if count > 2 && first.length < symbolBytes {
				note(first.followedBy(e.symbol(next)), count)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.gain, a.gain) })
	ranked := make([]symbol, len(candidates))
	for i, c := range candidates {
		ranked[i] = c.symbol
	}
	return ranked
}

// choose gives codes to the bytes that occur, and then to as many symbols as fit.
func (e *Encoder) choose(occurs *[codeCount]bool, ranked []symbol) {
	e.table, e.codes = Table{}, 0
	for i := range e.long {
		e.long[i] = slot{word: 1} // under an empty mask, it matches nothing
	}
	for b := range codeCount {
		if occurs[b] {
			e.short[b] = e.add(symbol{word: uint64(b), length: 1})
		}
	}
	for done := codeCount; done < len(e.short); done *= 2 {
		copy(e.short[done:], e.short[:done])
	}
	for _, s := range ranked {
		switch place := &e.long[slotOf(s.word)]; {
		case e.codes == codeCount:
			return
		case s.length == 2:
			e.short[s.word] = e.add(s)
		case place.mask == 0:
			*place = slot{word: s.word, mask: s.mask(), match: e.add(s)}
		}
	}
}

func (e *Encoder) add(s symbol) match {
	e.table.symbols[e.codes], e.table.extra[e.codes] = s.word, s.length-1
	e.codes++
	return match(s.length)<<8 | match(e.codes-1)
}

// Table returns what decodes the encoder's codes.
func (e *Encoder) Table() *Table {
	table := e.table
	return &table
}

// Append appends the codes of s, which is part of the text.
func (e *Encoder) Append(dst []byte, s string) []byte {
	n, rest := len(dst), memory.Bytes(s)
	dst = slices.Grow(dst, len(s))[:n+len(s)]
	for ; len(rest) >= symbolBytes; n++ {
		word := binary.LittleEndian.Uint64(rest)
		found, long := e.short[uint16(word)], &e.long[slotOf(word)]
		found ^= (found ^ long.match) & -match(kernel.Bit(word&long.mask == long.word))
		dst[n], rest = byte(found), rest[found>>8:]
	}
	var tail [symbolBytes]byte
	left := match(copy(tail[:], rest))
	for word := binary.LittleEndian.Uint64(tail[:]); left > 0; n++ {
		found := e.short[uint16(word)]
		if long := &e.long[slotOf(word)]; word&long.mask == long.word && long.match>>8 <= left {
			found = long.match
		} else if found>>8 > left {
			found = e.single(byte(word))
		}
		dst[n], word, left = byte(found), word>>(found>>8*8), left-found>>8
	}
	return dst[:n]
}

// single finds a byte's own code; those come first.
func (e *Encoder) single(b byte) match {
	return 1<<8 | match(slices.Index(e.table.symbols[:], uint64(b)))
}
