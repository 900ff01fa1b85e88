package report

import (
	"strings"
	"testing"
	"time"
)

func TestPercentilesAndTimeline(t *testing.T) {
	var recorder Recorder
	for i := range int64(10_000) {
		now := time.Duration(i+1) * time.Millisecond
		recorder.Sent(i+1, now)
		recorder.Visible(i+1, now-time.Millisecond, now)
		recorder.Answered(0, now, now)
	}
	var r Report
	recorder.Fill(&r, time.Minute)
	for got, want := range map[*float64]float64{&r.Latency.P50: 5000, &r.Latency.P99: 9900, &r.Latency.Max: 10_000, &r.Freshness.P90: 1, &r.MessagesPerSecond: 1000} {
		if *got < want || *got > want*1.016 {
			t.Errorf("got %v, want %v", *got, want)
		}
	}
	var visible int64
	for _, interval := range r.Timeline {
		visible += interval.Visible
	}
	if visible != 10_000 || len(r.Timeline) > maxIntervals {
		t.Errorf("%d messages in %d intervals", visible, len(r.Timeline))
	}
}

func TestPageKeepsMarkupAsText(t *testing.T) {
	const markup = `</title><script>alert("x")</script>`
	r := Report{Scenario: markup, Target: markup, System: markup, Wrong: 1, Differences: []Difference{{markup, markup, markup, markup, markup}}}
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, "<script") || strings.Contains(text, "NaN") || strings.Count(text, "&lt;script&gt;") != 10 || strings.Count(text, "<svg") != 3 {
		t.Error(text)
	}
}
