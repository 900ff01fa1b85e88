package hashtable

import (
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Groups numbers distinct keys from 0, in the order it meets them. NULLs are
// equal. No key's type may NeedsKey.
//
// A key is first turned into integers, its words: text becomes its number in a
// Strings, and a column gets a word for NULL when it first has one.
type Groups struct {
	columns []groupColumn
	index   wordIndex
	scratch GroupScratch

	// For a lone key: the group, plus 1, of each code, plus 1, of the dictionary last seen.
	dictionary  vector.Column
	groupOfCode []int32
	// The same for a lone key that is one of 256 integers from a base.
	base            int64
	groupOfDistance *[256]int32
}

type groupColumn struct {
	typ      types.Type
	word     int
	nullWord int // 0 if there is none
	strings  *Strings
	// filler is the word of a NULL: one that a value has, so that the range stays small.
	filler int64
}

// GroupScratch is one worker's space for the words of a batch.
type GroupScratch struct {
	words, own     [][]int64
	packed         []int64
	pending, homes []int32
	mask           [vector.BatchSize / 64]uint64
	text           stringScratch
}

// NewGroups returns an empty table. The expected number of groups guides its layout.
func NewGroups(keys []types.Type, expected int, account *memory.Account) *Groups {
	g := &Groups{index: wordIndex{account: account, expected: expected}}
	for _, t := range keys {
		column := groupColumn{typ: t, word: g.index.addWord()}
		switch t.Kind() {
		case types.WideKind:
			g.index.addWord()
		case types.BytesKind:
			column.strings = NewStrings(account)
		}
		g.columns = append(g.columns, column)
	}
	return g
}

// Len returns the number of groups.
func (g *Groups) Len() int { return g.index.n }

// Insert sets groups[i] to the group of row i, adding those that are new.
func (g *Groups) Insert(groups []int32, keys []*vector.Vector) {
	if len(keys) > 1 || len(groups) < vector.BatchSize/8 {
		g.insert(groups, keys)
		return
	}
	if distances, rows, base := keys[0].Distances(); distances != nil {
		g.insertNarrow(groups, keys, distances, rows, base)
		return
	}
	dictionary, codes, ok := keys[0].Encoded()
	if !ok || dictionary.Len() > SmallDictionary {
		g.insert(groups, keys)
		return
	}
	if dictionary != g.dictionary {
		g.dictionary, g.groupOfCode = dictionary, g.groupOfCode[:0]
	}
	g.groupOfCode = memory.ExtendZeroed(g.index.account, g.groupOfCode, dictionary.Len()+1)
	if g.index.added = g.index.added[:0]; kernel.Translate(groups, g.groupOfCode, codes, 1) {
		return
	}
	g.insert(groups, keys)
	_, codes, _ = keys[0].Encoded()
	for i, code := range codes {
		g.groupOfCode[code+1] = groups[i] + 1
	}
}

func (g *Groups) insertNarrow(groups []int32, keys []*vector.Vector, distances []uint8, rows []int32, base int64) {
	if g.groupOfDistance == nil || base != g.base {
		g.base, g.groupOfDistance = base, new([256]int32)
	}
	if g.index.added = g.index.added[:0]; kernel.TranslateAt(groups, g.groupOfDistance, distances, rows) {
		return
	}
	g.insert(groups, keys)
	for i, row := range rows {
		g.groupOfDistance[distances[row]] = groups[i] + 1
	}
}

// SmallDictionary is the most codes whose groups are remembered. With more, few
// batches would have only known ones.
const SmallDictionary = 1 << 13

func (g *Groups) insert(groups []int32, keys []*vector.Vector) {
	for i := range g.columns {
		if c := &g.columns[i]; c.strings == nil && c.nullWord == 0 && vector.AnyNull(keys[i].Nulls()) {
			c.nullWord = g.index.addWord()
			if row := slices.Index(keys[i].Nulls(), false); row >= 0 && c.typ.Kind() == types.IntKind {
				c.filler = keys[i].Ints()[row]
			}
		}
	}
	g.encode(&g.scratch, keys, len(groups), (*Strings).Intern)
	g.index.insert(groups, &g.scratch)
}

// Find is Insert that gives -1 in place of a new group. Workers may call it together.
func (g *Groups) Find(groups []int32, keys []*vector.Vector, scratch *GroupScratch) {
	g.encode(scratch, keys, len(groups), func(s *Strings, dst []int64, v *vector.Vector) { s.lookUp(dst, v, &scratch.text) })
	g.index.find(groups, scratch)
	for i, c := range g.columns {
		if c.strings == nil && c.nullWord == 0 {
			for row, null := range keys[i].Nulls() {
				groups[row] |= -int32(kernel.Bit(null))
			}
		}
	}
}

func (s *GroupScratch) write(word, n int) []int64 {
	s.own[word] = vector.Sized(s.own[word], n)
	s.words[word] = s.own[word]
	return s.own[word]
}

func (g *Groups) encode(s *GroupScratch, keys []*vector.Vector, n int, number func(*Strings, []int64, *vector.Vector)) {
	width := len(g.index.keys)
	for len(s.own) < width {
		s.own = append(s.own, nil)
	}
	s.words = vector.Sized(s.words, width)
	for i, c := range g.columns {
		key, last := keys[i], c.word
		switch c.typ.Kind() {
		case types.BytesKind:
			number(c.strings, s.write(c.word, n), key)
		case types.IntKind:
			s.words[c.word] = key.Ints()
		case types.FloatKind:
			kernel.OrderFloats(s.write(c.word, n), key.Ints())
		case types.WideKind:
			last++
			lows, highs := s.write(c.word, n), s.write(last, n)
			for row, x := range key.Wides() {
				lows[row], highs[row] = int64(x.Lo), x.Hi
			}
		}
		if c.nullWord != 0 {
			s.encodeNulls(c, last, key.Nulls(), n)
		}
	}
}

// encodeNulls fills the words of each NULL, and flags it.
func (s *GroupScratch) encodeNulls(c groupColumn, last int, nulls []bool, n int) {
	flags := s.write(c.nullWord, n)
	clear(flags)
	if nulls == nil {
		return
	}
	for word := c.word; word <= last; word++ {
		values := s.words[word]
		cleaned := s.write(word, n)
		for row, null := range nulls {
			value := values[row]
			if null {
				value, flags[row] = c.filler, 1
			}
			cleaned[row] = value
		}
	}
}

// ReadKey makes dst key column i of the given groups. A float comes back in its
// normal form, without the sign of a zero.
func (g *Groups) ReadKey(dst *vector.Vector, i int, groups []int32) {
	c := g.columns[i]
	words := g.index.keys[c.word]
	dst.Reset(c.typ, len(groups))
	switch c.typ.Kind() {
	case types.BytesKind:
		strs := dst.Strings()
		for row, group := range groups {
			if strs[row] = ""; words[group] == NullCode {
				dst.SetNull(row)
			} else {
				strs[row] = c.strings.values.String(int(words[group]))
			}
		}
	case types.WideKind:
		wides, highs := dst.Wides(), g.index.keys[c.word+1]
		for row, group := range groups {
			wides[row] = types.Int128{Lo: uint64(words[group]), Hi: highs[group]}
		}
	case types.IntKind:
		vector.Gather(dst.Ints(), words, groups)
	case types.FloatKind:
		floatBits := dst.Ints()
		for row, group := range groups {
			word := words[group]
			floatBits[row] = max(word, -word) | word>>63<<63
		}
	}
	if c.nullWord != 0 {
		nulls, flags := dst.WriteNulls(), g.index.keys[c.nullWord]
		for row, group := range groups {
			nulls[row] = flags[group] != 0
		}
	}
}

// Added returns the rows of the last Insert that began a group.
func (g *Groups) Added() []int32 { return g.index.added }
