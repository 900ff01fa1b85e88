package kernel

// With few groups, neighbouring rows keep waiting for each other's store to the
// same total. Spreading them over several copies of the totals removes the wait.
const fewGroups = 16

// SumByGroup adds values[i] to sums[groups[i]].
func SumByGroup(sums []int64, groups []int32, values []int64) {
	Prefetch(sums, groups)
	values = values[:len(groups)]
	done := 0
	if len(sums) <= fewGroups {
		var copies [4][fewGroups]int64
		for ; done+4 <= len(groups); done += 4 {
			g, v := (*[4]int32)(groups[done:]), (*[4]int64)(values[done:])
			copies[0][g[0]&(fewGroups-1)] += v[0]
			copies[1][g[1]&(fewGroups-1)] += v[1]
			copies[2][g[2]&(fewGroups-1)] += v[2]
			copies[3][g[3]&(fewGroups-1)] += v[3]
		}
		addCopies(sums, &copies)
	}
	for ; done+4 <= len(groups); done += 4 {
		g, v := (*[4]int32)(groups[done:done+4]), (*[4]int64)(values[done:done+4])
		sums[g[0]] += v[0]
		sums[g[1]] += v[1]
		sums[g[2]] += v[2]
		sums[g[3]] += v[3]
	}
	for i := done; i < len(groups); i++ {
		sums[groups[i]] += values[i]
	}
}

// CountByGroup adds 1 to counts[groups[i]].
func CountByGroup(counts []int64, groups []int32) {
	Prefetch(counts, groups)
	if len(counts) <= fewGroups {
		var copies [4][fewGroups]int64
		for ; len(groups) >= 4; groups = groups[4:] {
			copies[0][groups[0]&(fewGroups-1)]++
			copies[1][groups[1]&(fewGroups-1)]++
			copies[2][groups[2]&(fewGroups-1)]++
			copies[3][groups[3]&(fewGroups-1)]++
		}
		addCopies(counts, &copies)
	}
	for _, group := range groups {
		counts[group]++
	}
}

func addCopies(totals []int64, copies *[4][fewGroups]int64) {
	for g := range totals {
		totals[g] += copies[0][g] + copies[1][g] + copies[2][g] + copies[3][g]
	}
}
