package order

import (
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
)

// SortRuns sorts words within each run, and moves rows with them. Run i lies from
// starts[i] to starts[i+1]. Threads share a long run, and split the short ones between them.
func SortRuns(words []int64, rows, starts []int32, threads parallel.Threads, account *memory.Account) {
	threads = threads.For(len(words))
	long := int32(len(words)/(2*int(threads))) + 1
	sortRuns := func(first, last int, wanted func(n int32) bool, threads parallel.Threads) {
		var space []entry
		for run := first; run < last; run++ {
			if from, to := starts[run], starts[run+1]; wanted(to-from) && !slices.IsSorted(words[from:to]) {
				space = memory.Extend(account, space[:0], 2*int(to-from))
				sortRun(words[from:to], rows[from:to], space, threads)
			}
		}
		memory.Free(account, space)
	}
	runs := len(starts) - 1
	sortRuns(0, runs, func(n int32) bool { return n >= long }, threads)
	tasks := min(runs, 8*int(threads))
	threads.Each(tasks, func(task int) {
		sortRuns(task*runs/tasks, (task+1)*runs/tasks, func(n int32) bool { return n < long }, 1)
	})
}

func sortRun(words []int64, rows []int32, space []entry, threads parallel.Threads) {
	entries, spare := space[:len(words)], space[len(words):]
	threads = threads.For(len(words))
	threads.Split(len(words), func(_, start, end int) {
		for i := start; i < end; i++ {
			entries[i] = entry{word: uint64(words[i]) ^ signBit, row: rows[i]}
		}
	})
	sortWords(entries, spare, threads)
	threads.Split(len(words), func(_, start, end int) {
		for i := start; i < end; i++ {
			words[i], rows[i] = int64(entries[i].word^signBit), entries[i].row
		}
	})
}
