package order

import (
	"encoding/binary"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Rows are sorted by 64 bits of their keys at a time. Only those that tie go on to
// the next word, so a comparison seldom reaches into the columns.

type entry struct {
	word uint64
	row  int32
}

const (
	signBit = 1 << 63
	// A word of text is seven bytes, then how many remain, up to eight.
	textBytes = 7
	// Below this many rows, or past this many words of one text, compare rows whole.
	fewRows  = 12
	maxDepth = 16
)

// Sort returns the row numbers in the order of the keys. Ties keep their order.
func Sort(rows *vector.Rows, keys []Key, threads parallel.Threads, account *memory.Account) []int32 {
	entries, spare := memory.Alloc[entry](account, rows.Len), memory.Alloc[entry](account, rows.Len)
	defer memory.Free(account, entries)
	defer memory.Free(account, spare)
	for i := range entries {
		entries[i].row = int32(i)
	}
	if s := (sorter{rows: rows, keys: keys, threads: threads}); !s.sortPacked(entries, spare) {
		s.sort(entries, spare, 0)
	}
	sorted := memory.Alloc[int32](account, rows.Len)
	for i, e := range entries {
		sorted[i] = e.row
	}
	return sorted
}

type sorter struct {
	rows    *vector.Rows
	keys    []Key
	threads parallel.Threads
}

func (s sorter) nextKey() sorter {
	s.keys = s.keys[1:]
	return s
}

// sort orders entries that tie on the first depth words of the first key.
func (s sorter) sort(entries, spare []entry, depth int) {
	if len(s.keys) == 0 || len(entries) < 2 {
		return
	}
	if len(entries) < fewRows || depth > maxDepth {
		slices.SortStableFunc(entries, func(a, b entry) int { return Compare(s.rows, s.keys, a.row, b.row) })
		return
	}
	s.threads = s.threads.For(len(entries))
	column := s.rows.Columns[s.keys[0].Column]
	if depth == 0 && column.HasNulls() {
		var nulls []entry
		entries, nulls = s.splitNulls(entries, spare, column.Nulls())
		s.nextKey().sort(nulls, spare, 0)
	}
	spare = spare[:len(entries)]
	s.threads.Split(len(entries), func(_, start, end int) { s.loadWords(entries[start:end], column, depth) })
	sortWords(entries, spare, s.threads)
	if len(s.keys) > 1 || !column.HoldsWords() {
		s.sortTies(entries, spare, column, depth)
	}
}

func (s sorter) splitNulls(entries, spare []entry, isNull []bool) (values, nulls []entry) {
	nullsFirst, front, back := s.keys[0].NullsFirst, 0, 0
	for _, e := range entries {
		if isNull[e.row] == nullsFirst {
			entries[front] = e
			front++
		} else {
			spare[back] = e
			back++
		}
	}
	copy(entries[front:], spare[:back])
	if nullsFirst {
		return entries[front:], entries[:front]
	}
	return entries[:front], entries[front:]
}

func (s sorter) flip() uint64 { return -uint64(kernel.Bit(s.keys[0].Descending)) }

func (s sorter) loadWords(entries []entry, column *vector.Buffer, depth int) {
	flip, ints := s.flip(), column.Ints()
	switch {
	case column.Kind() == types.FloatKind:
		for i, e := range entries {
			entries[i].word = uint64(kernel.OrderFloat(ints[e.row])) ^ signBit ^ flip
		}
	case column.HoldsWords():
		for i, e := range entries {
			entries[i].word = uint64(ints[e.row]) ^ signBit ^ flip
		}
	case column.Kind() == types.WideKind:
		for i, e := range entries {
			x := column.Wide(int(e.row))
			entries[i].word = [2]uint64{uint64(x.Hi) ^ signBit, x.Lo}[depth] ^ flip
		}
	default:
		for i, e := range entries {
			var word [8]byte
			rest := column.String(int(e.row))[depth*textBytes:]
			copy(word[:], rest)
			word[textBytes] = byte(min(len(rest), textBytes+1))
			entries[i].word = binary.BigEndian.Uint64(word[:]) ^ flip
		}
	}
}

// sortTies sorts each run of equal words. Threads share a long run, and split the
// short ones between them.
func (s sorter) sortTies(entries, spare []entry, column *vector.Buffer, depth int) {
	sortRun := func(s sorter, start, end int) {
		more := column.Kind() == types.BytesKind && byte(entries[start].word^s.flip()) > textBytes ||
			column.Kind() == types.WideKind && !column.HoldsWords() && depth == 0
		if more {
			s.sort(entries[start:end], spare[start:end], depth+1)
		} else {
			s.nextKey().sort(entries[start:end], spare[start:end], 0)
		}
	}
	var short [][2]int32
	for start, end := 0, 1; start < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end].word == entries[start].word {
			end++
		}
		switch {
		case end-start == 1:
		case s.threads.For(end-start) == s.threads:
			sortRun(s, start, end)
		default:
			short = append(short, [2]int32{int32(start), int32(end)})
		}
	}
	alone := s
	alone.threads = 1
	if len(short) > 0 {
		s.threads.Split(len(short), func(_, first, last int) {
			for _, run := range short[first:last] {
				sortRun(alone, int(run[0]), int(run[1]))
			}
		})
	}
}
