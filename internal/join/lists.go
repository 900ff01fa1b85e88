package join

import (
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A ListInput is rows, the columns by which they are listed, and the one on which their
// lists meet those of another.
type ListInput struct {
	Rows *vector.Rows
	Keys []int
	Meet int
}

// Lists holds the rows of each key in the order of the value that they meet on. Those values
// are numbered from 0, alike for the two Lists that are made together.
type Lists struct {
	keys  *hashtable.Groups
	heads []listHead // one more than there are lists
	// The entries of all lists, one list after another.
	values, rows []int32
	// Each list has a power of two of words here, with the bit of each value, modulo their size.
	signatures []uint64
}

type listHead struct{ entry, word int32 }

// signatureBits is the least that a signature has for each entry.
const signatureBits = 16

// NewLists lists two inputs. It stops early if check fails.
func NewLists(inputs [2]ListInput, account *memory.Account, threads parallel.Threads, check func() error) (both [2]*Lists, _ error) {
	scratch := account.Child()
	defer scratch.Close()
	// Tasks 0 and 1 number the lists of each input, and task 2 the values of both.
	var groups [3]*hashtable.Groups
	var lists, values [2][]int32
	threads = threads.For(inputs[0].Rows.Len + inputs[1].Rows.Len)
	threads.Each(len(groups), func(task int) {
		if task = (task + 2) % 3; task < 2 { // the longest goes first
			in := inputs[task]
			groups[task] = newGroups(in.Rows, in.Keys, account)
			lists[task] = number(in.Rows, in.Keys, scratch, check, groups[task].Insert)
			return
		}
		var space hashtable.GroupScratch
		meet := newGroups(inputs[0].Rows, []int{inputs[0].Meet}, scratch)
		values[0] = number(inputs[0].Rows, []int{inputs[0].Meet}, scratch, check, meet.Insert)
		values[1] = number(inputs[1].Rows, []int{inputs[1].Meet}, scratch, check, func(numbers []int32, keys []*vector.Vector) { meet.Find(numbers, keys, &space) })
		groups[task] = meet
	})
	if err := check(); err != nil {
		return both, err
	}
	threads.Each(len(both), func(i int) {
		both[i] = &Lists{keys: groups[i]}
		both[i].fill(lists[i], values[i], byValue(lists[i], values[i], groups[2].Len(), scratch), account)
		both[i].sign(groups[2].Len(), account)
	})
	return both, check()
}

func newGroups(rows *vector.Rows, columns []int, account *memory.Account) *hashtable.Groups {
	keys := make([]types.Type, len(columns))
	for i, column := range columns {
		keys[i] = rows.Columns[column].Type()
	}
	return hashtable.NewGroups(keys, rows.Len, account)
}

// number returns the number that assign gives each row's key, or -1 if that has a NULL.
func number(rows *vector.Rows, columns []int, account *memory.Account, check func() error, assign func([]int32, []*vector.Vector)) []int32 {
	numbers, b := memory.Alloc[int32](account, rows.Len), vector.NewBatch(len(columns))
	for start := 0; start < rows.Len && check() == nil; start += vector.BatchSize {
		part := numbers[start:min(start+vector.BatchSize, rows.Len)]
		for i, column := range columns {
			b.Columns[i].SetSpan(rows.Columns[column].Type(), rows.Columns[column], start, len(part))
		}
		assign(part, b.Columns)
		for _, key := range b.Columns {
			for row, null := range key.Nulls() {
				part[row] |= -int32(kernel.Bit(null))
			}
		}
	}
	return numbers
}

// byValue returns the rows that have both a list and a value, sorted by the value.
func byValue(lists, values []int32, distinct int, account *memory.Account) []int32 {
	starts := memory.Zeroed[int32](account, distinct+1)
	for row, value := range values {
		if value|lists[row] >= 0 {
			starts[value+1]++
		}
	}
	for i := range distinct {
		starts[i+1] += starts[i]
	}
	sorted := memory.Alloc[int32](account, int(starts[distinct]))
	for row, value := range values {
		if value|lists[row] >= 0 {
			sorted[starts[value]] = int32(row)
			starts[value]++
		}
	}
	return sorted
}

func (l *Lists) fill(lists, values, sorted []int32, account *memory.Account) {
	l.heads = memory.Zeroed[listHead](account, l.keys.Len()+1)
	for row, list := range lists {
		if list|values[row] >= 0 {
			l.heads[list].entry++
		}
	}
	for i := range l.keys.Len() {
		l.heads[i+1].entry += l.heads[i].entry
	}
	l.values, l.rows = memory.Alloc[int32](account, len(sorted)), memory.Alloc[int32](account, len(sorted))
	for _, row := range slices.Backward(sorted) {
		head := &l.heads[lists[row]]
		head.entry--
		l.values[head.entry], l.rows[head.entry] = values[row], row
	}
}

func (l *Lists) sign(distinct int, account *memory.Account) {
	last := len(l.heads) - 1
	for i := range last {
		wanted := min(signatureBits*int(l.heads[i+1].entry-l.heads[i].entry), distinct)
		l.heads[i+1].word = l.heads[i].word + 1<<bits.Len(uint(max(wanted-1, 0)/64))
	}
	l.signatures = memory.Zeroed[uint64](account, int(l.heads[last].word))
	for i := range last {
		values, _, signature := l.list(int32(i))
		for _, value := range values {
			signature[int(value>>6)&(len(signature)-1)] |= 1 << (value & 63)
		}
	}
}

func (l *Lists) list(i int32) (values, rows []int32, signature []uint64) {
	from, to := l.heads[i], l.heads[i+1]
	return l.values[from.entry:to.entry], l.rows[from.entry:to.entry], l.signatures[from.word:to.word]
}
