package join

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

// A skyline lists, from a stretch of positions, those whose word is at most a limit, in
// logarithmic time for each at worst. With intervals in the order of their starts, it
// finds those that have not ended, and steps straight from one long interval to the next.
//
// Words are taken in blocks. Each block's parent is the nearest before it with a lesser
// word, so the first block at or before b that meets a limit is among b's ancestors.
type skyline struct {
	words []int64
	// Block b+1 covers the words from b*blockWords. Block 0 is the root, and meets any limit.
	blocks []skyBlock
}

type skyBlock struct {
	least int64
	// jump is a further ancestor, at the distances of the skew-binary numbers.
	parent, jump int32
}

// blockWords fill a cache line.
const blockWords = 8

func newSkyline(words []int64, flip int64, rows []int32, options Options) *skyline {
	count := (len(rows) + blockWords - 1) / blockWords
	s := &skyline{words: memory.Alloc[int64](options.Memory, len(rows)), blocks: memory.Alloc[skyBlock](options.Memory, count+1)}
	options.Threads.For(len(rows)).Split(count, func(_, first, last int) {
		for at := first * blockWords; at < min(last*blockWords, len(rows)); at++ {
			s.words[at] = words[rows[at]] ^ flip
		}
		for b := first; b < last; b++ {
			s.blocks[b+1].least = slices.Min(s.words[b*blockWords : min((b+1)*blockWords, len(rows))])
		}
	})
	blocks, depth := s.blocks, memory.Zeroed[int32](options.Memory, count+1)
	defer memory.Free(options.Memory, depth)
	blocks[0] = skyBlock{least: math.MinInt64}
	for b := 1; b <= count; b++ {
		parent := int32(b - 1)
		for parent > 0 && blocks[parent].least >= blocks[b].least {
			parent = blocks[parent].parent
		}
		blocks[b].parent, blocks[b].jump, depth[b] = parent, parent, depth[parent]+1
		if up := blocks[parent].jump; depth[parent]-depth[up] == depth[up]-depth[blocks[up].jump] {
			blocks[b].jump = blocks[up].jump
		}
	}
	return s
}

// warm reads what list will read first for each end, so that the cache misses overlap.
func (s *skyline) warm(ends []int32) (sum int64) {
	for _, end := range ends {
		sum += s.words[end-1] + s.words[max(end-1-blockWords, 0)] + s.blocks[(end-1)/blockWords].least
	}
	return sum
}

// list walks back from end to start, and adds the positions that meet the limit to out[:n]
// until there are enough, or less than a block more. It returns the new end and n.
func (s *skyline) list(start, end int32, limit int64, out []int32, n, enough int) (int32, int) {
	floor := start / blockWords
	for end > start && n < enough {
		b := (end-1)/blockWords + 1
		for b > floor && s.blocks[b].least > limit {
			if jump := s.blocks[b].jump; jump > floor && s.blocks[jump].least > limit {
				b = jump
			} else {
				b = s.blocks[b].parent
			}
		}
		if b <= floor {
			return start, n
		}
		from := max((b-1)*blockWords, start)
		for i, word := range s.words[from:min(end, b*blockWords)] {
			out[n] = from + int32(i)
			n += kernel.Bit(word <= limit)
		}
		end = from
	}
	return end, n
}
