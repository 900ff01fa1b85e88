package segment

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Bitmap is the bitmap index of one column of a segment. It lists the rows that
// are NULL, and then those of each distinct value in ascending order. The values
// themselves are read from the column.
type Bitmap struct {
	// List i is words[starts[i]:starts[i+1]]. It is a bit for each row of the segment
	// if it is that long, and else row numbers.
	starts, words []uint32
	maskWords     int
	extent        *extent
}

func maskWords(rows int) int { return (rows + 31) / 32 }

// NewBitmap returns an index of a segment of so many rows, to be given its lists.
func NewBitmap(rows int) *Bitmap { return &Bitmap{starts: []uint32{0}, maskWords: maskWords(rows)} }

// Add appends the next list. Only the first may be empty.
func (b *Bitmap) Add(rows []int32) {
	if len(rows) < b.maskWords {
		b.words = append(b.words, memory.Cast[uint32](rows)...)
	} else {
		b.words = append(b.words, make([]uint32, b.maskWords)...)
		setBits(b.words[len(b.words)-b.maskWords:], memory.Cast[uint32](rows))
	}
	b.starts = append(b.starts, uint32(len(b.words)))
}

func setBits(mask, rows []uint32) {
	for _, row := range rows {
		mask[row/32] |= 1 << (row % 32)
	}
}

// Bytes returns the size of the index.
func (b *Bitmap) Bytes() int { return 4 * (len(b.starts) + len(b.words)) }

func (b *Bitmap) list(i int) []uint32 { return b.words[b.starts[i]:b.starts[i+1]] }

// anyRow returns a row of a list that is not empty.
func (b *Bitmap) anyRow(i int) int {
	list := b.list(i)
	if len(list) < b.maskWords {
		return int(list[0])
	}
	at := slices.IndexFunc(list, func(word uint32) bool { return word != 0 })
	return at*32 + bits.TrailingZeros32(list[at])
}

// WithBitmaps returns a segment on the heap with the given indexes.
func (s *Segment) WithBitmaps(bitmaps []*Bitmap) *Segment {
	indexed := *s
	indexed.bitmaps = bitmaps
	return &indexed
}

// Bitmaps returns the segment's indexes, in the order of the table's.
func (s *Segment) Bitmaps() []*Bitmap { return s.bitmaps }

// A ValueSet is what a bitmap index can look for.
type ValueSet struct {
	Null bool
	// Points holds no NULL.
	Points []types.Value
	// Range, unless nil, is in the set too.
	Range *ValueRange
}

// A ValueRange is the values from Min to Max. An end that is NULL is open.
type ValueRange struct {
	Min, Max           types.Value
	AboveMin, BelowMax bool // that end is itself left out
}

// A Selector finds rows through bitmap indexes, for one worker.
type Selector struct {
	value vector.Vector
	lists [][2]int // the first and the end of each stretch of wanted lists
	mask  []uint64
}

// Select returns a bit for each row of s whose field is in the set, valid until the
// next call; nil if testing the rows would be quicker.
func (x *Selector) Select(s *Segment, index, field int, set *ValueSet) ([]uint64, error) {
	b := s.bitmaps[index]
	effort := max(s.rows/8, BlockRows) // in words of lists
	if len(set.Points)*bits.Len(uint(len(b.starts)))*searchCost(s.columns[field]) > effort {
		return nil, nil
	}
	if err := b.extent.verify(); err != nil {
		return nil, err
	}
	if err := s.Verify(field); err != nil {
		return nil, err
	}
	x.findLists(s, b, field, set)
	for _, lists := range x.lists {
		effort -= int(b.starts[lists[1]] - b.starts[lists[0]])
	}
	if effort < 0 {
		return nil, nil
	}
	x.mask = vector.Sized(x.mask, (s.rows+63)/64)
	clear(x.mask)
	for _, lists := range x.lists {
		for i := lists[0]; i < lists[1]; i++ {
			b.mark(memory.Cast[uint32](x.mask), b.list(i))
		}
	}
	return x.mask, nil
}

// searchCost weighs a step of a search. Packed integers are so quick to test that
// it is worth far fewer.
func searchCost(c column) int {
	switch c.(type) {
	case *Ints, *codedText:
		return 8
	}
	return 1
}

func (b *Bitmap) mark(mask, list []uint32) {
	if len(list) < b.maskWords {
		setBits(mask, list)
		return
	}
	for i, word := range list {
		mask[i] |= word
	}
}

func (x *Selector) findLists(s *Segment, b *Bitmap, field int, set *ValueSet) {
	end := len(b.starts) - 1
	compare := func(list int, with types.Value) int {
		x.value.SetSpan(s.types[field], s.columns[field], b.anyRow(list), 1)
		return types.Compare(s.types[field], x.value.Value(0), with)
	}
	// seek returns the first list whose value is at least, or else past, the given one.
	seek := func(value types.Value, past bool) int {
		return 1 + sort.Search(end-1, func(i int) bool {
			c := compare(i+1, value)
			return c > 0 || c == 0 && !past
		})
	}
	if x.lists = x.lists[:0]; set.Null {
		x.lists = append(x.lists, [2]int{0, 1})
	}
	for _, point := range set.Points {
		if list := seek(point, false); list < end && compare(list, point) == 0 {
			x.lists = append(x.lists, [2]int{list, list + 1})
		}
	}
	if r := set.Range; r != nil {
		first, last := 1, end
		if !r.Min.Null {
			first = seek(r.Min, r.AboveMin)
		}
		if !r.Max.Null {
			last = seek(r.Max, !r.BelowMax)
		}
		x.lists = append(x.lists, [2]int{first, max(first, last)})
	}
}
