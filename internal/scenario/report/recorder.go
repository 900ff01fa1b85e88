package report

import (
	"sync"
	"time"
)

const (
	maxIntervals  = 128
	firstInterval = 10 * time.Millisecond
	// maxDifferences is how many wrong answers are kept. All are counted.
	maxDifferences = 10
)

// A Recorder takes a run's measurements, from any goroutine and in a fixed space.
// Every time that it is given counts from the start of the run.
type Recorder struct {
	mu                          sync.Mutex
	latency, service, freshness histogram
	sent, visible               int64
	lastVisible                 time.Duration
	wrong                       int64
	differences                 []Difference
	// The intervals are each firstInterval<<doublings long.
	intervals []Interval
	doublings int
}

func (r *Recorder) intervalAt(now time.Duration) *Interval {
	for ; now/(firstInterval<<r.doublings) >= maxIntervals; r.doublings++ {
		merged := make([]Interval, (len(r.intervals)+1)/2)
		for i, half := range r.intervals {
			whole := &merged[i/2]
			*whole = Interval{Sent: whole.Sent + half.Sent, Visible: whole.Visible + half.Visible,
				Latency: max(whole.Latency, half.Latency), Freshness: max(whole.Freshness, half.Freshness)}
		}
		r.intervals = merged
	}
	i := int(now / (firstInterval << r.doublings))
	for len(r.intervals) <= i {
		r.intervals = append(r.intervals, Interval{})
	}
	return &r.intervals[i]
}

// Sent notes that so many messages in all have been sent.
func (r *Recorder) Sent(messages int64, now time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intervalAt(now).Sent += messages - r.sent
	r.sent = messages
}

// Visible notes that so many messages in all are visible, and when the last of them was due.
func (r *Recorder) Visible(messages int64, due, now time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if messages == r.visible {
		return
	}
	interval := r.intervalAt(now)
	interval.Visible, interval.Freshness = interval.Visible+messages-r.visible, max(interval.Freshness, milliseconds(now-due))
	r.freshness.add(now-due, messages-r.visible)
	r.visible, r.lastVisible = messages, now
}

// Answered notes the times of a query.
func (r *Recorder) Answered(due, asked, now time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	interval := r.intervalAt(now)
	interval.Latency = max(interval.Latency, milliseconds(now-due))
	r.latency.add(now-due, 1)
	r.service.add(now-asked, 1)
}

// Wrong notes a wrong answer.
func (r *Recorder) Wrong(d Difference) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.wrong++; len(r.differences) < maxDifferences {
		r.differences = append(r.differences, d)
	}
}

// Progress returns how many messages have been sent, and how many are visible.
func (r *Recorder) Progress() (sent, visible int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sent, r.visible
}

// Fill puts the measurements of a run that took so long into its report.
func (r *Recorder) Fill(into *Report, elapsed time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	into.Messages, into.Seconds, into.Wrong = r.sent, elapsed.Seconds(), r.wrong
	if r.visible > 0 {
		elapsed = r.lastVisible
	}
	into.MessagesPerSecond = float64(r.sent) / max(elapsed, 1).Seconds()
	into.Latency, into.Service, into.Freshness = r.latency.summary(), r.service.summary(), r.freshness.summary()
	into.Differences, into.Timeline = r.differences, r.intervals
	into.IntervalSeconds = (firstInterval << r.doublings).Seconds()
}
