package report

import (
	"math"
	"math/bits"
	"time"
)

// precisionBits gives each power of two 64 buckets, so a percentile is at most 1.6% too high.
const precisionBits = 6

// A histogram counts times in a fixed space.
type histogram struct {
	counts  [64 << precisionBits]int64
	total   int64
	longest time.Duration
}

func (h *histogram) add(d time.Duration, count int64) {
	d = max(d, 0)
	shift := max(0, bits.Len64(uint64(d))-precisionBits-1)
	h.counts[shift<<precisionBits+int(d>>shift)] += count
	h.total, h.longest = h.total+count, max(h.longest, d)
}

// percentile returns, in milliseconds, the top of the bucket that reaches the share.
func (h *histogram) percentile(percent float64) float64 {
	rest := max(1, int64(math.Ceil(percent/100*float64(h.total))))
	for bucket, count := range h.counts {
		if rest -= count; rest <= 0 {
			shift := max(0, bucket>>precisionBits-1)
			return milliseconds(min(h.longest, time.Duration(bucket-shift<<precisionBits+1)<<shift-1))
		}
	}
	return 0
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (h *histogram) summary() Times {
	t := Times{Count: h.total, P50: h.percentile(50), P90: h.percentile(90), P99: h.percentile(99), P999: h.percentile(99.9), Max: milliseconds(h.longest)}
	for step := range curveSteps + 1 {
		t.curve = append(t.curve, h.percentile(100-100*math.Pow(10, -curveNines*float64(step)/curveSteps)))
	}
	return t
}
