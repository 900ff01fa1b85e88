package order

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/parallel"
)

// sortWords is a stable radix sort, from the highest bit in which words differ.
func sortWords(entries, spare []entry, threads parallel.Threads) {
	if len(entries) <= 32 {
		insertionSort(entries)
		return
	}
	var differing uint64
	sorted, previous := true, entries[0].word
	for _, e := range entries {
		differing |= e.word ^ previous
		sorted, previous = sorted && e.word >= previous, e.word
	}
	if sorted {
		return
	}
	shift := uint(max(bits.Len64(differing)-8, 0)) & 63
	var next [256]int32
	for _, e := range entries {
		next[byte(e.word>>shift)]++
	}
	total := int32(0)
	for digit, count := range next {
		next[digit] = total
		total += count
	}
	for _, e := range entries {
		at := &next[byte(e.word>>shift)]
		spare[*at] = e
		*at++
	}
	copy(entries, spare)
	if shift == 0 {
		return
	}
	if threads > 1 {
		sortBucketsTogether(entries, spare, next, threads)
		return
	}
	start := int32(0)
	for _, end := range next {
		if end-start > 1 {
			sortWords(entries[start:end], spare[start:end], 1)
		}
		start = end
	}
}

func sortBucketsTogether(entries, spare []entry, ends [256]int32, threads parallel.Threads) {
	threads.Each(len(ends), func(digit int) {
		start, end := int32(0), ends[digit]
		if digit > 0 {
			start = ends[digit-1]
		}
		sortWords(entries[start:end], spare[start:end], 1)
	})
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].word > e.word; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}
