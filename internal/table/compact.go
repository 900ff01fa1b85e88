package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
)

// liveBytes estimates the size of p once it is rewritten.
func (p Part) liveBytes() int {
	return int(float64(p.bytes) * float64(p.Live()) / float64(p.Run.Rows()))
}

// shortRun is the size from which a run costs more to copy than to probe.
const shortRun = 256

// Tidy merges the small runs at the end of v that base, which may be nil, lacks.
// A run joins in only when those after it are as large together, so that each row
// is copied a few times at most. Runs that are not short wait until they are many.
func (v *Version) Tidy(base *Version, w Work) (*Version, error) {
	start, rows, long := len(v.parts), 0, 0
	for at := start - 1; at >= 0; at-- {
		p := v.parts[at]
		if !v.Small(p) || base != nil && base.find(p.Run) >= 0 || rows > 0 && p.Live() > rows && (p.Live() < shortRun || p.Live() > 2*rows) {
			break
		}
		rows, long = rows+p.Live(), long+kernel.Bit(p.Live() >= shortRun)
		if long == 0 || len(v.parts)-at >= manyRuns {
			start = at
		}
	}
	if len(v.parts)-start < 2 {
		return v, nil
	}
	run, err := v.Merge(v.parts[start:], w)
	if err != nil {
		return nil, err
	}
	return v.With(append(v.parts[:start:start], NewPart(run, nil))), nil
}

const manyRuns = 8

// LargeRuns returns how many runs are not in the write buffer.
func (v *Version) LargeRuns() (n int) {
	for _, p := range v.parts {
		n += kernel.Bit(!v.Small(p))
	}
	return n
}

// PlanCompaction returns neighbouring parts that are worth rewriting as one run
// of at most maxBytes; none if there are none. With toFiles, a large run on the heap
// is worth it alone. So is one that lacks an index, whatever its size.
//
// While a table is growing, only many runs of like size are: each row is then copied
// once for every manyRuns-fold growth.
func (v *Version) PlanCompaction(toFiles, growing bool, maxBytes int) []Part {
	if at := slices.IndexFunc(v.parts, func(p Part) bool { return v.lacksIndex(p) && !v.Small(p) }); at >= 0 {
		return v.parts[at : at+1]
	}
	end := len(v.parts)
	for end > 0 && v.Small(v.parts[end-1]) {
		end--
	}
	for ; end > 0; end-- {
		last := v.parts[end-1]
		start, rows, largest, bytes := end-1, last.Live(), last.Live(), last.liveBytes()
		for ; start > 0; start-- {
			// Without an index to probe or an order to gain, only short runs cost a query anything.
			p := v.parts[start-1]
			if p.Live() > 2*rows || growing && p.Live() > 2*largest || bytes+p.liveBytes() > maxBytes || len(v.indexes) == 0 && len(v.order) == 0 && p.Live() >= v.sizes.SegmentRows/2 {
				break
			}
			rows, largest, bytes = rows+p.Live(), max(largest, p.Live()), bytes+p.liveBytes()
		}
		if growing && end-start < 3*manyRuns && v.With(v.parts[start:end]).LargeRuns() < manyRuns && bytes <= maxBytes/2 {
			start, bytes = end-1, last.liveBytes()
		}
		if end-start > 1 || last.dead > last.Live()/3 && bytes <= maxBytes || toFiles && last.Run.File == "" && !v.Small(last) {
			return v.parts[start:end]
		}
	}
	return nil
}

// Replace puts a run in the place of the parts that it was merged from, and carries
// over the deletions since then. It returns nil if those parts have gone meanwhile.
func (v *Version) Replace(merged []Part, run *segment.Run) (*Version, error) {
	start := v.find(merged[0].Run)
	if start < 0 || start+len(merged) > len(v.parts) ||
		!slices.EqualFunc(v.parts[start:start+len(merged)], merged, func(a, b Part) bool { return a.Run == b.Run }) {
		return nil, nil
	}
	ids, err := v.IDs(v.With(v.parts[start : start+len(merged)]).Since(v.With(merged)).Deleted)
	if err != nil {
		return nil, err
	}
	fresh, err := v.With([]Part{NewPart(run, nil)}).WithoutIDs(ids)
	if err != nil {
		return nil, err
	}
	return v.With(slices.Concat(v.parts[:start], fresh.parts, v.parts[start+len(merged):])), nil
}

// MergeSmall merges each stretch of small runs, such as a journal leaves.
func (v *Version) MergeSmall(w Work) (*Version, error) {
	var parts []Part
	for start, end := 0, 1; start < len(v.parts); start, end = end, end+1 {
		for end < len(v.parts) && v.Small(v.parts[start]) && v.Small(v.parts[end]) {
			end++
		}
		if parts = append(parts, v.parts[start]); end-start > 1 {
			run, err := v.Merge(v.parts[start:end], w)
			if err != nil {
				return nil, err
			}
			parts[len(parts)-1] = NewPart(run, nil)
		}
	}
	return v.With(parts), nil
}
